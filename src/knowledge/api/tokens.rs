//! Judging from a server's count of tokens whether it read the whole prompt.
//!
//! Some servers drop what does not fit their context, and answer as if nothing had happened. We
//! do not have the model's tokenizer, so the count is compared with what any tokenizer would give.

/// No context is so small that a prompt of fewer tokens could be cut.
const MIN_JUDGED_TOKENS: usize = 64;
/// A vocabulary has next to no word of this length, so a longer one takes further tokens.
const MAX_WORD_BYTES: usize = 12;
/// Plain English has nearly this many bytes to a token, and code has fewer.
const SPARSE_BYTES_PER_TOKEN: usize = 5;
/// Code and diffs have about this many bytes to a token.
const DENSE_BYTES_PER_TOKEN: usize = 3;
/// Below this, a whole prompt's count is too often near a power of two by chance.
const MIN_CONTEXT_TOKENS: usize = 1024;

pub fn was_cut(prompt: &str, tokens_read: usize) -> bool {
    let fewest = fewest_tokens(prompt);
    // A server that does not count reports 0.
    if tokens_read == 0 || fewest < MIN_JUDGED_TOKENS {
        return false;
    }
    let likely = prompt.len() / DENSE_BYTES_PER_TOKEN;
    tokens_read < fewest || (tokens_read < likely && fills_a_context(tokens_read))
}

/// Tokenizers split at the ends of words and lines before they merge anything.
fn fewest_tokens(prompt: &str) -> usize {
    let mut pieces = prompt
        .lines()
        .filter(|line| !line.trim().is_empty())
        .count();
    for word in prompt.split(|c: char| !c.is_alphanumeric() && c != '\'') {
        pieces += word.len().div_ceil(MAX_WORD_BYTES);
    }
    // A tenth is allowed for the few tokens that span two words.
    (pieces - pieces / 10).min(prompt.len() / SPARSE_BYTES_PER_TOKEN)
}

/// A context's size is a power of two. A server cuts to that, to one less, or to half of it and
/// the first few tokens.
fn fills_a_context(tokens: usize) -> bool {
    tokens + 1 >= MIN_CONTEXT_TOKENS && (tokens - 2..=tokens + 1).any(usize::is_power_of_two)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_that_is_too_low_or_fills_a_context_shows_a_cut() {
        let code = "+    let total = price * count;\n".repeat(500);
        let prose = "The request is retried whenever the server is busy. ".repeat(300);
        let indented = format!("{}x\n", " ".repeat(60)).repeat(300);
        let cases = [
            (&code, 5000, false),
            (&code, 4000, false),
            (&code, 0, false),
            (&code, 4096, true),
            (&code, 4095, true),
            (&code, 2050, true),
            (&code, 1500, true),
            (&prose, 3000, false),
            (&prose, 2000, true),
            (&indented, 900, false),
            (&"Answer with one word.".to_owned(), 1, false),
        ];
        for (prompt, tokens, expected) in cases {
            assert_eq!(was_cut(prompt, tokens), expected, "{prompt:.20} {tokens}");
        }
    }
}
