//! The command line: parse, call the library, print.
//!
//! Only the chosen command's clap definition is built, so adding a command does not slow the others.

mod args;
mod commands;
mod manual;
mod normalize;
mod ui;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use self::commands::{
    about, brief, doctor, history, hook, install, job, jobs, learn, mcp, sessions, shard_read,
    shard_write, sync, view, worklog,
};
use self::ui::Ui;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::platform;
use crate::text::time::Timestamp;

/// What every command is given.
struct Context {
    env: Env,
    now: Timestamp,
    ui: Ui,
}

trait Run: clap::Args + clap::FromArgMatches {
    /// The exit code for an unknown or malformed flag.
    const USAGE_ERROR: u8 = 2;

    fn run(self, context: &mut Context) -> Result<()>;
}

struct Row {
    name: &'static str,
    usage_error: u8,
    define: fn(Command) -> Command,
    run: fn(&mut ArgMatches, &mut Context) -> Result<()>,
}

const fn row<C: Run>(name: &'static str) -> Row {
    Row {
        name,
        usage_error: C::USAGE_ERROR,
        define: C::augment_args,
        run: |matches, context| {
            C::from_arg_matches_mut(matches)
                .map_err(|cause| Error::new(cause.to_string()))?
                .run(context)
        },
    }
}

static COMMANDS: &[Row] = &[
    row::<brief::Brief>("brief"),
    row::<shard_write::Append>("append"),
    row::<shard_read::Read>("read"),
    row::<shard_read::Search>("search"),
    row::<shard_read::Wait>("wait"),
    row::<shard_write::Update>("update"),
    row::<shard_write::Delete>("delete"),
    row::<shard_write::Clear>("clear"),
    row::<shard_read::Shards>("shards"),
    row::<job::Pin>("pin"),
    row::<job::Note>("note"),
    row::<job::Sleep>("sleep"),
    row::<job::Wake>("wake"),
    row::<jobs::Jobs>("jobs"),
    row::<worklog::Activity>("activity"),
    row::<worklog::Notable>("notable"),
    row::<history::History>("history"),
    row::<sessions::Sessions>("sessions"),
    row::<learn::Learn>("learn"),
    row::<sessions::Knowledge>("knowledge"),
    row::<sync::Sync>("sync"),
    row::<view::View>("view"),
    row::<install::Install>("install"),
    row::<install::Uninstall>("uninstall"),
    row::<hook::Hook>("hook"),
    row::<mcp::Mcp>("mcp"),
    row::<doctor::Doctor>("doctor"),
    row::<about::Completions>("completions"),
    row::<about::Man>("man"),
    row::<about::Version>("version"),
];

impl Row {
    fn command(&self) -> Command {
        (self.define)(Command::new(self.name))
            .args_override_self(true)
            .disable_help_subcommand(true)
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    platform::survive_file_size_limit();
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let mut ui = Ui::new();
    match words.first().map(|word| word.to_string_lossy()).as_deref() {
        None => {
            ui.status(about::whole_command().render_help());
            return ExitCode::FAILURE;
        }
        Some("help" | "-h" | "-help" | "--help") if words.len() == 1 => {
            let _ = about::whole_command().print_long_help();
            return ExitCode::SUCCESS;
        }
        Some("help" | "-h" | "-help" | "--help") => {
            words.remove(0);
            words.push("--help".into());
        }
        Some("-version" | "--version" | "-V") => words[0] = "version".into(),
        Some("hook")
            if !words
                .iter()
                .any(|word| ["-h", "-help", "--help"].iter().any(|help| word == help)) =>
        {
            hook::deliver(
                &words[1..],
                &mut Context {
                    env: Env::capture(),
                    now: Timestamp::now(),
                    ui,
                },
            );
            return ExitCode::SUCCESS;
        }
        // Whatever else is there, clap must not find fault with it.
        Some("hook") => words = vec!["hook".into(), "--help".into()],
        Some(_) => {}
    }
    let Some(row) = COMMANDS.iter().find(|row| words[0] == row.name) else {
        ui.status(format_args!(
            "unknown command: {:?}\nRun 'ctxlog --help' for usage.",
            words[0]
        ));
        return ExitCode::FAILURE;
    };
    let mut context = Context {
        env: Env::capture(),
        now: Timestamp::now(),
        ui,
    };
    let outcome = match normalize::parse(
        row.command().bin_name(format!("ctxlog {}", row.name)),
        &words[1..],
    ) {
        Ok(mut matches) => (row.run)(&mut matches, &mut context),
        Err(normalize::Refusal::Stray(error)) => Err(error),
        Err(normalize::Refusal::Usage(usage)) => {
            let _ = usage.print();
            return if usage.use_stderr() {
                row.usage_error.into()
            } else {
                ExitCode::SUCCESS
            };
        }
    };
    finish(row.name, outcome, &mut context.ui)
}

/// The one exit point, where a closed pipe is success.
fn finish(command: &str, outcome: Result<()>, ui: &mut Ui) -> ExitCode {
    let flushed = ui.flush();
    match outcome.and(flushed) {
        Err(error) if error.kind() != ErrorKind::ClosedPipe => ui.fail(command, &error),
        _ => {}
    }
    if ui.has_failed() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_definition_is_consistent_and_has_examples() {
        let whole = super::about::whole_command();
        whole.clone().debug_assert();
        for command in whole.get_subcommands() {
            let examples = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            assert!(
                examples.contains(&format!("ctxlog {}", command.get_name())),
                "{}",
                command.get_name()
            );
        }
    }
}
