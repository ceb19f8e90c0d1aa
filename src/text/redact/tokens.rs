//! Secrets that say by their own shape what they are.

use std::ops::Range;

use super::values;
use super::words::{is_word_byte, looks_random, run_end};

/// A vendor's prefix, and the fewest bytes that follow it in a token.
///
/// The length keeps ordinary names that begin alike, such as `hf_hub_download`, from matching.
const PREFIXES: &[(&str, usize)] = &[
    ("AGE-SECRET-KEY-", 40),
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("ATATT", 30),
    ("GOCSPX-", 20),
    ("SG.", 30),
    ("dapi", 32),
    ("dckr_pat_", 20),
    ("dop_v1_", 30),
    ("gho_", 16),
    ("ghp_", 16),
    ("ghr_", 16),
    ("ghs_", 16),
    ("ghu_", 16),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("glrt-", 16),
    ("glsa_", 30),
    ("gsk_", 30),
    ("hf_", 30),
    ("hvs.", 20),
    ("lin_api_", 30),
    ("npm_", 30),
    ("ntn_", 30),
    ("pplx-", 30),
    ("pypi-", 40),
    ("r8_", 30),
    ("rk_live_", 10),
    ("rk_test_", 10),
    ("sbp_", 30),
    ("shpat_", 30),
    ("sk-", 20),
    ("sk-ant-", 10),
    ("sk-proj-", 10),
    ("sk.", 40),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("sntrys_", 30),
    ("tskey-", 20),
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
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "webhook.office.com/webhookb2/",
    "hooks.zapier.com/hooks/catch/",
    "api.telegram.org/bot",
];

/// The first part of a JSON web token holds at least `{"alg":`, which is this long in base64.
const MIN_JWT_HEADER_BYTES: usize = 10;

/// A token has up to this many parts that could pass for words or numbers, as Slack's have.
const MAX_TOKEN_PARTS: usize = 4;

/// No prefix makes a shorter token.
const MIN_TOKEN_BYTES: usize = 10;

/// The token that begins at `word`, or the secret part of the webhook that does.
pub fn token(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let rest = &text[word.start..];
    // Most words leave here. A short one can only begin a token or an address that goes on.
    if word.len() < MIN_TOKEN_BYTES && !text[word.end..].starts_with(['.', ':']) {
        return None;
    }
    if let Some(webhook) = WEBHOOKS.iter().find(|webhook| rest.starts_with(**webhook)) {
        let start = word.start + webhook.len();
        let end = run_end(text, start, |byte| {
            is_word_byte(byte) || b"/:@".contains(&byte)
        });
        return Some(start..end);
    }
    // A JSON web token is dotted parts, of which the first two begin as base64 spells `{"`.
    if rest.starts_with("eyJ")
        && word.len() >= MIN_JWT_HEADER_BYTES
        && text[word.end..].starts_with(".eyJ")
    {
        return Some(word.start..dotted_end(text, word));
    }
    // A Telegram bot's token is its number, and then a key that begins with these letters.
    if text[word.end..].starts_with(":AA") && values::is_number(&text[word.clone()]) {
        let end = run_end(text, word.end + ":".len(), is_word_byte);
        return values::is_key_like(&text[word.end + ":".len()..end]).then_some(word.start..end);
    }
    // Several prefixes may fit, as `sk-` and `sk-ant-` do, and each has its own length.
    for &(prefix, min_bytes) in PREFIXES {
        if prefix.as_bytes()[0] != rest.as_bytes()[0] || !rest.starts_with(prefix) {
            continue;
        }
        let end = if prefix.ends_with('.') {
            dotted_end(text, word)
        } else {
            word.end
        };
        if let Some(body) = text.get(word.start + prefix.len()..end)
            && body.len() >= min_bytes
            && looks_random(body)
            && !is_phrase(body)
        {
            return Some(word.start..end);
        }
    }
    None
}

/// Whether words follow the prefix, as in the branch `sk-1234-fix-the-login-page`.
fn is_phrase(body: &str) -> bool {
    body.split(['-', '_']).count() > MAX_TOKEN_PARTS && values::is_made_of_words(body)
}

/// Where `word` and the words that dots join to it end. A full stop after them is left out.
fn dotted_end(text: &str, word: &Range<usize>) -> usize {
    let end = run_end(text, word.end, |byte| is_word_byte(byte) || byte == b'.');
    word.start + text[word.start..end].trim_end_matches('.').len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::redact;

    #[test]
    fn the_shortcut_for_short_words_skips_no_token() {
        for (prefix, min_bytes) in PREFIXES {
            assert!(prefix.len() + min_bytes >= MIN_TOKEN_BYTES, "{prefix}");
        }
    }

    #[test]
    fn every_prefix_is_found_at_its_shortest() {
        let filler = "A1b2".repeat(20);
        for &(prefix, min_bytes) in PREFIXES {
            let text = format!("use '{prefix}{}'.", &filler[..min_bytes]);
            assert_eq!(redact(&text), "use '[REDACTED]'.", "{prefix}");
        }
    }
}
