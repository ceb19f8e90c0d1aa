//! Reading refs from a stack of reftables, as git's Documentation/technical/reftable describes it.
//!
//! `tables.list` names the tables, the oldest first, and a later one overrides the earlier ones. A
//! table begins with blocks of refs in sorted order. If those are many, an index follows, whose
//! records give the last name and the position of a block, be it of refs or of a lower index. The
//! parsing functions return `None` for a table that is damaged.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::Oid;
use super::ref_value::{RefValue, damaged_refs};
use crate::error::{IoContext, Result};

/// Git may merge tables, and delete the old ones, between our reading the list and opening them.
const MAX_ATTEMPTS: usize = 5;

const MAGIC: &[u8] = b"REFT";
/// The header of version 1. Later versions add the name of the hash function.
const HEADER_BYTES: usize = 24;
const HASH_NAME_BYTES: usize = 4;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;

/// The footer repeats the header, and then has five positions and a checksum. The first position
/// is that of the index of refs.
const FOOTER_FIELDS_BYTES: usize = 5 * POSITION_BYTES + 4;
const POSITION_BYTES: usize = 8;

const REF_BLOCK_TYPE: u8 = b'r';
const INDEX_BLOCK_TYPE: u8 = b'i';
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

pub(super) struct Stack {
    dir: PathBuf,
    /// The oldest first.
    tables: Vec<Table<File>>,
}

impl Stack {
    pub fn open(dir: &Path) -> Result<Self> {
        let tables: Option<Vec<_>> = open_tables(dir)?.into_iter().map(Table::open).collect();
        Ok(Self {
            dir: dir.to_owned(),
            tables: tables.ok_or_else(|| damaged_refs(dir))?,
        })
    }

    pub fn find(&mut self, name: &str) -> Result<Option<RefValue>> {
        for table in self.tables.iter_mut().rev() {
            match table.find(name.as_bytes()) {
                Some(Found::Value(value)) => return Ok(Some(value)),
                Some(Found::Deletion) => return Ok(None),
                Some(Found::Nothing) => {}
                None => return Err(damaged_refs(&self.dir)),
            }
        }
        Ok(None)
    }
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

struct Table<R> {
    reader: BufReader<R>,
    header: Header,
    /// The position of the block where a search begins: the top of the index, or the first block.
    root: usize,
}

/// What a table says of a name.
enum Found {
    Nothing,
    Deletion,
    Value(RefValue),
}

/// Where a search goes from one block.
enum Step {
    /// All its names come before the wanted one.
    NextBlock,
    /// To the block at this position.
    Down(usize),
    Done(Found),
}

impl<R: Read + Seek> Table<R> {
    fn open(mut file: R) -> Option<Self> {
        let header = read_header(&mut file)?;
        let footer_length = header.length + FOOTER_FIELDS_BYTES;
        file.seek(SeekFrom::End(-(footer_length as i64))).ok()?;
        let footer = read_bytes(&mut file, footer_length)?;
        if !footer.starts_with(MAGIC) {
            return None;
        }
        Some(Self {
            reader: BufReader::new(file),
            root: big_endian(&footer[header.length..][..POSITION_BYTES]),
            header,
        })
    }

    fn find(&mut self, name: &[u8]) -> Option<Found> {
        let mut position = self.root;
        loop {
            match self.search_from(position, name)? {
                Step::NextBlock => return Some(Found::Nothing),
                Step::Done(found) => return Some(found),
                // An index follows what it points to, so no search can go round in a circle.
                Step::Down(lower) if lower < position => position = lower,
                Step::Down(_) => return None,
            }
        }
    }

