//! `update`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, StoreArgs, TargetArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::entries::WrittenEntry;
use crate::error::Result;
use crate::ops::shards;

/// Replace an entry's message
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog update -shard=auth --id 3f2a9c01b7de -msg='tokens expire after an hour'
  ctxlog update -shard=auth -line=3 -msg='tokens expire after an hour'")]
pub struct Update {
    /// The shard, which is a journal that agents share
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    target: TargetArgs,
    /// The new message
    #[arg(long)]
    msg: Option<OsString>,
    /// Read the new message from stdin
    #[arg(long)]
    stdin: bool,
    /// Print {shard, id} with the entry's new id
    #[arg(long)]
    json: bool,
    // Go ctxlog's four writing commands take each other's flags, so scripts may pass this.
    #[arg(long, hide = true)]
    agent: Option<OsString>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Update {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        let msg = args::message(self.msg.as_deref(), self.stdin)?;
        let target = self.target.selector()?;
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let updated = shards::update(&context, &name, target, &msg, ui)?;

        ui.status(format_args!(
            "ok: updated line {} in {}",
            updated.line,
            updated.shard.label()
        ));
        if self.json {
            ui.acknowledge(&WrittenEntry {
                shard: updated.shard.name(),
                id: updated.id,
            });
        }
        Ok(())
    }
}
