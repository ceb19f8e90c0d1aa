//! One manual page from the commands' own definitions. clap_mangen would make a page for each of some sixty.

use clap::{Arg, Command};
use roff::{Inline, Roff, bold, italic, roman};

const CLOSING: &[(&str, &[(&str, &str)])] = &[
    (
        "EXIT STATUS",
        &[
            ("0", "Success."),
            ("1", "Failure; nothing was changed."),
            ("2", "An unknown or malformed flag."),
        ],
    ),
    (
        "ENVIRONMENT",
        &[
            ("CTXLOG_DIR", "The store, as with --dir."),
            ("CTXLOG_AGENT", "The default of --agent."),
            ("CTXLOG_JOB", "The default of --job."),
            ("CTXLOG_DISABLE", "Turns hooks off."),
        ],
    ),
    (
        "FILES",
        &[
            (
                ".ctxlog/",
                "The store, at the repository's top. Its .local/ is private, and git ignores it.",
            ),
            ("~/.config/ctxlog/", "The user's settings and keys."),
        ],
    ),
];

pub fn page(mut whole: Command) -> String {
    whole.build();
    let (mut page, about) = (
        Roff::new(),
        whole
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default(),
    );
    page.control(
        "TH",
        [
            "CTXLOG",
            "1",
            "\"\"",
            &format!("ctxlog {}", whole.get_version().unwrap_or_default()),
        ],
    );
    page.control("SH", ["NAME"])
        .text([roman(format!("ctxlog - {about}"))]);
    page.control("SH", ["SYNOPSIS"])
        .text([bold("ctxlog "), italic("COMMAND"), roman(" [FLAGS]")]);
    examples(&mut page, &whole);
    page.control("SH", ["COMMANDS"]);
    whole
        .get_subcommands()
        .for_each(|command| describe(&mut page, command, &whole));
    page.control("SH", ["FLAGS OF EVERY COMMAND THAT USES THE STORE"]);
    let shared = whole
        .find_subcommand("read")
        .into_iter()
        .flat_map(Command::get_arguments);
    shared
        .filter(|arg| is_shared(arg))
        .for_each(|arg| flag(&mut page, arg));
    for (heading, rows) in CLOSING {
        page.control("SH", [*heading]);
        for &(term, meaning) in *rows {
            page.control("TP", [])
                .text([bold(term)])
                .text([roman(meaning)]);
        }
    }
    page.render()
}

fn is_shared(arg: &Arg) -> bool {
    arg.get_help_heading() == Some("Store")
}

fn describe(page: &mut Roff, command: &Command, parent: &Command) {
    page.control("SS", [command.get_bin_name().unwrap_or_default()]);
    page.text([roman(format!(
        "{}.",
        command
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default()
    ))]);
    let is_inherited = |arg: &Arg| {
        parent
            .get_arguments()
            .any(|other| other.is_global_set() && other.get_id() == arg.get_id())
    };
    let own = command
        .get_arguments()
        .filter(|arg| !(arg.is_hide_set() || is_shared(arg) || is_inherited(arg)));
    own.filter(|arg| arg.get_id() != "help")
        .for_each(|arg| flag(page, arg));
    examples(page, command);
    command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set())
        .for_each(|inner| describe(page, inner, command));
}

fn flag(page: &mut Roff, arg: &Arg) {
    let takes_value = arg.get_action().takes_values();
    let name = arg
        .get_long()
        .map(|long| format!("--{long} "))
        .or(arg.get_short().map(|short| format!("-{short} ")));
    let value = arg
        .get_value_names()
        .filter(|_| takes_value)
        .map(|names| italic(names.join(" ")));
    let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let values: Vec<String> = arg
        .get_possible_values()
        .iter()
        .map(|value| value.get_name().to_owned())
        .collect();
    help.extend((takes_value && !values.is_empty()).then(|| format!(" [{}]", values.join(", "))));
    help.extend(
        arg.get_default_values()
            .first()
            .filter(|_| takes_value)
            .map(|value| format!(" [default: {}]", value.display())),
    );
    page.control("TP", [])
        .text(
            name.map(bold)
                .into_iter()
                .chain(value)
                .collect::<Vec<Inline>>(),
        )
        .text([roman(help)]);
}

fn examples(page: &mut Roff, command: &Command) {
    if let Some(examples) = command.get_after_help() {
        page.control("PP", [])
            .control("nf", [])
            .text([roman(examples.to_string())])
            .control("fi", []);
    }
}
