//! Tests of the whole worklog that need a clock which is passed in.

use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::paths;
use crate::text::time::{DAY, HOUR};
use crate::workspace::PathPattern;

const START: i64 = 1_800_000_000;

struct Fixture {
    store: Store,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            store: Store::at(folder.path().to_owned()).unwrap(),
            _folder: folder,
        }
    }

    /// The worklog, so many seconds into the test.
    fn after(&self, seconds: i64) -> Worklog<'_> {
        Worklog::open(&self.store, Path::new("/"), Timestamp(START + seconds))
    }
}

fn caller(agent: &str) -> Caller {
    Caller {
        agent: agent.to_owned(),
        branch: "topic".to_owned(),
        job: None,
        is_hook: false,
        is_worker: false,
    }
}

/// Starts or renews the activity of a caller's branch, and returns its id.
fn start(worklog: &Worklog<'_>, caller: &Caller, paths: Vec<PathPattern>) -> String {
    let update = ActivityUpdate {
        paths,
        ..ActivityUpdate::default()
    };
    worklog.start(caller, update).unwrap().activity.id
}

fn edit(worklog: &Worklog<'_>, caller: &Caller, file: &str) {
    worklog
        .look_up_and_record(&[file.to_owned()], caller)
        .unwrap();
}

#[test]
fn items_expire_and_are_purged_whether_or_not_they_were_tidied() {
    let ada = caller("ada");
    for should_tidy in [false, true] {
        let fixture = Fixture::new();
        let first_id = start(&fixture.after(0), &ada, Vec::new());
        let notable = NewNotable {
            text: "The build is flaky".into(),
            paths: Vec::new(),
            area: String::new(),
            importance: Level::Low,
            ttl: None,
        };
        fixture.after(0).add_notable(&ada, notable).unwrap();
        let renewed = fixture
            .after(DAY - 1)
            .update(&ada, ActivityUpdate::default());
        assert_eq!(renewed.unwrap().activity.id, first_id);

        // The time, and how many items are then live and archived.
        let cases = [
            (2 * DAY - 2, 2, 0),
            (2 * DAY - 1, 1, 1),
            (7 * DAY, 0, 2),
            (9 * DAY - 1, 0, 1),
            (15 * DAY, 0, 0),
        ];
        for (seconds, live, archived) in cases {
            let worklog = fixture.after(seconds);
            if should_tidy {
                worklog.tidy().unwrap();
            }
            let items = worklog.load().unwrap().items;
            let live_items = items.iter().filter(|item| item.is_live());
            assert_eq!(live_items.count(), live, "{seconds}");
            assert_eq!(
                worklog.archived(items).unwrap().len(),
                archived,
                "{seconds}"
            );
        }
        let folder = fixture.store.local().dir().join("worklog");
        let files = paths::files_below(&folder, |_| true).unwrap();
        assert_eq!(files, [Path::new("live.jsonl")]);
        assert_ne!(start(&fixture.after(15 * DAY), &ada, Vec::new()), first_id);
    }
}

#[test]
fn edited_files_lapse_a_day_after_their_last_edit_and_named_ones_stay() {
    let fixture = Fixture::new();
    let ada = caller("ada");
    let named = PathPattern::Path("named".into());
    start(&fixture.after(0), &ada, vec![named]);
    for file in ["old", "busy", "named"] {
        edit(&fixture.after(0), &ada, file);
    }
    for round in 1..=1000 {
        edit(&fixture.after(90 * round), &ada, "busy");
    }

    let later = fixture.after(25 * HOUR);
    assert!(later.live_path().unwrap().metadata().unwrap().len() < 70_000);
    assert_eq!(later.load().unwrap().items[0].paths(), ["named", "busy"]);
    let overlaps = later.look_up(&["busy".into()], &caller("bo")).unwrap();
    assert_eq!(overlaps[0].since, Timestamp(START));
}

#[test]
fn a_renewed_edit_keeps_the_unknown_fields_of_its_group() {
    let fixture = Fixture::new();
    let ada = caller("ada");
    edit(&fixture.after(0), &ada, "a.rs");
    let path = fixture.after(0).live_path().unwrap();
    let record = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, record.replace(r#""paths""#, r#""lines":7,"paths""#)).unwrap();

    edit(&fixture.after(HOUR), &ada, "a.rs");
    fixture.after(HOUR).tidy().unwrap();
    let record = std::fs::read_to_string(&path).unwrap();
    let renewed = format!(r#""edited":{},"paths":["a.rs"],"lines":7"#, START + HOUR);
    assert!(record.contains(&renewed), "{record}");
}

#[test]
fn a_partial_load_finds_what_parsing_everything_does() {
    let fixture = Fixture::new();
    let worklog = fixture.after(0);
    let typed = [
        ".", "a", "a/", "ab", "a/b", "a/c", "a/b/c", "a/é\"", "a/*", "a*/b", "**/c", "{a,x}/b",
        "a/[bc]", "x/y",
    ];
    let targets = typed.map(|path| worklog.workspace.target(path).unwrap());
    for (number, target) in targets.iter().enumerate() {
        let on_own_branch = Caller {
            branch: number.to_string(),
            ..caller("ada")
        };
        start(&worklog, &on_own_branch, vec![target.clone()]);
        edit(&worklog, &on_own_branch, "elsewhere");
    }

    let items = worklog.load().unwrap().items;
    for target in targets.chunks(1) {
        let from_all = worklog.overlaps(&items, target, &caller("bo"));
        let from_part = worklog.check(target, &caller("bo")).unwrap().overlaps;
        let expected = show::overlap_lines(&from_all, worklog.now);
        let found = show::overlap_lines(&from_part, worklog.now);
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter(expected),
            "{target:?}"
        );
    }
}

#[test]
fn unknown_records_are_purged_like_others_if_they_say_when_they_expire() {
    let fixture = Fixture::new();
    let worklog = fixture.after(0);
    start(&worklog, &caller("ada"), Vec::new());
    let path = worklog.live_path().unwrap();
    let known = std::fs::read_to_string(&path).unwrap();
    let typo = known.replace("medium", "meduim");
    let other_kind = known.replace("activity", "lease");
    // The known record outlives the typo, and must not come back in its place.
    let long_lived = known.replace(&(START + DAY).to_string(), &(START + 30 * DAY).to_string());
    let timeless = "{\"kind\":\"lease\"}\n{\"kind\":\"lease\",\"expires\":\"soon\"}\n";
    let all = format!("{long_lived}{typo}{other_kind}{timeless}");
    std::fs::write(&path, &all).unwrap();

    fixture.after(8 * DAY - 1).tidy().unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), all);

    let loaded = fixture.after(8 * DAY).load().unwrap();
    assert!(loaded.items.is_empty());
    assert_eq!(loaded.newer_record_count(), 2);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), timeless);
}
