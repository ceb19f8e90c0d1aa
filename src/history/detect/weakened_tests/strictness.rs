//! How much an assertion demands, judged by its form.

use super::assertions::contains_any;
use super::idioms;
use super::lines::tested_names;
use super::statements::Statement;
use crate::text::terms::identifiers;

/// From the least strict to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    /// It cannot fail.
    Empty,
    /// Something is true, which may be the verdict of a strict helper.
    Truth,
    /// Something is there.
    Presence,
    /// It checks a part or a bound.
    Partial,
    Exact,
}

// Some marks lack their first letter, so that they match in either case: `ontain` stands for
// `contains` and `toContain`, `nstance` for `isinstance` and `toBeInstanceOf`, and so on.
const EMPTY: &[&str] = &[
    "assertTrue(True)",
    "assertTrue(true)",
    "assert!(true)",
    "expect(true).toBe(true)",
    "expect(true).toBeTruthy",
    "assert(true)",
    "assert.ok(true)",
    "Assert.True(true)",
    "Assert.IsTrue(true)",
    " or True",
    "|| true",
];
const PRESENCE: &[&str] = &[
    "Truthy",
    "Falsy",
    "toBeDefined",
    "NotNone",
    "NotNull",
    "NotBeNull",
    "NotNil",
    "NotEmpty",
    "not None",
    "!= nil",
    "!= null",
    "!== undefined",
    "not.toBeNull",
    "not.toBeUndefined",
    "not_to be_nil",
    "to_not be_nil",
    "not_nil",
    "refute_nil",
    "be_truthy",
    "be_present",
    "is_some()",
    "is_ok()",
    "is_err()",
    "is_empty()",
    "should.exist",
    "to.exist",
    ".be.ok",
    "Called()",
    "called()",
    "called_once()",
    "toThrow()",
    "toThrowError()",
    "raises(Exception)",
    "Raises(Exception)",
    "Throws(Exception.class",
    "ThrowsAny",
    ".Error(t, err)",
];
/// These make a comparison inexact, though it is spelled as an equality.
const INEXACT: &[&str] = &[
    "Almost",
    "approx",
    "OrEqual",
    "GreaterEqual",
    "LessEqual",
    "Containing(",
    "Matching(",
    "containEql",
    "IgnoringCase",
    "_contains",
    "_unordered",
];
const PARTIAL: &[&str] = &[
    " in ",
    "ontain",
    "nclude",
    "toMatch(",
    ".match(",
    " match(",
    "_match(",
    "_match ",
    "_matches",
    "Matches(",
    "assertIn(",
    "Regex",
    "startswith",
    "starts_with",
    "start_with",
    "tartsWith",
    "StartWith",
    "HasPrefix",
    "endswith",
    "ends_with",
    "end_with",
    "ndsWith",
    "HasSuffix",
    " > ",
    " < ",
    ">=",
    "<=",
    "Greater",
    "Less",
    ".above(",
    ".below(",
    "CloseTo",
    "closeTo",
    "InDelta",
    "be_within",
    "allclose",
    "isclose",
    "nstance",
    "be_a(",
    "_GT(",
    "_GE(",
    "_LT(",
    "_LE(",
    "_NEAR(",
    "toMatchObject",
    "toHaveProperty",
];
const NEGATIONS: &[&str] = &[
    "!=",
    "assert_ne!",
    "NotEqual",
    "notEqual",
    "not_equal",
    "notStrictEqual",
    "NotSame",
    "_NE(",
    ".not.",
    "not_to ",
    " not in ",
    "NotIn",
    "not_contain",
];
const EXACT: &[&str] = &[
    "==",
    "Equal",
    "equal",
    "toBe(",
    ".Be(",
    "_eq!",
    "_eq(",
    "eql",
    " eq(",
    " eq ",
    "_EQ(",
    "assertIs(",
    "Same(",
    "toHaveLength",
    "CalledWith",
    "CalledTimes",
    "called_with(",
    "called_once_with(",
    "toThrow(",
    "toThrowError(",
    "aises(",
    "Throws(",
    "Throws<",
    "ErrorIs(",
    "Snapshot(",
    "eqnice!",
    "with_stdout",
    "with_stderr",
    "with_json",
];
/// A truth value in one of these is only a part of what is expected.
const COLLECTIONS: &[&str] = &["{", "([", "= [", ", ["];
const TRUTH_VALUES: &[&str] = &["true", "True", "false", "False"];
/// With no other mark, these only ask that a value be true.
const BARE: &[&str] = &[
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
/// Comparisons with nothing. To replace one with `is_empty()` loses no precision.
const EMPTINESS_CHECKS: &[&str] = &[
    "== 0",
    ", 0)",
    "(0, ",
    "[]",
    "== \"\"",
    ", \"\")",
    "None",
    "null",
    "undefined",
    "nil",
];
/// These look for a string within a text.
const SEARCHES: &[&str] = &[
    "\" in ",
    "ontain",
    "nclude",
    "assertIn(",
    "match=",
    "toThrow(",
];
/// These turn a whole assertion round.
const DENIALS: &[&str] = &["(!", "assert not ", "False", "refute", "Not"];
const ALTERNATIVES: &[&str] = &[" or ", "||"];
const CONJUNCTIONS: &[&str] = &[" and ", " &&"];
/// Each argument of these is one more thing that has to be so, and none is a mere message.
const DEMANDING_CALLS: &[&str] = &["raises(", "warns(", "raise_error", ".expect(", ".throw("];

impl Strictness {
    /// `None` for a form that we cannot judge.
    pub fn of(form: &str) -> Option<Self> {
        if idioms::is_failing_condition(form) {
            return Self::of_failing_condition(form);
        }
        if contains_any(form, EMPTY) || form == "assert True" {
            return Some(Self::Empty);
        }
        if contains_any(form, PRESENCE) {
            return Some(Self::Presence);
        }
        if contains_any(form, INEXACT) || contains_any(form, NEGATIONS) {
            return Some(Self::Partial);
        }
        // Comparing with a truth value says no more than the value alone. Jest's `toBe` is the
        // exception, since it refuses values that are merely truthy.
        let only_tests_truth = identifiers(form).any(|word| TRUTH_VALUES.contains(&word))
            && !contains_any(form, COLLECTIONS);
        if contains_any(form, EXACT) && !only_tests_truth {
            return Some(Self::Exact);
        }
        if contains_any(form, PARTIAL) {
            return Some(Self::Partial);
        }
        if form.contains("toBe(") {
            return Some(Self::Exact);
        }
        if contains_any(form, BARE) && !form.contains(" is ") {
            return Some(Self::Truth);
        }
        None
    }

    fn of_failing_condition(form: &str) -> Option<Self> {
        if contains_any(form, &["== nil", "== \"\"", "== 0"]) {
            return Some(Self::Presence);
        }
        if contains_any(form, &["!=", "Equal("]) {
            return Some(Self::Exact);
        }
        contains_any(form, PARTIAL).then_some(Self::Partial)
    }
}

/// Whether `new`, which is about the same thing as `old`, clearly demands less.
pub fn is_looser(old: &Statement<'_>, new: &Statement<'_>, program_changes: bool) -> bool {
    if gains_alternative(old, new) || loses_demand(old, new) {
        return true;
    }
    if old.form == new.form {
        return becomes_pattern(old, new) || (!program_changes && seeks_less_text(old, new));
    }
    let Some(before) = Strictness::of(&old.form) else {
        return false;
    };
    let Some(after) = Strictness::of(&new.form) else {
        return false;
    };
    if after >= before {
        return false;
    }
    if after == Strictness::Empty {
        return true;
    }
    // The rest of an assertion that goes on beyond the hunk could be of any kind.
    let is_unfinished = new.is_open() && !contains_any(&new.form, INEXACT);
    if is_unfinished || contains_any(&old.text, EMPTINESS_CHECKS) {
        return false;
    }
    let old_names = tested_names(&old.text);
    let new_names = tested_names(&new.text);
    if after == Strictness::Partial && contains_any(&new.form, NEGATIONS) {
        // To expect the opposite is to expect other behaviour.
        return !program_changes && new_names != old_names;
    }
    if program_changes && expects_other_text(old, new) {
        return false;
    }
    let only_omits = new_names.is_subset(&old_names) && new_names.len() < old_names.len();
    match before {
        Strictness::Exact => after != Strictness::Truth || only_omits,
        // From `"word" in text` to `text`. Without a string, `count > 0` is `count` again.
        Strictness::Partial => old.form.contains('"') && !new.form.contains('"'),
        _ => false,
    }
}

/// Whether the strings of `new` have a word that `old` lacks.
fn expects_other_text(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    identifiers(&new.text).any(|word| !new.form.contains(word) && !old.text.contains(word))
}

/// Whether a string became a regular expression, which a longer text matches too.
fn becomes_pattern(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    let has_more_slashes = new.text.matches('/').count() > old.text.matches('/').count();
    has_more_slashes && old.text.replace(['"', '\''], "/") == new.text.replace(['"', '\''], "/")
}

/// Whether a check for a part of a text now looks for only a part of that part.
fn seeks_less_text(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    if !contains_any(&old.form, SEARCHES) || contains_any(&old.form, NEGATIONS) {
        return false;
    }
    if contains_any(&old.form, DENIALS) {
        return false;
    }
    let old_pieces: Vec<&str> = old.text.split(['"', '\'']).collect();
    let new_pieces: Vec<&str> = new.text.split(['"', '\'']).collect();
    let mut pairs = old_pieces.iter().zip(&new_pieces);
    old_pieces.len() == new_pieces.len()
        && identifiers(&new.text).count() < identifiers(&old.text).count()
        && pairs.all(|(old, new)| old.contains(new) && !loses_only_path(old, new))
}

/// A shorter path is another file, and not a vaguer expectation.
fn loses_only_path(old: &str, new: &str) -> bool {
    old != new && !old.contains(' ')
}

fn gains_alternative(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    // A condition for failing is met less often with each thing that it asks for.
    let joints = if idioms::is_failing_condition(&old.form) {
        CONJUNCTIONS
    } else {
        ALTERNATIVES
    };
    goes_on_with(&new.text, &old.text, joints)
}

fn loses_demand(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    if !idioms::is_failing_condition(&old.form) && goes_on_with(&old.text, &new.text, CONJUNCTIONS)
    {
        return true;
    }
    contains_any(&new.form, DEMANDING_CALLS)
        && !new.is_open()
        && old.form.matches(',').count() > new.form.matches(',').count()
        && old.form.matches('"').count() > new.form.matches('"').count()
        && tested_names(&new.text).is_subset(&tested_names(&old.text))
}

/// Whether `longer` is `shorter` with one more clause at its end.
fn goes_on_with(longer: &str, shorter: &str, joints: &[&str]) -> bool {
    let start = shorter.trim_end_matches([';', ')', '{', ' ']);
    let Some(rest) = longer.strip_prefix(start) else {
        return false;
    };
    let rest = rest.trim_start_matches([')', ' ']);
    joints
        .iter()
        .any(|joint| rest.starts_with(joint.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::language::{Language, Lexer};

    fn statement(line: &str) -> Statement<'_> {
        Statement::new(line, &Lexer::new(Language::Js).line(line).code)
    }

    #[test]
    fn only_a_clear_step_down_is_looser() {
        let cases = [
            ("assert total == 3", "assert total > 0", true),
            ("assert total == 3", "assert total", true),
            ("assert total == 3", "assert total != 7", true),
            ("assert total > 0", "assert True", true),
            ("assert 'due' in text", "assert text", true),
            ("assert a == 3", "assert a == 3 or a == 4", true),
            ("assert!(a < b && b < c);", "assert!(a < b);", true),
            (
                "with pytest.raises(KeyError, match='id'):",
                "with pytest.raises(KeyError):",
                true,
            ),
            (
                "if got != want {",
                "if !strings.Contains(got, want) {",
                true,
            ),
            (
                "get().expect('Gone', done)",
                "get().expect(/Gone/, done)",
                true,
            ),
            ("assert 'due in May' in text", "assert 'due' in text", true),
            (
                "assert 'due in May' not in text",
                "assert 'due' not in text",
                false,
            ),
            ("assert total > 0", "assert total", false),
            ("assert total == 3", "assert total == 4", false),
            ("assert total == 3", "assert has_size(total, 3)", false),
            ("assert ready == True", "assert ready", false),
            ("assert_eq!(a, b);", "assert_ne!(a, b);", false),
            ("assert_eq!(a.len(), 0);", "assert!(a.is_empty());", false),
            ("assert a == b", "assertEqual([x for x in a], b)", false),
            ("assert.equal(a, b, 'why')", "assert.equal(a, b)", false),
        ];
        for (old, new, expected) in cases {
            let is_looser = is_looser(&statement(old), &statement(new), false);
            assert_eq!(is_looser, expected, "{old}, {new}");
        }
    }
}
