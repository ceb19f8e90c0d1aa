//! `append`, `update`, `delete` and `clear`.

use std::ffi::OsString;
use std::num::NonZeroU64;

use clap::Args;
use serde::Serialize;

use crate::cli::args::{self, StoreArgs};
use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::shard::{Entry, EntryId, EntrySelector, ShardName};
use crate::store::lock::Durability;
use crate::text::decode;

#[derive(Serialize)]
struct Written<'a> {
    shard: &'a ShardName,
    id: EntryId,
}

/// Add an entry to a shard
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog append -shard=auth -agent=w1 -msg='tokens now expire'
  ctxlog append -shard=tasks/123 --tag decision --file src/auth.rs --stdin < notes.txt")]
pub struct Append {
    /// The shard, such as auth or tasks/123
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
    /// Make the entry survive a power cut too
    #[arg(long)]
    fsync: bool,
    /// Print {shard, id}
    #[arg(long)]
    json: bool,
    // Go ctxlog's four writing commands take each other's flags, and ignore those they have no use for.
    #[arg(long, hide = true)]
    line: Option<i64>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Append {
    fn run(self, context: &mut Context) -> Result<()> {
        let name = args::shard_name(self.shard.as_ref())?;
        let msg = message(self.msg.as_ref(), self.stdin)?;
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let list = |values: &[OsString]| {
            values
                .iter()
                .filter_map(|value| args::given(Some(value)))
                .collect()
        };
        let entry = Entry {
            ts: context.now,
            agent: args::agent(self.agent.as_ref(), context).into(),
            msg: msg.into(),
            tags: list(&self.tag),
            files: list(&self.file),
            other: Vec::new(),
        };
        let id = shard.append(&entry, Durability::synced_if(self.fsync))?;
        context
            .ui
            .status(format_args!("ok: appended to {}", shard.label()));
        if self.json {
            context.ui.acknowledge(&Written {
                shard: shard.name(),
                id,
            });
        }
        Ok(())
    }
}

/// `-msg`, or stdin without its final line ending.
fn message(flag: Option<&OsString>, stdin: bool) -> Result<String> {
    if !stdin {
        return args::required("msg", flag);
    }
    if args::given(flag).is_some() {
        return Err(Error::new(
            "give the message with -msg or with --stdin, not both",
        ));
    }
    let bytes = args::read_stdin("message")?;
    match bytes
        .strip_suffix(b"\r\n")
        .or(bytes.strip_suffix(b"\n"))
        .unwrap_or(&bytes)
    {
        [] => Err(Error::new("-msg is required: stdin was empty")),
        bytes => Ok(decode::lossy(bytes).into_owned()),
    }
}

#[derive(Args)]
struct TargetArgs {
    /// The line, as read and search print it
    #[arg(long, value_name = "N")]
    line: Option<i64>,
    /// The entry's id, as --json prints it. Unlike a line number, it cannot come to mean another entry
    #[arg(long)]
    id: Option<EntryId>,
}

impl TargetArgs {
    fn target(&self) -> Result<EntrySelector> {
        match (
            self.line
                .map(|line| u64::try_from(line).ok().and_then(NonZeroU64::new)),
            self.id,
        ) {
            (Some(Some(line)), None) => Ok(EntrySelector::Line(line)),
            (Some(Some(line)), Some(id)) => Ok(EntrySelector::LineWithId(line, id)),
            (None, Some(id)) => Ok(EntrySelector::Id(id)),
            (None, None) | (Some(None), _) => Err(Error::new("-line is required (must be >= 1)")),
        }
    }
}

/// Replace an entry's message
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog update -shard=auth --id 3f2a9c01b7de -msg='tokens expire after an hour'
  ctxlog update -shard=auth -line=3 -msg='tokens expire after an hour'")]
pub struct Update {
    /// The shard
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
    #[arg(long, hide = true)]
    agent: Option<OsString>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Update {
    fn run(self, context: &mut Context) -> Result<()> {
        let name = args::shard_name(self.shard.as_ref())?;
        let (msg, target) = (
            message(self.msg.as_ref(), self.stdin)?,
            self.target.target()?,
        );
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let (line, id) = shard.update(target, &msg, context.now)?;
        context
            .ui
            .status(format_args!("ok: updated line {line} in {}", shard.label()));
        if self.json {
            context.ui.acknowledge(&Written {
                shard: shard.name(),
                id,
            });
        }
        Ok(())
    }
}

/// Remove one line of a shard
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog delete -shard=auth --id 3f2a9c01b7de
  ctxlog delete -shard=auth -line=3")]
pub struct Delete {
    /// The shard
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    target: TargetArgs,
    #[arg(long, hide = true)]
    msg: Option<OsString>,
    #[arg(long, hide = true)]
    agent: Option<OsString>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Delete {
    fn run(self, context: &mut Context) -> Result<()> {
        let (name, target) = (
            args::shard_name(self.shard.as_ref())?,
            self.target.target()?,
        );
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let line = shard.delete(target)?;
        context.ui.status(format_args!(
            "ok: deleted line {line} from {}",
            shard.label()
        ));
        Ok(())
    }
}

/// Remove a whole shard
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog clear -shard=tasks/123")]
pub struct Clear {
    /// The shard
    #[arg(long)]
    shard: Option<OsString>,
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
    fn run(self, context: &mut Context) -> Result<()> {
        let name = args::shard_name(self.shard.as_ref())?;
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let one_entry = self
            .line
            .map(|line| ("-line", line.to_string()))
            .or(self.id.map(|id| ("--id", id.to_string())));
        if let Some((flag, value)) = one_entry {
            return Err(Error::new(format!(
                "{flag} is not accepted, because clear removes the whole shard"
            ))
            .with_hint(format!(
                "run `{}`",
                shard.command("delete", &format!("{flag}={value}"))
            )));
        }
        shard.clear()?;
        context
            .ui
            .status(format_args!("ok: cleared {}", shard.label()));
        Ok(())
    }
}
