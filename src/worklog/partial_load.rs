//! Reading only the records that may concern some paths. A hook has no time to parse, or even to
//! hold, the others.
//!
//! Lines are judged by their bytes, which works because we write a record's fields in one order.
//! A line that is picked in vain costs only time, so every doubt is settled in its favour.

use std::ops::Range;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::files;
use super::item::{ID_LENGTH, ItemKind, WorklogItem};
use super::record::{self, Unreadable};
use super::replay::{is_worth_tidying, replay};
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{decode, json};
use crate::workspace::TOP;

pub struct PartialLoad {
    /// They have all the paths that come near the ones asked for, and may lack others.
    pub items: Vec<WorklogItem>,
    pub needs_tidying: bool,
    /// Whether a line that holds no record was passed over.
    pub has_damage: bool,
    /// How many activities are live, whether they were loaded or not.
    pub live_activities: usize,
}

/// Where those records of one item lie that may have to be parsed.
#[derive(Default)]
struct RecordSpans {
    /// The records whose paths are wanted.
    near: Vec<Range<u64>>,
    /// The record whose other fields count.
    last: Range<u64>,
    is_on_branch: bool,
    is_live_activity: bool,
}

/// Loads the notables, the activities of `branch`, and the items with a path that begins with one
/// of `starts` or may cover it.
///
/// Returns `None` if a line is not laid out as we write it, so that only parsing all can tell.
pub fn load_near_paths(
    file: &Snapshot,
    starts: &[&str],
    branch: Option<&str>,
    now: Timestamp,
) -> Result<Option<PartialLoad>> {
    let Some(scan) = Scanner::new(branch).scan(file, starts, now)? else {
        return Ok(None);
    };
    let all_spans = scan.spans_by_id.values();
    let live_activities = all_spans.filter(|spans| spans.is_live_activity).count();
    let runs = read_wanted(file, scan.spans_by_id.into_values())?;
    let records = runs.iter().flat_map(|run| files::lines(run));
    let loaded = replay(records.map(decode::strip_bom), now);
    if !loaded.damaged.is_empty() {
        return Ok(None);
    }
    Ok(Some(PartialLoad {
        items: loaded.items,
        needs_tidying: is_worth_tidying(file.len() as usize, scan.wasted_bytes),
        has_damage: scan.has_damage,
        live_activities,
    }))
}

/// What one pass over the file's bytes has found.
#[derive(Default)]
struct Scan {
    spans_by_id: FxHashMap<[u8; ID_LENGTH], RecordSpans>,
    /// The length of the records that a rewrite would certainly drop.
    wasted_bytes: usize,
    has_damage: bool,
}

