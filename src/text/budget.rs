//! Fitting text into a number of bytes.

use std::borrow::Cow;

const ELLIPSIS: &str = "…";

/// A shorter run of numbers is listed, as a range would save little.
const MIN_RANGE_LEN: usize = 5;

/// Cuts `text` to at most `max` bytes at a character boundary, and marks the cut.
pub fn cut(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    let Some(room) = max.checked_sub(ELLIPSIS.len()) else {
        return Cow::Borrowed("");
    };
    let kept = &text[..text.floor_char_boundary(room)];
    Cow::Owned(format!("{kept}{ELLIPSIS}"))
}

/// Like [`cut`], but keeps the end, as suits a path. The mark stays even if it alone is too long.
pub fn cut_start(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    let excess = text.len() - max + ELLIPSIS.len();
    let kept = &text[text.ceil_char_boundary(excess)..];
    Cow::Owned(format!("{ELLIPSIS}{kept}"))
}

/// Divides `total` among parts so that none crowds out another.
///
/// Small needs are met in full, and the other parts share the rest equally.
pub fn share(needs: &[usize], total: usize) -> Vec<usize> {
    // The smallest needs go first, so that what they leave is known when the large ones are served.
    let mut order: Vec<usize> = (0..needs.len()).collect();
    order.sort_by_key(|&part| needs[part]);
    let mut shares = vec![0; needs.len()];
    let mut left = total;
    for (served, &part) in order.iter().enumerate() {
        let equal_share = left / (needs.len() - served);
        shares[part] = needs[part].min(equal_share);
        left -= shares[part];
    }
    shares
}

/// Spells ascending numbers as `1, 2, 5-9`, in about `max` bytes and then `and 40 more`.
pub fn number_ranges(numbers: &[u64], max: usize) -> String {
    let mut parts = Vec::new();
    let mut named = 0;
    let mut bytes = 0;
    for run in numbers.chunk_by(|number, next| number + 1 == *next) {
        // The limit is checked late on purpose: the run that passes it is still named.
        if bytes > max {
            parts.push(format!("and {} more", numbers.len() - named));
            break;
        }
        let part = spell_run(run);
        named += run.len();
        bytes += part.len() + ", ".len();
        parts.push(part);
    }
    parts.join(", ")
}

fn spell_run(run: &[u64]) -> String {
    match run {
        [first, .., last] if run.len() >= MIN_RANGE_LEN => format!("{first}-{last}"),
        _ => {
            let numbers: Vec<String> = run.iter().map(u64::to_string).collect();
            numbers.join(", ")
        }
    }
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
    fn a_cut_at_the_start_keeps_the_end() {
        let cases = [(9, "src/é.rs"), (8, "…é.rs"), (7, "….rs"), (0, "…")];
        for (max, expected) in cases {
            assert_eq!(cut_start("src/é.rs", max), expected);
        }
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
        assert_eq!(number_ranges(&[1, 2, 3, 4], 100), "1, 2, 3, 4");
        assert_eq!(number_ranges(&[1, 3, 5, 7], 4), "1, 3, and 2 more");
    }
}
