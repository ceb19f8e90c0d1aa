//! Who writes a note: nobody, a model behind an API, or a command.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::http::{Api, Protocol};
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::text::redact::redact;
use crate::text::{budget, decode};

pub const NONE: &str = "none";
pub const COMMAND: &str = "command";

pub struct Preset {
    pub name: &'static str,
    pub(super) protocol: Protocol,
    pub url: &'static str,
    /// The variables that may hold its key.
    pub variables: &'static [&'static str],
    pub needs_key: bool,
}

const fn preset(
    name: &'static str,
    protocol: Protocol,
    url: &'static str,
    variables: &'static [&'static str],
    needs_key: bool,
) -> Preset {
    Preset {
        name,
        protocol,
        url,
        variables,
        needs_key,
    }
}

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("anthropic", Protocol::Messages, "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"], true),
    preset("openai", Protocol::OpenAi, "https://api.openai.com/v1", &["OPENAI_API_KEY"], true),
    preset("openrouter", Protocol::Chat, "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"], true),
    preset("gemini", Protocol::Chat, "https://generativelanguage.googleapis.com/v1beta/openai", &["GEMINI_API_KEY", "GOOGLE_API_KEY"], true),
    preset("opencode-go", Protocol::OpenCode, "https://opencode.ai/zen/go/v1", &["OPENCODE_GO_API_KEY"], true),
    preset("ollama", Protocol::Chat, "http://127.0.0.1:11434/v1", &[], false),
    preset("llama.cpp", Protocol::Chat, "http://127.0.0.1:8080/v1", &[], false),
    preset("openai-compatible", Protocol::Chat, "", &["CTXLOG_API_KEY"], false),
];

pub fn names() -> Vec<&'static str> {
    [NONE]
        .into_iter()
        .chain(PRESETS.iter().map(|preset| preset.name))
        .chain([COMMAND])
        .collect()
}

/// The name that `names` has for a provider.
pub fn name(typed: &str) -> &str {
    Preset::named(typed).map_or(typed, |preset| preset.name)
}

impl Preset {
    /// agent-history calls Gemini `google`.
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS
            .iter()
            .find(|preset| preset.name == name || (preset.name, name) == ("gemini", "google"))
    }

    /// The key, and where it is from.
    pub fn key(&self, env: &Env) -> Result<Option<(String, &'static str)>> {
        match self
            .variables
            .iter()
            .find_map(|&name| Some((env.var(name)?.trim().to_owned(), name)))
        {
            Some(found) => Ok(Some(found)),
            None => Ok(Config::key(env, self.name)?.map(|key| (key, "keys.toml"))),
        }
    }
}

pub enum Model {
    Api(Api),
    Command(Vec<String>, Duration),
}

/// Refuses settings that could not work, whatever the key.
pub fn check(settings: &Knowledge) -> Result<()> {
    let lacks = |flag: &str| {
        Err(
            Error::new(format!("the provider {} needs {flag}", settings.provider))
                .with_hint(format!("run `ctxlog learn setup` with {flag}")),
        )
    };
    if [
        settings.max_sessions,
        settings.max_output_tokens as usize,
        settings.timeout_seconds as usize,
    ]
    .contains(&0)
        || settings.max_prompt_chars < 1000
    {
        return Err(Error::new(
            "the limits must be at least 1, and max_prompt_chars at least 1000",
        ));
    }
    match (
        settings.provider.as_str(),
        Preset::named(&settings.provider),
    ) {
        (NONE, _) => Ok(()),
        (COMMAND, _) if shlex::split(&settings.command).is_none_or(|words| words.is_empty()) => {
            lacks("--command")
        }
        (COMMAND, _) => Ok(()),
        (name, None) => Err(Error::new(format!("unknown provider {name:?}"))
            .with_hint(format!("use one of: {}", names().join(", ")))),
        (_, Some(preset)) if settings.model.is_empty() && preset.name != "llama.cpp" => {
            lacks("--model")
        }
        (_, Some(preset)) if preset.url.is_empty() && settings.base_url.is_empty() => {
            lacks("--base-url")
        }
        _ if !settings.base_url.is_empty()
            && !["http://", "https://"]
                .iter()
                .any(|scheme| settings.base_url.starts_with(scheme)) =>
        {
            lacks("--base-url https://…")
        }
        _ => Ok(()),
    }
}

