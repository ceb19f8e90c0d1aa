//! The command line: parse, call an operation, print.
//!
//! Only the chosen command's clap definition is built, so a new command does not slow the others.

mod args;
mod command;
mod commands;
mod entries;
mod manual;
mod normalize;
mod ui;

use std::ffi::OsString;
use std::process::ExitCode;

use self::command::{CommandSpec, Invocation};
use self::commands::command_for_help;
use self::normalize::Refusal;
use self::ui::Ui;
use crate::env::Env;
use crate::error::{ErrorKind, Result};
use crate::platform;

const HELP_FLAGS: [&str; 3] = ["-h", "-help", "--help"];
const VERSION_FLAGS: [&str; 3] = ["-V", "-version", "--version"];

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    platform::survive_file_size_limit();
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let Some(first) = words.first() else {
        Ui::default().status(command_for_help().render_help());
        return ExitCode::FAILURE;
    };

    if first == "help" || is_any_of(first, &HELP_FLAGS) {
        if words.len() == 1 {
            let _ = command_for_help().print_help();
            return ExitCode::SUCCESS;
        }
        words.remove(0);
        words.push("--help".into());
    } else if is_any_of(first, &VERSION_FLAGS) {
        words[0] = "version".into();
    } else if first == "hook" {
        if !words.iter().any(|word| is_any_of(word, &HELP_FLAGS)) {
            // A usage error of clap's exits 2, which hosts take as an order to block the agent.
            let env = Env::capture();
            commands::deliver_hook(&words[1..], &mut Invocation::new("hook", &env));
            return ExitCode::SUCCESS;
        }
        // Whatever else is there, clap must not find fault with it.
        words = vec!["hook".into(), "--help".into()];
    }

    let name = &words[0];
    let Some(spec) = commands::all().find(|spec| name == spec.name) else {
        Ui::default().status(format_args!(
            "unknown command: {name:?}\nRun 'ctxlog --help' for usage."
        ));
        return ExitCode::FAILURE;
    };
    run(spec, &words[1..])
}

fn is_any_of(word: &OsString, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| word == spelling)
}

fn run(spec: &CommandSpec, words: &[OsString]) -> ExitCode {
    let env = Env::capture();
    let mut invocation = Invocation::new(spec.name, &env);
    let definition = spec.definition().bin_name(format!("ctxlog {}", spec.name));
    let outcome = match normalize::parse(definition, words) {
        Ok(mut matches) => (spec.run)(&mut matches, &mut invocation),
        Err(Refusal::Stray(error)) => Err(error),
        Err(Refusal::Usage(usage)) => {
            let _ = usage.print();
            // clap delivers the help as an error too, but prints that one on stdout.
            if usage.use_stderr() {
                return spec.usage_error.into();
            }
            return ExitCode::SUCCESS;
        }
    };
    finish(outcome, &mut invocation.ui)
}

/// The one exit point, where a closed pipe is success.
fn finish(outcome: Result<()>, ui: &mut Ui) -> ExitCode {
    let flushed = ui.flush();
    if let Err(error) = outcome.and(flushed)
        && error.kind() != ErrorKind::ClosedPipe
    {
        ui.error(&error);
    }
    ui.exit_code().into()
}
