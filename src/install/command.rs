//! Knowing again the command that hosts run, which `launcher` spells.
//!
//! Hosts strip keys that they do not know, so the command's own text is all that marks a hook as
//! ours.

use crate::hook_state::deliveries::PROJECT_FLAG;
use crate::platform;

/// Keeps a command from failing in a POSIX shell, even when our binary is gone.
pub const OR_TRUE: &str = " || true";
/// The same in PowerShell too.
pub const EXIT_ZERO: &str = "; exit 0";
/// Hides the shell's complaint where ctxlog is not installed. A POSIX shell reads `/dev/null` as
/// the default of an unset variable, and PowerShell reads it all as an unset variable, or `$null`.
pub const NO_STDERR: &str = " 2>${null-/dev/null}";
/// How a command begins that adds the folders where the program may be to those that are searched.
pub const SEARCH_START: &str = "PATH=\"${PATH}:";
pub const SEARCH_END: &str = "\" ";
/// Begins the part of a search that lists the folders that match a pattern.
pub const LIST_FOLDERS: &str = "$(printf :%s ";
/// PowerShell takes a quoted word for a string, unless this comes first.
pub const CALL_OPERATOR: &str = "& ";

/// A command that runs our hook.
pub struct OurCommand {
    /// As the shell would see it before it expands `~` and variables.
    pub program: String,
    pub author: Author,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// It is no more than a program and our arguments, so it may be ours or the user's.
    Unknown,
    /// It searches some folders, as we write it.
    OurSearch,
    /// The user has put variables in front, which an update must not take away.
    UserWithVariables,
}

/// Reads a hook's command, if it runs our hook and nothing else. `own_program` counts as ctxlog
/// whatever it is called.
pub fn recognise(command: &str, own_program: &str) -> Option<OurCommand> {
    let mut rest = command;
    for ending in [OR_TRUE, EXIT_ZERO, NO_STDERR] {
        rest = rest.strip_suffix(ending).unwrap_or(rest);
    }
    let mut author = Author::Unknown;
    if rest.starts_with(SEARCH_START) {
        (_, rest) = rest.rsplit_once(SEARCH_END)?;
        // Ours looks in the folders of other versions, or is a project's.
        if command.contains(LIST_FOLDERS) || command.contains(PROJECT_FLAG) {
            author = Author::OurSearch;
        } else {
            author = Author::UserWithVariables;
        }
    }
    let words = match rest.strip_prefix(CALL_OPERATOR) {
        // PowerShell doubles a quotation mark where a POSIX shell escapes it.
        Some(call) => shlex::split(&call.replace("''", r"'\''"))?,
        None => shlex::split(rest)?,
    };
    let variables = words.iter().take_while(|word| sets_variable(word)).count();
    if variables > 0 {
        author = Author::UserWithVariables;
    }
    let [program, subcommand, arguments @ ..] = &words[variables..] else {
        return None;
    };
    let is_ctxlog = program == own_program || is_named_ctxlog(program);
    // Anything but the names of a host and an event may be a further command of the user's.
    let has_only_names = arguments
        .iter()
        .all(|word| is_name(word) || word == PROJECT_FLAG);
    if !is_ctxlog || subcommand != "hook" || !has_only_names {
        return None;
    }
    Some(OurCommand {
        program: program.clone(),
        author,
    })
}

/// Whether a command of the user's runs our hook for this host, as through `mise exec` or beside
/// another command. Such a one is neither changed, nor doubled, nor removed.
pub fn wraps_ours(command: &str, host_name: &str) -> bool {
    let mut words: Vec<&str> = command.split(is_separator).collect();
    words.retain(|word| !word.is_empty());
    words
        .windows(3)
        .any(|run| is_named_ctxlog(run[0]) && run[1] == "hook" && run[2] == host_name)
}

/// Quotation marks part words too, since ours may be within the script of another shell.
fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || "'\"`();|&<>".contains(letter)
}

/// A program's path may hold a `=` too, but only after a slash.
fn sets_variable(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.contains('/'))
}

pub fn is_named_ctxlog(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    ["ctxlog", "ctxlog.exe", platform::PROGRAM].contains(&name)
}

fn is_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_commands_are_recognised() {
        let cases = [
            ("ctxlog hook host", Some("ctxlog")),
            ("ctxlog hook host || true", Some("ctxlog")),
            ("'/a b/ctxlog' hook host sessionStart", Some("/a b/ctxlog")),
            ("/a=b/ctxlog hook host", Some("/a=b/ctxlog")),
            ("CTXLOG_DIR=/x /own/cl hook host", Some("/own/cl")),
            (
                "& 'C:/it''s/ctxlog.exe' hook host",
                Some("C:/it's/ctxlog.exe"),
            ),
            ("ctxlog hook host && lint", None),
            ("ctxlog hook host; lint", None),
            ("echo ctxlog hook host", None),
            ("my-ctxlog hook host", None),
            ("ctxlog wake", None),
        ];
        for (command, expected) in cases {
            let program = recognise(command, "/own/cl").map(|ours| ours.program);
            assert_eq!(program.as_deref(), expected, "{command}");
        }
    }

    #[test]
    fn every_hosts_name_can_be_recognised_in_a_command() {
        for name in crate::hosts::names() {
            assert!(is_name(name), "{name}");
        }
    }
}
