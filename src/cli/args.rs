//! Flags that several commands share, and turning raw values into usable ones.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::shard::Shard;
use crate::store::{self, Store, StoreLocation};
use crate::text::decode;
use crate::text::time::parse_duration;

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub struct StoreArgs {
    /// Use the store in ~/.ctxlog
    #[arg(long, global = true)]
    global: bool,
    /// Use this folder as the store [env: CTXLOG_DIR]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    /// How long to wait for a lock [default: 10s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_duration)]
    lock_timeout: Option<Duration>,
}

impl StoreArgs {
    pub fn open(&self, context: &Context) -> Result<Store> {
        self.locate(None, &context.env)
    }

    pub fn open_around(&self, folder: &Path, context: &Context) -> Result<Store> {
        self.locate(Some(folder), &context.env)
    }

    pub fn locate(&self, folder: Option<&Path>, env: &Env) -> Result<Store> {
        let choice = match &self.dir {
            _ if self.global => StoreLocation::Global,
            Some(dir) => StoreLocation::Dir(dir),
            None => StoreLocation::Around(folder.map_or_else(|| env.cwd(), Ok)?),
        };
        Ok(Store::locate(choice, env)?.with_lock_timeout(self.lock_timeout()))
    }

    pub fn lock_timeout(&self) -> Duration {
        self.lock_timeout.unwrap_or(store::DEFAULT_LOCK_TIMEOUT)
    }
}

/// Opens a shard, and says so if it is missing here but lies in a linked worktree.
pub fn open_shard<'s>(store: &'s Store, name: &str, context: &mut Context) -> Result<Shard<'s>> {
    let shard = store.shard(name)?;
    warn_of_strays(store, &shard.strays(), context);
    Ok(shard)
}

pub fn optional_shard<'s>(
    store: &'s Store,
    flag: Option<&OsString>,
    context: &mut Context,
) -> Result<Option<Shard<'s>>> {
    flag.map(|name| open_shard(store, &shard_name(Some(name))?, context))
        .transpose()
}

pub fn warn_of_strays(store: &Store, strays: &[PathBuf], context: &mut Context) {
    for stray in strays {
        let (stray, root) = (stray.display(), store.root().display());
        context.ui.warn(format_args!(
            "{stray} is not used: all worktrees share the store in {root}; move it there"
        ));
    }
}

/// Any bytes as text, as Go ctxlog takes them.
pub fn text(value: &OsStr) -> String {
    decode::lossy(value.as_encoded_bytes()).into_owned()
}

/// An empty value counts as missing.
pub fn given(value: Option<&OsString>) -> Option<String> {
    value
        .filter(|value| !value.is_empty())
        .map(|value| text(value))
}

pub fn required(flag: &str, value: Option<&OsString>) -> Result<String> {
    given(value).ok_or_else(|| Error::new(format!("-{flag} is required")))
}

/// The `-shard` flag's value. Two names must not become one, so it has to be valid text.
pub fn shard_name(value: Option<&OsString>) -> Result<String> {
    match value.filter(|name| name.to_str().is_none()) {
        Some(name) => Err(Error::new(format!(
            "invalid shard name {name:?}: it is not UTF-8"
        ))),
        None => required("shard", value),
    }
}

/// `-agent`, else `CTXLOG_AGENT`, else empty.
pub fn agent(flag: Option<&OsString>, context: &Context) -> String {
    flag.map(OsString::as_os_str)
        .or(context.env.agent())
        .map(text)
        .unwrap_or_default()
}

/// Reads stdin without its byte order mark. It stops a little past the size limit, so endless input is refused.
pub fn read_stdin(what: &str) -> Result<Vec<u8>> {
    let (mut bytes, slack) = (Vec::new(), "\r\n".len());
    let most = store::MAX_TEXT_BYTES + decode::BOM.len() + slack + 1;
    let read = std::io::stdin().take(most as u64).read_to_end(&mut bytes);
    read.map_err(|cause| Error::new(format!("cannot read stdin: {cause}")))?;
    if let Some(encoding) = decode::wide_encoding(&bytes) {
        let hint = format!("pipe it through `iconv -f {encoding} -t UTF-8`");
        return Err(Error::new(format!("stdin is {encoding} text")).with_hint(hint));
    }
    let bytes = decode::strip_bom(&bytes);
    store::check_size(what, bytes.len().saturating_sub(slack))?;
    Ok(bytes.to_vec())
}
