//! Reading and changing the user's settings: who writes the notes, and which repositories to watch.

use std::path::Path;

use crate::config::{Config, Knowledge, McpChange};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::knowledge::provider::Preset;
use crate::knowledge::setup::SettingsChange;
use crate::knowledge::watch;

pub struct SetupRequest<'a> {
    pub provider: &'a str,
    /// Its own `provider` is not used.
    pub change: SettingsChange,
    /// An API key to store for the provider.
    pub key: Option<String>,
    /// A folder of a repository to watch.
    pub watch: Option<&'a Path>,
}

/// Chooses who writes the notes. The request is checked before anything is saved.
pub fn set_up(context: &Context<'_>, request: SetupRequest<'_>) -> Result<()> {
    let watched = request.watch.map(Repository::open).transpose()?;
    let preset = Preset::named(request.provider);
    if request.key.is_some() && preset.is_none() {
        let message = format!("the provider {} takes no key", request.provider);
        return Err(Error::invalid(message));
    }

    let change = SettingsChange {
        provider: Some(request.provider.to_owned()),
        ..request.change
    };
    change.apply(context.env)?;
    if let Some(key) = request.key
        && let Some(preset) = preset
    {
        Config::set_key(context.env, preset.name, &key).map_err(after_saving)?;
    }
    if let Some(repository) = watched {
        watch::set(&repository, true, context.env).map_err(after_saving)?;
    }
    Ok(())
}

/// A failed write's own hint says that nothing was changed, which is no longer so.
fn after_saving(error: Error) -> Error {
    error.with_hint("the provider's settings were saved; mend this, and set up again for the rest")
}

pub fn change_note_settings(context: &Context<'_>, change: SettingsChange) -> Result<()> {
    change.apply(context.env)
}

pub fn change_mcp_settings(context: &Context<'_>, change: &McpChange) -> Result<()> {
    change.apply(context.env)
}

/// Where the provider's key comes from, if it has one. The key itself never reaches a front end.
pub fn key_origin(context: &Context<'_>, settings: &Knowledge) -> Result<Option<&'static str>> {
    let Some(preset) = Preset::named(&settings.provider) else {
        return Ok(None);
    };
    let key = preset.key(context.env)?;
    Ok(key.map(|key| key.origin))
}

/// The repository around a folder that the user typed.
pub fn repository_at(context: &Context<'_>, folder: &Path) -> Result<Repository> {
    Repository::open(&context.env.absolute(folder)?)
}

/// Has the new commits of the repository around `folder` learnt from now on.
pub fn watch(context: &Context<'_>, folder: &Path) -> Result<()> {
    watch::set(&repository_at(context, folder)?, true, context.env)
}

/// Stops watching the repository around `folder`.
pub fn unwatch(context: &Context<'_>, folder: &Path) -> Result<()> {
    watch::set(&repository_at(context, folder)?, false, context.env)
}

/// Takes a path off the list of watched repositories, even if no repository is there any more.
pub fn forget_watched(context: &Context<'_>, listed: &Path) -> Result<()> {
    Config::set_watched(context.env, listed, false)
}
