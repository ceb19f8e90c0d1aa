//! `learn setup`, which asks its questions if it is given no flag.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use clap::Args;

use crate::cli::ui::Ui;
use crate::config::{Config, Knowledge};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::knowledge::limits::Limits;
use crate::knowledge::provider::{self, COMMAND, NONE, Preset};
use crate::knowledge::setup::SettingsChange;
use crate::ops::settings::{self, SetupRequest};
use crate::text::time::parse_duration;

const SUGGESTED_COMMAND: &str = "claude -p";

#[derive(Args, Default, PartialEq)]
pub struct SetupArgs {
    /// Who provides the model: none, anthropic, openai, openrouter, gemini, opencode-go, ollama,
    /// llama.cpp, openai-compatible or command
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
    /// The most sessions to use for one note
    #[arg(long, value_name = "N")]
    max_sessions: Option<u32>,
    /// The most characters to send to the model for one note
    #[arg(long, value_name = "N")]
    max_prompt_chars: Option<u32>,
    /// The most tokens in the reply
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u32>,
    /// How long to wait for the reply
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Also write the notes to this folder, so that you can commit them; it is relative to the
    /// repository's top
    #[arg(long, value_name = "DIR")]
    output_dir: Option<String>,
    /// Also watch this repository, as `learn watch` does
    #[arg(long)]
    watch: bool,
}

pub fn run(
    mut args: SetupArgs,
    context: &Context<'_>,
    old: &Knowledge,
    folder: &Path,
    ui: &mut Ui,
) -> Result<()> {
    if args == SetupArgs::default() {
        args = ask_for_settings(old, ui)?;
    }
    if args.key.as_deref() == Some("-") {
        args.key = Some(read_secret()?);
    }
    let provider = args.provider.as_deref().unwrap_or(&old.provider);
    let request = SetupRequest {
        provider,
        change: SettingsChange {
            provider: None,
            model: args.model,
            base_url: args.base_url,
            command: args.command,
            output_dir: args.output_dir,
            max_sessions: args.max_sessions,
            max_prompt_chars: args.max_prompt_chars,
            max_output_tokens: args.max_output_tokens,
            timeout_seconds: args.timeout.map(whole_seconds),
        },
        key: args.key,
        watch: args.watch.then_some(folder),
    };
    settings::set_up(context, request)?;
    ui.status(format_args!(
        "ok: the provider is {provider}, in {}",
        Config::path(context.env)?.display()
    ));
    Ok(())
}

fn whole_seconds(duration: Duration) -> u32 {
    u32::try_from(duration.as_secs()).unwrap_or(u32::MAX)
}

fn ask_for_settings(old: &Knowledge, ui: &mut Ui) -> Result<SetupArgs> {
    let question = format!("Provider ({})", provider::names().join(", "));
    let provider = ask(&question, &old.provider, ui)?;
    let mut args = SetupArgs::default();
    if let Some(preset) = Preset::named(&provider) {
        // One provider's model and address are no use to another.
        let previous = if provider == old.provider {
            old
        } else {
            &Knowledge::default()
        };
        ask_about_api(preset, previous, &mut args, ui)?;
    } else if provider == COMMAND {
        let default = or_default(&old.command, SUGGESTED_COMMAND);
        args.command = Some(ask("Command", default, ui)?);
    }
    if provider != NONE {
        let limits = Limits::of(&Knowledge {
            provider: provider.clone(),
            ..old.clone()
        });
        let question = "Most characters to send for a commit";
        args.max_prompt_chars = ask_number(question, &limits.prompt_chars.to_string(), ui)?;
        let question = "Most tokens in a reply";
        args.max_output_tokens = ask_number(question, &limits.output_tokens.to_string(), ui)?;
    }
    args.watch = ask("Watch this repository? (y/n)", "n", ui)?.starts_with(['y', 'Y']);
    args.provider = Some(provider);
    Ok(args)
}

fn ask_about_api(
    preset: &Preset,
    previous: &Knowledge,
    args: &mut SetupArgs,
    ui: &mut Ui,
) -> Result<()> {
    args.model = Some(ask("Model", &previous.model, ui)?);
    // A provider that needs no key is one that the user runs, so its address is theirs to say.
    if !preset.needs_key {
        let default = or_default(&previous.base_url, preset.url);
        args.base_url = Some(ask("URL", default, ui)?);
    }
    if let Some(variable) = preset.variables.first() {
        ui.status(format_args!(
            "Key, or nothing to use {variable} or the stored one []:"
        ));
        let key = read_secret()?;
        if !key.is_empty() {
            args.key = Some(key);
        }
    }
    Ok(())
}

fn or_default<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

/// An empty answer keeps the default, which is shown in brackets.
fn ask(question: &str, default: &str, ui: &mut Ui) -> Result<String> {
    ui.status(format_args!("{question} [{default}]:"));
    let answer = read_line()?;
    Ok(or_default(&answer, default).to_owned())
}

/// It is `None` if the default is kept, so that a provider's default does not become a setting.
fn ask_number(question: &str, default: &str, ui: &mut Ui) -> Result<Option<u32>> {
    let answer = ask(question, default, ui)?;
    if answer == default {
        return Ok(None);
    }
    let number = answer.parse::<u32>().map_err(|cause| {
        Error::invalid("that is not a number, so nothing was changed").with_source(cause)
    })?;
    Ok(Some(number))
}

fn read_line() -> Result<String> {
    let mut line = String::new();
    match io::stdin().read_line(&mut line) {
        Ok(0) => Err(input_ended()),
        Ok(_) => Ok(line.trim().to_owned()),
        Err(cause) => Err(input_ended().with_source(cause)),
    }
}

/// Reads a line without showing it on the terminal.
fn read_secret() -> Result<String> {
    if !io::stdin().is_terminal() {
        return read_line();
    }
    match rpassword::read_password() {
        Ok(secret) => Ok(secret.trim().to_owned()),
        Err(cause) => Err(input_ended().with_source(cause)),
    }
}

fn input_ended() -> Error {
    Error::new("the input ended, so nothing was changed")
        .with_flag_hint("`ctxlog learn setup --help` lists the flags")
}
