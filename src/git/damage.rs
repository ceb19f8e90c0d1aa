//! Damaged input, for the property tests of whatever parses bytes that come from git.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

/// Few enough that the input still gets past a parser's first checks.
const MAX_EDITS: usize = 4;
const MAX_RUN_BYTES: usize = 64;

/// The same cases on every run, so that a failure always repeats.
pub fn seeded() -> Config {
    Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[derive(Clone, Debug)]
enum Edit {
    Overwrite(u8),
    Insert(u8),
    RemoveRun(usize),
    RepeatRun(usize),
    Truncate,
}

impl Edit {
    fn apply(&self, bytes: &mut Vec<u8>, offset: usize) {
        match *self {
            Self::Overwrite(byte) => bytes[offset] = byte,
            Self::Insert(byte) => bytes.insert(offset, byte),
            Self::RemoveRun(length) => {
                bytes.drain(offset..bytes.len().min(offset + length));
            }
            Self::RepeatRun(length) => {
                let run = bytes[offset..bytes.len().min(offset + length)].to_vec();
                bytes.splice(offset..offset, run);
            }
            Self::Truncate => bytes.truncate(offset),
        }
    }
}

/// `valid`, after a few random edits.
pub fn damaged(valid: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let edit = prop_oneof![
        4 => any::<u8>().prop_map(Edit::Overwrite),
        1 => any::<u8>().prop_map(Edit::Insert),
        1 => (1..MAX_RUN_BYTES).prop_map(Edit::RemoveRun),
        1 => (1..MAX_RUN_BYTES).prop_map(Edit::RepeatRun),
        1 => Just(Edit::Truncate),
    ];
    vec((any::<Index>(), edit), 1..=MAX_EDITS).prop_map(move |edits| {
        let mut bytes = valid.clone();
        for (position, edit) in edits {
            if !bytes.is_empty() {
                let offset = position.index(bytes.len());
                edit.apply(&mut bytes, offset);
            }
        }
        bytes
    })
}
