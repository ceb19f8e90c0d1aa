//! `delete`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, StoreArgs, TargetArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::shards;

/// Remove one line of a shard
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog delete -shard=auth --id 3f2a9c01b7de
  ctxlog delete -shard=auth -line=3")]
pub struct Delete {
    /// The shard, which is a journal that agents share
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    target: TargetArgs,
    // Go ctxlog's four writing commands take each other's flags, so scripts may pass these.
    #[arg(long, hide = true)]
    msg: Option<OsString>,
    #[arg(long, hide = true)]
    agent: Option<OsString>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Delete {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        let target = self.target.selector()?;
        let context = invocation.context(&self.store);
        let status = shards::delete(&context, &name, target, &mut invocation.ui)?;
        invocation.ui.status(status);
        Ok(())
    }
}
