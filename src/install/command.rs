//! The command that hosts run, and knowing it again.
//!
//! Hosts strip keys that they do not know, so the command's own text is all that marks a hook as ours.

use std::path::Path;

use crate::hosts::{BEFORE_TOOL, HookEvent, Hooks, Host, HostId};
use crate::platform;
use crate::text::safe;

const GUARD: &str = " || true";

/// Codex withdraws its approval of a hook whose command changes, so this must stay as it is.
pub fn spell(host: &Host, program: &str, event: &HookEvent) -> String {
    // Copilot runs Claude Code's hooks too, and blocks the tool if this one fails, as it does once the binary is gone.
    let guard = if host.id == HostId::Claude && event.name == BEFORE_TOOL {
        GUARD
    } else {
        ""
    };
    let event = if matches!(host.hooks, Hooks::Flat { .. }) {
        format!(" {}", event.name)
    } else {
        String::new()
    };
    format!(
        "{} hook {}{event}{guard}",
        safe::shell_word(program),
        host.name
    )
}

/// A command that runs our hook and nothing else.
pub struct Ours {
    pub program: String,
    /// Whether the user has put variables in front, which an update must not take away.
    pub is_customised: bool,
}

/// `own_program` counts as ctxlog whatever it is called.
pub fn recognise(command: &str, own_program: &str) -> Option<Ours> {
    let words = shlex::split(command.strip_suffix(GUARD).unwrap_or(command))?;
    let is_variable = |word: &&String| {
        word.split_once('=')
            .is_some_and(|(name, _)| !name.contains('/'))
    };
    let variables = words.iter().take_while(is_variable).count();
    let [program, hook, arguments @ ..] = &words[variables..] else {
        return None;
    };
    let is_ctxlog = program == own_program
        || Path::new(program)
            .file_name()
            .is_some_and(|name| name == "ctxlog" || name == platform::PROGRAM);
    let is_plain = arguments
        .iter()
        .all(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    (is_ctxlog && hook == "hook" && is_plain).then(|| Ours {
        program: program.clone(),
        is_customised: variables > 0,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_our_own_commands_are_recognised() {
        for (command, program) in [
            ("ctxlog hook claude", Some("ctxlog")),
            (
                "'/a b/ctxlog' hook copilot sessionStart",
                Some("/a b/ctxlog"),
            ),
            ("CTXLOG_DIR=/x /own/cl hook claude", Some("/own/cl")),
            ("ctxlog hook claude && lint", None),
            ("ctxlog hook claude; lint", None),
            ("echo ctxlog hook claude", None),
            ("my-ctxlog hook claude", None),
            ("ctxlog wake", None),
        ] {
            assert_eq!(
                super::recognise(command, "/own/cl")
                    .map(|ours| ours.program)
                    .as_deref(),
                program,
                "{command}"
            );
        }
    }
}
