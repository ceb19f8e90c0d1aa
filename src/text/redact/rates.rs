//! How many made-up secrets are caught, and how many harmless look-alikes are touched.
//!
//! `tests/fixtures/secrets/README.md` describes the cases.

use super::redact;

const SECRETS: &[&str] = &[
    include_str!("../../../tests/fixtures/secrets/secrets-1.txt"),
    include_str!("../../../tests/fixtures/secrets/secrets-2.txt"),
    include_str!("../../../tests/fixtures/secrets/secrets-3.txt"),
    include_str!("../../../tests/fixtures/secrets/secrets-4.txt"),
    include_str!("../../../tests/fixtures/secrets/secrets-5.txt"),
    include_str!("../../../tests/fixtures/secrets/secrets-6.txt"),
];
const HARMLESS: &[&str] = &[
    include_str!("../../../tests/fixtures/secrets/harmless-1.txt"),
    include_str!("../../../tests/fixtures/secrets/harmless-2.txt"),
    include_str!("../../../tests/fixtures/secrets/harmless-3.txt"),
    include_str!("../../../tests/fixtures/secrets/harmless-4.txt"),
    include_str!("../../../tests/fixtures/secrets/harmless-5.txt"),
    include_str!("../../../tests/fixtures/secrets/harmless-6.txt"),
];

const CASES_IN_A_SET: usize = 100;
const MAX_WRONG_IN_A_SET: usize = 5;

/// A secret counts as caught only if no run of this many of its characters is left.
const TELLING_CHARACTERS: usize = 5;

fn cases(set: &str) -> Vec<String> {
    let lines = set.lines();
    let cases: Vec<String> = lines
        .map(|line| line.replace('¦', "").replace('⏎', "\n"))
        .collect();
    assert_eq!(cases.len(), CASES_IN_A_SET);
    cases
}

fn is_caught(case: &str) -> bool {
    let parts: Vec<&str> = case.split(['«', '»']).collect();
    let [before, secret, after] = parts[..] else {
        panic!("no secret is marked in {case}");
    };
    let text = parts.concat();
    let redacted = redact(&text);
    let characters: Vec<char> = secret.chars().collect();
    let mut runs = characters
        .windows(TELLING_CHARACTERS.min(characters.len()))
        .map(String::from_iter);
    redacted != text
        && runs.all(|run| !redacted.contains(&run) || before.contains(&run) || after.contains(&run))
}

#[test]
fn at_least_95_in_100_secrets_are_caught() {
    for set in SECRETS {
        let mut missed = cases(set);
        missed.retain(|case| !is_caught(case));
        println!("missed {}: {missed:#?}", missed.len());
        assert!(missed.len() <= MAX_WRONG_IN_A_SET);
    }
}

#[test]
fn at_most_5_in_100_look_alikes_are_touched() {
    for set in HARMLESS {
        let mut touched = cases(set);
        touched.retain(|case| redact(case) != *case);
        println!("touched {}: {touched:#?}", touched.len());
        assert!(touched.len() <= MAX_WRONG_IN_A_SET);
    }
}

/// Sync judges notes that were redacted when they were written, and must let those go.
#[test]
fn what_was_redacted_has_no_secret_left() {
    for case in SECRETS.iter().flat_map(|set| cases(set)) {
        let text = case.replace(['«', '»'], "");
        let once = redact(&text);
        assert_eq!(redact(&once), once);
    }
}

#[test]
fn no_cut_of_a_case_panics() {
    for case in SECRETS.iter().chain(HARMLESS).flat_map(|set| cases(set)) {
        // The marks stay, as characters of several bytes at the edges of each secret.
        for (cut, _) in case.char_indices() {
            for part in [&case[..cut], &case[cut..]] {
                assert_eq!(redact(part).is_empty(), part.is_empty());
            }
        }
    }
}
