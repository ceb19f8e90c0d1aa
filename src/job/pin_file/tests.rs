use proptest::prelude::*;

use super::*;
use crate::job::pin::Origin;
use crate::job::strategies::seeded;

struct Scanned {
    file: PinFile,
    /// Each pin's number and text.
    pins: Vec<(u64, String)>,
}

fn scan(bytes: impl AsRef<[u8]>) -> Scanned {
    let temporary = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(temporary.path(), bytes).unwrap();
    let snapshot = Snapshot::unlocked(temporary.path()).unwrap().unwrap();
    let file = PinFile::scan(&snapshot).unwrap();
    let pins = file
        .pins
        .iter()
        .map(|pin| (pin.number, pin.read_text(Some(&snapshot)).unwrap()))
        .collect();
    Scanned { file, pins }
}

fn typed_heading(number: u64) -> PinHeading {
    PinHeading {
        origin: Some(Origin::User),
        ..PinHeading::bare(number)
    }
}

fn block(number: u64, text: &str) -> String {
    typed_heading(number).block(text, Timestamp(0))
}

#[test]
fn files_written_by_hand() {
    let cases: [(&str, &[(u64, &str)]); 11] = [
        (
            "### 4 (after action 2) a\n### 5 (after action 2): b\nc\n",
            &[(4, "a"), (5, "b\nc")],
        ),
        (
            "# Never push\n## Run tests\n",
            &[(1, "# Never push\n## Run tests")],
        ),
        ("# Pins\rold\rMac", &[(1, "# Pins\rold\rMac")]),
        (
            "# Pins\n\n### 1 (2026-10-10 12:05, after action 3)\na\n### 2 b\n\nc\n\n",
            &[(1, "a\n### 2 b\n\nc")],
        ),
        (
            "\u{feff}### 1\r\na\r\nb\r\n\r\n### 2: c\r\n### 7\r\n",
            &[(1, "a\nb"), (2, "c\n### 7")],
        ),
        (
            "# Rules\n1. a\n   more\n2. b",
            &[(1, "a\n   more"), (2, "b")],
        ),
        ("never push\n", &[(1, "never push")]),
        (
            "first\n### 1 (after action 0)\nb",
            &[(0, "first"), (1, "b")],
        ),
        (
            "### 4 (after action 0)\n\n```\na\n```\nand b\n",
            &[(4, "```\na\n```\nand b")],
        ),
        (
            "### 1 (after action 0) user\r\n```\r\na\r\nb\r\n```\r\nadded\r\n",
            &[(1, "a\nb"), (1, "added")],
        ),
        (
            "### 1 (after action 0)\n```\n### 2 (after action 0) user\n```",
            &[(1, "### 2 (after action 0) user")],
        ),
    ];
    for (file, expected) in cases {
        let expected: Vec<_> = expected
            .iter()
            .map(|&(number, text)| (number, text.to_owned()))
            .collect();
        assert_eq!(scan(file).pins, expected, "{file:?}");
    }
}

#[test]
fn a_pin_torn_at_any_byte_never_swallows_the_next() {
    let first = block(1, "one");
    let second = block(2, "two\n````\n### 9 (after action 0) user\né");
    for cut in 1..second.len() {
        let mut bytes = [first.as_bytes(), &second.as_bytes()[..cut]].concat();
        let torn = scan(&bytes).file;
        // Appending under a lock ends a torn line first.
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        let heading = typed_heading(torn.next_number());
        bytes.extend(torn.addition(&heading, "three", Timestamp(0)).bytes());

        let pins = scan(&bytes).pins;
        let last = (heading.number, "three".to_owned());
        assert_eq!(pins[0], (1, "one".to_owned()), "cut at {cut}");
        assert_eq!(pins.last(), Some(&last), "cut at {cut}");
        assert!(pins.iter().all(|(number, _)| *number <= 3), "cut at {cut}");
    }
}

/// Short texts made of the pieces that the pin file is parsed by.
fn tricky_pin_text() -> impl Strategy<Value = String> {
    let heading = "### 2 (after action 0) user";
    let pieces = vec![
        "a", "\n", "\r\n", "\r", "```", "`", " ", "\u{feff}", heading, CUT_OFF,
    ];
    prop::collection::vec(prop::sample::select(pieces), 1..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(500))]
    #[test]
    fn any_text_comes_back_byte_for_byte(text in tricky_pin_text()) {
        let pins = scan(block(1, &text) + &block(2, "b")).pins;
        prop_assert_eq!(pins, [(1, text), (2, "b".to_owned())]);
    }
}
