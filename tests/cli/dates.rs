//! Every command that takes a time reads it by the same grammar.

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, strings};

const COMMANDS: &[&[&str]] = &[
    &["read", "-shard=work"],
    &["sessions"],
    &["knowledge"],
    &["history", "query"],
];

#[test]
fn every_command_takes_every_form() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let forms = [
        "2020",
        "2020-01",
        "2020-01-31",
        "2020-01-31 09:00",
        "2020-01-31T09:00:00Z",
        "1h30m",
        "2 years ago",
        "3.weeks.ago",
        "last friday",
        "yesterday",
        "today",
        "now",
    ];
    for command in COMMANDS {
        for form in forms {
            let output = sandbox.run(&[command, &["--since", form][..]].concat());
            assert_eq!(output.code, Some(0), "{command:?} {form}: {output:?}");
        }
        let output = sandbox.run(&[command, &["--since", "long ago"][..]].concat());
        assert_ne!(output.code, Some(0), "{command:?}");
    }
}

#[test]
fn a_month_begins_with_its_first_second() {
    let sandbox = Sandbox::new();
    // 1580515200 is 2020-02-01T00:00:00Z, and the sandbox's zone is UTC.
    let entries = r#"{"ts":1580515199,"agent":"","msg":"January"}
{"ts":1580515200,"agent":"","msg":"February"}
"#;
    sandbox.write(".ctxlog/work.jsonl", entries);
    let rows = sandbox.rows(&["read", "-shard=work", "--since", "2020-02"]);
    assert_eq!(strings(&rows, "msg"), ["February"]);
}
