//! Every entry that a shard's parcels ever added. All clones replay them in one order, so all get the same ledger.

use std::collections::HashMap;

use super::changeset::{Anchor, Key, Parcel, Step};
use super::state::Tag;
use crate::shard::LineHash;

/// An entry's rank in the log: its slot, how far before that it was inserted, and when. An update inherits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(usize, i64, usize);

impl Place {
    /// Of what has not been sent yet.
    pub const LAST: Self = Self(usize::MAX, 0, 0);
}

pub struct Known<'a> {
    pub key: Key,
    pub hash: LineHash,
    pub line: &'a [u8],
    pub place: Place,
    /// The clone whose order it keeps.
    pub writer: Tag,
    /// The numbers of the parcels.
    pub added: u64,
    pub removed: Option<u64>,
}

pub fn replay<'a>(parcels: &[&'a Parcel]) -> Vec<Known<'a>> {
    let (mut ledger, mut by_key) = (Vec::<Known<'a>>::new(), HashMap::<Key, usize>::new());
    for parcel in parcels {
        for step in parcel.steps().flatten() {
            let (place, writer, added) = (Place(ledger.len(), 0, 0), parcel.writer, parcel.number);
            if let Step::Remove(old) | Step::Add(_, Some(Anchor::Replaces(old)), _) = step
                && let Some(&at) = by_key.get(&old)
            {
                ledger[at].removed.get_or_insert(added);
            }
            match step {
                Step::Add(key, anchor, line) if !by_key.contains_key(&key) => {
                    let known = |key| {
                        by_key
                            .get(&key)
                            .map(|&at| (ledger[at].place, ledger[at].writer))
                    };
                    let anchored = anchor.and_then(|anchor| match anchor {
                        Anchor::Replaces(old) => known(old),
                        Anchor::Before(next) => known(next)
                            .map(|(next, _)| (Place(next.0, next.1 - 1, place.0), writer)),
                    });
                    let (place, writer) = anchored.unwrap_or((place, writer));
                    by_key.insert(key, ledger.len());
                    ledger.push(Known {
                        key,
                        hash: LineHash::of(line),
                        line,
                        place,
                        writer,
                        added,
                        removed: None,
                    });
                }
                Step::Gone(hash) => {
                    let key = Key(Tag::default(), 0);
                    ledger.push(Known {
                        key,
                        hash,
                        line: b"",
                        place,
                        writer,
                        added,
                        removed: Some(added),
                    });
                }
                Step::Add(..) | Step::Remove(_) => {}
            }
        }
    }
    ledger
}
