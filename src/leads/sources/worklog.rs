//! What agents have written lately: the worklog and the shards.

use super::{BriefContext, Found, Lead, LeadKind, TEXT_BYTES};
use crate::error::Result;
use crate::shard::{self, EntryFilter, LineRange, Shard};
use crate::text::redact::redact;
use crate::text::{budget, safe};
use crate::worklog::{self, Level, WorklogItem};
use crate::workspace::PathPattern;

fn worklog_item(
    asker: &BriefContext<'_>,
    entry: &WorklogItem,
    text: String,
    nearness: f32,
) -> Lead {
    let level = entry.level as usize;
    let (kind, list, score) = match entry.kind {
        worklog::ItemKind::Activity => (
            LeadKind::Activity,
            "activity list",
            [92.0, 95.0, 100.0, 105.0][level],
        ),
        worklog::ItemKind::Notable => (
            LeadKind::Notable,
            "notable list",
            [45.0, 65.0, 98.0, 125.0][level],
        ),
    };
    Lead::new(
        kind,
        Some(entry.updated),
        "worklog",
        text,
        asker.store.command(list),
        score * nearness,
    )
}

pub fn worklog(asker: &BriefContext<'_>, agent: Option<&str>, found: &mut Found) -> Result<()> {
    let (worklog, focus) = (asker.worklog, &asker.focus);
    let loaded = worklog.load()?;
    found.notices.extend(
        (!loaded.damaged.is_empty())
            .then(|| "The worklog has damaged lines; `ctxlog doctor` lists them.".to_owned()),
    );
    let mut entries = loaded.entries;
    entries.retain(WorklogItem::is_live);
    if entries.is_empty() {
        return Ok(());
    }
    let who = worklog.caller(agent, None, asker.env)?;
    let overlaps = if focus.targets.is_empty() {
        Vec::new()
    } else {
        worklog.overlaps(&entries, focus.targets, &who)
    };
    for overlap in &overlaps {
        let is_general = overlap.theirs == "." && overlap.entry.kind == worklog::ItemKind::Notable;
        let (nearness, beside) = match overlap.severity {
            Level::Low if is_general => (0.8, ""),
            Level::Low => (0.35, "beside "),
            Level::Medium => (0.92, ""),
            _ => (1.0, ""),
        };
        let mut item = worklog_item(
            asker,
            &overlap.entry,
            format!("{beside}{}", overlap.line(asker.now, TEXT_BYTES)),
            nearness,
        );
        item.stale = item.kind == LeadKind::Notable
            && asker
                .has_changed_since(overlap.entry.created, [overlap.theirs.as_str()].into_iter());
        found.items.push(item);
    }
    let others = worklog.overlaps(&entries, &[PathPattern::Path(".".to_owned())], &who);
    for entry in entries
        .iter()
        .filter(|entry| overlaps.iter().all(|overlap| overlap.entry.id != entry.id))
    {
        let is_general = entry.kind == worklog::ItemKind::Notable
            && entry.area.is_empty()
            && entry.paths().is_empty();
        let is_own = entry.kind == worklog::ItemKind::Activity
            && !entry.paths().is_empty()
            && others.iter().all(|other| other.entry.id != entry.id);
        let nearness = focus
            .on(
                [],
                &format!("{} {} {}", entry.text, entry.area, entry.paths().join(" ")),
            )
            .or(is_general.then_some(0.8));
        let nearness = nearness.filter(|_| focus.is_everything() || !is_own);
        found.items.extend(nearness.map(|nearness| {
            worklog_item(asker, entry, entry.line(asker.now, TEXT_BYTES), nearness)
        }));
    }
    Ok(())
}

/// The best few entries of the shards, and how many others there were.
struct Best<'a> {
    asker: &'a BriefContext<'a>,
    items: Vec<Lead>,
    count: usize,
}

impl Best<'_> {
    fn offer(&mut self, shard: &Shard<'_>, found: &shard::EntryRef<'_>) {
        let (BriefContext { focus, most, .. }, entry) = (self.asker, &found.entry);
        let top = &self.asker.worklog.workspace.top;
        let texts = entry.files.iter().map(String::as_str).chain([&*entry.msg]);
        let mut named: Vec<String> = texts
            .filter(|_| !focus.targets.is_empty())
            .flat_map(|text| focus.named_in(text, top))
            .collect();
        named.extend(entry.files.iter().filter(|file| focus.names(file)).cloned());
        let Some(nearness) = focus.on(named.iter().map(String::as_str), &entry.msg) else {
            return;
        };
        let score = 55.0 * nearness * self.asker.freshness(Some(entry.ts));
        self.count += 1;
        // Of equals, the later one wins.
        let at = self.items.partition_point(|item| item.score > score);
        if at >= *most {
            return;
        }
        let by = if entry.agent.is_empty() {
            String::new()
        } else {
            format!(" by {}", safe::quoted(&entry.agent, 40))
        };
        let text = safe::quoted(&redact(&budget::cut(&entry.msg, 4096)), TEXT_BYTES) + &by;
        let source = format!(
            "shard {} line {}",
            safe::one_line(&budget::cut(shard.name().as_str(), 80)),
            found.line
        );
        let more = shard.command("read", &format!("--after {}", found.line - 1));
        let stale = self.asker.has_changed_since(
            entry.ts,
            named.iter().chain(&entry.files).map(String::as_str),
        );
        self.items.insert(
            at,
            Lead {
                stale,
                ..Lead::new(LeadKind::Entry, Some(entry.ts), source, text, more, score)
            },
        );
        self.items.truncate(*most);
    }

    fn read(&mut self, shard: &Shard<'_>, sieve: Option<&aho_corasick::AhoCorasick>) -> Result<()> {
        if let Some(sieve) = sieve {
            return shard.scan_matching(sieve, &mut |found| self.offer(shard, &found));
        }
        let window = LineRange {
            after: 0,
            last: self
                .asker
                .focus
                .is_everything()
                .then_some(self.asker.most as u64),
        };
        let mut is_first = window.last.is_some();
        shard.read(window, &EntryFilter::default(), &mut |item| {
            if let shard::ShardLine::Entry(found) = item {
                self.count += if std::mem::take(&mut is_first) {
                    found.line as usize - 1
                } else {
                    0
                };
                self.offer(shard, &found);
            }
            Ok(())
        })
    }
}

pub fn shards(asker: &BriefContext<'_>, found: &mut Found) -> Result<()> {
    let (names, mut best) = (
        asker.store.shard_names()?,
        Best {
            asker,
            items: Vec::new(),
            count: 0,
        },
    );
    let sieve = names.first().and_then(|_| asker.focus.sieve());
    for name in names {
        found.attempt("shards", |_| {
            best.read(&asker.store.shard(name.as_str())?, sieve.as_ref())
        });
    }
    found
        .dropped
        .push((LeadKind::Entry, best.count - best.items.len()));
    found.items.extend(best.items);
    Ok(())
}
