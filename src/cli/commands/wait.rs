//! `wait`.

use std::ffi::OsString;
use std::time::Duration;

use clap::Args;

use crate::cli::args::{self, FilterArgs, StoreArgs, TermArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::{EntryPrinter, EntryStyle};
use crate::error::{Error, Result};
use crate::ops::shards::{self, WaitRequest};
use crate::text::time::parse_duration;

/// Wait until a shard has entries that contain a text, and print them
#[derive(Args)]
#[command(
    after_help = "Example:\n  ctxlog wait -shard=tasks/123 -term=DONE --count 8 --timeout 10m"
)]
pub struct Wait {
    /// The shard (a journal that agents share); it need not exist yet
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    term: TermArgs,
    /// How many matching entries to wait for, including those that are already there
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: i64,
    /// Give up after this long, and exit 1 [default: never]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Only entries after this line number
    #[arg(long, value_name = "LINE")]
    after: Option<u64>,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Wait {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        let term = self.term.term()?;
        let Some(count) = args::positive(self.count) else {
            return Err(Error::invalid("--count must be >= 1"));
        };
        let request = WaitRequest {
            count: count.get(),
            after: self.after.unwrap_or(0),
            filter: self.filters.filter(Some(term), invocation.now),
            timeout: self.timeout.unwrap_or(Duration::MAX),
        };
        let context = invocation.context(&self.store);
        let style = EntryStyle::Numbered.unless_json(self.json);
        let mut printer = EntryPrinter::new(&mut invocation.ui, style);
        shards::wait(&context, &name, &request, &mut printer)
    }
}
