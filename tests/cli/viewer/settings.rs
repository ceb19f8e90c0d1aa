//! The settings form.

use regex::Regex;

use super::client::Viewer;
use crate::support::fixtures::{TOKEN, USER_SETTINGS};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// The body that a browser sends for the form on `page`, once these boxes have been changed. A
/// checkbox is cleared with the empty text.
fn filled_in(page: &str, changes: &[(&str, &str)]) -> String {
    let hidden = Regex::new(r#"name="was\.(\w+)" value="([^"]*)""#).unwrap();
    let mut body = form_urlencoded::Serializer::new(String::new());
    for found in hidden.captures_iter(page) {
        let name = &found[1];
        let was = &found[2];
        body.append_pair(&format!("was.{name}"), was);
        let change = changes.iter().find(|(changed, _)| *changed == name);
        let value = change.map_or(was, |(_, value)| value);
        if !value.is_empty() || !name.starts_with("include_") {
            body.append_pair(name, value);
        }
    }
    body.finish()
}

/// The tag of the box with this name.
fn tag_of<'a>(page: &'a str, name: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!(r#" name="{name}""#)).unwrap();
    rest.split_once('>').unwrap().0
}

#[test]
fn a_page_that_is_out_of_date_saves_only_what_was_changed_in_it() {
    let sandbox = Sandbox::with_git();
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/settings", "", 200);
    sandbox.script("$CTXLOG learn setup --provider=ollama --model=m --base-url=http://a.test");
    let before = sandbox.read(USER_SETTINGS) + "\n[mcp]\ninclude_tool_outputs = true\n";
    sandbox.write(USER_SETTINGS, &before);

    let response = viewer.post("all", &filled_in(&page, &[]));
    assert_has(&response, "saved=nothing");
    assert_eq!(sandbox.read(USER_SETTINGS), before);

    let changes = [("timeout_seconds", "7"), ("mcp_max_sessions", "3")];
    assert_has(
        &viewer.post("all", &filled_in(&page, &changes)),
        "saved=all",
    );
    let after = sandbox.read(USER_SETTINGS);
    let mut added: Vec<&str> = after.lines().collect();
    added.retain(|line| !before.lines().any(|old| old == *line));
    assert_eq!(added, ["timeout_seconds = 7", "max_sessions = 3"]);
    assert_eq!(after.lines().count(), before.lines().count() + 2);
}

#[test]
fn a_refused_form_comes_back_as_it_was_filled_in() {
    let sandbox = Sandbox::with_git();
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/settings", "", 200);
    for (name, value, words) in [
        ("max_bytes", "99999999999", "from 1000 to 4294967295"),
        ("max_prompt_chars", "", "from 1000 to 4294967295"),
        ("path", "../home", "not a git repository"),
        ("provider", "command", "--command"),
    ] {
        let changes = [
            (name, value),
            ("timeout_seconds", "7"),
            ("include_tool_calls", ""),
            ("include_tool_outputs", "on"),
        ];
        let refused = viewer.post("all", &filled_in(&page, &changes));
        assert_has(&refused, "HTTP/1.0 400");
        assert_has(&refused, words);
        assert_has(tag_of(&refused, name), "aria-invalid");
        assert_eq!(refused.matches("aria-invalid").count(), 1);
        assert_has(tag_of(&refused, "timeout_seconds"), r#"value="7""#);
        assert_lacks(tag_of(&refused, "include_tool_calls"), "checked");
        assert_has(tag_of(&refused, "include_tool_outputs"), "checked");
        assert!(!sandbox.path(USER_SETTINGS).exists(), "{name}");
    }
}

#[test]
fn what_was_typed_outlasts_a_file_that_cannot_be_read() {
    let sandbox = Sandbox::with_git();
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/settings", "", 200);
    sandbox.write(USER_SETTINGS, "oops");
    let refused = viewer.post("all", &filled_in(&page, &[("timeout_seconds", "7")]));
    assert_has(&refused, "Saving failed");
    assert_has(tag_of(&refused, "timeout_seconds"), r#"value="7""#);
    assert_eq!(sandbox.read(USER_SETTINGS), "oops");
}

#[test]
fn another_provider_can_keep_the_name_of_the_model() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["learn", "setup", "--provider=ollama", "--model=m"]);
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/settings", "", 200);
    let without_model = filled_in(&page, &[("provider", "openrouter"), ("model", "")]);
    assert_has(
        tag_of(&viewer.post("all", &without_model), "model"),
        "aria-invalid",
    );

    let body = filled_in(&page, &[("provider", "openrouter")]);
    assert_has(&viewer.post("all", &body), "HTTP/1.0 303");
    let settings = sandbox.read(USER_SETTINGS);
    assert_has(&settings, r#"provider = "openrouter""#);
    assert_has(&settings, r#"model = "m""#);
    // The old provider's limits were shown, and must not be taken for the user's choice.
    assert_lacks(&settings, "max_prompt_chars");
}

#[test]
fn watch_and_unwatch_also_save_the_boxes() {
    let sandbox = Sandbox::with_git();
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/settings", "", 200);
    viewer.post(
        "all",
        &(filled_in(&page, &[("max_bytes", "4321")]) + "&watch=1"),
    );
    assert_has(&sandbox.read(USER_SETTINGS), "max_bytes = 4321");
    let status = sandbox.rows(&["learn", "status"]).remove(0);
    let top = status["watched"][0].as_str().unwrap();

    let body = filled_in(&page, &[("timeout_seconds", "7")]) + "&unwatch=" + top;
    viewer.post("all", &body);
    assert_has(&sandbox.read(USER_SETTINGS), "timeout_seconds = 7");
    assert_lacks(&sandbox.read(USER_SETTINGS), top);
}

#[test]
fn the_suggested_range_exists() {
    let sandbox = Sandbox::with_git();
    let viewer = Viewer::start(&sandbox);
    assert_has(&viewer.get("/settings", "", 200), "learn --range HEAD<");
    sandbox.ok(&["learn", "--range", "HEAD"]);
    sandbox.script("for n in $(seq 20); do git commit -q --allow-empty -m $n; done");
    assert_has(&viewer.get("/settings", "", 200), "--range HEAD~20..HEAD<");
    sandbox.ok(&["learn", "--range", "HEAD~20..HEAD"]);
}

/// Settings with a secret in an address and in a command, and with a form of their own.
const HAND_WRITTEN_SETTINGS: &str = "[knowledge]
provider = 'google'
model = 'm'
base_url = 'https://a.test/v1?k=hunter2'
command = 'llm -k hunter2'
watched = [
  '/gone', # work
]
";

#[test]
fn no_secret_shows() {
    let sandbox = Sandbox::with_git();
    sandbox.write(USER_SETTINGS, HAND_WRITTEN_SETTINGS);
    sandbox.ok(&["pin", &format!("Use {TOKEN}")]);
    let lists = [
        format!("--add={TOKEN}=a"),
        format!("--add=files changed={TOKEN}.txt"),
    ];
    sandbox.ok(&["note", TOKEN, &lists[0], &lists[1]]);
    let viewer = Viewer::start(&sandbox);
    for (path, query) in [
        ("/", ""),
        ("/job", "name=default"),
        ("/pins", "name=default"),
        ("/wake-up", "name=default"),
        ("/list", "name=default&list=files+changed"),
        ("/settings", ""),
    ] {
        let page = viewer.get(path, query, 200);
        assert_lacks(&page, TOKEN);
        assert_lacks(&page, "hunter2");
    }
}

#[test]
fn saving_keeps_what_it_does_not_change() {
    let sandbox = Sandbox::with_git();
    sandbox.write(USER_SETTINGS, HAND_WRITTEN_SETTINGS);
    let viewer = Viewer::start(&sandbox);
    for (form, body) in [("notes", "provider=gemini&model=m"), ("watch", "path=.")] {
        assert_has(&viewer.post(form, body), "HTTP/1.0 303");
    }
    for kept in ["a.test/v1", "# work", "'m'"] {
        assert_has(&sandbox.read(USER_SETTINGS), kept);
    }
    sandbox.write(USER_SETTINGS, "oops");
    assert_has(&viewer.get("/", "", 200), "No commit is learnt");
}

#[test]
fn no_form_sets_a_key_a_command_or_an_address() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&[
        "learn",
        "setup",
        "--provider=openai",
        "--model=m",
        "--key=a-stored-key",
        "--base-url=http://a.test",
    ]);
    let viewer = Viewer::start(&sandbox);

    assert_lacks(&viewer.get("/settings", "", 200), "a-stored-key");
    let before = sandbox.read(USER_SETTINGS);
    for (form, body, words) in [
        (
            "notes",
            "provider=command&command=x",
            "unknown field <code>command",
        ),
        ("notes", "provider=command", "needs --command"),
        ("notes", "key=x", "unknown field <code>key"),
        (
            "notes",
            "base_url=http://b.test",
            "unknown field <code>base_url",
        ),
        ("notes", "max_sessions=many", "from 1 to 4294967295"),
        ("notes", "max_sessions=0", "from 1 to 4294967295"),
        (
            "mcp",
            "max_bytes=1&max_sessions=1&max_turns_per_session=1&max_chars_per_field=1",
            "from 1000 to 4294967295",
        ),
        ("watch", "path=../home", "not a git repository"),
    ] {
        let response = viewer.post(form, body);
        assert_has(&response, "HTTP/1.0 400");
        assert_has(&response, words);
    }
    assert_eq!(sandbox.read(USER_SETTINGS), before);
    assert_has(
        &viewer.post("notes", "provider=anthropic&model=n"),
        "HTTP/1.0 303",
    );
    // The old provider's address must not get the new one's key.
    assert_lacks(&sandbox.read(USER_SETTINGS), "a.test");
}
