//! What the property tests of the job's formats share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Short texts made of the pieces that journal lines are parsed by.
pub fn tricky_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a", " ", "\\", "n", "u{1b}", "\n", "\u{1b}", " [+", "[-", " [@", "]", ": ", ":", "; ",
        ", ", "next", " (1)", "é", "...",
    ];
    prop::collection::vec(prop::sample::select(pieces), 1..8).prop_map(|pieces| pieces.concat())
}

/// The seed is fixed, so that a run passes or fails alike on every machine.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
