//! `read`.

use std::ffi::OsString;
use std::ops::ControlFlow;

use clap::Args;

use crate::cli::args::{self, FilterArgs, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::{EntryPrinter, EntryStyle};
use crate::error::{Error, Result};
use crate::ops::shard_reader::{self, NewRequest};
use crate::ops::shards::{self, POLL_INTERVAL, ReadRequest};
use crate::platform;

/// Print the last entries of a shard
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog read -shard=auth -lines=20
  ctxlog read -shard=auth -agent=w1 --since 2h --json
  ctxlog read -shard=auth --after 120 --follow
  ctxlog read -shard=auth --new lead")]
pub struct Read {
    /// The shard, which is a journal that agents share
    #[arg(long)]
    shard: Option<OsString>,
    /// How many entries to print [default: 10, or all with --after or --new]
    #[arg(long, value_name = "N")]
    lines: Option<i64>,
    /// Only entries after this line number
    #[arg(long, value_name = "LINE")]
    after: Option<u64>,
    /// Only entries that this reader has not been shown yet, the oldest first. Choose any name, and
    /// ctxlog remembers its place
    #[arg(long, value_name = "READER", conflicts_with = "after")]
    new: Option<OsString>,
    /// Go on printing entries as they are added
    #[arg(long)]
    follow: bool,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Read {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        if self.lines.is_some_and(|lines| lines < 1) {
            return Err(Error::invalid("-lines must be >= 1"));
        }
        let request = ReadRequest {
            range: shards::range_to_read(self.after, self.lines.map(i64::unsigned_abs)),
            filter: self.filters.filter(None, invocation.now),
        };
        let context = invocation.context(&self.store);
        let style = EntryStyle::Numbered.unless_json(self.json);
        let mut printer = EntryPrinter::new(&mut invocation.ui, style);
        if let Some(reader) = &self.new {
            let new = NewRequest {
                shard: &name,
                reader: &args::text(reader),
                filter: &request.filter,
                limit: self.lines.map(i64::unsigned_abs),
            };
            let after_look = if self.follow { pause } else { stop };
            if !shard_reader::read_new(&context, &new, &mut printer, after_look)? {
                printer
                    .ui
                    .status("there are more new entries; run this again to print them");
            }
            Ok(())
        } else if self.follow {
            shards::follow(&context, &name, &request, &mut printer, pause)
        } else {
            shards::read(&context, &name, &request, &mut printer)
        }
    }
}

fn stop(_: &mut EntryPrinter<'_>) -> Result<ControlFlow<()>> {
    Ok(ControlFlow::Break(()))
}

fn pause(printer: &mut EntryPrinter<'_>) -> Result<ControlFlow<()>> {
    printer.ui.flush()?;
    std::thread::sleep(POLL_INTERVAL);
    // While the shard is quiet, no failed write would show that the reader has gone.
    if platform::stdout_is_closed() {
        return Ok(ControlFlow::Break(()));
    }
    Ok(ControlFlow::Continue(()))
}
