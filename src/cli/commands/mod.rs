//! The table of commands. Each has a file, or a folder with a file for each subcommand.
//!
//! The three commands that describe the program need the table itself, so they are defined here.

mod activity;
mod append;
mod brief;
mod clear;
mod delete;
mod doctor;
mod history;
mod hook;
mod host_changes;
mod install;
mod jobs;
mod knowledge;
mod learn;
mod mcp;
mod notable;
mod note;
mod pin;
mod read;
mod recall;
mod rule;
mod search;
mod sessions;
mod setup;
mod shards;
mod sleep;
mod sync;
mod task;
mod uninstall;
mod update;
mod view;
mod wait;
mod wake;
mod worklog_list;

use clap::{Args, Command};
use clap_complete::Shell;

pub use self::hook::deliver_hook;
use crate::cli::command::{CommandSpec, Invocation, Run};
use crate::cli::manual;
use crate::error::Result;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The commands that serve one thing that people want to do.
struct CommandGroup {
    heading: &'static str,
    commands: &'static [CommandSpec],
}

/// In the order of the help.
static GROUPS: &[CommandGroup] = &[
    CommandGroup {
        heading: "Get started",
        commands: &[
            CommandSpec::of::<setup::Setup>("setup"),
            CommandSpec::of::<doctor::Doctor>("doctor"),
            CommandSpec::of::<view::View>("view"),
        ],
    },
    CommandGroup {
        heading: "Find out what is known",
        commands: &[
            CommandSpec::of::<brief::Brief>("brief"),
            CommandSpec::of::<recall::Recall>("recall"),
            CommandSpec::of::<history::History>("history"),
            CommandSpec::of::<sessions::Sessions>("sessions"),
            CommandSpec::of::<knowledge::Knowledge>("knowledge"),
            CommandSpec::of::<learn::Learn>("learn"),
        ],
    },
    CommandGroup {
        heading: "Keep instructions and progress",
        commands: &[
            CommandSpec::of::<pin::Pin>("pin"),
            CommandSpec::of::<rule::Rule>("rule"),
            CommandSpec::of::<note::Note>("note"),
            CommandSpec::of::<sleep::Sleep>("sleep"),
            CommandSpec::of::<wake::Wake>("wake"),
            CommandSpec::of::<jobs::Jobs>("jobs"),
        ],
    },
    CommandGroup {
        heading: "Share a journal with other agents",
        commands: &[
            CommandSpec::of::<append::Append>("append"),
            CommandSpec::of::<read::Read>("read"),
            CommandSpec::of::<search::Search>("search"),
            CommandSpec::of::<wait::Wait>("wait"),
            CommandSpec::of::<shards::Shards>("shards"),
            CommandSpec::of::<update::Update>("update"),
            CommandSpec::of::<delete::Delete>("delete"),
            CommandSpec::of::<clear::Clear>("clear"),
            CommandSpec::of::<sync::Sync>("sync"),
        ],
    },
    CommandGroup {
        heading: "Divide the work",
        commands: &[
            CommandSpec::of::<task::Task>("task"),
            CommandSpec::of::<activity::Activity>("activity"),
            CommandSpec::of::<notable::Notable>("notable"),
        ],
    },
    CommandGroup {
        heading: "Connect agent hosts by hand",
        commands: &[
            CommandSpec::of::<install::Install>("install"),
            CommandSpec::of::<uninstall::Uninstall>("uninstall"),
            CommandSpec::of::<hook::Hook>("hook"),
            CommandSpec::of::<mcp::Mcp>("mcp"),
        ],
    },
    CommandGroup {
        heading: "About this program",
        commands: &[
            CommandSpec::of::<Completions>("completions"),
            CommandSpec::of::<Man>("man"),
            CommandSpec::of::<Version>("version"),
        ],
    },
];

pub fn all() -> impl Iterator<Item = &'static CommandSpec> {
    GROUPS.iter().flat_map(|group| group.commands)
}

const EXAMPLES: &str = "Examples:
  ctxlog setup
  ctxlog brief src/auth
  ctxlog append -shard=auth -agent=w1 -msg='tokens now expire'
  ctxlog read -shard=auth -lines=20
  ctxlog pin 'Never edit files under vendor/'
  ctxlog sleep 'login works' --next 'add the logout route'
  ctxlog wake
  ctxlog view

Flags go after the command. The forms -name=v, -name v, --name=v and --name v are the same.
`ctxlog COMMAND --help` has more examples.";

/// Builds every command's definition, which only the help, the manual and completions need.
pub fn whole_command() -> Command {
    Command::new("ctxlog")
        .about("Gives coding agents a memory of a repository")
        .version(VERSION)
        .after_help(EXAMPLES)
        .disable_help_subcommand(true)
        .subcommands(all().map(CommandSpec::definition))
}

/// The whole command with a help that lists the commands in their groups, which clap cannot do.
pub fn command_for_help() -> Command {
    let whole = whole_command();
    let width = all().map(|spec| spec.name.len()).max().unwrap_or(0);
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for group in GROUPS {
        template += &format!("\n{}:\n", group.heading);
        for CommandSpec { name, .. } in group.commands {
            let about = whole.find_subcommand(name).and_then(Command::get_about);
            template += &format!("  {name:width$}  {}\n", about.cloned().unwrap_or_default());
        }
    }
    template += "\nOptions:\n{options}\n\nWords:";
    for (word, meaning) in manual::WORDS {
        template += &format!("\n  {word:width$}  {meaning}");
    }
    whole.help_template(template + "{after-help}")
}

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:
  ctxlog completions bash > ~/.local/share/bash-completion/completions/ctxlog")]
struct Completions {
    /// The shell
    shell: Shell,
}

impl Run for Completions {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        // The generator panics when a write fails, so it does not get the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut whole_command(), "ctxlog", &mut script);
        invocation.ui.write(script)
    }
}

/// Print the manual page, which has every command
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog man | man -l -
  mkdir -p ~/.local/share/man/man1 && ctxlog man > ~/.local/share/man/man1/ctxlog.1")]
struct Man {}

impl Run for Man {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        invocation.ui.write(manual::page(whole_command()))
    }
}

/// Print the version
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog version")]
struct Version {}

impl Run for Version {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        invocation.ui.line(format_args!("ctxlog {VERSION}"))
    }
}

#[cfg(test)]
mod tests {
    use super::whole_command;

    #[test]
    fn every_definition_is_consistent() {
        whole_command().debug_assert();
    }

    #[test]
    fn every_command_has_examples() {
        for command in whole_command().get_subcommands() {
            let name = command.get_name();
            let examples = command.get_after_help().expect(name).to_string();
            assert!(examples.contains(&format!("ctxlog {name}")), "{name}");
        }
    }
}
