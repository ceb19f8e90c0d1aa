//! What `history`, `init` and `annotate` write at the repository's top, and `doctor`'s view of it.

use serde_json::Value;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

#[test]
fn only_refresh_init_and_annotate_write_at_the_top() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    for args in [
        &["--json"][..],
        &["query"],
        &["context"],
        &["audit"],
        &["search", "cache"],
        &["doctor"],
    ] {
        sandbox.run(&[&["history"], args].concat());
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.ok(&["history", "src"]);
    assert_eq!(
        sandbox.git(&["status", "--porcelain"]),
        "?? LOGBOOK.md\n?? events.jsonl\n"
    );
    assert_eq!(
        sandbox.read("events.jsonl"),
        sandbox.ok(&["history", "--json"])
    );
    assert_has(
        &sandbox.read("LOGBOOK.md"),
        "not back\n- `Memoise the settings loader` in `src/config.py`",
    );
    sandbox.script("revert HEAD; $CTXLOG history");
    assert_lacks(&sandbox.read("LOGBOOK.md"), "Do-not-retry");
}

#[test]
fn files_of_others_are_never_overwritten() {
    for script in [
        "write LOGBOOK.md 'My diary'",
        "write events.jsonl '{\"clicks\":1}'",
        "ln -s README.md LOGBOOK.md",
    ] {
        let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE} {script}"));
        let before = sandbox.tree();
        sandbox
            .run(&["history", "init"])
            .exits(1, "nothing was written");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn hotspots_exist_and_the_digest_stays_within_8_kib() {
    let sandbox = Sandbox::with_history(
        r#"long=$(printf 'é%.0s' $(seq 100))
        for n in $(seq 25); do
            append old.py "x$n = 1  # noqa"; append gone.py $n; commit "Fix $long $n"; append $long/$n.py $n; commit "Try $long"; revert HEAD
            $CTXLOG history annotate HEAD "$long$long$long$long" --by $long -q
        done; git mv old.py new.py; git rm -q gone.py; commit Tidy; $CTXLOG history"#,
    );
    let digest = sandbox.read("LOGBOOK.md");
    assert!(digest.len() <= 8192, "{}", digest.len());
    for words in ["`new.py`: 25 commits", "`new.py`: 25 fixes"] {
        assert_has(&digest, words);
    }
    assert_lacks(&digest, "gone.py");
}

#[test]
fn wiring_is_added_once_and_never_touches_what_the_user_edited() {
    let sandbox = Sandbox::with_history(&format!(
        r"{REVERTED_CACHE} printf 'Rules\r\nMore' > AGENTS.md; ln -s AGENTS.md CLAUDE.md; write ~/out x; ln -s ~/out .cursorrules"
    ));
    sandbox
        .run(&["history", "init"])
        .exits(0, ".cursorrules: skipped");
    let wired = sandbox.read("AGENTS.md");
    assert!(
        wired.starts_with("Rules\r\nMore\r\n\r\n<!--") && !wired.replace("\r\n", "").contains('\n')
    );
    assert!(sandbox.path("CLAUDE.md").is_symlink() && sandbox.read(".cursorrules") == "x\n");
    for text in [wired.clone(), wired.replace("Before planning", "Always")] {
        sandbox.write("AGENTS.md", &text);
        sandbox.ok(&["history", "init"]);
        assert_eq!(sandbox.read("AGENTS.md"), text);
    }
    sandbox.script(r#"printf 'A\n<!-- ctxlog:history %.12s -->\nOld\n<!-- ctxlog:history end -->\nZ' $(echo Old | sha256sum | cut -c1-12) > AGENTS.md; $CTXLOG history"#);
    assert!(
        sandbox.read("AGENTS.md").contains("history search")
            && sandbox.read("AGENTS.md").ends_with("-->\nZ")
    );
}

#[test]
fn doctor_passes_after_init_and_notices_each_drift() {
    for (script, failing) in [
        ("sed -i 's/$/\\r/' LOGBOOK.md events.jsonl AGENTS.md", None),
        ("commit More", Some("artifacts")),
        ("sed -i 1d events.jsonl", Some("artifacts")),
        ("rm AGENTS.md", Some("AGENTS.md")),
        ("write .cursorrules x", Some(".cursorrules")),
        (
            r#"write annotations.jsonl "{\"sha\":\"$(git rev-parse HEAD)\",\"why\":\"w\"}""#,
            Some("notes"),
        ),
    ] {
        let sandbox =
            Sandbox::with_history(&format!("{REVERTED_CACHE} $CTXLOG history init; {script}"));
        let output = sandbox.run(&["history", "doctor"]);
        assert_eq!(output.code, Some(i32::from(failing.is_some())), "{script}");
        assert_has(
            &output.stdout,
            &failing.map_or("PASS CLAUDE.md".to_owned(), |name| format!("FAIL {name}")),
        );
    }
}

#[test]
fn notes_are_logbook_s_rows_and_quotes_are_grounded() {
    let sandbox = Sandbox::with_history(&format!(
        "{REVERTED_CACHE} grep split src/config.py > src/new.py; sed -i /split/d src/config.py; commit Move"
    ));
    let legacy = format!(
        "\u{feff}{{\"sha\":\"{}\",\"why\":\"An old note\",\"by\":\"me\",\"date\":\"2020-01-01\"}}\r\nbroken",
        sandbox.commit_id("HEAD~3")
    );
    sandbox.write("annotations.jsonl", &legacy);
    let annotate = |commit, more: &str| {
        sandbox.run(
            &["history", "annotate", commit, "Stale values"]
                .into_iter()
                .chain(more.split(' '))
                .collect::<Vec<_>>(),
        )
    };
    for (commit, flags, words) in [
        ("HEAD~1", "--span=invented --side=message", "not evidence"),
        (
            "HEAD~1",
            "--span=def --side=diff --evidence-file=src/config.py",
            "both before and after",
        ),
        (
            "HEAD",
            "--span=text.split --side=diff --evidence-file=src/new.py",
            "only moved",
        ),
        (
            "HEAD",
            "--span=x --side=diff --evidence-file=../a",
            "plain path",
        ),
        ("HEAD", "--span=x", "needs --side"),
        ("HEAD", "--by=a\u{200b}", "invisible"),
        ("nothing", "--by=a", "names no commit"),
    ] {
        annotate(commit, flags).exits(1, words);
    }
    let first_day = sandbox.script("date +%F");
    for _ in 0..2 {
        annotate(
            "HEAD~1",
            "--span=lru_cache --side=diff --evidence-file=src/config.py",
        )
        .success();
    }
    let file = sandbox.read("annotations.jsonl");
    // The day is taken from the row, since midnight may have passed while it was written.
    let saved: Value = serde_json::from_str(file.lines().last().unwrap()).unwrap();
    let day = saved["date"].as_str().unwrap();
    assert!(
        [first_day.trim(), sandbox.script("date +%F").trim()].contains(&day),
        "{day}"
    );
    let row = format!(
        r#"{{"schema":1,"type":"machine_note","sha":"{}","why":"Stale values","by":"agent","date":"{}","side":"diff","evidenceFile":"src/config.py","span":"lru_cache"}}"#,
        sandbox.commit_id("HEAD~1"),
        day
    );
    assert_eq!(file, format!("{legacy}\n{row}\n"));
    for words in ["An old note", "Stale values", "1 malformed row"] {
        assert_has(&sandbox.read("LOGBOOK.md"), words);
    }
}
