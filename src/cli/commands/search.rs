//! `search`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, FilterArgs, StoreArgs, TermArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::{EntryPrinter, EntryStyle};
use crate::error::Result;
use crate::ops::shards::{self, ReadRequest};
use crate::shard::LineRange;

/// Print the entries whose message holds a term
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog search -shard=auth -term=token
  ctxlog search -term='time(d )?out' --regex --since 7d")]
pub struct Search {
    #[command(flatten)]
    term: TermArgs,
    /// The shard [default: all of them]
    #[arg(long)]
    shard: Option<OsString>,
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
        let ui = &mut invocation.ui;
        match name {
            Some(name) => {
                let style = EntryStyle::Numbered.unless_json(self.json);
                shards::read(&context, &name, &request, &mut EntryPrinter::new(ui, style))
            }
            None => {
                let style = EntryStyle::Named.unless_json(self.json);
                shards::read_all(&context, &request, &mut EntryPrinter::new(ui, style))
            }
        }
    }
}
