//! The pages of jobs, rules, overlaps and recovery.

use serde_json::json;

use super::client::{Viewer, assert_in_order, text_of};
use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

#[test]
fn a_job_opens_on_its_task_and_the_present_state() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["rule", "add", "Never edit vendor/."]);
    let session = Session::new(&sandbox, "claude", "s1");
    session.start("startup");
    session.prompt("Rework the login so that tokens expire.");
    for n in 1..=12 {
        session.prompt(&format!("Also handle case {n} of the login."));
    }
    sandbox.ok(&["sleep", "--job=s1", "tokens work", "--next", "an old step"]);
    session.shell("cargo build");
    sandbox.ok(&["sleep", "--job=s1", "logout works"]);
    let todos = json!({"todos": [{"content": "Write the docs", "status": "pending"}]});
    session.tool("TodoWrite", todos);
    session.say("The logout route is in place.");

    let viewer = Viewer::start(&sandbox);
    let list = viewer.get("/jobs", "", 200);
    assert_in_order(&text_of(&list), &["Rework the login", "just now", "claude"]);
    let page = viewer.follow(&list, "Rework the login");
    let text = text_of(&page);
    let expected = [
        "ctxlog jobs resume s1",
        "Task pin 1, user Rework the login so that tokens expire.",
        "The logout route is in place.",
        "Write the docs",
        "Never edit vendor/.",
        "Actions",
        "What was planned at that time: an old step",
    ];
    assert_in_order(&text, &expected);
    assert_eq!(text.matches("an old step").count(), 1);

    let woken = sandbox.ok(&["wake", "--job=s1"]);
    let woken = woken.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&text_of(&viewer.follow(&page, "The whole wake-up")), &woken);
}

#[test]
fn every_file_of_a_job_can_be_seen() {
    for count in [125, 700] {
        let sandbox = Sandbox::with_git();
        let mut arguments = vec!["note".to_owned(), "edited".to_owned()];
        for n in 1..=count {
            sandbox.write(format!("new-{n}.rs"), "");
            arguments.push(format!("--add=files changed=src/old-{n}.rs"));
        }
        sandbox.ok(&Vec::from_iter(arguments.iter().map(String::as_str)));
        let viewer = Viewer::start(&sandbox);
        let mut pages = viewer.get("/job", "name=default", 200);
        if count > 125 {
            for link in ["list=files", "uncommitted=1"] {
                let first = viewer.follow(&pages, link);
                pages += &viewer.follow(&first, "More");
                pages += &first;
            }
        }
        for n in 1..=count {
            assert_has(&pages, &format!("path=src%2Fold-{n}.rs\""));
            assert_has(&pages, &format!("path=new-{n}.rs\""));
        }
    }
}

#[test]
fn every_file_of_an_overlap_can_be_seen() {
    for count in [12, 60] {
        let sandbox = Sandbox::with_git();
        sandbox.script(&format!(
            "for name in w1 w2; do
                $CTXLOG activity start Work --agent $name --branch $name $(seq -f --path=f%g.rs {count})
            done"
        ));
        let viewer = Viewer::start(&sandbox);
        let mut page = viewer.get("/", "", 200);
        if count > 12 {
            page = viewer.follow(&page, &format!("and {} more", count - 2));
        }
        let (_, overlap) = page.split_once("high overlap").unwrap();
        let (overlap, _) = overlap.split_once("</li>").unwrap();
        for n in 1..=count {
            assert_has(overlap, &format!("path=f{n}.rs\""));
        }
    }
}

#[test]
fn rules_are_listed_with_where_they_hold() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["rule", "add", "-global", "Write short subjects."]);
    sandbox.ok(&["rule", "add", "Add a migration.", "--path=db"]);
    for id in ["s1", "s2"] {
        Session::new(&sandbox, "claude", id).prompt("Never push without asking me.");
    }
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/rules", "", 200);
    let expected = [
        "Write short subjects.",
        "in every repository",
        "Add a migration.",
        "when an agent touches db",
        "ctxlog rule remove",
    ];
    assert_in_order(&text_of(&page), &expected);
    let suggestions = text_of(&viewer.follow(&page, "suggest=1"));
    assert_has(
        &suggestions,
        "Never push without asking me. typed in 2 sessions",
    );
}

#[test]
fn what_git_removed_is_shown_until_it_is_recovered() {
    let sandbox = Sandbox::with_git();
    for n in 1..=5 {
        sandbox.append("s", &format!("finding {n}."));
    }
    sandbox.ok(&["pin", "Use tabs everywhere"]);
    sandbox.ok(&["notable", "add", "The schema is frozen"]);
    let viewer = Viewer::start(&sandbox);
    assert_has(&viewer.get("/recovery", "", 200), "Nothing is missing");

    sandbox.git(&["clean", "-xfd"]);
    assert_has(&viewer.get("/shard", "name=s", 404), "See what is missing");
    for path in ["/shards", "/jobs"] {
        assert_has(&viewer.get(path, "", 200), "See what is missing");
    }
    let page = viewer.follow(&viewer.get("/", "", 200), "See what is missing");
    for words in [
        "doctor --recover",
        "lacks 5 entries",
        "Use tabs everywhere",
        "The schema is frozen",
    ] {
        assert_has(&page, words);
    }
    assert_lacks(&page, "finding 1.");
    assert_in_order(
        &viewer.follow(&page, "All 5"),
        &["finding 5.", "finding 1."],
    );

    sandbox.ok(&["doctor", "--recover"]);
    assert_eq!(sandbox.messages("s").len(), 5);
    assert_has(&viewer.get("/recovery", "", 200), "Nothing is missing");
    assert_lacks(&viewer.get("/", "", 200), "See what is missing");
}
