//! The user's settings and keys. No file of a repository's is ever read for these.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::platform;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{DEFAULT_LOCK_TIMEOUT, replace};
use crate::text::decode;

const SETTINGS: &str = "config.toml";
const KEYS: &str = "keys.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub knowledge: Knowledge,
    pub mcp: Mcp,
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

impl Mcp {
    /// Less holds no result beside its frame.
    pub const MIN_BYTES: usize = 1000;

    pub fn save(&self, env: &Env) -> Result<()> {
        let numbers = [
            ("max_bytes", self.max_bytes, Self::MIN_BYTES),
            ("max_sessions", self.max_sessions, 1),
            ("max_turns_per_session", self.max_turns_per_session, 1),
            ("max_chars_per_field", self.max_chars_per_field, 1),
        ];
        let mut values = Vec::new();
        for (key, number, least) in numbers {
            let valid = u32::try_from(number).ok().filter(|_| number >= least);
            let invalid = || Error::new(format!("{key} must be from {least} to {}", u32::MAX));
            values.push((key, i64::from(valid.ok_or_else(invalid)?).into()));
        }
        values.push(("include_tool_calls", self.include_tool_calls.into()));
        values.push(("include_tool_outputs", self.include_tool_outputs.into()));
        Config::change_table(env, "mcp", |_| values, |_| Ok(()))
    }
}

impl Default for Mcp {
    fn default() -> Self {
        Self {
            max_bytes: 8 << 10,
            max_sessions: 10,
            max_turns_per_session: 30,
            max_chars_per_field: 100_000,
            include_tool_calls: true,
            include_tool_outputs: false,
        }
    }
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Knowledge {
    pub provider: String,
    pub model: String,
    pub base_url: String,
    pub command: String,
    /// In place of our system prompt.
    pub prompt: String,
    /// Absolute, or relative to each repository's top.
    pub output_dir: String,
    pub max_sessions: usize,
    pub max_prompt_chars: usize,
    pub max_output_tokens: u32,
    pub timeout_seconds: u32,
    pub watched: Vec<PathBuf>,
}

impl Default for Knowledge {
    fn default() -> Self {
        let [model, base_url, command, prompt, output_dir] = Default::default();
        let provider = "none".to_owned();
        Self {
            provider,
            model,
            base_url,
            command,
            prompt,
            output_dir,
            max_sessions: 5,
            max_prompt_chars: 100_000,
            max_output_tokens: 4096,
            timeout_seconds: 180,
            watched: Vec::new(),
        }
    }
}

fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).optional("read", path)?.unwrap_or_default();
    match decode::wide_encoding(&bytes) {
        Some(encoding) => Err(Error::new(format!("{} is {encoding} text", path.display()))
            .with_hint("save it as UTF-8")),
        None => Ok(decode::text(&bytes).into_owned()),
    }
}

/// It names the line but never quotes it, as that may hold a key.
fn invalid(path: &Path, text: &str, span: Option<std::ops::Range<usize>>, why: &str) -> Error {
    let line = span
        .map(|span| {
            format!(
                ", line {}",
                text.bytes()
                    .take(span.start)
                    .filter(|&byte| byte == b'\n')
                    .count()
                    + 1
            )
        })
        .unwrap_or_default();
    Error::new(format!("{}{line}: {why}", path.display()))
        .with_hint("mend it, or delete it and run `ctxlog learn setup`")
}

fn parse(path: &Path, text: &str) -> Result<Config> {
    toml_edit::de::from_str(text)
        .map_err(|cause| invalid(path, text, cause.span(), cause.message()))
}

