//! The user's settings and keys.
//!
//! No file of a repository's is ever read for these, since a setting can name a command to run or
//! a server to send transcripts to.

mod file;
mod retention;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml_edit::{Array, Item, Value};

pub use self::retention::{KeptFor, Retention};

use self::file::{TomlEdit, TomlFile};
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::platform;
use crate::text::page;

const SETTINGS_FILE: &str = "config.toml";
/// Keys have a file of their own, so that the settings can be shared.
const KEYS_FILE: &str = "keys.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub knowledge: Knowledge,
    pub mcp: Mcp,
    pub recall: Recall,
    pub retention: Retention,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recall {
    /// Whether a hook says how an earlier session got past the error that a command has just met.
    pub fixes: bool,
}

impl Default for Recall {
    fn default() -> Self {
        Self { fixes: true }
    }
}

/// The size of a tool's result, and the defaults of `get_agent_history`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    pub max_bytes: usize,
    pub max_sessions: usize,
    pub max_turns_per_session: usize,
    pub max_chars_per_field: usize,
    pub include_tool_calls: bool,
    pub include_tool_outputs: bool,
}

impl Default for Mcp {
    fn default() -> Self {
        Self {
            max_bytes: page::DEFAULT_BYTES,
            max_sessions: 10,
            max_turns_per_session: 30,
            max_chars_per_field: 100_000,
            include_tool_calls: true,
            include_tool_outputs: false,
        }
    }
}

impl Mcp {
    /// The smallest `max_bytes` that leaves room for one result.
    pub const MIN_BYTES: usize = 1000;
}

/// A setting of `[mcp]` that is `None` here stays as it is.
pub struct McpChange {
    pub max_bytes: Option<u32>,
    pub max_sessions: Option<u32>,
    pub max_turns_per_session: Option<u32>,
    pub max_chars_per_field: Option<u32>,
    pub include_tool_calls: Option<bool>,
    pub include_tool_outputs: Option<bool>,
}

impl McpChange {
    pub fn apply(&self, env: &Env) -> Result<()> {
        let numbers = [
            ("max_bytes", self.max_bytes),
            ("max_sessions", self.max_sessions),
            ("max_turns_per_session", self.max_turns_per_session),
            ("max_chars_per_field", self.max_chars_per_field),
        ];
        let switches = [
            ("include_tool_calls", self.include_tool_calls),
            ("include_tool_outputs", self.include_tool_outputs),
        ];
        let mut values = Vec::new();
        for (name, number) in numbers {
            if let Some(number) = number {
                values.push((name, Value::from(i64::from(number))));
            }
        }
        for (name, switch) in switches {
            if let Some(is_on) = switch {
                values.push((name, Value::from(is_on)));
            }
        }

        let mut edit = TomlEdit::start(env, SETTINGS_FILE)?;
        // Settings that do not parse are for the user to mend, and are not written over.
        Config::parse(&edit.original)?;
        set_values(&mut edit, "mcp", values);
        Config::parse(&edit.outcome())?;
        edit.save()
    }
}

/// How `learn` reaches a model, and where its commit notes go. An empty text means the default.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Knowledge {
    pub provider: String,
    pub model: String,
    pub base_url: String,
    pub command: String,
    /// What to use in place of our system prompt.
    pub prompt: String,
    /// A folder that is absolute, or relative to each repository's top.
    pub output_dir: String,
    pub max_sessions: usize,
    /// Where these two are not set, they depend on the provider.
    pub max_prompt_chars: Option<usize>,
    pub max_output_tokens: Option<u32>,
    pub timeout_seconds: u32,
    /// The tops of the repositories whose new commits are learned in the background.
    pub watched: Vec<PathBuf>,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self {
            provider: "none".to_owned(),
            model: String::new(),
            base_url: String::new(),
            command: String::new(),
            prompt: String::new(),
            output_dir: String::new(),
            max_sessions: 5,
            max_prompt_chars: None,
            max_output_tokens: None,
            timeout_seconds: 180,
            watched: Vec::new(),
        }
    }
}

