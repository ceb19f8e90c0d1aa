//! Reading refs from a stack of reftables, as git's Documentation/technical/reftable describes it.
//!
//! `tables.list` names the tables, the oldest first, and a later one overrides the earlier ones. A
//! table begins with blocks of refs in sorted order, which are all that is read here. The parsing
//! functions return `None` for a table that is damaged.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::Oid;
use super::ref_value::{RefMap, RefValue, damaged_refs};
use crate::error::{IoContext, Result};

/// Git may merge tables, and delete the old ones, between our reading the list and opening them.
const MAX_ATTEMPTS: usize = 5;

const MAGIC: &[u8] = b"REFT";
/// The header of version 1. Later versions add the name of the hash function.
const HEADER_BYTES: usize = 24;
const HASH_NAME_BYTES: usize = 4;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;

const REF_BLOCK_TYPE: u8 = b'r';
/// A block begins with a byte for its type, and then its length.
const BLOCK_LENGTH_BYTES: usize = 3;
/// A block ends with the offsets at which a search may start, and then their count.
const RESTART_OFFSET_BYTES: usize = 3;
const RESTART_COUNT_BYTES: usize = 2;

/// A record's type shares a number with the length of its name, and has the low bits.
const TYPE_BITS: usize = 3;
const TYPE_MASK: usize = (1 << TYPE_BITS) - 1;
const TYPE_DELETION: usize = 0;
const TYPE_OBJECT: usize = 1;
/// An annotated tag, followed by the object that it leads to.
const TYPE_PEELED_OBJECT: usize = 2;
const TYPE_SYMBOLIC: usize = 3;

/// The refs of the stack in `dir` whose names do not sort after `last_name`.
pub(super) fn read(dir: &Path, last_name: &str) -> Result<RefMap> {
    let mut refs = RefMap::new();
    for table in open_tables(dir)? {
        apply_table(BufReader::new(table), last_name, &mut refs)
            .ok_or_else(|| damaged_refs(dir))?;
    }
    Ok(refs)
}

fn open_tables(dir: &Path) -> Result<Vec<File>> {
    let list = dir.join("tables.list");
    let mut attempt = 1;
    loop {
        let names = fs::read_to_string(&list).context("read", &list)?;
        let tables: io::Result<Vec<File>> = names
            .lines()
            .map(|name| File::open(dir.join(name)))
            .collect();
        match tables {
            Ok(tables) => return Ok(tables),
            Err(_) if attempt < MAX_ATTEMPTS => attempt += 1,
            Err(cause) => return Err(damaged_refs(&list).with_source(cause)),
        }
    }
}

/// Makes the changes of one table to `refs`.
fn apply_table(mut table: impl Read, last_name: &str, refs: &mut RefMap) -> Option<()> {
    let header = read_header(&mut table)?;
    // The first block's length counts the table's header.
    let mut bytes_before_block = header.length;
    while read_block_type(&mut table)? == REF_BLOCK_TYPE {
        let block = read_block_body(&mut table, bytes_before_block)?;
        bytes_before_block = 0;

        let mut records = without_restarts(&block)?;
        let mut name_bytes = Vec::new();
        while !records.is_empty() {
            let value_type = take_name(&mut records, &mut name_bytes)?;
            let name = String::from_utf8_lossy(&name_bytes).into_owned();
            if name.as_str() > last_name {
                return Some(());
            }
            if value_type == TYPE_DELETION {
                refs.remove(&name);
            } else {
                let value = take_value(&mut records, value_type, header.oid_bytes)?;
                refs.insert(name, value);
            }
        }
    }
    Some(())
}

struct Header {
    length: usize,
    oid_bytes: usize,
}

fn read_header(table: &mut impl Read) -> Option<Header> {
    let header = read_bytes(table, HEADER_BYTES)?;
    let version = *header.strip_prefix(MAGIC)?.first()?;
    if version == 1 {
        return Some(Header {
            length: HEADER_BYTES,
            oid_bytes: SHA1_BYTES,
        });
    }
    let is_sha256 = read_bytes(table, HASH_NAME_BYTES)? == b"s256";
    Some(Header {
        length: HEADER_BYTES + HASH_NAME_BYTES,
        oid_bytes: if is_sha256 { SHA256_BYTES } else { SHA1_BYTES },
    })
}

/// Skips the zeros that pad the block before. The table's footer reads as a block of another type.
fn read_block_type(table: &mut impl Read) -> Option<u8> {
    let mut byte = [0];
    while byte == [0] {
        table.read_exact(&mut byte).ok()?;
    }
    Some(byte[0])
}

