//! Telling what the user typed from what OpenClaw's gateway puts before it.

const CONTEXT_START: &str = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";
const CONTEXT_END: &str = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>";
/// A message that begins with one of these is the gateway's own, all of it.
const GATEWAY_OPENINGS: &[&str] = &[
    "[OpenClaw ",
    "[Inter-session message]",
    "[Subagent Context]",
    "[System Message]",
    "[cron:",
    "Read HEARTBEAT.md if it exists",
    "A new session was started via /new",
    "Pre-compaction memory flush.",
    "An async command you ran earlier",
    "A scheduled reminder has been",
];

/// Each line that tells of an event since the last prompt begins with one of these, and its time.
const EVENT_OPENINGS: &[&str] = &["System: [", "System (untrusted): ["];

/// A prompt without the context, metadata and time before it. It is empty if nothing was typed.
pub fn typed(prompt: &str) -> &str {
    let mut text = prompt.trim_start();
    while let Some(rest) = after_preamble(text) {
        text = rest.trim_start();
    }
    let mut openings = GATEWAY_OPENINGS.iter();
    if openings.any(|opening| text.starts_with(opening)) {
        return "";
    }
    text
}

fn after_preamble(text: &str) -> Option<&str> {
    if text.starts_with(CONTEXT_START) {
        return Some(after(text, CONTEXT_END));
    }
    let first_line = text.lines().next().unwrap_or_default();
    if first_line.ends_with("(untrusted metadata):") || first_line.contains("⟦openclaw:ctx⟧") {
        // The heading is followed by either a fenced block or a paragraph.
        let body = text[first_line.len()..].trim_start();
        return match body.strip_prefix("```") {
            Some(fenced) => Some(after(fenced, "\n```")),
            None => Some(after(body, "\n\n")),
        };
    }
    if EVENT_OPENINGS.iter().any(|start| text.starts_with(start)) {
        return Some(after(text, "\n\n"));
    }
    after_time(text)
}

/// What follows `end`. A block that never ends takes the whole text.
fn after<'a>(text: &'a str, end: &str) -> &'a str {
    match text.split_once(end) {
        Some((_, rest)) => rest,
        None => "",
    }
}

/// What follows a time such as `[Mon 2026-01-05 10:00 UTC]`.
fn after_time(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('[')?;
    let date = inside.get("Mon ".len()..)?;
    let after_year = date.get("2026".len()..)?;
    if !date.starts_with("20") || !after_year.starts_with('-') {
        return None;
    }
    let (_, rest) = inside.split_once(']')?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_user_s_words_are_kept() {
        let with_context = format!("{CONTEXT_START}secret{CONTEXT_END}\ngo");
        let cases = [
            ("go", "go"),
            ("[Mon 2026-01-05 10:00 UTC] go", "go"),
            ("[bug 2026] go", "[bug 2026] go"),
            ("Sender (untrusted metadata):\n```json\n{}\n```\n\ngo", "go"),
            ("Chat ⟦openclaw:ctx⟧\nname: a\n\ngo", "go"),
            (with_context.as_str(), "go"),
            (CONTEXT_START, ""),
            ("System: [10:00] Exec failed\nSystem: oops\n\ngo", "go"),
            ("System: Debian 13", "System: Debian 13"),
            ("[Mon 2026-01-05 10:00 UTC] [OpenClaw heartbeat poll]", ""),
        ];
        for (prompt, expected) in cases {
            assert_eq!(typed(prompt), expected, "{prompt}");
        }
    }
}
