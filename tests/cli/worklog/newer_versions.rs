//! The worklog keeps what a newer version wrote in it, although it does not understand that.

use std::fs;

use serde_json::{Value, json};

use crate::support::clones::{Hub, sync_all};
use crate::support::fixtures::TOKEN;
use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, split_words};

const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";
const ARCHIVE: &str = ".ctxlog/.local/worklog/archive";

/// The objects of a live activity's record.
const LEVELS: [&str; 4] = ["", "/watch", "/claims/0", "/claims/0/paths/0"];

/// Its spacing and its escape would not survive being parsed and written again.
const OTHER_KIND: &str = r#"{ "kind": "lease", "holder": "\u0061da", "until": 1.50 }"#;

/// Starts an activity on `src/*.rs`, and returns its record.
fn start_activity(sandbox: &Sandbox) -> Value {
    sandbox.ok(&split_words(
        "activity start Work --agent ada --path src/*.rs",
    ));
    serde_json::from_str(&sandbox.read(LIVE)).unwrap()
}

/// Starts an activity, and gives it an unknown field at each level.
fn start_with_unknown_fields(sandbox: &Sandbox) {
    let mut record = start_activity(sandbox);
    for level in LEVELS {
        record.pointer_mut(level).unwrap()["newer"] = json!({"level": level});
    }
    sandbox.write(LIVE, format!("{record}\n"));
}

#[track_caller]
fn assert_has_unknown_fields(record: &Value, levels: &[&str]) {
    for level in levels {
        let field = &record.pointer(level).unwrap()["newer"];
        assert_eq!(field, &json!({"level": level}), "{record}");
    }
}

fn append_line(sandbox: &Sandbox, line: &str) {
    sandbox.write(LIVE, format!("{}{line}\n", sandbox.read(LIVE)));
}

/// Has `doctor --repair` rewrite the file, and checks that it moves only the damage aside.
fn repair(sandbox: &Sandbox) {
    append_line(sandbox, "torn");
    sandbox.ok(&["doctor", "--repair"]);
    let moved = sandbox.read(format!("{LIVE}.damaged"));
    assert!(moved.lines().all(|line| line == "torn"), "{moved}");
}

/// Has a reader tidy the file, by wasting enough of it.
fn tidy(sandbox: &Sandbox) {
    let text = "x ".repeat(7000);
    let id = sandbox.column(&["notable", "add", &text], "id").remove(0);
    sandbox.ok(&["notable", "resolve", &id]);
    sandbox.ok(&["notable", "list"]);
    assert_lacks(&sandbox.read(LIVE), &id);
}

fn only_record(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(LIVE)).unwrap()
}

fn archive_text(sandbox: &Sandbox) -> String {
    let days = fs::read_dir(sandbox.path(ARCHIVE)).unwrap();
    days.map(|day| sandbox.read(day.unwrap().path())).collect()
}

fn edit(session: &Session<'_>, path: &str) -> String {
    session.tool("Edit", json!({"file_path": path}))
}

#[test]
fn unknown_fields_survive_every_rewrite() {
    for rewrite in [repair, tidy] {
        let sandbox = Sandbox::with_git();
        start_with_unknown_fields(&sandbox);
        rewrite(&sandbox);
        assert_has_unknown_fields(&only_record(&sandbox), &LEVELS);
    }
}

#[test]
fn unknown_fields_survive_updates_by_commands_and_hooks() {
    let sandbox = Sandbox::with_git();
    start_with_unknown_fields(&sandbox);
    sandbox.ok(&split_words("activity update New --agent ada --path docs"));
    edit(&Session::new(&sandbox, "claude", "bo"), "README.md");
    repair(&sandbox);

    assert_has_unknown_fields(&only_record(&sandbox), &LEVELS);
    let row = sandbox.rows(&["activity", "list"]).remove(0);
    assert_eq!(row["paths"], json!(["src/*.rs", "docs", "README.md"]));
    assert_lacks(&row.to_string(), "newer");
}

