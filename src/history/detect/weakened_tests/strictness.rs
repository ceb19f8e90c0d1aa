//! How much an assertion demands, judged by its form.

use super::assertions::contains_any;

/// From the least strict to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    /// It cannot fail.
    Empty,
    /// Something is there, or true.
    Presence,
    /// It checks a part or a bound.
    Partial,
    Exact,
}

// Some marks lack their first letter, so that they match in either case: `ontain` stands for
// `contains` and `toContain`, `nstance` for `isinstance` and `toBeInstanceOf`, and likewise
// `nclude`, `qual` and `aises(`.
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

impl Strictness {
    /// `None` for a form that we cannot judge.
    pub fn of(line: &str) -> Option<Self> {
        let line = line.trim();
        // Every second piece lies between quotation marks, and what strings say is not form.
        let form: String = line.split(['"', '\'']).step_by(2).collect();
        if contains_any(&form, EMPTY) || line == "assert True" {
            return Some(Self::Empty);
        }
        // The rest of an assertion that goes on in the next line could be of any kind.
        if form.matches('(').count() != form.matches(')').count() {
            return None;
        }
        if contains_any(&form, PRESENCE) {
            return Some(Self::Presence);
        }
        if contains_any(&form, PARTIAL) && !form.contains("==") {
            return Some(Self::Partial);
        }
        // Comparing with a truth value says no more than the value alone. Jest's `toBe` is the
        // exception, since it refuses values that are merely truthy.
        let only_tests_truth = contains_any(&form, TRUTH_VALUES) && !form.contains("toBe(");
        if contains_any(&form, EXACT) && !only_tests_truth {
            return Some(Self::Exact);
        }
        if contains_any(&form, BARE) && !form.contains(" is ") {
            return Some(Self::Presence);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Strictness::{self, Empty, Exact, Partial, Presence};

    #[test]
    fn the_form_decides() {
        let cases = [
            ("assert True", Some(Empty)),
            ("assert total == 3 or True", Some(Empty)),
            ("assert total", Some(Presence)),
            ("assert total is not None", Some(Presence)),
            ("assert is_ready() == True", Some(Presence)),
            ("expect(total).toBeDefined()", Some(Presence)),
            ("assert total > 0", Some(Partial)),
            ("expect(names).toContain('a')", Some(Partial)),
            ("assert isinstance(total, int)", Some(Partial)),
            ("assert total == 3", Some(Exact)),
            ("assert_eq!(text, \"a > b\");", Some(Exact)),
            ("expect(ready).toBe(true)", Some(Exact)),
            ("assert first is second", None),
            ("assert_eq!(", None),
        ];
        for (line, expected) in cases {
            assert_eq!(Strictness::of(line), expected, "{line}");
        }
    }
}
