//! The command that hosts run, and knowing it again.
//!
//! Hosts strip keys that they do not know, so the command's own text is all that marks a hook as
//! ours.

use std::path::Path;

use crate::hosts::common::host::{HookLayout, Subscription};
use crate::platform;
use crate::text::safe;

/// Keeps a command from failing even when our binary is gone.
const NEVER_FAIL: &str = " || true";

/// A host may withdraw its approval of a hook whose command changes, so this must stay as it is.
pub fn spell(
    program: &str,
    host_name: &str,
    layout: HookLayout,
    subscription: &Subscription,
) -> String {
    let mut command = format!("{} hook {host_name}", safe::shell_word(program));
    if layout == HookLayout::Flat {
        command += " ";
        command += subscription.event;
    }
    if subscription.failure_blocks {
        command += NEVER_FAIL;
    }
    command
}

/// A command that runs our hook and nothing else.
pub struct OurCommand {
    pub program: String,
    /// Whether the user has put variables in front, which an update must not take away.
    pub is_customised: bool,
}

/// Reads a hook's command, if it is ours. `own_program` counts as ctxlog whatever it is called.
pub fn recognise(command: &str, own_program: &str) -> Option<OurCommand> {
    let words = shlex::split(command.strip_suffix(NEVER_FAIL).unwrap_or(command))?;
    let variables = words.iter().take_while(|word| sets_variable(word)).count();
    let [program, subcommand, arguments @ ..] = &words[variables..] else {
        return None;
    };
    let is_ctxlog = program == own_program || is_named_ctxlog(program);
    // Anything but the names of a host and an event may be a further command of the user's.
    let has_only_names = arguments.iter().all(|word| is_name(word));
    if !is_ctxlog || subcommand != "hook" || !has_only_names {
        return None;
    }
    Some(OurCommand {
        program: program.clone(),
        is_customised: variables > 0,
    })
}

/// A program's path may hold a `=` too, but only after a slash.
fn sets_variable(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.contains('/'))
}

fn is_named_ctxlog(program: &str) -> bool {
    let name = Path::new(program).file_name();
    name.is_some_and(|name| name == "ctxlog" || name == platform::PROGRAM)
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