impl Model {
    /// `None` until the user has chosen one.
    pub fn chosen(settings: &Knowledge, env: &Env) -> Result<Option<Self>> {
        check(settings)?;
        let timeout = Duration::from_secs(settings.timeout_seconds.into());
        let Some(preset) = Preset::named(&settings.provider) else {
            return Ok(shlex::split(&settings.command)
                .filter(|_| settings.provider == COMMAND)
                .map(|words| Self::Command(words, timeout)));
        };
        let key = preset.key(env)?.map(|(key, _)| key);
        if key.is_none() && preset.needs_key {
            return Err(
                Error::new(format!("there is no key for {}", preset.name)).with_hint(format!(
                    "set {}, or run `ctxlog learn setup`",
                    preset.variables.join(" or ")
                )),
            );
        }
        let url = if settings.base_url.is_empty() {
            preset.url
        } else {
            &settings.base_url
        };
        Api::new(preset.protocol, url, key, settings, timeout).map(|api| Some(Self::Api(api)))
    }

    pub fn ask(&self, system: &str, user: &str) -> Result<String> {
        let reply = match self {
            Self::Api(api) => api.ask(system, user)?,
            Self::Command(words, timeout) => run(words, &format!("{system}\n\n{user}"), *timeout)?,
        };
        if reply.trim().is_empty() {
            Err(Error::new("the model's reply is empty"))
        } else {
            Ok(redact(reply.trim()).into_owned())
        }
    }
}

/// It runs in an empty folder with our hooks off, so that its own session is no part of the repository's memory.
fn run(words: &[String], prompt: &str, timeout: Duration) -> Result<String> {
    let attempt = || -> std::io::Result<_> {
        // With files for its streams, neither side can block the other.
        let (folder, mut input, output, errors) = (
            tempfile::tempdir()?,
            tempfile::tempfile()?,
            tempfile::tempfile()?,
            tempfile::tempfile()?,
        );
        input
            .write_all(prompt.as_bytes())
            .and_then(|()| input.rewind())?;
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(folder.path())
            .env("CTXLOG_DISABLE", "1");
        let (mut child, start) = (
            command
                .stdin(Stdio::from(input))
                .stdout(output.try_clone()?)
                .stderr(errors.try_clone()?)
                .spawn()?,
            Instant::now(),
        );
        while child.try_wait()?.is_none() && start.elapsed() < timeout {
            std::thread::sleep(Duration::from_millis(10));
        }
        let status = child.try_wait()?;
        if status.is_none() {
            crate::platform::kill_with_descendants(child.id());
            child.wait()?;
        }
        let text = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.take(1 << 20).read_to_end(&mut bytes))
                .map(|_| decode::lossy(&bytes).into_owned())
        };
        Ok((status, text(output)?, text(errors)?))
    };
    match attempt().map_err(|cause| {
        Error::new(format!("cannot run {}: {cause}", words[0]))
            .with_hint("`ctxlog learn setup --command` sets another")
    })? {
        (Some(status), output, _) if status.success() => Ok(output),
        (Some(status), output, errors) => Err(Error::new(format!(
            "{} failed ({status}): {}",
            words[0],
            budget::cut_start(redact(&(output + &errors)).trim(), 500)
        ))),
        (None, ..) => Err(
            Error::new(format!("{} gave no answer within {timeout:?}", words[0]))
                .with_hint("`ctxlog learn setup --timeout` allows longer"),
        ),
    }
}