/// What follows a block's type and length.
fn read_block_body(table: &mut impl Read, bytes_before_block: usize) -> Option<Vec<u8>> {
    let length = big_endian(&read_bytes(table, BLOCK_LENGTH_BYTES)?);
    let bytes_read = bytes_before_block + 1 + BLOCK_LENGTH_BYTES;
    read_bytes(table, length.checked_sub(bytes_read)?)
}

fn without_restarts(block: &[u8]) -> Option<&[u8]> {
    let (rest, count) = block.split_last_chunk::<RESTART_COUNT_BYTES>()?;
    let offsets_length = big_endian(count) * RESTART_OFFSET_BYTES;
    Some(&rest[..rest.len().checked_sub(offsets_length)?])
}

/// Consumes a record up to its value, and returns the value's type. A name is stored as a change to
/// the one before it, which `name` holds.
fn take_name(records: &mut &[u8], name: &mut Vec<u8>) -> Option<usize> {
    let shared_length = take_varint(records)?;
    let length_and_type = take_varint(records)?;
    let suffix = records.split_off(..length_and_type >> TYPE_BITS)?;
    let _update_index = take_varint(records)?;
    name.truncate(shared_length);
    name.extend_from_slice(suffix);
    Some(length_and_type & TYPE_MASK)
}

fn take_value(records: &mut &[u8], value_type: usize, oid_bytes: usize) -> Option<RefValue> {
    match value_type {
        TYPE_OBJECT | TYPE_PEELED_OBJECT => {
            let oid = Oid::from_raw(records.split_off(..oid_bytes)?);
            if value_type == TYPE_PEELED_OBJECT {
                records.split_off(..oid_bytes)?;
            }
            Some(RefValue::Object(oid))
        }
        TYPE_SYMBOLIC => {
            let length = take_varint(records)?;
            let target = String::from_utf8_lossy(records.split_off(..length)?);
            Some(RefValue::Symbolic(target.into_owned()))
        }
        _ => None,
    }
}

/// Seven bits to a byte, the highest first. Each further byte also adds one, so that no number has
/// two spellings.
fn take_varint(records: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *records.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}

/// The buffer grows as bytes arrive, so a damaged `count` allocates no more than the table holds.
fn read_bytes(table: &mut impl Read, count: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    table.take(count as u64).read_to_end(&mut bytes).ok()?;
    (bytes.len() == count).then_some(bytes)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use proptest::prelude::*;

    use super::*;
    use crate::git::damage::{damaged, seeded};

    const AFTER_ALL_NAMES: &str = "~";

    /// `make.sh` beside the stacks says what is in them.
    fn stack(hash: &str) -> PathBuf {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reftable");
        fixtures.join(hash)
    }

    fn oldest_table() -> Vec<u8> {
        let names = fs::read_to_string(stack("sha1").join("tables.list")).unwrap();
        fs::read(stack("sha1").join(names.lines().next().unwrap())).unwrap()
    }

    /// The refs as git itself listed them.
    fn expected_refs(hash: &str) -> RefMap {
        let listing = fs::read_to_string(stack(hash).join("expected.txt")).unwrap();
        let mut refs = RefMap::new();
        for line in listing.lines() {
            let (name, value) = line.split_once(' ').unwrap();
            let value = match value.parse() {
                Ok(oid) => RefValue::Object(oid),
                Err(_) => RefValue::Symbolic(value.to_owned()),
            };
            refs.insert(name.to_owned(), value);
        }
        refs
    }

    #[test]
    fn a_stack_reads_as_git_lists_it() {
        for hash in ["sha1", "sha256"] {
            let refs = read(&stack(hash), AFTER_ALL_NAMES).unwrap();
            assert_eq!(refs, expected_refs(hash), "{hash}");
        }
    }

    #[test]
    fn reading_stops_after_the_last_name() {
        let refs = read(&stack("sha1"), "I").unwrap();
        assert_eq!(Vec::from_iter(refs.keys()), ["HEAD"]);
    }

    #[test]
    fn a_missing_or_cut_table_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("tables.list"), "table.ref\n").unwrap();
        assert!(read(folder.path(), AFTER_ALL_NAMES).is_err());
        fs::write(folder.path().join("table.ref"), &oldest_table()[..100]).unwrap();
        assert!(read(folder.path(), AFTER_ALL_NAMES).is_err());
    }

    #[test]
    fn a_varint_has_one_spelling() {
        let cases: [(&[u8], Option<usize>); 5] = [
            (&[0x7f], Some(127)),
            (&[0x80, 0x00], Some(128)),
            (&[0xff, 0x7f], Some(16_511)),
            (&[0x80], None),
            (&[0xff; 12], None),
        ];
        for (mut bytes, expected) in cases {
            assert_eq!(take_varint(&mut bytes), expected);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_table_causes_no_panic(table in damaged(oldest_table())) {
            apply_table(&table[..], AFTER_ALL_NAMES, &mut RefMap::new());
        }
    }
}