    /// Searches the block at `position`, and those of its type that follow it.
    fn search_from(&mut self, position: usize, name: &[u8]) -> Option<Step> {
        // The first block's position and length count the table's header.
        let mut bytes_before_block = if position == 0 { self.header.length } else { 0 };
        let start = position + bytes_before_block;
        self.reader.seek(SeekFrom::Start(start as u64)).ok()?;
        let block_type = read_block_type(&mut self.reader)?;
        if block_type != REF_BLOCK_TYPE && block_type != INDEX_BLOCK_TYPE {
            return Some(Step::NextBlock);
        }
        loop {
            let block = read_block_body(&mut self.reader, bytes_before_block)?;
            bytes_before_block = 0;
            let records = without_restarts(&block)?;
            let step = if block_type == INDEX_BLOCK_TYPE {
                search_index(records, name)?
            } else {
                search_refs(records, name, self.header.oid_bytes)?
            };
            if !matches!(step, Step::NextBlock) || read_block_type(&mut self.reader)? != block_type
            {
                return Some(step);
            }
        }
    }
}

fn search_index(mut records: &[u8], wanted: &[u8]) -> Option<Step> {
    let mut last_name = Vec::new();
    while !records.is_empty() {
        take_name(&mut records, &mut last_name)?;
        let position = take_varint(&mut records)?;
        if last_name.as_slice() >= wanted {
            return Some(Step::Down(position));
        }
    }
    Some(Step::NextBlock)
}

fn search_refs(mut records: &[u8], wanted: &[u8], oid_bytes: usize) -> Option<Step> {
    let mut name = Vec::new();
    while !records.is_empty() {
        let value_type = take_name(&mut records, &mut name)?;
        let _update_index = take_varint(&mut records)?;
        let value = take_value(&mut records, value_type, oid_bytes)?;
        if name.as_slice() < wanted {
            continue;
        }
        let found = match value_type {
            _ if name != wanted => Found::Nothing,
            TYPE_DELETION => Found::Deletion,
            TYPE_SYMBOLIC => {
                let target = String::from_utf8_lossy(value).into_owned();
                Found::Value(RefValue::Symbolic(target))
            }
            _ => Found::Value(RefValue::Object(Oid::from_raw(&value[..oid_bytes]))),
        };
        return Some(Step::Done(found));
    }
    Some(Step::NextBlock)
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

/// Consumes a record's name, and returns the type of its value. A name is stored as a change to the
/// one before it, which `name` holds.
fn take_name(records: &mut &[u8], name: &mut Vec<u8>) -> Option<usize> {
    let shared_length = take_varint(records)?;
    let length_and_type = take_varint(records)?;
    let suffix = records.split_off(..length_and_type >> TYPE_BITS)?;
    name.truncate(shared_length);
    name.extend_from_slice(suffix);
    Some(length_and_type & TYPE_MASK)
}

fn take_value<'a>(records: &mut &'a [u8], value_type: usize, oid_bytes: usize) -> Option<&'a [u8]> {
    let length = match value_type {
        TYPE_DELETION => 0,
        TYPE_OBJECT => oid_bytes,
        TYPE_PEELED_OBJECT => 2 * oid_bytes,
        TYPE_SYMBOLIC => take_varint(records)?,
        _ => return None,
    };
    records.split_off(..length)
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

/// A block's length has three bytes, so even a damaged `count` is at most 16 MiB.
fn read_bytes(table: &mut impl Read, count: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; count];
    table.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::io::Cursor;

    use proptest::prelude::*;

    use super::*;
    use crate::git::damage::{damaged, seeded};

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
    fn expected_refs(hash: &str) -> HashMap<String, RefValue> {
        let listing = fs::read_to_string(stack(hash).join("expected.txt")).unwrap();
        let mut refs = HashMap::new();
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
            let mut refs = Stack::open(&stack(hash)).unwrap();
            for (name, value) in expected_refs(hash) {
                assert_eq!(refs.find(&name).unwrap(), Some(value), "{hash} {name}");
            }
            for absent in ["A", "refs/heads/topic", "refs/heads/topic/7", "refs/z"] {
                assert_eq!(refs.find(absent).unwrap(), None, "{hash} {absent}");
            }
        }
    }

    #[test]
    fn a_missing_or_cut_table_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("tables.list"), "table.ref\n").unwrap();
        assert!(Stack::open(folder.path()).is_err());
        fs::write(folder.path().join("table.ref"), &oldest_table()[..100]).unwrap();
        assert!(Stack::open(folder.path()).is_err());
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
            if let Some(mut table) = Table::open(Cursor::new(table)) {
                for name in ["HEAD", "refs/heads/topic/5", "refs/tags/v1", "refs/z"] {
                    table.find(name.as_bytes());
                }
            }
        }
    }
}
