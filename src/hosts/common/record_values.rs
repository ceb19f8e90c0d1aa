//! The times, texts and exit codes in a transcript's records, in any host's spelling.

use std::ops::Range;

use super::fields::Fields;
use super::prompt;
use crate::text::time::Timestamp;

/// A larger number counts milliseconds. As seconds it would lie after the year 5000, and as
/// milliseconds it lies in 1973.
const MAX_SECONDS: f64 = 1e11;
/// Hosts write 0 for a time that they do not know, and a time after the year 4000 is damage.
const PLAUSIBLE_TIMES: Range<i64> = 1..1 << 36;

/// The time in one of these fields: ISO text, or seconds or milliseconds since the Unix epoch.
pub fn time(record: &Fields<'_>, names: &[&str]) -> Option<Timestamp> {
    let from_text = record.text(names).and_then(|text| time_of_text(&text));
    let time = from_text.or_else(|| record.get(names).map(time_of_number))?;
    PLAUSIBLE_TIMES.contains(&time.0).then_some(time)
}

fn time_of_text(text: &str) -> Option<Timestamp> {
    Timestamp::from_iso(text).or_else(|| text.parse().ok().map(time_of_number))
}

fn time_of_number(number: f64) -> Timestamp {
    let seconds = if number > MAX_SECONDS {
        number / 1000.0
    } else {
        number
    };
    Timestamp(seconds as i64)
}

/// The texts in a field that is either a string or a list of blocks. Reasoning is left out.
pub fn text_blocks(record: &Fields<'_>, name: &str) -> Vec<String> {
    if let Some(text) = record.text(&[name]) {
        return vec![text];
    }
    record
        .objects(name)
        .iter()
        .filter(|block| !is_reasoning(block))
        .filter_map(|block| block.text(&["text"]))
        .collect()
}

fn is_reasoning(block: &Fields<'_>) -> bool {
    block.has(&["thought"]) || block.is("type", "thinking")
}

/// All of [`text_blocks`] as one text.
pub fn text(record: &Fields<'_>, name: &str) -> String {
    text_blocks(record, name).join("\n")
}

/// Like [`text`], without the blocks that a host has added to a prompt.
pub fn typed_text(record: &Fields<'_>, name: &str) -> String {
    let blocks = text_blocks(record, name);
    let typed: Vec<&str> = blocks
        .iter()
        .filter_map(|block| prompt::typed(block))
        .collect();
    typed.join("\n")
}

pub fn is_true(record: &Fields<'_>, name: &str) -> bool {
    record.get(&[name]) == Some(true)
}

/// Whether a field is there and false. A missing one is neither true nor false.
pub fn is_false(record: &Fields<'_>, name: &str) -> bool {
    record.get(&[name]) == Some(false)
}

pub fn is_one_of(record: &Fields<'_>, name: &str, values: &[&str]) -> bool {
    let text = record.text(&[name]);
    text.is_some_and(|text| values.contains(&text.as_str()))
}

/// Whether a field has an exit code other than 0.
pub fn is_failure_code(record: &Fields<'_>, name: &str) -> bool {
    record.get::<i64>(&[name]).is_some_and(|code| code != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_be_text_seconds_or_milliseconds() {
        let expected = Some(Timestamp(1_767_225_600));
        let cases = [
            (r#""2026-01-01T00:00:00Z""#, expected),
            (r#""2026-01-01T01:00:00.999+01:00""#, expected),
            (r#""2026-01-01 01:00:00 +0100""#, expected),
            ("1767225600", expected),
            ("1767225600.75", expected),
            ("1767225600123", expected),
            (r#""1767225600123""#, expected),
            ("0", None),
            ("-5", None),
            ("1e30", None),
            (r#""soon""#, None),
            ("null", None),
        ];
        for (value, expected) in cases {
            let json = format!(r#"{{"time": {value}}}"#);
            let record = Fields::parse(&json).unwrap();
            assert_eq!(time(&record, &["time"]), expected, "{value}");
        }
    }

    #[test]
    fn a_time_without_a_zone_is_local() {
        let record = Fields::parse(r#"{"time": "2026-01-01T09:30:00.5"}"#).unwrap();
        let time = time(&record, &["time"]).unwrap();
        assert_eq!(time.format_local("%F %T"), "2026-01-01 09:30:00");
    }

    #[test]
    fn text_is_a_string_or_the_blocks_that_are_not_reasoning() {
        let cases = [
            (r#""plain""#, "plain"),
            (r#"[{"text": "a"}, {"image": 1}, {"text": "b"}]"#, "a\nb"),
            (r#"[{"text": "a", "thought": true}, {"text": "b"}]"#, "b"),
            (r#"[{"text": "a", "type": "thinking"}]"#, ""),
            ("7", ""),
        ];
        for (value, expected) in cases {
            let json = format!(r#"{{"content": {value}}}"#);
            assert_eq!(text(&Fields::parse(&json).unwrap(), "content"), expected);
        }
    }
}
