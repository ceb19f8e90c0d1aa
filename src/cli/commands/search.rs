//! `search`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, FilterArgs, StoreArgs, TermArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::{EntryPrinter, EntryStyle};
use crate::error::Result;
use crate::ops::shards::{self, ReadRequest};
use crate::ops::{recall, shard_reader};
use crate::shard::LineRange;
use crate::text;

/// Print the entries whose message contains a text
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog search -shard=auth -term=token
  ctxlog search -term='time(d )?out' --regex --since 7d --limit 20")]
pub struct Search {
    #[command(flatten)]
    term: TermArgs,
    /// The shard (a journal that agents share) to search [default: all shards]
    #[arg(long)]
    shard: Option<OsString>,
    /// Print only the newest N entries that match, and count the others
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Search {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::optional_shard_name(self.shard.as_deref())?;
        let term = self.term.term()?;
        let request = ReadRequest {
            range: LineRange::default(),
            filter: self.filters.filter(Some(term), invocation.now),
        };
        let context = invocation.context(&self.store);
        let plain_style = match name {
            Some(_) => EntryStyle::Numbered,
            None => EntryStyle::Named,
        };
        let mut printer = EntryPrinter::new(&mut invocation.ui, plain_style.unless_json(self.json));
        let name = name.as_deref();
        let mut left_out = 0;
        if let Some(limit) = self.limit {
            left_out = shard_reader::search_newest(&context, name, &request, limit, &mut printer)?;
        } else if let Some(name) = name {
            shards::read(&context, name, &request, &mut printer)?;
        } else {
            shards::read_all(&context, &request, &mut printer)?;
        }
        // A script that asks for JSON, or looks for a pattern, knows what it wants.
        if !printer.has_printed
            && left_out == 0
            && !self.json
            && let Some(text) = self.term.literal()
        {
            let suggestion = recall::suggestion(&context, &text)?;
            printer
                .ui
                .status(format_args!("no entry has this text; {suggestion}"));
        }
        if left_out > 0 {
            let count = text::count(left_out, "older entry");
            printer.ui.status(format_args!(
                "{count} left out; raise --limit, or narrow the search"
            ));
        }
        Ok(())
    }
}
