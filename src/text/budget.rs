//! Fitting text into a number of bytes.

use std::borrow::Cow;

const ELLIPSIS: &str = "…";

/// Cuts `text` to at most `max` bytes at a character boundary, and marks the cut.
pub fn cut(text: &str, max: usize) -> Cow<'_, str> {
    match max.checked_sub(ELLIPSIS.len()) {
        _ if text.len() <= max => Cow::Borrowed(text),
        Some(room) => Cow::Owned(format!(
            "{}{ELLIPSIS}",
            &text[..text.floor_char_boundary(room)]
        )),
        None => Cow::Borrowed(""),
    }
}

/// Like [`cut`], but keeps the end, as suits a path.
pub fn cut_start(text: &str, max: usize) -> Cow<'_, str> {
    match text.len().checked_sub(max) {
        None | Some(0) => Cow::Borrowed(text),
        Some(over) => Cow::Owned(format!(
            "{ELLIPSIS}{}",
            &text[text.ceil_char_boundary(over + ELLIPSIS.len())..]
        )),
    }
}

/// Divides `total` so that no part crowds out another: small needs are met, and the rest share equally.
pub fn share(needs: &[usize], mut total: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..needs.len()).collect();
    order.sort_by_key(|&part| needs[part]);
    let mut shares = vec![0; needs.len()];
    for (served, &part) in order.iter().enumerate() {
        shares[part] = needs[part].min(total / (needs.len() - served));
        total -= shares[part];
    }
    shares
}

/// Spells ascending numbers as `1, 2, 5-9`, in about `max` bytes and then `and 40 more`.
pub fn number_ranges(numbers: &[u64], max: usize) -> String {
    let mut parts = Vec::new();
    let (mut named, mut bytes) = (0, 0);
    for run in numbers.chunk_by(|a, b| a + 1 == *b) {
        if bytes > max {
            parts.push(format!("and {} more", numbers.len() - named));
            break;
        }
        let part = match run {
            [first, _, _, _, .., last] => format!("{first}-{last}"),
            _ => run
                .iter()
                .map(u64::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        };
        named += run.len();
        bytes += part.len() + 2;
        parts.push(part);
    }
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_never_splits_a_character_or_passes_the_limit() {
        let text = "ab😀😀";
        for max in 0..text.len() {
            assert!(cut(text, max).len() <= max);
        }
        assert_eq!(cut(text, 9), "ab😀…");
        assert_eq!(cut(text, 10), text);
    }

    #[test]
    fn what_small_parts_leave_goes_to_the_large_ones() {
        assert_eq!(share(&[1000, 10, 500, 0], 210), [100, 10, 100, 0]);
    }

    #[test]
    fn long_runs_become_ranges() {
        assert_eq!(
            number_ranges(&[1, 2, 4, 5, 6, 7, 8, 11], 100),
            "1, 2, 4-8, 11"
        );
        assert_eq!(number_ranges(&[1, 3, 5, 7], 4), "1, 3, and 2 more");
    }
}
