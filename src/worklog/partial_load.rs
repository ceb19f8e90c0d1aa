//! Reading only the records that may concern a path. A hook has no time to parse, or even to hold, the others.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use super::files::{self, MIN_WASTE};
use super::item::WorklogItem;
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, json};

pub(super) struct Skimmed {
    /// They have all the claims that come near the paths, and may lack others.
    pub entries: Vec<WorklogItem>,
    pub needs_tidying: bool,
}

#[derive(Default)]
struct Found {
    near: Vec<Range<u64>>,
    last: Range<u64>,
    is_wanted: bool,
}

/// The entries with a path that begins with one of `starts` or may cover it, the notables, and those of `branch`.
///
/// Returns `None` if a line is not laid out as we write it, so that only parsing can tell.
pub(super) fn skim(
    file: &Snapshot,
    starts: &[&str],
    branch: Option<&str>,
    now: Timestamp,
) -> Result<Option<Skimmed>> {
    let own_branch = branch.map(|name| [&b"\"branch\":"[..], &json::to_vec(&name)].concat());
    let own_branch = own_branch.as_ref().map(memmem::Finder::new);
    let (expires, claims) = (
        memmem::Finder::new(b",\"expires\":"),
        memmem::Finder::new(b",\"claims\":["),
    );
    let (mut found, mut lines, mut expired) =
        (HashMap::<[u8; 10], Found>::new(), Lines::frugal(file), 0);
    while let Some((_, line)) = lines.next()? {
        let text = line.text().unwrap_or_default();
        let Some((id, rest)) = text
            .strip_prefix(br#"{"id":""#)
            .and_then(<[u8]>::split_first_chunk)
        else {
            return Ok(None);
        };
        let is_notable = rest.starts_with(br#"","kind":"notable""#);
        if !(is_notable || rest.starts_with(br#"","kind":"activity""#)) || !text.ends_with(b"}") {
            return Ok(None);
        }
        let (head, paths) = rest.split_at(claims.find(rest).unwrap_or(rest.len()));
        let end = expires
            .find(head)
            .and_then(|at| number(&head[at + expires.needle().len()..]));
        expired += if end.is_some_and(|end| end <= now.0) {
            text.len()
        } else {
            0
        };
        let entry = found.entry(*id).or_default();
        if is_notable || comes_near(paths, starts) {
            entry.near.push(line.span.clone());
        }
        entry.is_wanted |= branch == Some("")
            || own_branch
                .as_ref()
                .is_some_and(|own| own.find(head).is_some());
        entry.last = line.span;
    }
    let wanted = found
        .into_values()
        .filter(|entry| entry.is_wanted || !entry.near.is_empty());
    let mut spans: Vec<Range<u64>> = wanted
        .flat_map(|entry| entry.near.into_iter().chain([entry.last]))
        .collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    let records = spans
        .into_iter()
        .map(|span| file.bytes(span))
        .collect::<Result<Vec<_>>>()?;
    let loaded = files::fold(
        records.iter().map(|line| text::decode::strip_bom(line)),
        now,
    );
    let needs_tidying = expired > MIN_WASTE.max(file.len() as usize / 5);
    Ok(loaded.damaged.is_empty().then_some(Skimmed {
        entries: loaded.entries,
        needs_tidying,
    }))
}

fn number(bytes: &[u8]) -> Option<i64> {
    str::from_utf8(&bytes[..bytes.iter().position(|byte| !byte.is_ascii_digit())?])
        .ok()?
        .parse()
        .ok()
}

/// Whether some string in `json` and one of `starts` are alike until either ends or a glob begins.
fn comes_near(json: &[u8], starts: &[&str]) -> bool {
    // With an escape, a quotation mark need not end a string.
    if memchr::memchr(b'\\', json).is_some() {
        return true;
    }
    let mut quotes = memchr::memchr_iter(b'"', json);
    std::iter::from_fn(|| Some(&json[quotes.next()? + 1..quotes.next()?])).any(|string| {
        string == b"."
            || starts.iter().any(|start| {
                let alike = string
                    .iter()
                    .zip(start.as_bytes())
                    .take_while(|(a, b)| a == b)
                    .count();
                alike == start.len()
                    || string
                        .get(alike)
                        .is_none_or(|byte| matches!(byte, b'*' | b'?' | b'[' | b'{'))
            })
    })
}
