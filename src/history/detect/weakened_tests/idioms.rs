//! How test frameworks spell a check and the start of a test.
//!
//! The functions here take a line as the lexer leaves it: with no comments, and empty strings.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::assertions::{contains_any, matcher};
use crate::paths::language::Language;

/// These are checks where a word begins with them, and is called.
const ASSERTING_WORDS: &[&str] = &[
    "assert",
    "Assert",
    "XCTAssert",
    "CollectionAssert",
    "StringAssert",
    "prop_assert",
    "refute",
];
/// These are checks wherever they begin a word.
const CHECKS: &[&str] = &[
    "raise AssertionError",
    "pytest.raises",
    "pytest.warns",
    "pytest.fail(",
    "pytest.deprecated_call",
    "self.fail(",
    "EXPECT_",
    "ASSERT_",
    "REQUIRE(",
    "CHECK(",
    "expectException",
    "is_expected.",
    ".should",
    "should.",
    "should(",
    " shouldBe",
    ".Should",
    ".must_",
    ".wont_",
    ".isEqualTo(",
    ".with_stdout",
    ".with_stderr",
    ".with_json",
    "eqnice!",
];
const JS_CHECKS: &[&str] = &[
    "expect(",
    ".toBe",
    ".toEqual(",
    ".toStrictEqual(",
    ".toHave",
    ".toMatch",
    ".toContain",
    ".toThrow",
    "t.is(",
    "t.ok(",
    "t.true(",
    "t.false(",
    "t.same(",
    "t.equal(",
    "t.deepEqual(",
    "t.throws",
];
const GO_CHECKS: &[&str] = &["t.Error", "t.Fatal", "t.Fail", "require.", "Expect("];
const RUBY_CHECKS: &[&str] = &["expect(", "expect {"];
const MOCK_CHECKS: &[&str] = &["verify(", ".Verify(", "expect("];

/// A line that begins so imports or declares something, whatever names it has.
const DECLARATIONS: &[&str] = &[
    "import ",
    "from ",
    "use ",
    "using ",
    "def ",
    "async def ",
    "class ",
    "fn ",
    "pub fn ",
    "func ",
    "function ",
    "async function ",
    "export ",
    "private ",
    "public ",
    "protected ",
    "static ",
    "#",
    "@",
    ">>>",
];

/// A line that begins so begins a test.
const TEST_STARTS: &[&str] = &[
    "def test",
    "async def test",
    "func Test",
    "public function test",
    "it(\"",
    "it \"",
    "\"\": function",
    "test(\"",
    "test \"",
    "it.each",
    "test.each",
    "t.Run(",
    "@Test",
    "@ParameterizedTest",
    "[Fact",
    "[Theory",
    "[Test]",
    "[TestMethod",
    "TEST(",
    "TEST_F(",
    "TEST_CASE(",
];
/// Of a Rust attribute: `#[test]`, `#[tokio::test]`, `#[rstest]` and so on.
const TEST_ATTRIBUTE_ENDING: &str = "test";
/// What the raw text has where the lexed line has one of the starts with a quotation mark.
const RAW_TEST_STARTS: &[&str] = &[
    " it('",
    " it '",
    "': function",
    "test('",
    "test]",
    "it(`",
    "test(`",
];

/// Names for how far a result may be off, which are often set on a line of their own.
const TOLERANCES: &[&str] = &["rtol", "atol", "olerance", "OLERANCE", "epsilon", "EPSILON"];
/// Go has no assertions. A check is the condition under which a test fails.
const GO_CONDITION: &str = "if ";
const RAW_GO_CONDITION: &str = "\tif ";

static ANY_IDIOM: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let tables = [
        ASSERTING_WORDS,
        CHECKS,
        JS_CHECKS,
        GO_CHECKS,
        RUBY_CHECKS,
        MOCK_CHECKS,
        TEST_STARTS,
        RAW_TEST_STARTS,
        TOLERANCES,
    ];
    matcher(&tables.concat())
});

/// One quick search of raw text, which rules out most hunks.
pub fn may_have_any(text: &str, language: Language) -> bool {
    ANY_IDIOM.is_match(text) || (language == Language::Go && text.contains(RAW_GO_CONDITION))
}

