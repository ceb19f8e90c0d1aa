//! A secret gets out neither whole nor in part, and what only looks like one is left alone.

use serde_json::{Value, json};

use crate::support::clones::Hub;
use crate::support::host::Session;
use crate::support::mcp::Client;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::{Transcript, commit_at};

const PASSWORD: &str = "Zq4fakeLm82xTr71";
/// What a cut would leave of it.
const PASSWORD_START: &str = "Zq4";

#[test]
fn a_password_in_a_command_is_not_journaled() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let contents = "x".repeat(4060);
    let commands = [
        format!("echo {PASSWORD} | docker login --password-stdin"),
        format!("echo {PASSWORD} |\n  docker login --password-stdin"),
        format!("psql -c \"ALTER ROLE app WITH PASSWORD '{PASSWORD}'\""),
        format!("curl 'https://a.example.test/?key={PASSWORD}'"),
        format!("sqlcmd -P {PASSWORD}"),
        format!("echo {contents} > f; psql pg://app:{PASSWORD}@db.example.test"),
    ];
    for command in &commands {
        session.shell(command);
    }
    let actions = session.actions();
    assert_eq!(actions.len(), commands.len());
    for action in actions {
        assert_has(&action, "[REDACTED]");
        assert_lacks(&action, PASSWORD_START);
    }
}

#[test]
fn sync_sends_look_alikes_and_holds_back_secrets() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    let harmless = [
        "SKIP_AUTH=1 npm test passes",
        "PARTITION_KEY=customer_id",
        "use Client(api_key=api_key)",
    ];
    for message in harmless {
        a.append("s", message);
    }
    a.append("s", &format!("the password for staging is {PASSWORD}"));
    assert_has(&a.sync(&[]).stderr, "held back");
    b.sync(&[]);
    assert_eq!(b.messages("s"), harmless);
}

fn learn_from_prompt(sandbox: &Sandbox, prompt: &str) {
    Transcript::new(sandbox, "t", 0)
        .prompt(prompt)
        .edit("src/a.rs")
        .save();
    commit_at(sandbox, "src/a.rs", "Add the widget", 100);
    sandbox.ok(&["learn"]);
}

#[test]
fn a_shared_note_has_no_key_from_its_prompt() {
    let hub = Hub::new();
    let [a] = hub.clones();
    let key_id = concat!("AKIA", "Q3FAKE7EXAMPL2ZZ");
    let prompt = format!(
        "Add it. API key: 0123fa4e9b7c4d21a8e5\n{key_id}\n{PASSWORD}/d1Kf5Wg3Yj6Ps0Ua+Ee8Io2"
    );
    learn_from_prompt(&a, &prompt);
    a.sync(&["--share=notes"]);
    let sent = hub.all_sent();
    assert_has(&sent, "Add it. API key: [REDACTED]");
    for secret in ["0123fa4e", key_id, PASSWORD_START] {
        assert_lacks(&sent, secret);
    }
}

#[test]
fn a_note_that_was_saved_with_a_secret_is_neither_shown_with_it_nor_sent() {
    let hub = Hub::new();
    let [a] = hub.clones();
    learn_from_prompt(&a, "Add it with WORDS");
    a.script(&format!(
        "grep -rl WORDS .ctxlog ~/.ctxlog --include='*.json' |
            xargs sed -i 's/WORDS/API key: {PASSWORD}/'"
    ));
    let shown = [
        a.ok(&["knowledge"]),
        a.ok(&["knowledge", "--json"]),
        a.ok(&["brief", "src/a.rs"]),
        Client::in_sandbox(&a).call("get_commit_knowledge", json!({})),
    ];
    for text in shown {
        assert_has(&text, "API key: [REDACTED]");
    }
    assert_has(&a.sync(&["--share=notes"]).stderr, "held back note");
    a.append("s", "one");
    a.sync(&[]);
    assert_lacks(&hub.all_sent(), PASSWORD_START);
}

#[test]
fn no_part_of_a_private_key_outlives_the_cut_of_an_output() {
    let sandbox = Sandbox::with_git();
    let log = "a line of the log\n".repeat(170);
    let body = format!("{}\n", PASSWORD.repeat(4)).repeat(26);
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n");
    Transcript::new(&sandbox, "t", 0)
        .prompt("Show the key")
        .shell("cat log key", &format!("{log}{key}"))
        .shell("cat key log", &format!("{key}{log}"))
        .shell("cat log key | head -190", &format!("{log}{}", &key[..1400]))
        .save();
    let session: Value = sandbox
        .rows(&["sessions", "show", "t", "--outputs"])
        .remove(0);
    let tools = session["turns"][0]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 3);
    for tool in tools {
        let output = tool["output"].as_str().unwrap();
        assert_has(output, "[REDACTED]");
        assert_lacks(output, PASSWORD_START);
    }
}
