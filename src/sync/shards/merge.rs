//! Merging a shard's file with its whole ledger. Lines that stay keep their bytes and their order.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::pairing::{self, Pairing, Past};
use crate::shard::{LineHash, Tombstone, trimmed_line};
use crate::sync::changeset::{Anchor, Key};
use crate::sync::replay::{Known, Place};
use crate::sync::state::Tag;
use crate::text::decode;

/// A line of the file that the log lacks.
pub struct Unsent {
    pub span: Range<u64>,
    pub line: Vec<u8>,
    pub anchor: Option<Anchor>,
}

/// What the log has yet to hear about a shard.
#[derive(Default)]
pub struct News {
    pub unsent: Vec<Unsent>,
    pub deleted: Vec<Key>,
    pub cleared: Vec<Key>,
    pub gone: Vec<Tombstone>,
}

#[derive(Default)]
pub struct Merged {
    pub bytes: Vec<u8>,
    pub news: News,
    pub added: usize,
    pub removed: usize,
}

pub fn merge(old: &[u8], ledger: &[Known<'_>], past: &Past<'_>) -> Merged {
    let body = decode::strip_bom(old);
    let lines: Vec<&[u8]> = crate::sync::lines(body).collect();
    let pairing = pairing::pair(&lines, ledger, past);
    let replaced = replaced_by(&lines, ledger, past, &pairing);
    // A line that is not sent yet comes after all else of this clone's, unless it is an update.
    let ranks: Vec<Option<(Place, Tag)>> = (0..lines.len())
        .map(
            |at| match pairing.entry_of[at].or(replaced.get(&at).copied()) {
                Some(entry) => Some((ledger[entry].place, ledger[entry].writer)),
                None => (!trimmed_line(lines[at]).is_empty()).then_some((Place::LAST, past.clone)),
            },
        )
        .collect();

    let mut merged = Merged {
        bytes: old[..old.len() - body.len()].to_vec(),
        ..Merged::default()
    };
    let (mut missing, ending) = (
        positions(ledger, &pairing, &ranks).into_iter().peekable(),
        crate::sync::ending_of(old),
    );
    let start = merged.bytes.len();
    let mut waiting = 0;
    for (at, rank) in ranks.iter().chain([&None]).enumerate() {
        while let Some((.., entry)) = missing.next_if(|(position, ..)| *position == at) {
            if merged.bytes.len() > start && !merged.bytes.ends_with(b"\n") {
                merged.bytes.extend(ending);
            }
            merged.bytes.extend([ledger[entry].line, ending].concat());
            merged.added += 1;
        }
        let Some(&line) = lines.get(at) else { break };
        let span = merged.bytes.len() as u64..(merged.bytes.len() + line.len()) as u64;
        match pairing.entry_of[at].map(|entry| &ledger[entry]) {
            Some(entry) if entry.removed.is_some() => {
                merged.removed += 1;
                continue;
            }
            Some(entry) if entry.writer == past.clone => {
                for unsent in &mut merged.news.unsent[waiting..] {
                    unsent.anchor.get_or_insert(Anchor::Before(entry.key));
                }
                waiting = merged.news.unsent.len();
            }
            None if rank.is_some() => {
                let anchor = replaced
                    .get(&at)
                    .map(|&old| Anchor::Replaces(ledger[old].key));
                merged.news.unsent.push(Unsent {
                    span,
                    line: line.to_vec(),
                    anchor,
                });
            }
            _ => {}
        }
        merged.bytes.extend(line);
    }

    let updated: HashSet<usize> = replaced.into_values().collect();
    for (entry, erasure) in pairing.erased {
        if ledger[entry].removed.is_none() && !updated.contains(&entry) {
            let list = if erasure.is_clear() {
                &mut merged.news.cleared
            } else {
                &mut merged.news.deleted
            };
            list.push(ledger[entry].key);
        }
    }
    merged.news.gone = pairing.gone;
    merged
}

/// For each line that is an update not yet sent, the entry that it goes back to, perhaps through other updates.
fn replaced_by(
    lines: &[&[u8]],
    ledger: &[Known<'_>],
    past: &Past<'_>,
    pairing: &Pairing,
) -> HashMap<usize, usize> {
    let mut origins = HashMap::new();
    for erasure in past.erasures {
        if let Tombstone::Edit {
            line,
            into: Some(into),
            ..
        } = *erasure
        {
            origins.insert(
                into,
                [
                    line,
                    origins
                        .get(&line)
                        .map_or(line, |[_, first]: &[LineHash; 2]| *first),
                ],
            );
        }
    }
    if origins.is_empty() {
        return HashMap::new();
    }
    let removed = (0..ledger.len()).filter(|&at| ledger[at].removed.is_some());
    let edited = pairing
        .erased
        .iter()
        .filter(|(_, how)| matches!(how, Tombstone::Edit { .. }))
        .map(|(at, _)| *at);
    let mut by_text = HashMap::<LineHash, Vec<usize>>::new();
    removed
        .chain(edited.rev())
        .for_each(|at| by_text.entry(ledger[at].hash).or_default().push(at));
    let new = lines
        .iter()
        .enumerate()
        .filter(|(at, _)| pairing.entry_of[*at].is_none());
    new.filter_map(|(at, line)| {
        Some((
            at,
            origins
                .get(&LineHash::of(line))?
                .iter()
                .find_map(|old| by_text.get_mut(old)?.pop())?,
        ))
    })
    .collect()
}

/// For each live entry that the file lacks: the line before which it goes, its place, and its index in the ledger.
///
/// Each writer's order is kept. Within that, an update goes where the old version is, a lost entry where it was, and a new one last.
fn positions(
    ledger: &[Known<'_>],
    pairing: &Pairing,
    ranks: &[Option<(Place, Tag)>],
) -> Vec<(usize, Place, usize)> {
    let mut is_wanted: Vec<bool> = ledger.iter().map(|entry| entry.removed.is_none()).collect();
    let settled = pairing
        .entry_of
        .iter()
        .flatten()
        .chain(pairing.erased.iter().map(|(at, _)| at));
    settled.for_each(|&at| is_wanted[at] = false);
    let mut missing: Vec<usize> = (0..ledger.len()).filter(|&at| is_wanted[at]).collect();
    if missing.is_empty() {
        return Vec::new();
    }
    missing.sort_by_key(|&at| ledger[at].place);

    let (mut by_writer, mut highest) = (
        HashMap::<Tag, Vec<(Place, usize)>>::new(),
        Vec::<Option<Place>>::new(),
    );
    for (at, rank) in ranks.iter().enumerate() {
        highest.push(
            highest
                .last()
                .copied()
                .flatten()
                .max(rank.map(|(place, _)| place)),
        );
        rank.inspect(|&(place, writer)| by_writer.entry(writer).or_default().push((place, at)));
    }
    by_writer.values_mut().for_each(|lines| lines.sort());
    let mut reached = HashMap::<Tag, usize>::new();
    let position = |at: usize| {
        let Known { place, writer, .. } = ledger[at];
        let own = by_writer.get(&writer).map_or(&[][..], Vec::as_slice);
        let (before, after) = own.split_at(own.partition_point(|(other, _)| *other <= place));
        let (least, most) = (
            before.last().map_or(0, |(_, line)| line + 1),
            after.first().map_or(ranks.len(), |(_, line)| *line),
        );
        let wanted = match before.last() {
            Some((same, _)) if *same == place => least,
            _ if pairing.is_expected[at] => highest.partition_point(|high| *high <= Some(place)),
            _ => most,
        };
        let reached = reached.entry(writer).or_default();
        *reached = wanted.min(most).max(least).max(*reached);
        (*reached, place, at)
    };
    let mut positions: Vec<_> = missing.into_iter().map(position).collect();
    positions.sort();
    positions
}
