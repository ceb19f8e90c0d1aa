//! The ref blocks of a stack of reftables, as git's Documentation/technical/reftable describes them.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use super::Oid;
use super::refs::{Table, Value, damaged};
use crate::error::{IoContext, Result};

/// The refs of `git_dir` whose names sort before `end`.
pub(super) fn read(git_dir: &Path, end: &str) -> Result<Table> {
    let dir = git_dir.join("reftable");
    let list = dir.join("tables.list");
    // Git may merge tables, and delete the old ones, between our reading the list and opening them.
    for _ in 0..5 {
        let names = fs::read_to_string(&list).context("read", &list)?;
        let Ok(files) = names
            .lines()
            .map(|name| File::open(dir.join(name)))
            .collect::<Result<Vec<_>, _>>()
        else {
            continue;
        };
        let mut table = Table::new();
        for file in files {
            add_file(BufReader::new(file), end, &mut table).ok_or_else(|| damaged(&dir))?;
        }
        return Ok(table);
    }
    Err(damaged(&list))
}

fn take(from: &mut impl Read, count: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    (from.take(count as u64).read_to_end(&mut bytes).ok()? == count).then_some(bytes)
}

fn number(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn varint(from: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *from.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}

fn add_file(mut file: impl Read, end: &str, table: &mut Table) -> Option<()> {
    let header = take(&mut file, 24).filter(|header| header.starts_with(b"REFT"))?;
    let hash = if header[4] == 1 {
        Vec::new()
    } else {
        take(&mut file, 4)?
    };
    let oid_bytes = if hash == b"s256" { 32 } else { 20 };
    // The first block's length counts the file's header.
    let mut counted = header.len() + hash.len();
    loop {
        let kind = std::iter::from_fn(|| take(&mut file, 1)).find(|byte| byte != &[0])?;
        if kind != b"r" {
            return Some(());
        }
        let length = number(&take(&mut file, 3)?).checked_sub(std::mem::take(&mut counted) + 4)?;
        let block = take(&mut file, length)?;
        let restarts = number(block.last_chunk::<2>()?);
        let (mut records, mut name) = (&block[..length.checked_sub(2 + 3 * restarts)?], Vec::new());
        while !records.is_empty() {
            name.truncate(varint(&mut records)?);
            let packed = varint(&mut records)?;
            name.extend(records.split_off(..packed >> 3)?);
            let _update_index = varint(&mut records)?;
            let name = String::from_utf8_lossy(&name).into_owned();
            match packed & 7 {
                _ if name.as_str() > end => return Some(()),
                0 => table.remove(&name),
                oids @ (1 | 2) => {
                    let oid = Oid::from_raw(&records.split_off(..oids * oid_bytes)?[..oid_bytes]);
                    table.insert(name, Value::Object(oid))
                }
                3 => {
                    let length = varint(&mut records)?;
                    let target = String::from_utf8_lossy(records.split_off(..length)?).into_owned();
                    table.insert(name, Value::Symbolic(target))
                }
                _ => return None,
            };
        }
    }
}
