//! Telling letters that chance has put together from words, where no digit gives them away.

use super::words::pieces;

/// For each letter from a to z, those that often follow it in English words.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aceilorsuy",
    "acehiklortuy",
    "adegilorsuy",
    "abcdefgilmnopqrstuvwxy",
    "aefilorstu",
    "aeghilnorsu",
    "aeiortu",
    "abcdefgklmnoprstvxz",
    "aeosu",
    "aeis",
    "adeilostuvy",
    "abeimopsuy",
    "acdefgiklmnorstuvy",
    "abcdfgiklmnoprstuvwx",
    "aehiloprstuy",
    "lu",
    "acdegiklmnoprstuvy",
    "acehiklopqstuwy",
    "acehilorstuy",
    "abcdegilmnprst",
    "aeio",
    "aehinors",
    "aceipty",
    "lmnpst",
    "e",
];

/// A shorter text says too little, and an ordinary name may have two oddities.
const MIN_BYTES: usize = 8;
const MIN_ODDITIES: usize = 3;

/// Over nine in ten random texts have an oddity for this many letters, and few names do.
const MAX_BYTES_PER_ODDITY: usize = 4;

/// Whether `value` is letters of both cases that do not read as words, even run together.
pub fn is_scrambled(value: &str) -> bool {
    let is_candidate = value.len() >= MIN_BYTES
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    if !is_candidate {
        return false;
    }
    let oddities: usize = pieces(value).map(count_oddities).sum();
    oddities >= MIN_ODDITIES && oddities * MAX_BYTES_PER_ODDITY >= value.len()
}

/// A lone letter or a run of capitals is one oddity, and so is each rare pair of letters.
fn count_oddities(piece: &str) -> usize {
    if piece.len() == 1 || piece.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return 1;
    }
    let pairs = piece.as_bytes().windows(2);
    pairs
        .filter(|pair| !often_follows(pair[0], pair[1]))
        .count()
}

fn often_follows(letter: u8, next: u8) -> bool {
    let followers = FOLLOWERS[usize::from(letter.to_ascii_lowercase() - b'a')];
    followers.as_bytes().contains(&next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_letters_are_told_from_names() {
        for random in ["VahIctgyRVbdRc", "JFkkUndRBtAMiH", "DxlgZBeQfYlIcU"] {
            assert!(is_scrambled(random), "{random}");
        }
        for name in [
            "XMLHttpRequest",
            "getUrlById",
            "byteLength",
            "POSTGRES",
            "Szczecin",
        ] {
            assert!(!is_scrambled(name), "{name}");
        }
    }
}
