//! `clear`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::{Error, Result};
use crate::ops::shards;
use crate::shard::{EntryId, Shard};
use crate::store::losses::Purpose;

/// Remove a whole shard
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog clear -shard=tasks/123")]
pub struct Clear {
    /// The shard, which is a journal that agents share
    #[arg(long)]
    shard: Option<OsString>,
    // Go ctxlog's four writing commands take each other's flags, so scripts may pass these.
    #[arg(long, hide = true)]
    line: Option<i64>,
    #[arg(long, hide = true)]
    id: Option<EntryId>,
    #[arg(long, hide = true)]
    msg: Option<OsString>,
    #[arg(long, hide = true)]
    agent: Option<OsString>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Clear {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = args::shard_name(self.shard.as_deref())?;
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        // Whoever names one entry means `delete`, and must not lose all the others.
        if let Some(line) = self.line {
            let shard = shards::open(&context, &name, Purpose::Read, ui)?;
            return Err(meant_delete(&shard, "-line", &line.to_string()));
        }
        if let Some(id) = self.id {
            let shard = shards::open(&context, &name, Purpose::Read, ui)?;
            return Err(meant_delete(&shard, "--id", &id.to_string()));
        }
        let status = shards::clear(&context, &name, ui)?;
        ui.status(status);
        Ok(())
    }
}

fn meant_delete(shard: &Shard<'_>, flag: &str, value: &str) -> Error {
    let message = format!("{flag} is not accepted, because clear removes the whole shard");
    let delete = shard.command("delete", &format!("{flag}={value}"));
    Error::invalid(message).with_flag_hint(format!("run `{delete}`"))
}
