//! Shard entries that name the files, or speak of the task.

use aho_corasick::AhoCorasick;

use crate::error::Result;
use crate::leads::brief_context::BriefContext;
use crate::leads::lead::{Gathered, Lead, LeadKind, TEXT_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::shard::{EntryFilter, EntryRef, LineRange, Shard, ShardLine, ShardName};
use crate::text::{budget, quote, safe};

const AGENT_BYTES: usize = 40;
const SHARD_NAME_BYTES: usize = 80;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let names = brief.store.shard_names()?;
    if names.is_empty() {
        return Ok(());
    }
    let prefilter = brief.focus.prefilter();
    let mut best = BestEntries {
        brief,
        leads: Vec::new(),
        relevant: 0,
    };
    for name in &names {
        gathered.carry_on("shards", best.read(name, prefilter.as_ref()));
    }
    gathered
        .passed_over
        .insert(LeadKind::Entry, best.relevant - best.leads.len());
    gathered.leads.append(&mut best.leads);
    Ok(())
}

/// Shards may be of any size, so only the best few entries are kept, and the others counted.
struct BestEntries<'a> {
    brief: &'a BriefContext<'a>,
    /// The best comes first.
    leads: Vec<Lead>,
    relevant: usize,
}

impl BestEntries<'_> {
    fn read(&mut self, name: &ShardName, prefilter: Option<&AhoCorasick>) -> Result<()> {
        let shard = self.brief.store.shard(name.as_str())?;
        if let Some(prefilter) = prefilter {
            return shard.scan_matching(prefilter, &mut |found| self.offer(&shard, &found));
        }
        // To the whole repository every entry is relevant. Only the latest can make the page, and
        // the number of the first one's line says how many went before.
        let reads_only_latest = self.brief.focus.is_everything();
        let range = LineRange {
            after: 0,
            last: reads_only_latest.then_some(self.brief.max_per_kind as u64),
        };
        let mut must_count_earlier = reads_only_latest;
        shard.read(range, &EntryFilter::default(), &mut |line| {
            if let ShardLine::Entry(found) = line {
                if must_count_earlier {
                    self.relevant += found.line as usize - 1;
                    must_count_earlier = false;
                }
                self.offer(&shard, &found);
            }
            Ok(())
        })
    }

    fn offer(&mut self, shard: &Shard<'_>, found: &EntryRef<'_>) {
        let brief = self.brief;
        let entry = &found.entry;
        let mut named = brief.focus.paths_named_in(&entry.msg);
        for file in &entry.files {
            named.extend(brief.focus.paths_named_in(file));
            if brief.focus.names(file) {
                named.push(file.clone());
            }
        }
        let Some(relevance) = brief.focus.relevance(&named, &entry.msg) else {
            return;
        };
        self.relevant += 1;

        // Of two with one score, the later entry wins.
        let score = rank::SHARD_ENTRY * relevance * brief.freshness(Some(entry.time()));
        let position = self.leads.partition_point(|lead| lead.score > score);
        if position < brief.max_per_kind {
            let stale = brief.has_changed_since(entry.time(), &named)
                || brief.has_changed_since(entry.time(), &entry.files);
            self.leads.insert(
                position,
                Lead {
                    stale,
                    ..lead(shard, found, score)
                },
            );
            self.leads.truncate(brief.max_per_kind);
        }
    }
}

fn lead(shard: &Shard<'_>, found: &EntryRef<'_>, score: f32) -> Lead {
    let entry = &found.entry;
    let mut text = quote::quoted(&entry.msg, TEXT_BYTES);
    if !entry.agent.is_empty() {
        text += &format!(" by {}", safe::quoted(&entry.agent, AGENT_BYTES));
    }
    let name = budget::cut(shard.name().as_str(), SHARD_NAME_BYTES);
    Lead {
        kind: LeadKind::Entry,
        time: Some(entry.time()),
        source: format!("shard {} line {}", safe::one_line(&name), found.line),
        text,
        stale: false,
        more: shard.command("read", &format!("--after {}", found.line - 1)),
        place: Place::Entry {
            shard: shard.name().clone(),
            id: found.id().to_string(),
        },
        score,
    }
}
