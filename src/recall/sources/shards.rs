//! The entries of shards.

use super::{CatchUp, Origin, Sources, stamp_of};
use crate::error::Result;
use crate::recall::document::{Document, Kind};
use crate::shard::{EntryRef, Shard, ShardLine};
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;
use crate::text;

/// After an append, only the last batch is indexed again.
const BATCH_LINES: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

pub fn catch_up(sources: &Sources<'_>, run: &mut CatchUp<'_>) -> Result<()> {
    for name in run.attempt(sources.store.shard_names()).unwrap_or_default() {
        let Some(shard) = run.attempt(sources.store.shard(name.as_str())) else {
            continue;
        };
        let Some(stamp) = stamp_of(shard.path()) else {
            continue;
        };
        let key = format!("shard {name}");
        let is_wanted = sources.request.wants(Kind::Entry);
        if is_wanted {
            run.search(&key, Origin::Shard(name));
        }
        if !run.keep_if_current(&key, stamp)
            && is_wanted
            && let Some(Some(snapshot)) = run.attempt(shard.snapshot())
        {
            index_shard(&shard, &snapshot, &key, stamp, run)?;
        }
    }
    Ok(())
}

fn index_shard(
    shard: &Shard<'_>,
    snapshot: &Snapshot,
    key: &str,
    stamp: u64,
    run: &mut CatchUp<'_>,
) -> Result<()> {
    let mut rewrite = run.rewrite(key, Kind::Entry)?;
    let mut lines = Lines::new(snapshot);
    let mut batch = Vec::new();
    let mut line_count = 0;
    while let Some((_, line)) = lines.next()? {
        batch.extend_from_slice(line.text().unwrap_or_default());
        batch.push(b'\n');
        line_count += 1;
        if line_count == BATCH_LINES || batch.len() >= BATCH_BYTES {
            rewrite.add(text::fast_hash(&batch), || documents(shard, &batch))?;
            batch.clear();
            line_count = 0;
        }
    }
    rewrite.add(text::fast_hash(&batch), || documents(shard, &batch))?;
    rewrite.finish(stamp, Vec::new())
}

fn documents(shard: &Shard<'_>, lines: &[u8]) -> Vec<Document> {
    let mut documents = Vec::new();
    for line in lines.split(|byte| *byte == b'\n') {
        // A document does not keep its line's number, which a deletion above would change.
        if let ShardLine::Entry(found) = shard.decode(0, Some(line))
            && !is_lease(&found)
        {
            let entry = &found.entry;
            let id = found.id().to_string();
            let mut document = Document::of_text(id, &entry.agent, &entry.msg, Some(entry.time()))
                .about(&entry.files);
            if let Some(first) = document.passages.first_mut() {
                first.context += " ";
                first.context += &text::redact::redact(&entry.tags.join(" "));
            }
            documents.push(document);
        }
    }
    documents
}

/// Claiming and renewing a task say nothing that its text and its result do not.
fn is_lease(found: &EntryRef<'_>) -> bool {
    let task = found.entry.other_field("task");
    task.is_some_and(|task| task.get().contains("\"until_ms\""))
}
