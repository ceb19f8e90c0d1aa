//! One manual page from the commands' own definitions.
//!
//! clap_mangen would make a page for each command and subcommand, of which there are some sixty.

use clap::{Arg, Command};
use roff::{Roff, bold, italic, roman};

/// The help heading of the flags that most commands share, which the page lists only once.
const STORE_HEADING: &str = "Store";

/// The words that a newcomer needs, with their meanings. The program's own help lists them too.
pub const WORDS: &[(&str, &str)] = &[
    (
        "host",
        "A program that runs an agent, such as Claude Code or Codex.",
    ),
    (
        "hook",
        "A setting that makes a host run ctxlog by itself, as at each prompt or tool call.",
    ),
    (
        "compaction",
        "When a host replaces a long conversation with a summary, and loses the exact words.",
    ),
    ("pin", "An instruction from the user, kept word for word."),
    (
        "rule",
        "An instruction that applies in every later session.",
    ),
    (
        "job",
        "The pins and the journal of one piece of work. With hooks, each session has one.",
    ),
    (
        "shard",
        "A named journal that many agents can append to at once. Each line is an entry.",
    ),
    (
        "store",
        "The folder .ctxlog, which holds what ctxlog keeps for a repository.",
    ),
];

const DESCRIPTION: &str = "ctxlog keeps your instructions and an agent's progress outside the \
    agent's context, lets many agents share journals and tasks, and tells them what the repository \
    has already tried. Start with ctxlog setup. This page uses these words:";

/// Makes the page. `whole` has every command as a subcommand.
pub fn page(mut whole: Command) -> String {
    // Building gives subcommands their full names and the flags that they inherit.
    whole.build();
    let mut page = Roff::new();
    let version = format!("ctxlog {}", whole.get_version().unwrap_or_default());
    page.control("TH", ["CTXLOG", "1", "\"\"", &version]);
    page.control("SH", ["NAME"]);
    page.text([roman(format!("ctxlog - {}", about(&whole)))]);
    page.control("SH", ["SYNOPSIS"]);
    page.text([bold("ctxlog "), italic("COMMAND"), roman(" [FLAGS]")]);
    add_examples(&mut page, &whole);

    page.control("SH", ["DESCRIPTION"]);
    page.text([roman(DESCRIPTION)]);
    for (word, meaning) in WORDS {
        add_term(&mut page, word, meaning);
    }

    page.control("SH", ["COMMANDS"]);
    for command in whole.get_subcommands() {
        add_command(&mut page, command, &whole);
    }
    page.control("SH", ["FLAGS OF EVERY COMMAND THAT USES THE STORE"]);
    // Any command that has these flags would do.
    if let Some(read) = whole.find_subcommand("read") {
        for arg in read.get_arguments().filter(|arg| is_store_flag(arg)) {
            add_argument(&mut page, arg);
        }
    }
    add_closing_sections(&mut page);
    page.render()
}

fn add_closing_sections(page: &mut Roff) {
    page.control("SH", ["EXIT STATUS"]);
    add_term(page, "0", "Success.");
    add_term(
        page,
        "1",
        "Failure. A failed write leaves its file as it was. A command of several steps, such as \
         install -type=all or learn --range, keeps the steps that it finished.",
    );
    add_term(page, "2", "An unknown or malformed flag.");
    add_term(page, "3", "task claim found nothing to take.");

    page.control("SH", ["ENVIRONMENT"]);
    add_term(
        page,
        "CTXLOG_DIR",
        "The folder to use as the store, as with --dir.",
    );
    add_term(page, "CTXLOG_AGENT", "The default of --agent.");
    add_term(page, "CTXLOG_JOB", "The default of --job.");
    add_term(
        page,
        "CTXLOG_DISABLE",
        "Turns hooks off, unless it is 0 or false.",
    );

    page.control("SH", ["FILES"]);
    add_term(
        page,
        ".ctxlog/",
        "The store, at the repository's top. Its folder .local/ is private, and git ignores it.",
    );
    add_term(
        page,
        "~/.config/ctxlog/",
        "The user's settings and API keys.",
    );
}

fn add_term(page: &mut Roff, term: &str, meaning: &str) {
    page.control("TP", []);
    page.text([bold(term)]);
    page.text([roman(meaning)]);
}

fn about(command: &Command) -> String {
    let about = command.get_about();
    about.map(ToString::to_string).unwrap_or_default()
}

fn is_store_flag(arg: &Arg) -> bool {
    arg.get_help_heading() == Some(STORE_HEADING)
}

fn is_inherited(arg: &Arg, parent: &Command) -> bool {
    parent
        .get_arguments()
        .any(|other| other.is_global_set() && other.get_id() == arg.get_id())
}

fn add_command(page: &mut Roff, command: &Command, parent: &Command) {
    page.control("SS", [command.get_bin_name().unwrap_or_default()]);
    page.text([roman(format!("{}.", about(command)))]);
    for arg in command.get_arguments() {
        let is_listed_elsewhere = is_store_flag(arg) || is_inherited(arg, parent);
        if !is_listed_elsewhere && !arg.is_hide_set() && arg.get_id() != "help" {
            add_argument(page, arg);
        }
    }
    add_examples(page, command);
    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            add_command(page, subcommand, command);
        }
    }
}

fn add_argument(page: &mut Roff, arg: &Arg) {
    let mut term = Vec::new();
    if let Some(long) = arg.get_long() {
        term.push(bold(format!("--{long} ")));
    } else if let Some(short) = arg.get_short() {
        term.push(bold(format!("-{short} ")));
    }
    let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    // To clap a switch has values and a default too, which nobody types.
    if arg.get_action().takes_values() {
        if let Some(names) = arg.get_value_names() {
            term.push(italic(names.join(" ")));
        }
        help += &describe_values(arg);
    }
    page.control("TP", []);
    page.text(term);
    page.text([roman(help)]);
}

/// The values that an argument may have, and its default, each after a space.
fn describe_values(arg: &Arg) -> String {
    let mut description = String::new();
    let values = arg.get_possible_values();
    if !values.is_empty() {
        let names: Vec<&str> = values.iter().map(|value| value.get_name()).collect();
        description += &format!(" [{}]", names.join(", "));
    }
    if let Some(default) = arg.get_default_values().first() {
        description += &format!(" [default: {}]", default.display());
    }
    description
}

fn add_examples(page: &mut Roff, command: &Command) {
    if let Some(examples) = command.get_after_help() {
        page.control("PP", []);
        // Between these two requests, lines are not joined.
        page.control("nf", []);
        page.text([roman(examples.to_string())]);
        page.control("fi", []);
    }
}
