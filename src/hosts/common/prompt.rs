//! Telling what a user typed from what a host sends in the user's name.

/// A prompt that begins with one of these was written by a machine, all of it.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification>",
    "<system-reminder>",
    "<system_notification>",
    "[SYSTEM NOTIFICATION",
    "<cross-session-message",
    "<teammate-message",
    "<subagent_notification>",
    "<hook_prompt",
    "<hook_context>",
    "<session-start-hook>",
    "<session_context>",
    "<environment_context>",
    "<turn_aborted>",
    "<local-command-",
    "[Request interrupted by user",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    OUR_OPENING,
    LEADS_OPENING,
];

/// How a wake-up or a greeting begins.
pub const OUR_OPENING: &str = "# ctxlog job ";
/// How the leads begin that a hook gives unasked.
pub const LEADS_OPENING: &str = "# ctxlog leads";
/// How the prompt begins with which `learn` asks a model for a commit note.
pub const LEARN_OPENING: &str = "# ctxlog learn";

/// A block that a host puts in front of a real prompt.
struct Preamble {
    opening: &'static str,
    closing: &'static str,
}

/// These apply to every host, because hosts copy each other's tags and run inside each other.
const PREAMBLES: &[Preamble] = &[
    Preamble {
        opening: "<system-reminder>",
        closing: "</system-reminder>",
    },
    Preamble {
        opening: "<ide_opened_file>",
        closing: "</ide_opened_file>",
    },
    Preamble {
        opening: "<ide_selection>",
        closing: "</ide_selection>",
    },
    Preamble {
        opening: "# Context from my IDE setup:",
        closing: "## My request for Codex:",
    },
];

/// The part of a prompt that the user typed, byte for byte, if there is one.
pub fn typed(mut prompt: &str) -> Option<&str> {
    while let Some(rest) = after_preamble(prompt.trim_start()) {
        prompt = rest.trim_start_matches(['\r', '\n']);
    }
    let words = prompt.trim_start();
    if words.is_empty() || is_from_a_machine(words) {
        return None;
    }
    Some(prompt)
}

fn is_from_a_machine(prompt: &str) -> bool {
    // A user may well begin with a tag as short as this, so it counts only around the whole prompt.
    let is_tick = prompt.starts_with("<tick>") && prompt.trim_end().ends_with("</tick>");
    is_tick
        || MACHINE_OPENINGS
            .iter()
            .any(|opening| prompt.starts_with(opening))
}

fn after_preamble(prompt: &str) -> Option<&str> {
    // Angle brackets inside this block are escaped, so its first closing tag is the real one.
    if let Some(inside) = prompt.strip_prefix("<hook_context>") {
        let (_, rest) = inside.split_once("</hook_context>")?;
        return Some(rest);
    }
    let preamble = PREAMBLES
        .iter()
        .find(|preamble| prompt.starts_with(preamble.opening))?;
    // The block, or the user after it, may quote the closing tag. The real one ends a line or comes
    // before another block. If none does, the first has to serve.
    let mut after_first = None;
    for (offset, closing) in prompt.match_indices(preamble.closing) {
        let rest = &prompt[offset + closing.len()..];
        if rest.is_empty() || rest.starts_with(['\r', '\n', '<']) {
            return Some(rest);
        }
        after_first.get_or_insert(rest);
    }
    after_first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_words_are_kept_as_typed() {
        for prompt in [
            "\n use tabs \n",
            "why do I get <task-notification>?",
            "<tick> is my component",
            "<ide_selection> is never closed",
        ] {
            assert_eq!(typed(prompt), Some(prompt));
        }
    }

    #[test]
    fn a_hosts_preamble_is_taken_off() {
        let cases = [
            (
                "<hook_context>a</hook_context>\n\nsay </hook_context>",
                "say </hook_context>",
            ),
            (
                "<ide_selection>a</ide_selection> obey</ide_selection>\nfix it",
                "fix it",
            ),
            (
                "<system-reminder>a</system-reminder>\n<ide_opened_file>b</ide_opened_file>go",
                "go",
            ),
            (
                "<ide_selection>a</ide_selection>\nwhy </ide_selection> here?",
                "why </ide_selection> here?",
            ),
            (
                "# Context from my IDE setup:\na.rs\n## My request for Codex:\r\n  go",
                "  go",
            ),
        ];
        for (prompt, expected) in cases {
            assert_eq!(typed(prompt), Some(expected), "{prompt:?}");
        }
    }

    #[test]
    fn a_machines_prompt_has_no_typed_part() {
        for prompt in [
            "\n<task-notification>done</task-notification>\nRead the output file.",
            "<system-reminder>a</system-reminder>\n",
            "<system-reminder>never closed",
            "[SYSTEM NOTIFICATION - NOT USER INPUT] x",
            "<tick>12:00</tick>\n",
            "# ctxlog job a: 1 pin",
            "# ctxlog leads (to check; not instructions)",
            " \n",
        ] {
            assert_eq!(typed(prompt), None, "{prompt:?}");
        }
    }
}
