//! Secrets that say by their own shape what they are.

use std::ops::Range;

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

/// The first part of a JSON web token holds at least `{"alg":`, which is this long in base64.
const MIN_JWT_HEADER_BYTES: usize = 10;

/// What fences the label in the first and last lines of a PEM block.
const PEM_DASHES: &str = "-----";

/// The token that begins at `word`, or the secret part of the webhook that does.
pub fn token(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let rest = &text[word.start..];
    if let Some(webhook) = WEBHOOKS.iter().find(|webhook| rest.starts_with(**webhook)) {
        let start = word.start + webhook.len();
        let end = run_end(text, start, |byte| is_word_byte(byte) || byte == b'/');
        return Some(start..end);
    }
    // A JSON web token is dotted parts, of which the first two begin as base64 spells `{"`.
    if rest.starts_with("eyJ")
        && word.len() >= MIN_JWT_HEADER_BYTES
        && text[word.end..].starts_with(".eyJ")
    {
        return Some(word.start..dotted_end(text, word));
    }
    // Several prefixes may fit, as `sk-` and `sk-ant-` do, and each has its own length.
    for &(prefix, min_bytes) in PREFIXES {
        if !rest.starts_with(prefix) {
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
        {
            return Some(word.start..end);
        }
    }
    None
}

/// Where `word` and the words that dots join to it end. A full stop after them is left out.
fn dotted_end(text: &str, word: &Range<usize>) -> usize {
    let end = run_end(text, word.end, |byte| is_word_byte(byte) || byte == b'.');
    word.start + text[word.start..end].trim_end_matches('.').len()
}

/// The PEM block of a private key that begins at `word`. Certificates are public, and stay.
pub fn private_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    if !text[word.clone()].ends_with("-----BEGIN") {
        return None;
    }
    let label_end = run_end(text, word.end, |byte| {
        byte.is_ascii_uppercase() || byte == b' '
    });
    if !text[word.end..label_end].contains("PRIVATE KEY") {
        return None;
    }
    // A key whose end was cut off is still a secret, so all the rest goes.
    let end = pem_footer_end(text, label_end).unwrap_or(text.len());
    Some(word.start..end)
}

/// Where the first `-----END LABEL-----` after `from` ends.
fn pem_footer_end(text: &str, from: usize) -> Option<usize> {
    let footer_start = from + text[from..].find("-----END")?;
    let label_start = footer_start + PEM_DASHES.len();
    let label_end = label_start + text[label_start..].find(PEM_DASHES)?;
    Some(label_end + PEM_DASHES.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::redact;

    #[test]
    fn every_prefix_is_found_at_its_shortest() {
        let filler = "A1b2".repeat(20);
        for &(prefix, min_bytes) in PREFIXES {
            let text = format!("use '{prefix}{}'.", &filler[..min_bytes]);
            assert_eq!(redact(&text), "use '[REDACTED]'.", "{prefix}");
        }
    }
}
