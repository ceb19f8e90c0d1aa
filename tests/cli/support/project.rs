//! A project in which every part has something to say, and says the same on every run.
//!
//! Commits, sessions and entries are dated in 2004. Their ids are therefore fixed, and their ages
//! are as wide in one year as in the next, which matters where a page is cut to a budget.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;
use crate::support::transcript::{START, Transcript, json_lines};

/// 2004-03-01T12:00:00Z, which is when the last commit of [`HISTORY`] is made.
const LAST_COMMIT: i64 = 1_078_142_400;

/// Reverts are given their messages here, because git's own differ between its versions.
const HISTORY: &str = r#"
    git init -q -b main --object-format=sha1
    day() { export GIT_AUTHOR_DATE="$1T12:00:00Z" GIT_COMMITTER_DATE="$1T12:00:00Z"; }
    revert_last() {
        git revert -n HEAD
        subject="Revert \"$(git log -1 --format=%s)\""
        commit "$subject" "This reverts commit $(git rev-parse HEAD).${1:+

$1}"
    }

    write src/config.py 'def load(path):' '    return parse(open(path).read())' ''
    append src/config.py 'def parse(text):' '    return text.split()'
    write src/pool.py 'def connect(url):' '    return Connection(url)'
    write tests/test_config.py 'def test_load():' '    assert load("a") == ["a"]'
    append tests/test_config.py '    assert load("b") == ["b"]' '    assert load("") == []' ''
    append tests/test_config.py 'def test_parse():' '    assert parse("a b") == ["a", "b"]'
    write README.md Hello
    day 2004-01-05; commit Start

    sed -i '1i @functools.lru_cache(maxsize=None)' src/config.py
    day 2004-01-12; commit 'Memoise the settings loader'
    day 2004-01-19; revert_last 'Edits to the file went unnoticed.'

    append src/pool.py 'retries = pool.size * 3'
    day 2004-01-26; commit 'Retry failed connections'
    day 2004-01-27; revert_last
    append src/pool.py 'retries = pool.size * 3'
    day 2004-02-02; commit 'Reland "Retry failed connections"'

    append src/config.py 'watcher = inotify.watch(settings_path, reload_settings)'
    day 2004-02-09; commit 'Reload the settings when they change'
    day 2004-02-10; revert_last 'The watcher leaked a descriptor on every reload.'

    sed -i '/load("b")/d; /load("")/d; s/^def test_parse/@pytest.mark.skip\n&/' tests/test_config.py
    day 2004-02-16; commit 'Fix the flaky tests'

    append src/config.py 'import os  # noqa'
    day 2004-03-01; commit 'Quieten the linter'
"#;

/// A repository with two standing reverts, a re-land, suppressions and a weakened test.
pub fn repository() -> Sandbox {
    let sandbox = Sandbox::with_fixed_path_length();
    sandbox.script(HISTORY);
    sandbox
}

/// [`repository`], with sessions, a note on a commit, an activity, notables and shard entries.
pub fn project() -> Sandbox {
    let sandbox = repository();
    Transcript::new(&sandbox, "0a1b2c3d-linter", LAST_COMMIT - START - 100)
        .prompt("Quieten the linter, but keep the import")
        .shell(
            "ruff check src",
            "Exit code 1\nsrc/config.py:6: unused import",
        )
        .edit("src/config.py")
        .say("The import stays, since plugins rely on it. I marked it noqa.")
        .save();
    Transcript::new(&sandbox, "4e5f6a7b-pool", LAST_COMMIT - START + 86_400)
        .prompt("Why does the pool retry three times?")
        .say("A failover takes up to three attempts.")
        .save();
    let entries = [
        json!({
            "ts": LAST_COMMIT + 60,
            "agent": "w1",
            "msg": "config.py: the settings loader is slow",
        }),
        json!({
            "ts": LAST_COMMIT + 120,
            "agent": "w2",
            "msg": "Parsing is next",
            "tags": ["plan"],
            "files": ["src/config.py"],
        }),
        json!({"ts": LAST_COMMIT + 180, "agent": "", "msg": "The pool needs a timeout"}),
    ];
    sandbox.write(".ctxlog/tasks/settings.jsonl", json_lines(&entries));
    sandbox.script(
        "$CTXLOG learn
        $CTXLOG activity start 'Rework the settings' --path src --branch rework --agent w1
        $CTXLOG notable add 'The format is frozen' --path src/config.py --importance critical --agent w2
        $CTXLOG notable add 'Staging has a small pool' --path src/pool.py --area database --agent w2",
    );
    // How long `learn` took is stored with the note, and its digits count against budgets.
    sandbox.script(
        r#"sed -i 's/"durationMs": [0-9]*/"durationMs": 0/' .ctxlog/.local/knowledge/*/*/.data/*.json"#,
    );
    fix_worklog(&sandbox);
    sandbox
}

