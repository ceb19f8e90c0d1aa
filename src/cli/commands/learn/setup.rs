//! `learn setup`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use clap::Args;

use crate::cli::Context;
use crate::config::{Config, Knowledge};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::knowledge::provider::{self, COMMAND, NONE, Preset};
use crate::knowledge::setup::SettingsChange;
use crate::knowledge::watch;
use crate::text::time::parse_duration;

#[derive(Args, Default, PartialEq)]
pub struct Setup {
    /// none, anthropic, openai, openrouter, gemini, opencode-go, ollama, llama.cpp, openai-compatible or command
    #[arg(long)]
    provider: Option<String>,
    /// The model's name
    #[arg(long)]
    model: Option<String>,
    /// The API's address, in place of the provider's own
    #[arg(long, alias = "url", value_name = "URL")]
    base_url: Option<String>,
    /// The command that reads a prompt and prints the note, such as 'claude -p'
    #[arg(long)]
    command: Option<String>,
    /// The API key to store; `-` reads it from stdin, which keeps it out of the shell's history
    #[arg(long)]
    key: Option<String>,
    /// The most sessions for one note
    #[arg(long, value_name = "N")]
    max_sessions: Option<u32>,
    /// The most characters that are sent
    #[arg(long, value_name = "N")]
    max_prompt_chars: Option<u32>,
    /// The most tokens in the reply
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u32>,
    /// How long to wait for the reply
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// A folder for the notes that can be committed, relative to the repository's top
    #[arg(long, value_name = "DIR")]
    output_dir: Option<String>,
    /// Watch this repository
    #[arg(long)]
    watch: bool,
}

fn read_line(is_secret: bool) -> Result<String> {
    let mut line = String::new();
    let read = match is_secret && io::stdin().is_terminal() {
        true => rpassword::read_password().map(|secret| line = secret + "\n"),
        false => io::stdin().read_line(&mut line).map(drop),
    };
    if read.is_err() || line.is_empty() {
        return Err(Error::new("the input ended, so nothing was changed")
            .with_hint("`ctxlog learn setup --help` lists the flags"));
    }
    Ok(line.trim().to_owned())
}

impl Setup {
    /// An empty answer keeps what is in brackets.
    fn asked(old: &Knowledge, context: &mut Context) -> Result<Self> {
        let mut ask = |question: &str, default: &str| {
            context.ui.status(format_args!("{question} [{default}]:"));
            read_line(question.starts_with("Key")).map(|answer| {
                if answer.is_empty() {
                    default.to_owned()
                } else {
                    answer
                }
            })
        };
        let provider = ask(
            &format!("Provider ({})", provider::names().join(", ")),
            &old.provider,
        )?;
        let (mut setup, kept) = (Self::default(), |value: &'_ str| {
            if provider == old.provider {
                value.to_owned()
            } else {
                String::new()
            }
        });
        if let Some(preset) = Preset::named(&provider) {
            setup.model = Some(ask("Model", &kept(&old.model))?);
            setup.base_url = (!preset.needs_key)
                .then(|| {
                    ask(
                        "URL",
                        Some(kept(&old.base_url))
                            .filter(|url| !url.is_empty())
                            .as_deref()
                            .unwrap_or(preset.url),
                    )
                })
                .transpose()?;
            setup.key = preset
                .variables
                .first()
                .map(|name| {
                    ask(
                        &format!("Key, or nothing to use {name} or the stored one"),
                        "",
                    )
                })
                .transpose()?
                .filter(|key| !key.is_empty());
        } else if provider == COMMAND {
            setup.command = Some(ask(
                "Command",
                if old.command.is_empty() {
                    "claude -p"
                } else {
                    &old.command
                },
            )?);
        }
        if provider != NONE {
            let mut number = |question, default: String| {
                ask(question, &default)?
                    .parse()
                    .map(Some)
                    .map_err(|_| Error::new("that is not a number, so nothing was changed"))
            };
            setup.max_prompt_chars = number(
                "Most characters to send for a commit",
                old.max_prompt_chars.to_string(),
            )?;
            setup.max_output_tokens =
                number("Most tokens in a reply", old.max_output_tokens.to_string())?;
        }
        Ok(Self {
            watch: ask("Watch this repository? (y/n)", "n")?.starts_with(['y', 'Y']),
            provider: Some(provider),
            ..setup
        })
    }

    pub fn run(self, folder: &Path, old: &Knowledge, context: &mut Context) -> Result<()> {
        let setup = if self == Self::default() {
            Self::asked(old, context)?
        } else {
            self
        };
        let key = setup
            .key
            .map(|key| if key == "-" { read_line(true) } else { Ok(key) })
            .transpose()?;
        let watched = setup.watch.then(|| Repository::open(folder)).transpose()?;
        let provider = setup.provider.unwrap_or_else(|| old.provider.clone());
        let preset = Preset::named(&provider);
        if key.is_some() && preset.is_none() {
            return Err(Error::new(format!("the provider {provider} takes no key")));
        }
        let change = SettingsChange {
            provider: Some(provider.clone()),
            model: setup.model,
            base_url: setup.base_url,
            command: setup.command,
            output_dir: setup.output_dir,
            max_sessions: setup.max_sessions,
            max_prompt_chars: setup.max_prompt_chars,
            max_output_tokens: setup.max_output_tokens,
            timeout_seconds: setup
                .timeout
                .map(|timeout| u32::try_from(timeout.as_secs()).unwrap_or(u32::MAX)),
        };
        change.apply(&context.env)?;
        key.zip(preset).map_or(Ok(()), |(key, preset)| {
            Config::set_key(&context.env, preset.name, &key)
        })?;
        watched.map_or(Ok(()), |repository| {
            watch::set(&repository, true, &context.env)
        })?;
        context.ui.status(format_args!(
            "ok: the provider is {provider}, in {}",
            Config::path(&context.env)?.display()
        ));
        Ok(())
    }
}
