//! The command line, as Go ctxlog's callers type it.

use crate::support::sandbox::{Finish, Sandbox, assert_has, split_words, strings};

#[test]
fn every_spelling_of_a_flag_is_the_same() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["append", "-shard=s", "-msg=a=1"]);
    sandbox.ok(&["append", "-shard", "s", "--msg", "b"]);
    sandbox.ok(&[
        "append",
        "--shard=other",
        "--shard=s",
        "-msg=x",
        "-msg=c",
        "-global",
        "-global=F",
        "-line=3",
        "--",
    ]);
    assert_eq!(sandbox.messages("s"), ["a=1", "b", "c"]);
}

#[test]
fn the_word_after_a_flag_is_its_value() {
    let sandbox = Sandbox::new();
    let values = ["--help", "-h", "--", "-", "-shard=x", " ", "=", "--json"];
    for value in values {
        sandbox.append("s", value);
    }
    assert_eq!(sandbox.messages("s"), values);
    assert_eq!(sandbox.rows(&["search", "-term", "--help"]).len(), 1);
}

#[test]
fn text_may_begin_with_a_dash() {
    let sandbox = Sandbox::new();
    for args in [
        &["pin", "- use tabs"][..],
        &["pin", "--force is banned"],
        &["pin", "--", "--help"],
        &["pin", "-1"],
    ] {
        sandbox.ok(args);
    }
    let pins = strings(sandbox.wake(&[])["pins"].as_array().unwrap(), "text");
    assert_eq!(pins, ["- use tabs", "--force is banned", "--help", "-1"]);
}

#[test]
fn malformed_flags_exit_2_and_write_nothing() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    for (args, words) in [
        (&["append", "-shard=s", "-msg=m", "-nope"][..], "nope"),
        (&["append", "-shard=s", "-msg"], "msg"),
        (&["append", "-sha=s", "-msg=m"], "sha"),
        (&["append", "---shard=s"], "shard"),
        (&["append", "-=x"], "bad flag syntax"),
        (
            &["append", "-shard=s", "-msg=m", "-global=yes"],
            "invalid boolean value \"yes\"",
        ),
        (&["read", "-shard=s", "-lines=0x2"], "0x2"),
        (&["read", "-shard=s", "-msg=m"], "msg"),
        (&["read", "-shard=s", "--since=soon"], "ISO date"),
        (&["delete", "-shard=s", "--id=xyz"], "12 hex digits"),
        (&["wait", "-shard=s", "-term=t", "--timeout=5"], "90s"),
        (&["note", "x", "--add", "files"], "LIST=ITEM"),
        (&["jobs", "resum"], "resume"),
    ] {
        sandbox.run(args).exits(2, words);
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn bad_arguments_exit_1_in_gos_words() {
    let sandbox = Sandbox::new();
    sandbox.append("s", "one");
    for (args, message) in [
        (
            &["append", "-msg=a", "b"][..],
            "append: unexpected argument \"b\" (quote values that contain spaces)",
        ),
        (
            &["read", "-global", "true"],
            "read: unexpected argument \"true\" (quote values that contain spaces)",
        ),
        (
            &["read", "--", "-x"],
            "read: unexpected argument \"-x\" (quote values that contain spaces)",
        ),
        (
            &["note", "a", "b"],
            "note: unexpected argument \"b\" (quote values that contain spaces)",
        ),
        (
            &["append", "-shard=", "-msg="],
            "append: -shard is required",
        ),
        (&["append", "-shard=../x"], "append: -msg is required"),
        (&["search", "-shard=s"], "search: -term is required"),
        (
            &["read", "-shard=s", "-lines", "-1"],
            "read: -lines must be >= 1",
        ),
        (
            &["update", "-shard=s", "-msg=m"],
            "update: -line is required (must be >= 1)",
        ),
        (
            &["delete", "-shard=s", "-line=0"],
            "delete: -line is required (must be >= 1)",
        ),
        (
            &["clear", "-shard=../x"],
            "clear: invalid shard name \"../x\": escapes storage directory",
        ),
        (
            &["delete", "-shard=s", "-line=7"],
            "delete: line 7 out of range (1-1)",
        ),
        (
            &["nope"],
            "unknown command: \"nope\"\nRun 'ctxlog --help' for usage.",
        ),
    ] {
        assert_eq!(
            sandbox.run(args).exits(1, "").stderr,
            format!("{message}\n")
        );
    }
    let missing = format!(
        "update: open shard: open {}: no such file",
        sandbox.path(".ctxlog/t.jsonl").display()
    );
    sandbox
        .run(&["update", "-shard=t", "-line=1", "-msg=m"])
        .exits(1, &missing);
    let homeless = sandbox
        .command(&["read", "-shard=s", "-global"])
        .env_remove("HOME")
        .finish();
    assert_eq!(homeless.exits(1, "").stderr, "home: $HOME is not defined\n");
}

#[test]
fn every_spelling_prints_the_version() {
    let sandbox = Sandbox::new();
    for flag in ["version", "-version", "--version"] {
        assert_eq!(
            sandbox.ok(&[flag]),
            format!("ctxlog {}\n", env!("CARGO_PKG_VERSION"))
        );
    }
}

#[test]
fn every_spelling_prints_help() {
    let sandbox = Sandbox::new();
    for line in [
        "help",
        "-h",
        "--help",
        "append -h",
        "append -help",
        "help append",
    ] {
        assert_has(&sandbox.ok(&split_words(line)), "ctxlog append -shard=auth");
    }
    sandbox.run(&[]).exits(1, "Usage: ctxlog");
}

#[test]
fn completions_are_printed_for_a_shell() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("source <($CTXLOG completions bash) && complete -p ctxlog")
        .success();
    assert_has(&sandbox.ok(&["completions", "zsh"]), "--lock-timeout");
}
