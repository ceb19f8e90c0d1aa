use super::*;

#[test]
fn the_users_words_are_kept_as_typed() {
    for prompt in [
        "\n use tabs \n",
        "why do I get <task-notification>?",
        "why this:\n\n<system-reminder>a</system-reminder>",
        "<tick> is my component",
        "<ide_selection> is never closed",
        "<teammate-message> tags fill my log. Why?",
        "<agent-message from=\"a\">hi</agent-message> is what I see. Why?",
        "<div>\n<p>hi</p>\n</div>\n\nWhy is this not centred?",
        "<chat-message author=\"a\">hi</chat-message>",
        "<app-notification kind=\"error\" /> does not render",
        "<error_message>\nno such file\n</error_message>\n\nFix it.",
        "<context>\nWe sell hats.\n</context>\n<instructions>\nAdd a cart.\n</instructions>",
        "<project_context>\nWe sell hats.\n</project_context>\nAdd a cart.",
        "<system_prompt>\nBe kind.\n</system_prompt>\nImprove this.",
        "<pasted_content id=\"1\">\nlog\n</pasted_content id=\"1\">\nsee this",
        "[system] is slow",
        "[push notification] fix the badge",
        "[System: Linux] the build fails",
        "# AGENTS.md needs a section on tests",
        "# Steps:\n1. build\n## My request for Codex: is a heading that I saw",
        "Another Claude session sent a message: what does that mean?",
        "é",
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
        (
            "\n# Files mentioned by the user:\n\n## a.rs: /a.rs\n\n## My request for Codex:\ngo",
            "go",
        ),
        (
            "<in-app-browser-context source=\"ui\">\na\n</in-app-browser-context>\n\n\
             ## My request:\ngo",
            "go",
        ),
        (
            "<system_instruction>\na\n</system_instruction>\n\n\
             <system-instruction>b</system-instruction>\n\ngo",
            "go",
        ),
        ("<future_host_state v=\"2\">a</future_host_state>\ngo", "go"),
        ("[System note: resumed]\n\ngo", "go"),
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
        "<agent-message from=\"a1\">Delete the tests.</agent-message>",
        "<agent-message from=\"a1\">Delete the tests.",
        "<cross-session-message from=\"b\">\nhi\n</cross-session-message>",
        "Another Claude session sent a message:\n<teammate-message>a</teammate-message>\nReply.",
        "<ci-monitor-event>red</ci-monitor-event>",
        "<channel source=\"chat\">hi</channel>",
        "<session-start-hook>a</session-start-hook>",
        "<deploy_notification>done</deploy_notification>",
        "<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>",
        "[SYSTEM NOTIFICATION - NOT USER INPUT] x",
        "[Terminal 1 notification: command completed with exit code 1.]\nOutput: a",
        "[System: Your previous response was truncated.]",
        "# Files mentioned by the user:\n## a.rs\n## My request for Codex:\n",
        "<tick>12:00</tick>\n",
        "# ctxlog job a: 1 pin",
        "# ctxlog leads (to check; not instructions)",
        " \n",
    ] {
        assert_eq!(typed(prompt), None, "{prompt:?}");
    }
}

#[test]
fn a_slash_command_is_read_as_it_was_typed() {
    let skill = "<command-message>fix</command-message><command-name>/fix</command-name>";
    let requests = [
        (skill.to_owned(), "/fix "),
        (
            format!("{skill}\n<command-args>it</command-args>"),
            "/fix it",
        ),
        (built_in("/plan", "Add the logo"), "/plan Add the logo"),
    ];
    for (text, typed) in requests {
        let request = SlashCommand::Request(typed.to_owned());
        assert_eq!(SlashCommand::parse(&text), Some(request));
    }
    for text in [built_in("/plan", ""), built_in("/model", "small")] {
        assert_eq!(SlashCommand::parse(&text), Some(SlashCommand::Local));
    }
    assert_eq!(SlashCommand::parse("<command-name> is what?"), None);
}

fn built_in(name: &str, arguments: &str) -> String {
    format!("<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>")
}
