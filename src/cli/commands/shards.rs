//! `shards`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::{EntryPrinter, EntryStyle};
use crate::error::Result;
use crate::ops::shards;
use crate::shard::ShardSummary;
use crate::text;
use crate::text::time::Timestamp;

/// List the shards, which are the journals that agents share
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog shards --json")]
pub struct Shards {
    /// Print {shard, entries, bytes, last} for each shard
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Shards {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        // The printer is given only damaged lines here, so its style does not matter.
        let mut printer = EntryPrinter::new(&mut invocation.ui, EntryStyle::Named);
        let mut rows = Vec::new();
        shards::list(&context, &mut printer, |printer, shard| {
            if self.json {
                return printer.ui.json(&shard);
            }
            rows.push(table_row(&shard, context.now));
            Ok(())
        })?;
        invocation.ui.table(&rows)
    }
}

fn table_row(listed: &ShardSummary, now: Timestamp) -> Vec<String> {
    vec![
        listed.shard.to_string(),
        text::count(listed.entries, "entry"),
        text::size(listed.bytes),
        listed.last.map(|last| last.ago(now)).unwrap_or_default(),
    ]
}
