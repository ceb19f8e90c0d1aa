//! Checks that stay the same but for a bound or a tolerance.

use super::assertions::contains_any;
use super::idioms::{self, is_word_char};

/// A number after one of these is the most that a value, or its error, may be.
const UPPER: &[&str] = &[
    " < ", " <= ", "Less", "less", "below", "most(", "Most(", "_LT(", "_LE(", "ithin(", "ffset(",
    "abs=", "rel=", "tol=", "tol =", "olerance", "OLERANCE", "delta", "epsilon", "EPSILON",
];
/// A number after one of these is the least that a value, or its precision, may be.
const LOWER: &[&str] = &[
    " > ",
    " >= ",
    "Greater",
    "greater",
    "above",
    "least(",
    "Least(",
    "_GT(",
    "_GE(",
    "places",
    "decimal",
    "precision",
];
/// Calls with a tolerance or a number of digits, and how many arguments come before that.
const POSITIONAL: &[(&str, usize, Limit)] = &[
    ("InDelta(", 3, Limit::Upper),
    ("InEpsilon(", 3, Limit::Upper),
    ("_NEAR(", 2, Limit::Upper),
    ("assert_in_delta", 2, Limit::Upper),
    ("assertEquals(", 2, Limit::Upper),
    ("assertEqualsWithDelta(", 2, Limit::Upper),
    ("AreEqual(", 2, Limit::Upper),
    ("closeTo(", 1, Limit::Upper),
    ("approximately(", 1, Limit::Upper),
    ("BeApproximately(", 1, Limit::Upper),
    ("approx(", 1, Limit::Upper),
    ("toBeCloseTo(", 1, Limit::Lower),
    ("assertAlmostEqual(", 2, Limit::Lower),
];
const NEGATIONS: &[&str] = &["not ", "not_to", ".not.", "(!", "False", "refute"];
/// After one of these, a larger number no longer means a larger limit.
const BREAKS: &[&str] = &["[", "==", "!=", " - ", " / ", "&&", "||", " and ", " or "];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Limit {
    Upper,
    Lower,
}

/// A number, and the code on each side of it.
struct Number<'a> {
    before: &'a str,
    value: f64,
    after: &'a str,
}

/// Whether the forms of two checks differ only in numbers, and `new` lets more values pass.
pub fn is_wider(old: &str, new: &str) -> bool {
    if without_numbers(old) != without_numbers(new) || contains_any(old, NEGATIONS) {
        return false;
    }
    let mut is_wider = false;
    for (old_number, new_number) in numbers(old).iter().zip(numbers(new)) {
        if old_number.value == new_number.value {
            continue;
        }
        let Some(limit) = limit_of(old_number) else {
            return false;
        };
        let has_grown = new_number.value > old_number.value;
        let more_satisfy_it = has_grown == (limit == Limit::Upper);
        if more_satisfy_it == idioms::is_failing_condition(old) {
            return false;
        }
        is_wider = true;
    }
    is_wider
}

fn limit_of(number: &Number<'_>) -> Option<Limit> {
    let after = number.after.trim_start();
    if after.starts_with('<') && !after.starts_with("<<") {
        return Some(Limit::Lower);
    }
    if after.starts_with('>') && !after.starts_with(">>") {
        return Some(Limit::Upper);
    }
    named_limit(number).or_else(|| positional_limit(number))
}

/// The nearest operator or word before the number decides.
fn named_limit(number: &Number<'_>) -> Option<Limit> {
    let upper = end_of_last(number.before, UPPER);
    let lower = end_of_last(number.before, LOWER);
    let end = upper.max(lower)?;
    let between = &number.before[end..];
    // In `assertLess(3, count)` the number is not the limit, and in `assertLess(f(3), 9)` neither.
    let is_first_of_two = between.ends_with('(') && number.after.contains(',');
    let is_message_next = number
        .after
        .trim_start_matches([')', ',', ' '])
        .starts_with('"');
    if contains_any(between, BREAKS) || (is_first_of_two && !is_message_next) {
        return None;
    }
    // In `be_within(1).of(20)` the call that the word names is over.
    if between.matches(')').count() > between.matches('(').count() || between.contains(").") {
        return None;
    }
    Some(if upper > lower {
        Limit::Upper
    } else {
        Limit::Lower
    })
}

