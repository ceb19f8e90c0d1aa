//! What the passing of time does, with a clock that is passed in.

use std::path::Path;

use super::*;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn caller(agent: &str) -> Caller {
    Caller {
        agent: agent.to_owned(),
        branch: "b".to_owned(),
        session: None,
        is_hook: false,
        is_worker: false,
    }
}

fn at<'a>(store: &'a Store, seconds: i64) -> Worklog<'a> {
    Worklog::open(store, Path::new("/"), Timestamp(1_800_000_000 + seconds))
}

/// How many entries are live and archived.
fn counts(worklog: &Worklog<'_>) -> (usize, usize) {
    let entries = worklog.load().unwrap().entries;
    (
        entries.iter().filter(|entry| entry.is_live()).count(),
        worklog.archived(entries).unwrap().len(),
    )
}

#[test]
fn entries_expire_and_are_purged_whether_or_not_they_were_tidied() {
    for tidies in [false, true] {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::at(dir.path().to_owned()).unwrap();
        let first = at(&store, 0)
            .start(&caller("a"), ActivityUpdate::default())
            .unwrap()
            .activity
            .id;
        let caveat = NewNotable {
            text: "t".into(),
            paths: Vec::new(),
            area: String::new(),
            importance: Level::Low,
            ttl: None,
        };
        at(&store, 0).add_notable(&caller("a"), caveat).unwrap();
        assert_eq!(
            at(&store, DAY - 1)
                .update(&caller("a"), ActivityUpdate::default())
                .unwrap()
                .activity
                .id,
            first
        );
        for (seconds, expected) in [
            (2 * DAY - 2, (2, 0)),
            (2 * DAY - 1, (1, 1)),
            (7 * DAY, (0, 2)),
            (9 * DAY - 1, (0, 1)),
            (15 * DAY, (0, 0)),
        ] {
            assert!(!tidies || at(&store, seconds).tidy().is_ok());
            assert_eq!(counts(&at(&store, seconds)), expected, "{seconds}");
        }
        let files =
            crate::paths::files_below(&store.local().dir().join("worklog"), |_| true).unwrap();
        assert_eq!(files, [Path::new("live.jsonl")]);
        assert_ne!(
            at(&store, 15 * DAY)
                .start(&caller("a"), ActivityUpdate::default())
                .unwrap()
                .activity
                .id,
            first
        );
    }
}

#[test]
fn edited_files_lapse_a_day_after_their_last_edit_and_named_ones_stay() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::at(dir.path().to_owned()).unwrap();
    let named = ActivityUpdate {
        paths: vec![PathPattern::Path("named".into())],
        ..ActivityUpdate::default()
    };
    at(&store, 0).start(&caller("a"), named).unwrap();
    at(&store, 0)
        .touch(
            &["old".into(), "busy".into(), "named".into()],
            &caller("a"),
            true,
        )
        .unwrap();
    for minute in 1..=1000 {
        at(&store, 90 * minute)
            .touch(&["busy".into()], &caller("a"), true)
            .unwrap();
    }
    let later = at(&store, 25 * HOUR);
    assert!(later.live_path().unwrap().metadata().unwrap().len() < 70_000);
    assert_eq!(later.load().unwrap().entries[0].paths(), ["named", "busy"]);
    assert_eq!(
        later.touch(&["busy".into()], &caller("b"), false).unwrap()[0].since,
        at(&store, 0).now
    );
}

#[test]
fn skimming_finds_what_parsing_everything_does() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::at(dir.path().to_owned()).unwrap();
    let worklog = at(&store, 0);
    let typed = [
        ".", "a", "a/", "ab", "a/b", "a/c", "a/b/c", "a/é\"", "a/*", "a*/b", "**/c", "{a,x}/b",
        "a/[bc]", "x/y",
    ];
    let targets = typed.map(|path| worklog.workspace.target(path).unwrap());
    for (n, target) in targets.iter().enumerate() {
        let who = Caller {
            branch: n.to_string(),
            ..caller("a")
        };
        worklog
            .start(
                &who,
                ActivityUpdate {
                    paths: vec![target.clone()],
                    ..ActivityUpdate::default()
                },
            )
            .unwrap();
        worklog.touch(&["elsewhere".into()], &who, true).unwrap();
    }
    let lines = |overlaps: Vec<Overlap>| {
        overlaps
            .iter()
            .map(|it| it.line(worklog.now, 9))
            .collect::<Vec<_>>()
    };
    for target in targets.chunks(1) {
        let parsed = worklog.overlaps(&worklog.load().unwrap().entries, target, &caller("b"));
        assert_eq!(
            lines(worklog.check(target, &caller("b")).unwrap().0),
            lines(parsed),
            "{target:?}"
        );
    }
}
