//! Reading only part of what matches: what is new to a reader, or the newest few.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use super::Reporter;
use super::shards::{self, ReadRequest, ShardVisitor};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::shard::{EntryFilter, Shard, ShardLine, ShardName};
use crate::store::losses::Purpose;
use crate::text::time::Timestamp;

/// A visitor that can say whether a line has reached whoever asked for it.
pub trait NewEntryVisitor: ShardVisitor {
    /// Like `visit`, but the line counts as had once this goes on. It breaks if it has no room.
    fn deliver(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<ControlFlow<()>>;
}

pub struct NewRequest<'a> {
    pub shard: &'a str,
    pub reader: &'a str,
    pub filter: &'a EntryFilter,
    /// At most this many entries, the oldest first. The others stay new.
    pub limit: Option<u64>,
}

/// Hands over what the reader has not had, and says whether that was all.
///
/// `pause` is called after each look. Another follows if it goes on.
pub fn read_new<V: NewEntryVisitor>(
    context: &Context<'_>,
    request: &NewRequest<'_>,
    visitor: &mut V,
    pause: fn(&mut V) -> Result<ControlFlow<()>>,
) -> Result<bool> {
    let shard = shards::open(context, request.shard, Purpose::Read, visitor)?;
    loop {
        let mut delivered = 0;
        let outcome = shard.read_new(request.reader, request.filter, &mut |line| {
            if matches!(line, ShardLine::Entry(_)) {
                if request.limit == Some(delivered) {
                    return Ok(ControlFlow::Break(()));
                }
                delivered += 1;
            }
            visitor.deliver(&shard, line)
        });
        visitor.end_of_shard(&shard);
        let was_all = outcome?;
        if pause(visitor)?.is_break() {
            return Ok(was_all);
        }
    }
}

/// A match that is held back until it is known to be among the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HeldMatch {
    /// Within one shard it is `None`, since there the order of the lines says what is newer.
    time: Option<Timestamp>,
    shard: ShardName,
    line: u64,
    text: Vec<u8>,
}

struct Newest<'v, V> {
    visitor: &'v mut V,
    limit: usize,
    spans_shards: bool,
    /// The oldest is on top.
    held: BinaryHeap<Reverse<HeldMatch>>,
    left_out: u64,
}

/// Visits the newest `limit` matches of one shard or of all, and returns how many others there are.
pub fn search_newest(
    context: &Context<'_>,
    name: Option<&str>,
    request: &ReadRequest,
    limit: usize,
    visitor: &mut impl ShardVisitor,
) -> Result<u64> {
    let mut newest = Newest {
        visitor,
        limit,
        spans_shards: name.is_none(),
        held: BinaryHeap::new(),
        left_out: 0,
    };
    match name {
        Some(name) => shards::read(context, name, request, &mut newest)?,
        None => shards::read_all(context, request, &mut newest)?,
    }

    // They are shown in the order that they would have without a limit.
    let mut matches: Vec<HeldMatch> = newest.held.into_iter().map(|held| held.0).collect();
    matches.sort_by(|one, other| (&one.shard, one.line).cmp(&(&other.shard, other.line)));
    for of_one_shard in matches.chunk_by(|one, next| one.shard == next.shard) {
        let shard = context.store()?.shard(of_one_shard[0].shard.as_str())?;
        for held in of_one_shard {
            let line = shard.decode(held.line, Some(&held.text));
            newest.visitor.visit(&shard, line)?;
        }
    }
    Ok(newest.left_out)
}

impl<V: ShardVisitor> ShardVisitor for Newest<'_, V> {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        let ShardLine::Entry(found) = line else {
            return self.visitor.visit(shard, line);
        };
        self.held.push(Reverse(HeldMatch {
            time: self.spans_shards.then(|| found.entry.time()),
            shard: found.shard.clone(),
            line: found.line,
            text: found.text().to_vec(),
        }));
        if self.held.len() > self.limit {
            self.held.pop();
            self.left_out += 1;
        }
        Ok(())
    }

    fn end_of_shard(&mut self, shard: &Shard<'_>) {
        self.visitor.end_of_shard(shard);
    }
}

impl<V: Reporter> Reporter for Newest<'_, V> {
    fn warn(&mut self, warning: String) {
        self.visitor.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.visitor.fail(error);
    }
}