fn end_of_last(text: &str, marks: &[&str]) -> Option<usize> {
    let ends = marks
        .iter()
        .filter_map(|mark| Some(text.rfind(mark)? + mark.len()));
    ends.max()
}

fn positional_limit(number: &Number<'_>) -> Option<Limit> {
    for &(call, earlier_count, limit) in POSITIONAL {
        let Some((_, arguments)) = number.before.split_once(call) else {
            continue;
        };
        // JUnit 4 takes a message first, and then the third argument is the value.
        if !arguments.starts_with('"') && count_arguments(arguments) == Some(earlier_count) {
            return Some(limit);
        }
    }
    None
}

/// How many arguments are complete, or `None` if the text ends inside one or after the call.
fn count_arguments(text: &str) -> Option<usize> {
    let mut depth: usize = 0;
    let mut count = 0;
    for c in text.chars() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            ',' if depth == 0 => count += 1,
            _ => {}
        }
    }
    (depth == 0).then_some(count)
}

fn without_numbers(form: &str) -> String {
    let mut rest = String::new();
    let mut copied = 0;
    for number in numbers(form) {
        rest.push_str(&form[copied..number.before.len()]);
        rest.push('0');
        copied = form.len() - number.after.len();
    }
    rest + &form[copied..]
}

fn numbers(form: &str) -> Vec<Number<'_>> {
    let mut found = Vec::new();
    let mut end = 0;
    for (start, c) in form.char_indices() {
        let before = &form[..start];
        if start < end || !c.is_ascii_digit() || before.ends_with(|c| is_word_char(c) || c == '.') {
            continue;
        }
        end = start + number_length(&form[start..]);
        let Ok(value) = form[start..end].replace('_', "").parse::<f64>() else {
            continue;
        };
        let after = &form[end..];
        found.push(match before.strip_suffix('-') {
            Some(before) => Number {
                before,
                value: -value,
                after,
            },
            None => Number {
                before,
                value,
                after,
            },
        });
    }
    found
}

/// Of `1_000`, `0.5` or `1e-6`, without any suffix for its type or its unit.
fn number_length(text: &str) -> usize {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_' || c == '.');
    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        let digits = exponent.trim_start_matches(['-', '+']);
        if digits.starts_with(|c: char| c.is_ascii_digit()) {
            return text.len()
                - digits
                    .trim_start_matches(|c: char| c.is_ascii_digit())
                    .len();
        }
    }
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_widens_a_check_in_one_direction() {
        // `N` is the first number in the stricter form, and the second in the wider one.
        let cases = [
            ("assert elapsed < N", "0.5", "2"),
            ("assert N < score", "0.9", "0.7"),
            ("assert drift >= N", "-1", "-5"),
            ("assert!(took < Duration::from_millis(N));", "900", "1_500"),
            ("assert area == approx(3.14, rel=N)", "1e-9", "1e-3"),
            ("self.assertAlmostEqual(a, b, places=N)", "7", "2"),
            ("self.assertLess(size(page), N)", "10", "20"),
            ("expect(area).toBeCloseTo(3.14, N)", "5", "1"),
            ("expect(area).to be_within(N).of(3.14)", "0.01", "0.5"),
            ("assertEquals(3.14, area(1, 2), N);", "0.001", "0.1"),
            ("assert.InDelta(t, 3.14, area, N)", "0.001", "0.1"),
            ("if elapsed > N*time.Second {", "1", "5"),
        ];
        for (form, strict, wide) in cases {
            let strict = form.replace('N', strict);
            let wide = form.replace('N', wide);
            assert!(is_wider(&strict, &wide), "{wide}");
            assert!(!is_wider(&wide, &strict), "{strict}");
        }
    }

    #[test]
    fn other_numbers_are_no_limits() {
        for form in [
            "assert total == N",
            "assert size(N) < 9",
            "assert total < sizes[N]",
            "self.assertLess(size(N), 9)",
            "expect(area).toBeCloseTo(N, 2)",
            "expect(area).to be_within(0.1).of(N)",
            "assertEquals(\"\", area, N);",
        ] {
            let small = form.replace('N', "3");
            let large = form.replace('N', "4");
            assert!(
                !is_wider(&small, &large) && !is_wider(&large, &small),
                "{form}"
            );
        }
    }
}