/// Changes a file under a lock, keeping its comments, line endings and link.
fn edit(
    env: &Env,
    name: &str,
    change: impl FnOnce(&mut DocumentMut, &str, &Path) -> Result<()>,
) -> Result<()> {
    let path = paths::resolve(&env.config_dir()?.join(name))?;
    let _lock = WriteLock::create(&env.config_dir()?.join(".lock"), DEFAULT_LOCK_TIMEOUT)?;
    let old = read(&path)?;
    let mut document: DocumentMut = old.parse().map_err(|cause: toml_edit::TomlError| {
        invalid(&path, &old, cause.span(), "it is not valid TOML")
    })?;
    change(&mut document, &old, &path)?;
    if name == KEYS {
        platform::create_private_file(&path).context("write", &path)?;
    }
    replace::write(
        &path,
        document
            .to_string()
            .replace("\r\n", "\n")
            .replace('\n', decode::newline(&old))
            .as_bytes(),
        Durability::Synced,
    )
}

impl Config {
    pub fn path(env: &Env) -> Result<PathBuf> {
        Ok(env.config_dir()?.join(SETTINGS))
    }

    /// Without a home folder there are no settings.
    pub fn load(env: &Env) -> Result<Self> {
        Self::path(env).map_or(Ok(Self::default()), |path| parse(&path, &read(&path)?))
    }

    /// Sets what `values` makes of the present settings, if `check` accepts the outcome.
    pub fn change(
        env: &Env,
        values: impl FnOnce(&Knowledge) -> Vec<(&'static str, Value)>,
        check: impl FnOnce(&Knowledge) -> Result<()>,
    ) -> Result<()> {
        Self::change_table(
            env,
            "knowledge",
            |old| values(&old.knowledge),
            |new| check(&new.knowledge),
        )
    }

    fn change_table(
        env: &Env,
        table: &str,
        values: impl FnOnce(&Self) -> Vec<(&'static str, Value)>,
        check: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        edit(env, SETTINGS, |document, old, path| {
            let table = document.entry(table).or_insert_with(toml_edit::table);
            for (key, mut value) in values(&parse(path, old)?) {
                table
                    .get(key)
                    .and_then(Item::as_value)
                    .inspect(|old| *value.decor_mut() = old.decor().clone());
                table[key] = Item::Value(value);
            }
            check(&parse(path, &document.to_string())?)
        })
    }

    /// Changes the list in place, so that the comments in it stay. No repository need be at `top` any more.
    pub fn set_watched(env: &Env, top: &Path, is_watched: bool) -> Result<()> {
        edit(env, SETTINGS, |document, old, path| {
            if parse(path, old)?
                .knowledge
                .watched
                .iter()
                .any(|known| known == top)
                == is_watched
            {
                return Ok(());
            }
            let table = document.entry("knowledge").or_insert_with(toml_edit::table);
            let list = table["watched"]
                .or_insert(toml_edit::value(Array::new()))
                .as_array_mut()
                .expect("it parsed as a list");
            match is_watched {
                true => list.push(&*top.to_string_lossy()),
                false => list.retain(|known| known.as_str().map(Path::new) != Some(top)),
            }
            Ok(())
        })
    }

    /// The key that is stored for a provider.
    pub fn key(env: &Env, provider: &str) -> Result<Option<String>> {
        let Some(path) = env
            .config_dir()
            .ok()
            .map(|dir| dir.join(KEYS))
            .filter(|path| path.exists())
        else {
            return Ok(None);
        };
        if !path
            .metadata()
            .is_ok_and(|file| platform::is_private(&file))
        {
            return Err(
                Error::new(format!("{} can be read by others", path.display()))
                    .with_hint("run `chmod 600` on it"),
            );
        }
        let text = read(&path)?;
        let mut keys: BTreeMap<String, String> = toml_edit::de::from_str(&text)
            .map_err(|cause| invalid(&path, &text, cause.span(), "expected PROVIDER = \"KEY\""))?;
        Ok(keys.remove(provider))
    }

    pub fn set_key(env: &Env, provider: &str, key: &str) -> Result<()> {
        edit(env, KEYS, |document, _, _| {
            document.insert(provider, toml_edit::value(key));
            Ok(())
        })
    }
}
