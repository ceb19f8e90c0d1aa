//! `append`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::WrittenEntry;
use crate::error::Result;
use crate::ops::shards::{self, NewEntry};
use crate::store::lock::Durability;

/// Add an entry to a shard, which is a journal that agents share
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog append -shard=auth -agent=w1 -msg='tokens now expire'
  ctxlog append -shard=tasks/123 --tag decision --file src/auth.rs --stdin < notes.txt")]
pub struct Append {
    /// The shard's name, such as auth or tasks/123; the first entry creates the shard
    #[arg(long)]
    shard: Option<OsString>,
    /// The message, up to 1 MiB
    #[arg(long)]
    msg: Option<OsString>,
    /// Read the message from stdin
    #[arg(long)]
    stdin: bool,
    /// Who is writing [env: CTXLOG_AGENT]
    #[arg(long)]
    agent: Option<OsString>,
    /// A tag for the entry; may be repeated
    #[arg(long)]
    tag: Vec<OsString>,
    /// A file that the entry is about; may be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<OsString>,
    /// Flush the entry to disk, so that it survives a power cut too
    #[arg(long)]
    fsync: bool,
    /// Print {shard, id}
    #[arg(long)]
    json: bool,
    // Go ctxlog's four writing commands take each other's flags, so scripts may pass this.
    #[arg(long, hide = true)]
    line: Option<i64>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Append {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        let msg = args::message(self.msg.as_deref(), self.stdin)?;
        let agent = self.agent.as_deref().or(invocation.env.agent());
        let entry = NewEntry {
            shard: &name,
            agent: &args::text(agent.unwrap_or_default()),
            msg: &msg,
            tags: args::all_non_empty(&self.tag),
            files: args::all_non_empty(&self.file),
            durability: Durability::synced_if(self.fsync),
        };
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let appended = shards::append(&context, entry, ui)?;

        ui.status(format_args!("ok: appended to {}", appended.shard.label()));
        if self.json {
            ui.acknowledge(&WrittenEntry {
                shard: appended.shard.name(),
                id: appended.id,
            });
        }
        Ok(())
    }
}
