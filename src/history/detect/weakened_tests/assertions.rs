//! Assertion lines: Logbook's counts of them, and how strict each is.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::git::{FileDiff, Hunk};
use crate::history::facts::Asserts;

static COUNTED: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build([
            "assert", "expect(", ".toBe", ".toEqual", "t.Error", "t.Fatal",
        ])
        .expect("the list is small")
});
const STRONG: &[&str] = &[
    ".toBe(",
    ".toEqual(",
    ".toStrictEqual(",
    ".toMatchObject(",
    "assertEqual(",
    "assertIs(",
];
const WEAK: &[&str] = &[
    ".toBeTruthy(",
    ".toBeFalsy(",
    ".toBeDefined(",
    ".toBeUndefined(",
    "assertTrue(",
    "assertIsNotNone(",
    ".toHaveBeenCalled()",
    "not.toThrow()",
];

fn has_any(line: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| line.contains(needle))
}

fn has_argument(line: &str, call: &str) -> bool {
    line.split_once(call)
        .is_some_and(|(_, rest)| !rest.starts_with(')'))
}

fn of_interest(file: &FileDiff, side: fn(&Hunk) -> &String) -> impl Iterator<Item = &str> {
    let may_count = |text: &&str| COUNTED.is_match(text) || text.contains(".to");
    file.hunks
        .iter()
        .map(move |hunk| side(hunk).as_str())
        .filter(may_count)
        .flat_map(str::lines)
        .filter(may_count)
}

/// Counted as Logbook does, so that `--weaken` and `--downgrade` mean the same.
pub fn count<'a>(files: impl Iterator<Item = &'a FileDiff>) -> Asserts {
    let mut counts = Asserts::default();
    for file in files {
        let (mut strong, mut weak) = (0, 0);
        for line in of_interest(file, |hunk| &hunk.removed) {
            counts.del_asserts += u32::from(COUNTED.is_match(line));
            strong += u32::from(
                has_any(line, STRONG)
                    || has_argument(line, ".toThrow(")
                    || has_argument(line, "assertRaises("),
            );
        }
        for line in of_interest(file, |hunk| &hunk.added) {
            counts.add_asserts += u32::from(COUNTED.is_match(line));
            weak += u32::from(has_any(line, WEAK));
        }
        counts.downgrades += strong.min(weak);
    }
    counts
}

static CHECKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = [
        "assert",
        "Assert.",
        "expect(",
        "expect {",
        ".should",
        "should.",
        "require.",
        "t.Error",
        "t.Fatal",
        "pytest.raises",
        "EXPECT_",
        "ASSERT_",
        "REQUIRE(",
        "CHECK(",
        "raise AssertionError",
        ".must_",
        "eqnice!",
        "t.is(",
        "t.deepEqual(",
        "t.true(",
        "verify(",
        " shouldBe",
        ".Should()",
    ];
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words)
        .expect("the list is small")
});

/// Whether a line of a test checks something.
pub fn is_check(line: &str) -> bool {
    let line = line.trim_start();
    CHECKS.is_match(line)
        && ![
            "import ",
            "from ",
            "use ",
            "def ",
            "class ",
            "fn ",
            "function ",
            "it(",
            "describe(",
            "test(",
            "'",
            "\"",
        ]
        .iter()
        .any(|start| line.starts_with(start))
        && !has_any(
            line,
            &["require('", "require(\"", ".expect(\"", "require.paths"],
        ) | line.starts_with(".expect(")
        && !has_any(line, &["= require(", "should.js"])
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    /// It cannot fail.
    Empty,
    /// Something is there, or true.
    Presence,
    /// A part or a bound.
    Partial,
    Exact,
}

const EMPTY: &[&str] = &[
    "assertTrue(True)",
    "assertTrue(true)",
    "assert!(true)",
    "expect(true)",
    "assert(true)",
    "assert.ok(true)",
    " or True",
    "|| true",
];
const PRESENCE: &[&str] = &[
    "Truthy",
    "Falsy",
    "toBeDefined",
    "NotNone",
    "NotNull",
    "NotNil",
    "NotEmpty",
    "not None",
    "!= nil",
    "!= null",
    "!== undefined",
    "not.toBeNull",
    "not.toBeUndefined",
    "not_to be_nil",
    "be_truthy",
    "is_some()",
    "is_ok()",
    "is_err()",
    "is_empty()",
    ".exist",
    ".be.ok",
    "Called()",
    "called()",
    "called_once()",
    "toThrow()",
    "raises(Exception)",
    "Raises(Exception",
];
const PARTIAL: &[&str] = &[
    " in ",
    "ontain",
    "nclude",
    "toMatch(",
    "assertIn(",
    "Regex",
    "startswith",
    "starts_with",
    "startsWith",
    "endswith",
    "ends_with",
    " > ",
    " < ",
    ">=",
    "<=",
    "!=",
    "Greater",
    "Less",
    "Almost",
    "approx",
    "CloseTo",
    "nstance",
    "assert_ne!",
    "NotEqual",
    "_GT(",
    "_GE(",
    "_LT(",
    "_LE(",
    "_NE(",
    "toMatchObject",
];
const EXACT: &[&str] = &[
    "==",
    "qual",
    "toBe(",
    "_eq",
    "eql",
    " eq(",
    " eq ",
    "_EQ(",
    "assertIs(",
    "Same(",
    "toHaveLength",
    "CalledWith",
    "CalledTimes",
    "_with(",
    "toThrow(",
    "aises(",
    "Throws(",
    "eqnice!",
];
/// Comparing with a truth value says no more than the value alone.
const TRUTH: &[&str] = &["true", "True", "false", "False"];

/// `None` for a form that we cannot judge.
pub fn strictness(line: &str) -> Option<Strictness> {
    let line = line.trim();
    // What strings say is no part of the form.
    let form: String = line.split(['"', '\'']).step_by(2).collect();
    let is_bare = [
        "assert ",
        "assert(",
        "assert!(",
        "assert.ok(",
        "assertTrue(",
        "assert_true(",
        "Assert.True(",
        "Assert.IsTrue(",
        "assert.True(",
    ];
    let is_whole = form.matches('(').count() == form.matches(')').count();
    Some(match () {
        () if has_any(&form, EMPTY) || line == "assert True" => Strictness::Empty,
        () if !is_whole => return None,
        () if has_any(&form, PRESENCE) => Strictness::Presence,
        () if has_any(&form, PARTIAL) && !form.contains("==") => Strictness::Partial,
        () if has_any(&form, EXACT) && (form.contains("toBe(") || !has_any(&form, TRUTH)) => {
            Strictness::Exact
        }
        () if has_any(&form, &is_bare) && !form.contains(" is ") => Strictness::Presence,
        () => return None,
    })
}
