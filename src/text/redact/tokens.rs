//! Secrets that say by their own shape what they are.

use std::ops::Range;

use super::{is_word_byte, run};

/// A vendor's prefix, and the fewest bytes that follow it.
const PREFIXES: &[(&str, usize)] = &[
    ("AGE-SECRET-KEY-", 40),
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("ATATT", 30),
    ("GOCSPX-", 20),
    ("SG.", 30),
    ("dckr_pat_", 20),
    ("dop_v1_", 30),
    ("gho_", 16),
    ("ghp_", 16),
    ("ghr_", 16),
    ("ghs_", 16),
    ("ghu_", 16),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("gsk_", 30),
    ("hf_", 30),
    ("hvs.", 20),
    ("lin_api_", 30),
    ("npm_", 30),
    ("pypi-", 40),
    ("rk_live_", 10),
    ("rk_test_", 10),
    ("shpat_", 30),
    ("sk-", 20),
    ("sk-ant-", 10),
    ("sk-proj-", 10),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("whsec_", 20),
    ("xai-", 40),
    ("xapp-", 10),
    ("xoxa-", 10),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xoxr-", 10),
    ("xoxs-", 10),
    ("ya29.", 20),
];

/// Whoever knows the rest of such a URL can post.
const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];

/// Whether `text` is more like a key than like words: it has a digit, or a long run with no break.
pub fn looks_random(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
        || text.split(['_', '-']).any(|part| part.len() >= 16)
}

pub fn token(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let rest = &text[word.start..];
    let dotted_end = || {
        let end = run(text, word.end, |byte| is_word_byte(byte) || byte == b'.');
        word.start + text[word.start..end].trim_end_matches('.').len()
    };
    if let Some(url) = WEBHOOKS.iter().find(|url| rest.starts_with(**url)) {
        let start = word.start + url.len();
        return Some(start..run(text, start, |byte| is_word_byte(byte) || byte == b'/'));
    }
    // A JSON web token is dotted parts, of which the first two begin as base64 spells `{"`.
    if rest.starts_with("eyJ") && word.len() >= 10 && text[word.end..].starts_with(".eyJ") {
        return Some(word.start..dotted_end());
    }
    PREFIXES
        .iter()
        .filter(|(prefix, _)| rest.starts_with(prefix))
        .find_map(|&(prefix, fewest)| {
            let end = if prefix.ends_with('.') {
                dotted_end()
            } else {
                word.end
            };
            let body = text.get(word.start + prefix.len()..end)?;
            (body.len() >= fewest && looks_random(body)).then_some(word.start..end)
        })
}

#[cfg(test)]
mod tests {
    use super::super::redact;

    #[test]
    fn every_prefix_is_found_at_its_shortest() {
        for (prefix, fewest) in super::PREFIXES {
            let token = format!("{prefix}{}", &"A1b2".repeat(20)[..*fewest]);
            assert_eq!(
                redact(&format!("use '{token}'.")),
                "use '[REDACTED]'.",
                "{prefix}"
            );
        }
    }
}
