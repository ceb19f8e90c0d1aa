//! `read --new` and `search --limit`.

use std::thread;

use serde_json::json;

use crate::support::clones::{Hub, sync_all};
use crate::support::mcp::Client;
use crate::support::sandbox::{LONG_LOCK_TIMEOUT, Sandbox, assert_has, shard_line, split_words};

/// A shard of no entries, and one that is large enough for a reader to get a cursor.
const SIZES: [usize; 2] = [0, 2000];

fn new_for(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let args = ["read", "-shard=s", LONG_LOCK_TIMEOUT, "--new"];
    sandbox.column(&[&args, &split_words(words)[..]].concat(), "msg")
}

/// Gives the shard so many entries, all of which the reader `lead` has had.
fn prepare(sandbox: &Sandbox, size: usize) {
    sandbox.write(".ctxlog/s.jsonl", shard_line("old").repeat(size));
    assert_eq!(new_for(sandbox, "lead").len(), size);
}

#[test]
fn a_reader_has_each_entry_once_through_edits() {
    for size in SIZES {
        let sandbox = Sandbox::with_git();
        prepare(&sandbox, size);
        sandbox.append("s", "one");
        sandbox.append("s", "two");
        assert_eq!(new_for(&sandbox, "lead"), ["one", "two"]);
        assert!(new_for(&sandbox, "lead").is_empty());
        assert_eq!(new_for(&sandbox, "other").len(), size + 2);

        sandbox.append("s", "three");
        sandbox.ok(&["delete", "-shard=s", "-line=1"]);
        sandbox.ok(&["update", "-shard=s", "-line=1", "-msg=changed"]);
        assert_eq!(new_for(&sandbox, "lead"), ["changed", "three"]);

        // Neither a lost store nor other line endings make anything new, but a twin is.
        sandbox
            .script("git clean -xfdq; $CTXLOG doctor --recover; sed -i 's/$/\\r/' .ctxlog/s.jsonl");
        sandbox.script(r#"printf %s "$(tail -1 .ctxlog/s.jsonl)" >> .ctxlog/s.jsonl"#);
        assert_eq!(new_for(&sandbox, "lead"), ["three"]);
        sandbox.append("s", "four");
        let rows = sandbox.rows(&["read", "-shard=s", "--new=lead"]);
        assert_eq!(rows, sandbox.rows(&["read", "-shard=s", "-lines=1"]));
    }
}

#[test]
fn what_a_filter_or_a_limit_leaves_out_stays_new() {
    for size in SIZES {
        let sandbox = Sandbox::new();
        prepare(&sandbox, size);
        for (agent, msg) in [("w1", "a"), ("w2", "b"), ("w1", "c"), ("w2", "d")] {
            sandbox.ok(&["append", "-shard=s", "-agent", agent, "-msg", msg]);
        }
        assert_eq!(new_for(&sandbox, "lead -lines=1"), ["a"]);
        assert_eq!(new_for(&sandbox, "lead -agent=w1"), ["c"]);
        assert_eq!(new_for(&sandbox, "lead -lines=1"), ["b"]);
        assert_eq!(new_for(&sandbox, "lead"), ["d"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_could_not_be_printed_stays_new() {
    for size in SIZES {
        let sandbox = Sandbox::new();
        prepare(&sandbox, size);
        sandbox.append("s", "one");
        let failed = sandbox.shell("$CTXLOG read -shard=s --new lead > /dev/full");
        failed.exits(1, "cannot write the output");
        assert_eq!(new_for(&sandbox, "lead"), ["one"]);
    }
}

#[test]
fn processes_of_one_name_share_the_entries_between_them() {
    let sandbox = Sandbox::new();
    prepare(&sandbox, 2000);
    let mut messages: Vec<String> = thread::scope(|scope| {
        let sandbox = &sandbox;
        let mut threads = Vec::new();
        for number in 10..40 {
            threads.push(scope.spawn(move || {
                sandbox.ok(&[
                    "append",
                    "-shard=s",
                    LONG_LOCK_TIMEOUT,
                    "-msg",
                    &number.to_string(),
                ]);
                new_for(sandbox, "lead")
            }));
        }
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    messages.sort();
    assert_eq!(
        messages,
        Vec::from_iter((10..40).map(|number| number.to_string()))
    );
}

#[test]
fn what_a_sync_brings_is_new_wherever_it_lands() {
    let hub = Hub::new();
    let [ours, theirs] = hub.clones();
    ours.append("s", "first");
    ours.append("s", "second");
    sync_all(&[&ours, &theirs]);
    ours.append("s", "ours");
    assert_eq!(new_for(&ours, "lead").len(), 3);
    theirs.ok(&["update", "-shard=s", "-line=1", "-msg=changed"]);
    theirs.append("s", "theirs");
    sync_all(&[&theirs, &ours]);
    assert_eq!(new_for(&ours, "lead"), ["changed", "theirs"]);
}

#[test]
fn a_tool_gets_the_rest_with_its_next_call() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/s.jsonl", shard_line("an entry").repeat(150));
    let mut client = Client::in_sandbox(&sandbox);
    let read = json!({"action": "read", "shard": "s", "new": "lead"});
    let first = client.call("shard", read.clone());
    assert_has(&first, "there are more new entries");
    let all = first + &client.call("shard", read.clone());
    assert_eq!(all.matches("an entry").count(), 150);
    assert_eq!(client.call("shard", read), "nothing new");
}

#[test]
fn a_limit_keeps_the_newest_matches_and_counts_the_others() {
    let sandbox = Sandbox::new();
    sandbox.append("a", "match 1");
    sandbox.append("a", "match 2");
    sandbox.append("a", "match 3");
    sandbox.write(".ctxlog/z.jsonl", shard_line("match from long ago"));
    let search = split_words("search -term=match --limit=2");
    assert_eq!(sandbox.column(&search, "msg"), ["match 2", "match 3"]);
    sandbox.run(&search).exits(0, "2 older entries left out");
    let all = sandbox.run(&split_words("search -term=match -shard=a --limit=3"));
    assert_eq!(
        all.stdout,
        sandbox.ok(&split_words("search -term=match -shard=a"))
    );
    assert_eq!(all.stderr, "");
}

/// Within one second, an entry that is written again has the same bytes.
#[test]
fn an_entry_that_returns_after_its_removal_is_new() {
    for size in SIZES {
        let sandbox = Sandbox::new();
        prepare(&sandbox, size);
        let line = format!("-line={}", size + 1);
        for _ in 0..3 {
            sandbox.script(&format!(
                "echo '{}' >> .ctxlog/s.jsonl",
                shard_line("same").trim()
            ));
            assert_eq!(new_for(&sandbox, "lead"), ["same"]);
            assert!(new_for(&sandbox, "lead").is_empty());
            sandbox.ok(&["delete", "-shard=s", &line]);
        }
        sandbox.append("s", "on");
        assert_eq!(new_for(&sandbox, "lead"), ["on"]);
        for state in ["off", "on", "off"] {
            sandbox.ok(&["update", "-shard=s", &line, "-msg", state]);
            assert_eq!(new_for(&sandbox, "lead"), [state]);
        }
    }
}

#[test]
fn the_tools_search_says_how_many_its_limit_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/s.jsonl", shard_line("an entry").repeat(5));
    let mut client = Client::in_sandbox(&sandbox);
    for name in ["lines", "limit"] {
        let found = client.call(
            "shard",
            json!({"action": "search", "term": "entry", name: 2}),
        );
        assert_eq!(found.matches("an entry").count(), 2);
        assert_has(&found, "3 left out");
    }
}