/// The records of the wanted items, in the order of the file. Neighbours are read as one run.
fn read_wanted(file: &Snapshot, items: impl Iterator<Item = RecordSpans>) -> Result<Vec<Vec<u8>>> {
    let mut spans = Vec::new();
    for item in items {
        if item.is_on_branch || !item.near.is_empty() {
            spans.extend(item.near);
            spans.push(item.last);
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    let mut runs: Vec<Range<u64>> = Vec::new();
    for span in spans {
        match runs.last_mut() {
            Some(run) if run.end == span.start => run.end = span.end,
            _ => runs.push(span),
        }
    }
    runs.into_iter().map(|run| file.bytes(run)).collect()
}

/// A record's line, divided but not parsed.
struct RawRecord<'a> {
    id: [u8; ID_LENGTH],
    kind: ItemKind,
    /// The fields in front of the paths.
    fields: &'a [u8],
    /// The rest of the line.
    paths: &'a [u8],
}

/// Finds fields in a line. A text cannot imitate one, because its quotation marks are escaped.
struct Scanner {
    expires: Finder<'static>,
    archived: Finder<'static>,
    paths: Finder<'static>,
    no_paths: Finder<'static>,
    branch: WantedBranch,
}

enum WantedBranch {
    None,
    /// Without git the branch is empty and is not stored, so any record may be on it.
    Unnamed,
    /// It is found by the bytes of its field.
    Named(Box<Finder<'static>>),
}

impl Scanner {
    fn new(branch: Option<&str>) -> Self {
        let branch = match branch {
            None => WantedBranch::None,
            Some("") => WantedBranch::Unnamed,
            Some(name) => {
                let field = format!("\"branch\":{}", json::to_string(&name));
                WantedBranch::Named(Box::new(Finder::new(&field).into_owned()))
            }
        };
        Self {
            expires: Finder::new(b",\"expires\":"),
            archived: Finder::new(b",\"archived\":{"),
            paths: Finder::new(b",\"claims\":["),
            no_paths: Finder::new(b"\"paths\":[]"),
            branch,
        }
    }

    /// Returns `None` if a record is not laid out as we write it.
    fn scan(&self, file: &Snapshot, starts: &[&str], now: Timestamp) -> Result<Option<Scan>> {
        let mut scan = Scan::default();
        let mut lines = Lines::frugal(file);
        while let Some((_, line)) = lines.next()? {
            let Some(text) = line.text() else {
                return Ok(None);
            };
            let Some(raw) = self.split(text) else {
                // Such lines may stay for long, and must not slow every hook down.
                match record::parse(text) {
                    Err(Unreadable::UnknownKind) => {}
                    Err(Unreadable::Damaged) => scan.has_damage |= !line.is_blank(),
                    _ => return Ok(None),
                }
                continue;
            };
            let has_expired = self.expiry(&raw).is_some_and(|expiry| expiry <= now);
            let is_on_branch = self.is_on_branch(&raw);
            let is_near = raw.kind == ItemKind::Notable
                || comes_near(raw.paths, starts)
                || (is_on_branch && self.has_empty_group(&raw));

            let spans = scan.spans_by_id.entry(raw.id).or_default();
            let only_changes_fields = raw.paths.is_empty() && !spans.last.is_empty();
            if has_expired || only_changes_fields {
                scan.wasted_bytes += text.len();
            }
            if is_near {
                spans.near.push(line.span.clone());
            }
            spans.is_on_branch |= is_on_branch;
            spans.is_live_activity = raw.kind == ItemKind::Activity
                && !has_expired
                && self.archived.find(raw.fields).is_none();
            spans.last = line.span;
        }
        Ok(Some(scan))
    }

    fn split<'a>(&self, line: &'a [u8]) -> Option<RawRecord<'a>> {
        let (id, rest) = line.strip_prefix(br#"{"id":""#)?.split_first_chunk()?;
        let kind = if rest.starts_with(br#"","kind":"notable""#) {
            ItemKind::Notable
        } else if rest.starts_with(br#"","kind":"activity""#) {
            ItemKind::Activity
        } else {
            return None;
        };
        if !rest.ends_with(b"}") {
            return None;
        }
        let (fields, paths) = rest.split_at(self.paths.find(rest).unwrap_or(rest.len()));
        Some(RawRecord {
            id: *id,
            kind,
            fields,
            paths,
        })
    }

    fn expiry(&self, record: &RawRecord<'_>) -> Option<Timestamp> {
        let start = self.expires.find(record.fields)? + self.expires.needle().len();
        let value = &record.fields[start..];
        let length = value.iter().position(|byte| !byte.is_ascii_digit())?;
        let digits = str::from_utf8(&value[..length]).ok()?;
        digits.parse().ok().map(Timestamp)
    }

    fn is_on_branch(&self, record: &RawRecord<'_>) -> bool {
        match &self.branch {
            WantedBranch::None => false,
            WantedBranch::Unnamed => true,
            WantedBranch::Named(field) => field.find(record.fields).is_some(),
        }
    }

    /// An agent's first edit replaces its group without paths, and must inherit that one's unknown
    /// fields.
    fn has_empty_group(&self, record: &RawRecord<'_>) -> bool {
        self.no_paths.find(record.paths).is_some()
    }
}

/// Whether any string in `json`, be it a path or not, may touch one of `starts`.
fn comes_near(json: &[u8], starts: &[&str]) -> bool {
    if starts.is_empty() {
        return false;
    }
    // With an escape, a quotation mark need not end a string.
    if memchr::memchr(b'\\', json).is_some() {
        return true;
    }
    let mut quotes = memchr::memchr_iter(b'"', json);
    while let Some(opening) = quotes.next()
        && let Some(closing) = quotes.next()
    {
        let string = &json[opening + 1..closing];
        if string == TOP.as_bytes() || starts.iter().any(|start| begin_alike(string, start)) {
            return true;
        }
    }
    false
}

/// Whether the two are alike until either ends or a glob's syntax begins.
fn begin_alike(path: &[u8], start: &str) -> bool {
    let shared = shared_length(path, start.as_bytes());
    shared == start.len() || matches!(path.get(shared), None | Some(b'*' | b'?' | b'[' | b'{'))
}

/// How many bytes the two begin with alike. This runs for every stored path, so it takes eight at
/// a time.
fn shared_length(one: &[u8], other: &[u8]) -> usize {
    let mut shared = 0;
    while let Some(ours) = one[shared..].first_chunk()
        && let Some(theirs) = other[shared..].first_chunk()
    {
        let difference = u64::from_le_bytes(*ours) ^ u64::from_le_bytes(*theirs);
        if difference != 0 {
            return shared + (difference.trailing_zeros() / u8::BITS) as usize;
        }
        shared += size_of::<u64>();
    }
    let pairs = one[shared..].iter().zip(&other[shared..]);
    shared + pairs.take_while(|(ours, theirs)| ours == theirs).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shared_length_ends_at_the_first_difference_or_end() {
        let text = b"src/area/deeper/file.rs";
        for length in 0..text.len() {
            let mut changed = *text;
            changed[length] ^= 0x80;
            assert_eq!(shared_length(text, &changed), length);
            assert_eq!(shared_length(&text[..length], text), length);
        }
    }

    #[test]
    fn a_record_is_passed_over_only_if_it_cannot_matter() {
        let cases = [
            (r#"["src/auth/a.rs"]"#, true),
            (r#"["src"]"#, true),
            (r#"["."]"#, true),
            (r#"[{"glob":"src/*.md"}]"#, true),
            (r#"["lib/\"quoted\""]"#, true),
            (r#"["src/api/a.rs","lib"]"#, false),
            (r#"[{"glob":"lib/*"}]"#, false),
            ("[]", false),
        ];
        for (json, is_near) in cases {
            assert_eq!(
                comes_near(json.as_bytes(), &["src/auth/"]),
                is_near,
                "{json}"
            );
        }
    }
}