impl Knowledge {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }
}

impl Config {
    pub fn path(env: &Env) -> Result<PathBuf> {
        Ok(env.config_dir()?.join(SETTINGS_FILE))
    }

    /// The user's settings. Without a home folder they are the defaults.
    pub fn load(env: &Env) -> Result<Self> {
        match Self::path(env) {
            Ok(path) => Self::parse(&TomlFile::read(path)?),
            Err(_) => Ok(Self::default()),
        }
    }

    fn parse(file: &TomlFile) -> Result<Self> {
        toml_edit::de::from_str(&file.text)
            .map_err(|cause| file.invalid(cause.span(), cause.message()))
    }

    /// Sets what `values` makes of the present `[knowledge]`, if `check` accepts the outcome.
    pub fn change(
        env: &Env,
        values: impl FnOnce(&Knowledge) -> Vec<(&'static str, Value)>,
        check: impl FnOnce(&Knowledge) -> Result<()>,
    ) -> Result<()> {
        let mut edit = TomlEdit::start(env, SETTINGS_FILE)?;
        let old = Self::parse(&edit.original)?;
        set_values(&mut edit, "knowledge", values(&old.knowledge));
        let new = Self::parse(&edit.outcome())?;
        check(&new.knowledge)?;
        edit.save()
    }

    /// Adds `top` to the watched repositories or takes it out. It need not exist any more.
    pub fn set_watched(env: &Env, top: &Path, is_watched: bool) -> Result<()> {
        let mut edit = TomlEdit::start(env, SETTINGS_FILE)?;
        let watched = Self::parse(&edit.original)?.knowledge.watched;
        let was_watched = watched.iter().any(|known| known == top);
        if was_watched != is_watched {
            // The list is changed in place, so that the comments in it stay.
            let list = table_mut(&mut edit, "knowledge")["watched"]
                .or_insert(toml_edit::value(Array::new()))
                .as_array_mut()
                .expect("it parsed as a list");
            if is_watched {
                list.push(top.to_string_lossy().as_ref());
            } else {
                list.retain(|known| known.as_str().map(Path::new) != Some(top));
            }
        }
        edit.save()
    }

    /// The key that is stored for a provider. A file that others can read is refused.
    pub fn key(env: &Env, provider: &str) -> Result<Option<String>> {
        let Ok(dir) = env.config_dir() else {
            return Ok(None);
        };
        let path = dir.join(KEYS_FILE);
        let Ok(metadata) = path.metadata() else {
            return Ok(None);
        };
        if !platform::is_private(&metadata) {
            let message = format!("{} can be read by others", path.display());
            return Err(Error::new(message).with_hint("run `chmod 600` on it"));
        }
        let file = TomlFile::read(path)?;
        let mut keys: BTreeMap<String, String> = toml_edit::de::from_str(&file.text)
            .map_err(|cause| file.invalid(cause.span(), "expected PROVIDER = \"KEY\""))?;
        Ok(keys.remove(provider))
    }

    pub fn set_key(env: &Env, provider: &str, key: &str) -> Result<()> {
        let mut edit = TomlEdit::start(env, KEYS_FILE)?;
        edit.document.insert(provider, toml_edit::value(key));
        // The new file takes the mode of the old, so the key is at no time open to others.
        platform::create_private_file(edit.path()).context("write", edit.path())?;
        edit.save()
    }
}

/// A table of the settings, which is added if it is missing.
fn table_mut<'a>(edit: &'a mut TomlEdit, name: &str) -> &'a mut Item {
    edit.document.entry(name).or_insert_with(toml_edit::table)
}

fn set_values(edit: &mut TomlEdit, table_name: &str, values: Vec<(&'static str, Value)>) {
    let table = table_mut(edit, table_name);
    for (key, mut value) in values {
        // A comment after the old value belongs to that value, and has to be carried over.
        if let Some(old) = table.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        table[key] = Item::Value(value);
    }
}