#[test]
fn an_agents_first_edit_keeps_the_unknown_fields_of_its_empty_group() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&split_words("activity start Work --agent ada"));
    let record = sandbox.read(LIVE);
    sandbox.write(LIVE, record.replace(r#""paths""#, r#""newer":1,"paths""#));
    sandbox.ok(&split_words("activity update Later --agent ada"));
    edit(&Session::new(&sandbox, "claude", "ada"), "a.rs");
    repair(&sandbox);

    let group = &only_record(&sandbox)["claims"][0];
    assert_eq!(group["paths"], json!(["a.rs"]));
    assert_eq!(group["newer"], 1);
}

#[test]
fn unknown_fields_go_into_the_archive() {
    let sandbox = Sandbox::with_git();
    start_with_unknown_fields(&sandbox);
    sandbox.ok(&["activity", "done"]);
    let with_field = r#""reason":"ended","newer":{"level":"/archived"}"#;
    let records = sandbox.read(LIVE);
    sandbox.write(LIVE, records.replace(r#""reason":"ended""#, with_field));
    repair(&sandbox);

    let record = serde_json::from_str(&archive_text(&sandbox)).unwrap();
    assert_has_unknown_fields(&record, &LEVELS);
    assert_has_unknown_fields(&record, &["/archived"]);
    assert_lacks(
        &sandbox.ok(&split_words("activity list --archived --json")),
        "newer",
    );
}

#[test]
fn unknown_fields_reach_other_clones_unless_they_are_local_or_secret() {
    let hub = Hub::new();
    let [here, there] = hub.clones();
    start_with_unknown_fields(&here);
    let mut record = only_record(&here);
    record["credential"] = json!(TOKEN);
    here.write(LIVE, format!("{record}\n"));
    sync_all(&[&here, &there]);

    let shared_levels = ["", "/claims/0", "/claims/0/paths/0"];
    assert_has_unknown_fields(&only_record(&there), &shared_levels);
    assert_lacks(&hub.all_sent(), "/watch");
    assert_lacks(&hub.all_sent(), TOKEN);
    assert_eq!(only_record(&here), record);
    assert_has(&here.sync(&[]).stderr, "sent nothing");
}

/// Copies of an activity's record, each with an id of its own and a name that we do not know.
fn records_with_unknown_names(record: &str, id: &str) -> Vec<String> {
    let archived = r#""archived":{"at":1,"reason":"superseded"},"branch""#;
    let changes = [
        (r#""activity""#, r#""lease""#),
        (r#""medium""#, r#""dire""#),
        (r#""branch""#, r#""status":"paused","branch""#),
        (r#""branch""#, archived),
        (r#""glob""#, r#""regex""#),
    ];
    let mut records = vec![OTHER_KIND.to_owned()];
    for (number, (old, new)) in changes.into_iter().enumerate() {
        let changed = record.replace(old, new).replace("ada", "stranger");
        records.push(changed.replace(id, &format!("{number:010}")));
    }
    records
}

/// Starts an activity, and adds records that only a newer version can read. Returns those.
fn start_beside_unknown_records(sandbox: &Sandbox) -> Vec<String> {
    let record = start_activity(sandbox);
    let id = record["id"].as_str().unwrap();
    let records = records_with_unknown_names(sandbox.read(LIVE).trim_end(), id);
    for record in &records {
        append_line(sandbox, record);
    }
    records
}

#[test]
fn records_with_unknown_names_are_not_shown_or_warned_of() {
    let sandbox = Sandbox::with_git();
    start_beside_unknown_records(&sandbox);

    for command in ["activity list", "activity check src/a.rs", "brief src/a.rs"] {
        let output = sandbox.run(&split_words(command)).success();
        assert_has(&output.stdout, "ada");
        assert_lacks(&output.stdout, "stranger");
        assert_lacks(&(output.stdout + &output.stderr), "damaged");
    }
    assert_lacks(&sandbox.ok(&["doctor"]), "damaged");
    let reply = edit(&Session::new(&sandbox, "claude", "bo"), "src/a.rs");
    assert_has(&reply, "ada");
    assert_lacks(&reply, "stranger");
}

#[test]
fn records_with_unknown_names_are_kept_byte_for_byte() {
    for rewrite in [repair, tidy] {
        let sandbox = Sandbox::with_git();
        let records = start_beside_unknown_records(&sandbox);
        sandbox.ok(&["activity", "done"]);
        rewrite(&sandbox);
        assert_eq!(Vec::from_iter(sandbox.read(LIVE).lines()), records);
    }
}

/// Starts an activity, and adds a record that gives it an unknown status. Returns that record.
fn start_and_pause(sandbox: &Sandbox) -> String {
    let mut record = start_activity(sandbox);
    record["status"] = json!("paused");
    append_line(sandbox, &record.to_string());
    record.to_string()
}

#[test]
fn an_item_is_hidden_while_its_last_record_is_unknown() {
    let sandbox = Sandbox::with_git();
    let paused = start_and_pause(&sandbox);
    let before = sandbox.read(LIVE);
    repair(&sandbox);
    assert_eq!(sandbox.read(LIVE), before);
    assert_eq!(sandbox.ok(&["activity", "list"]), "");
    assert_eq!(sandbox.ok(&["activity", "check", "src/a.rs"]), "");

    // Once it is active again, the record in between stays in front of it, even in the archive.
    append_line(&sandbox, &paused.replace("paused", "active"));
    repair(&sandbox);
    assert_eq!(sandbox.read(LIVE).lines().next(), Some(paused.as_str()));
    assert_has(&sandbox.ok(&["activity", "list"]), "Work");
    sandbox.ok(&["activity", "done"]);
    repair(&sandbox);
    assert_eq!(sandbox.read(LIVE), "");
    assert_eq!(archive_text(&sandbox).lines().next(), Some(paused.as_str()));
}

#[test]
fn sync_does_not_bring_back_an_earlier_state_of_a_hidden_item() {
    let hub = Hub::new();
    let [here, there] = hub.clones();
    start_activity(&here);
    sync_all(&[&here, &there]);
    let mut record = only_record(&there);
    record["status"] = json!("paused");
    append_line(&there, &record.to_string());

    let before = there.read(LIVE);
    sync_all(&[&here, &there]);
    assert_eq!(there.read(LIVE), before);
}

#[test]
fn doctor_notes_records_with_unknown_names() {
    let sandbox = Sandbox::with_git();
    start_beside_unknown_records(&sandbox);
    let output = sandbox.ok(&["doctor"]);
    let line = output.lines().find(|line| line.contains("has 6 records"));
    assert!(
        line.is_some_and(|line| line.starts_with("note")),
        "{output}"
    );
}

#[test]
fn sync_leaves_unknown_records_in_the_queue_of_ended_items() {
    const ENDED: &str = ".ctxlog/.local/sync/ended";
    let hub = Hub::new();
    let [here] = hub.clones();
    start_activity(&here);
    here.sync(&[]);
    here.ok(&["activity", "done"]);
    repair(&here);
    let known = here.read(ENDED);
    let unknown = known.replace(r#""ended""#, r#""superseded""#);
    let expired = r#"{"kind":"lease","expires":1}"#;
    here.write(ENDED, format!("{unknown}torn\n{expired}\n{known}"));

    here.sync(&[]);
    assert_eq!(here.read(ENDED), unknown);
}