pub fn is_check(code: &str, language: Language) -> bool {
    let code = code.trim();
    if !ANY_IDIOM.is_match(code) || starts_with_any(code, DECLARATIONS) {
        return false;
    }
    if code.contains("require(\"") {
        return false;
    }
    // `expect` unwraps a result in Rust, and `require` loads a module in JavaScript.
    let own_checks = match language {
        Language::Js => JS_CHECKS,
        Language::Go => GO_CHECKS,
        Language::Ruby => RUBY_CHECKS,
        Language::Jvm | Language::DotNet | Language::Php | Language::Python => MOCK_CHECKS,
        Language::Rust | Language::C | Language::Shell => &[],
    };
    let calls_own_check = code.contains(['(', '{']) && has_any_word(code, own_checks);
    calls_own_check || calls_assertion(code) || has_any_word(code, CHECKS)
}

/// Whether a line that is no check by itself still says how much a check demands.
pub fn is_condition(code: &str, language: Language) -> bool {
    let is_go_condition = language == Language::Go && is_failing_condition(code);
    is_go_condition || contains_any(code, TOLERANCES)
}

/// Whether the line says when a test fails, where an assertion says when it passes.
pub fn is_failing_condition(code: &str) -> bool {
    code.trim_start().starts_with(GO_CONDITION)
}

pub fn starts_test(code: &str) -> bool {
    let code = code.trim();
    if let Some(attribute) = code.strip_prefix("#[") {
        let name = attribute.split(['(', ']']).next().unwrap_or_default();
        return name.ends_with(TEST_ATTRIBUTE_ENDING);
    }
    starts_with_any(code, TEST_STARTS)
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

fn calls_assertion(code: &str) -> bool {
    for word in ASSERTING_WORDS {
        for (start, _) in code.match_indices(word) {
            let rest = &code[start + word.len()..];
            // `assertions` and `asserted` are ordinary names.
            if code[..start].ends_with(is_word_char) || rest.starts_with(char::is_lowercase) {
                continue;
            }
            let after_name = rest.trim_start_matches(is_word_char);
            let is_call = after_name.starts_with(['(', '!', '.', '<', ':']);
            let is_statement = start == 0
                && after_name.starts_with(' ')
                && !after_name.trim_start().starts_with(['=', ':']);
            if is_call || is_statement {
                return true;
            }
        }
    }
    false
}

fn has_any_word(code: &str, marks: &[&str]) -> bool {
    for mark in marks {
        for (start, _) in code.match_indices(mark) {
            let is_inside_word =
                mark.starts_with(is_word_char) && code[..start].ends_with(is_word_char);
            // `.shouldRetry` is a name of the program's.
            let word_goes_on = mark.ends_with("should")
                && code[start + mark.len()..].starts_with(char::is_alphanumeric);
            if !is_inside_word && !word_goes_on {
                return true;
            }
        }
    }
    false
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::language::Language::{DotNet, Go, Js, Python, Ruby, Rust};

    #[test]
    fn checks_are_told_from_lines_that_look_like_them() {
        let cases = [
            (Python, "    assert total == 3", true),
            (Python, "mailer.send.assert_called_once()", true),
            (Python, "from helpers import assert_same", false),
            (Python, "assertions.append(row)", false),
            (Go, "require.NoError(t, err)", true),
            (Go, "return fmt.Errorf(\"\")", false),
            (Js, "  .expect(\"\", 200)", true),
            (Js, "const assert = require(\"\")", false),
            (Js, "require.resolve(name)", false),
            (Js, "queue.shouldRetry = true", false),
            (Ruby, "assert_equal 3, total", true),
            (DotNet, "total.Should().Be(3);", true),
            (Rust, "let file = open(path).expect(reason);", false),
            (Rust, ".expect(\"\")", false),
            (Rust, "#[expect(deprecated)]", false),
            (Rust, "if cfg!(debug_assertions) {", false),
        ];
        for (language, code, expected) in cases {
            assert_eq!(is_check(code, language), expected, "{code}");
        }
    }

    #[test]
    fn a_test_begins_at_its_attribute() {
        assert!(starts_test("#[tokio::test(start_paused = true)]"));
        assert!(!starts_test("#[cfg(test)]"));
    }
}
