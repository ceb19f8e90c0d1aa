//! What is asked of each kind of server, and which of its replies become notes.

use serde_json::{Value, json};

use super::model_server::{ModelServer, Reply, bodies, choose, project};
use crate::support::sandbox::Finish;

fn long_request() -> String {
    "Keep the order of the rows. ".repeat(1600)
}

fn ending(reason: &str) -> Value {
    json!({"choices": [{"message": {"content": "Half"}, "finish_reason": reason}]})
}

#[test]
fn a_cut_prompt_or_an_unfinished_reply_leaves_no_note() {
    let message = json!({"content": "Noise"});
    let cases = [
        (
            json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 4096}}),
            "cut the prompt",
        ),
        (
            json!({"content": "Noise", "usage": {"input_tokens": 3000}}),
            "cut the prompt",
        ),
        (
            json!({"message": message, "prompt_eval_count": 256}),
            "cut the prompt",
        ),
        (
            json!({"message": message, "done_reason": "length"}),
            "cut off",
        ),
        (ending("content_filter: RECITATION"), "RECITATION"),
        (
            json!({"choices": [{"message": {"refusal": "I cannot."}}]}),
            "refused: I cannot.",
        ),
        (Reply::text("<think>Hm, so").body, "but for its thinking"),
    ];
    let sandbox = project(&[&long_request()]);
    for (body, words) in cases {
        let server = ModelServer::start(move |_| Reply::ok(body.clone()));
        choose(&sandbox, "openai-compatible", &server.url);
        sandbox.run(&["learn"]).exits(1, words);
    }
    assert!(bodies(&sandbox).is_empty());
}

#[test]
fn ollama_is_asked_for_a_context_that_the_prompt_fits() {
    let server = ModelServer::start(|request| {
        let (_, body) = request.split_once("\r\n\r\n").unwrap();
        let fields: Value = serde_json::from_str(body).unwrap();
        let context = fields["options"]["num_ctx"].as_u64().unwrap_or(4096);
        let tokens = context.min(body.len() as u64 / 3);
        let message = json!({"content": "<think>Hm.</think>\nWritten"});
        Reply::ok(json!({"message": message, "done_reason": "stop", "prompt_eval_count": tokens}))
    });
    let sandbox = project(&[&long_request()]);
    choose(&sandbox, "ollama", &server.url);
    assert!(sandbox.ok(&["learn", "--dry-run"]).len() < 12_100);
    sandbox.ok(&["learn"]);
    sandbox.ok(&["learn", "setup", "--max-prompt-chars=100000"]);
    assert!(sandbox.ok(&["learn", "--dry-run"]).len() > 40_000);
    sandbox.ok(&["learn"]);
    assert_eq!(server.requests_with("POST /api/chat "), 2);
    assert_eq!(bodies(&sandbox), ["Written"]);
}

#[test]
fn a_server_that_turns_down_a_default_gets_a_plainer_request() {
    let server = ModelServer::start(|request| {
        if request.starts_with("POST /api/chat") {
            Reply::error(404, "no such route")
        } else if request.contains(r#""max_tokens":4096"#) {
            Reply::text("Written")
        } else {
            Reply::error(400, "max_tokens is too large")
        }
    });
    let sandbox = project(&["Sort"]);
    choose(&sandbox, "ollama", &server.url);
    sandbox.ok(&["learn"]);
    sandbox.ok(&["learn", "setup", "--max-output-tokens=9000"]);
    sandbox.run(&["learn"]).exits(1, "max_tokens is too large");
}

#[test]
fn errors_that_pass_are_waited_out_in_any_shape() {
    let mut replies = vec![
        Reply::text("Written"),
        Reply::ok(json!({"choices": [{"error": {"code": 502}, "finish_reason": "error"}]})),
        Reply::ok(json!({"error": {"code": 429, "message": "Please retry in 0s"}})),
        Reply::error(429, "Slow down"),
        Reply::error(503, "Loading model"),
    ];
    let server = ModelServer::start(move |_| replies.pop().unwrap());
    let sandbox = project(&["Sort"]);
    choose(&sandbox, "opencode-go", &format!("{}?v=1", server.url));
    let mut learn = sandbox.command(&["learn"]);
    learn.env("OPENCODE_API_KEY", "k3y").finish().success();
    for words in [
        "POST /v1/chat/completions?v=1 ",
        "user-agent: ctxlog/",
        r#""max_tokens":25000"#,
    ] {
        assert_eq!(server.requests_with(words), 5, "{words}");
    }
}

#[test]
fn a_command_is_found_by_the_endings_that_windows_names() {
    let sandbox = project(&["Sort"]);
    sandbox.write("../bin/model.cmd", "#!/bin/sh\necho Written\n");
    sandbox.script(
        "chmod +x ../bin/model.cmd; $CTXLOG learn setup --provider=command --command=model
        PATH=$PWD/../bin:$PATH PATHEXT='.EXE;.CMD' $CTXLOG learn",
    );
    assert_eq!(bodies(&sandbox), ["Written"]);
}
