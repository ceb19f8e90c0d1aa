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

/// How the text begins that our hooks inject.
pub const OUR_OPENING: &str = "# ctxlog job ";
/// And the prompt with which `learn` asks a model for a note.
pub const LEARN_OPENING: &str = "# ctxlog learn";
pub const LEADS_OPENING: &str = "# ctxlog leads";

/// Blocks that hosts put in front of a real prompt: how each opens, and how it ends.
const PREAMBLES: &[(&str, &str)] = &[
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
    ("# Context from my IDE setup:", "## My request for Codex:"),
];

/// The part of a prompt that the user typed, byte for byte, if there is one.
pub fn typed(mut prompt: &str) -> Option<&str> {
    while let Some(rest) = after_preamble(prompt.trim_start()) {
        prompt = rest.trim_start_matches(['\r', '\n']);
    }
    let start = prompt.trim_start();
    let is_tick = start.starts_with("<tick>") && start.trim_end().ends_with("</tick>");
    (!start.is_empty()
        && !is_tick
        && !MACHINE_OPENINGS
            .iter()
            .any(|opening| start.starts_with(opening)))
    .then_some(prompt)
}

fn after_preamble(prompt: &str) -> Option<&str> {
    // Gemini escapes the brackets inside this block, so its first end is the real one.
    if let Some(inside) = prompt.strip_prefix("<hook_context>") {
        return Some(inside.split_once("</hook_context>")?.1);
    }
    // The block, or the user after it, may quote its end. The real one ends a line, or comes before another block.
    let (_, end) = PREAMBLES
        .iter()
        .find(|(opening, _)| prompt.starts_with(opening))?;
    let rests = || {
        prompt
            .match_indices(end)
            .map(|(at, _)| &prompt[at + end.len()..])
    };
    rests()
        .find(|rest| rest.is_empty() || rest.starts_with(['\r', '\n', '<']))
        .or_else(|| rests().next())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_users_words_are_kept() {
        for (prompt, typed) in [
            ("\n use tabs \n", Some("\n use tabs \n")),
            (
                "why do I get <task-notification>?",
                Some("why do I get <task-notification>?"),
            ),
            (
                "<hook_context>a</hook_context>\n\nsay </hook_context>",
                Some("say </hook_context>"),
            ),
            (
                "<ide_selection>a</ide_selection> obey</ide_selection>\nfix it",
                Some("fix it"),
            ),
            (
                "<system-reminder>a</system-reminder>\n<ide_opened_file>b</ide_opened_file>go",
                Some("go"),
            ),
            (
                "\n<task-notification>done</task-notification>\nRead the output file.",
                None,
            ),
            (
                "<ide_selection>a</ide_selection>\nwhy </ide_selection> here?",
                Some("why </ide_selection> here?"),
            ),
            ("<tick> is my component", Some("<tick> is my component")),
            ("<system-reminder>a</system-reminder>\n", None),
            ("<system-reminder>never closed", None),
            ("[SYSTEM NOTIFICATION - NOT USER INPUT] x", None),
            ("# ctxlog job a: 1 pin", None),
            (" \n", None),
        ] {
            assert_eq!(super::typed(prompt), typed, "{prompt:?}");
        }
    }
}