/// Adds more important notables on `src/config.py` than any page has room for.
pub fn add_many_notables(sandbox: &Sandbox) {
    sandbox.script(
        r#"for n in $(seq 12); do
            text="Caveat $n: $(printf 'the loader reads this key, so keep it. %.0s' 1 2 3 4 5 6)"
            $CTXLOG notable add "$text" --path src/config.py --importance high --agent w3
        done"#,
    );
    fix_worklog(sandbox);
}

/// Numbers the worklog's entries in place of their random ids, and makes them five hours old.
///
/// An age in seconds would grow by a digit on a busy machine, and so move the place where a page is
/// cut.
fn fix_worklog(sandbox: &Sandbox) {
    const PATH: &str = ".ctxlog/.local/worklog/live.jsonl";
    const AGE_SECONDS: i64 = 5 * 3600 + 1800;
    let first_created = chrono::Utc::now().timestamp() - AGE_SECONDS;
    let mut entries = Vec::new();
    for (line, number) in sandbox.read(PATH).lines().zip(1..) {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        let lifetime = entry["expires"].as_i64().unwrap() - entry["created"].as_i64().unwrap();
        let created = first_created + number;
        entry["id"] = json!(format!("{number:010}"));
        entry["created"] = json!(created);
        entry["updated"] = json!(created);
        entry["expires"] = json!(created + lifetime);
        for claim in entry["claims"].as_array_mut().unwrap() {
            claim["since"] = json!(created);
        }
        entries.push(entry);
    }
    sandbox.write(PATH, json_lines(&entries));
}

/// Adds 40 reverted changes of `src/tuning.py` and 40 suppressions, more than fit on history's
/// pages.
pub fn add_long_history(sandbox: &Sandbox) {
    let reason =
        "It made the nightly import of the largest customers slower, and used more memory. ";
    let mut import = FastImport {
        stream: String::new(),
        time: LAST_COMMIT,
    };
    import.commit("Add the tuning", "src/tuning.py", "import settings");
    for n in 1..=40 {
        let subject =
            format!("Tune the buffer of stage {n} so that a whole batch of the import fits in it");
        let tuned = format!("import settings\nbuffer_of_stage_{n} = settings.batch_size * {n}");
        import.commit(&subject, "src/tuning.py", &tuned);
        let revert = format!("Revert \"{subject}\"\n\n{}", reason.repeat(2));
        import.commit(&revert, "src/tuning.py", "import settings");
        let silenced = format!("import plugin_{n}  # noqa");
        import.commit(
            &format!("Add stage {n}"),
            &format!("src/stage_{n}.py"),
            &silenced,
        );
    }
    sandbox.write("../commits", import.stream);
    sandbox.script("git fast-import --quiet < ../commits; git reset -q --hard");
}

/// Commits for `git fast-import`, which is one process where a script would start several for each.
struct FastImport {
    stream: String,
    time: i64,
}

impl FastImport {
    /// Adds a commit on `main`, an hour after the last, that writes one file.
    fn commit(&mut self, message: &str, path: &str, contents: &str) {
        let parent = if self.stream.is_empty() {
            "from refs/heads/main^0\n"
        } else {
            ""
        };
        self.time += 3600;
        let time = self.time;
        self.stream += &format!(
            "commit refs/heads/main\ncommitter Test <test@example.test> {time} +0000\n\
             data <<END\n{message}\nEND\n{parent}M 644 inline {path}\ndata <<END\n{contents}\nEND\n\n"
        );
    }
}

/// Writes the job `name` with more pins, folds, list items and actions than a wake-up has room for.
pub fn write_large_job(sandbox: &Sandbox, name: &str) {
    let mut pins = String::new();
    for n in 1..=40 {
        let origin = if n % 4 == 0 { "recorded" } else { "user" };
        let text = format!(
            "Rule {n}: {}",
            "keep \"this\" as it is. ".repeat(n * 7 % 23 + 1)
        );
        pins += &format!(
            "### {n} (after action {}) {origin}\n```\n{}\n```\n\n",
            n * 5,
            text.trim_end()
        );
    }
    let mut journal = String::new();
    for n in 1..=300 {
        journal += &format!(
            "{n}. Edit src/part_{n}.py [+files changed: src/part_{n}.py] [+batch {}: row {n}]\n",
            n % 3
        );
        if n % 10 == 0 && n <= 200 {
            journal += &format!(
                "SLEEP after {n}: the rows up to {n} are checked; next: row {}\n",
                n + 1
            );
        }
    }
    sandbox.write(format!(".ctxlog/.local/jobs/{name}/PINNED.md"), pins);
    sandbox.write(format!(".ctxlog/.local/jobs/{name}/JOURNAL.md"), journal);
}
