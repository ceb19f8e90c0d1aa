//! A secret that is in git's history is in nothing that ctxlog makes of it.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// The start of the password, which is all that a cut would leave of it.
const SECRET_START: &str = "zq4";

/// Puts a password in each kind of text, and also across each cut that such a text gets.
const SECRETS_EVERYWHERE: &str = r#"
    url=postgres://app:zq4fakepassword@db.example.test
    pad() { printf '%*s' "$1" '' | tr ' ' "$2"; }

    write tests/test_a.py 'def test_a():' "    assert connect('$url') == 1"
    write tests/test_b.py 'def test_b():' "    assert f('$(pad 128 x) $url') == 1"
    commit 'Add tests'
    sed -i 's/assert/# assert/' tests/*.py
    commit "$(pad 90 a) $url"

    append src/config.py "connect('$url')  # noqa" "f('$(pad 176 x) $url')  # noqa"
    commit "Cache it in $url"
    append src/config.py 'cache = open_the_shared_cache()'
    commit "Share the cache at $url"
    git revert -n HEAD
    commit "Revert \"Share the cache at $url\"" "It broke $url. $(pad 319 b) $url"
    commit "Cache $(pad 974 c) $url"
    $CTXLOG history annotate HEAD~1 "The cache at $url is gone" --span="$url" --side=message
"#;

#[test]
fn no_answer_has_a_secret() {
    let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE}{SECRETS_EVERYWHERE}"));
    let mut answers = vec![sandbox.read("LOGBOOK.md"), sandbox.read("events.jsonl")];
    let commands: &[&[&str]] = &[
        &["history", "--json"],
        &["history", "search", "cache"],
        &["history", "search", "cache", "--json"],
        &["history", "query", "--weakened"],
        &["history", "context"],
        &["history", "audit", "--json"],
        &["brief", "src/config.py"],
    ];
    for command in commands {
        answers.push(sandbox.ok(command));
    }
    let mut client = Client::in_sandbox(&sandbox);
    for tool in ["logbook_digest", "logbook_query", "logbook_context"] {
        answers.push(client.call(tool, json!({})));
    }
    for answer in answers {
        assert_has(&answer, "[REDACTED]");
        assert_lacks(&answer, SECRET_START);
    }
}

#[test]
fn an_annotation_with_a_secret_is_saved_once() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let why = "It used postgres://app:zq4fakepassword@db.example.test";
    let annotate = ["history", "annotate", "HEAD", why];
    sandbox.run(&annotate).exits(0, "saved");
    sandbox.run(&annotate).exits(0, "already had");
}
