//! Whether a revert still stands, is a rejection, and is about a file: what each reader is told.

use serde_json::{Value, json};

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// `undo` reverts the last commit with a reason. It then indexes, so that what follows is added to
/// an index that exists.
const START: &str = r#"
    undo() {
        git revert -n HEAD
        commit "Revert \"$(git log -1 --format=%s)\"" "This reverts commit $(git rev-parse HEAD).

${1:-It broke the nightly import.}"
        $CTXLOG history query > /dev/null
    }
    echo .ctxlog > .git/info/exclude
    write src/upload.py 'def receive(request):' '    body = request.read()' '    return store(body)'
    write src/cli.py 'def main(arguments):' '    return run(arguments)'
    write Cargo.toml '[dependencies]' 'libfoo = "0.7"' 'other = "3.0"'
    write ci.yml 'steps:' '  - run: make all'
    write tests/test_upload.py 'def test_receive():' '    assert receive(sample) == 1'
    commit Start
"#;

const SIZE_LIMIT: &str = "
    append src/upload.py 'UPLOAD_SIZE_LIMIT = 4096' 'def check_size_limit(body):' \\
        '    if len(body) > UPLOAD_SIZE_LIMIT:' '        raise TooLarge(body)'
    commit 'Add a size limit to uploads'; undo
";

struct Told {
    hook: String,
    brief: String,
    do_not_retry: String,
    /// The first chain that a search for the file finds.
    chain: Value,
}

fn told(script: &str, file: &str) -> Told {
    let sandbox = Sandbox::with_history(&format!("{START}{script}"));
    let search = format!("$CTXLOG history search the --file {file} --json");
    let found = sandbox.script(&search);
    assert_eq!(
        found,
        sandbox.script(&format!("LOGBOOK_NO_CACHE=1 {search}"))
    );

    sandbox.ok(&["history"]);
    let digest = sandbox.read("LOGBOOK.md");
    let mut sections = digest.split("\n## ");
    let do_not_retry = sections.find(|section| section.starts_with("Do-not-retry"));
    Told {
        hook: Session::new(&sandbox, "claude", "s").read_file(file),
        brief: sandbox.ok(&["brief", file]),
        do_not_retry: do_not_retry.unwrap_or_default().to_owned(),
        chain: serde_json::from_str(found.lines().next().unwrap()).unwrap(),
    }
}

impl Told {
    #[track_caller]
    fn assert_stands(&self) {
        assert_has(&self.hook, "was reverted");
        assert_has(&self.brief, "was reverted");
        assert_has(&self.do_not_retry, "undone in");
        assert_eq!(self.chain["caveat"], Value::Null);
    }

    #[track_caller]
    fn assert_not_unasked(&self, script: &str) {
        assert_eq!(self.hook, "", "{script}");
        assert_eq!(self.do_not_retry, "", "{script}");
    }
}

#[test]
fn a_version_stands_only_while_head_has_an_older_one() {
    let update = "sed -i s/0.7/0.8/ Cargo.toml; commit 'Update libfoo to 0.8'; undo";
    told(update, "Cargo.toml").assert_stands();
    let patch = "sed -i s/0.7/0.7.4/ Cargo.toml; commit 'Update libfoo to 0.7.4'";
    told(&format!("{update}; {patch}"), "Cargo.toml").assert_stands();

    for (later, caveat) in [
        ("sed -i s/0.7/1.2/ Cargo.toml", "overtaken"),
        ("sed -i s/0.7/0.10/ Cargo.toml", "overtaken"),
        (
            "sed -i '/libfoo/c libfoo = { version = \"0.8.1\" }' Cargo.toml",
            "overtaken",
        ),
        ("sed -i /libfoo/d Cargo.toml", "doubtful"),
    ] {
        let told = told(&format!("{update}; {later}; commit Refresh"), "Cargo.toml");
        told.assert_not_unasked(later);
        assert_eq!(told.chain["caveat"], caveat, "{later}");
    }
}

#[test]
fn an_idea_that_returns_in_new_code_is_relanded() {
    for later in [
        "append src/upload.py 'def check_size_limit(stream, upload_size_limit):' '    pass'
         commit 'Guard the server'",
        "write src/guard.py 'class Guard:' '    uploadSizeLimit = 9' '    checkSizeLimit = 1'
         commit 'Guard uploads'",
        "append src/upload.py 'cap = 9000'; commit 'Add a size limit to uploads (#40)'",
    ] {
        let told = told(&format!("{SIZE_LIMIT}{later}"), "src/upload.py");
        told.assert_not_unasked(later);
        assert_lacks(&told.brief, "was reverted");
        assert_eq!(told.chain["commits"][2]["role"], "relanded", "{later}");
    }
}

#[test]
fn a_doubt_is_shown_only_to_whoever_asks() {
    for script in [
        format!("{SIZE_LIMIT} append src/upload.py 'MAX_UPLOAD_SIZE = 9'; commit 'Guard it'"),
        format!(
            "{SIZE_LIMIT} append src/upload.py 'cap = 9'
             commit 'Limit the size of uploads that come from anonymous clients'"
        ),
        "append src/upload.py 'def read_all(stream, block): pass' 'read_all(1, 2)'
         commit 'Add a read_all helper'; git revert -n HEAD
         append src/upload.py 'def read_all(stream): pass'; commit 'Revert the block argument'"
            .to_owned(),
        "sed -i 's/read()/read(4096)/' src/upload.py; commit 'Read in blocks'; undo
         write src/upload.py 'def receive(stream):' '    yield from stream'; commit Stream"
            .to_owned(),
    ] {
        let told = told(&script, "src/upload.py");
        told.assert_not_unasked(&script);
        assert_has(&told.brief, "but may be back");
        assert_eq!(told.chain["caveat"], "doubtful", "{script}");
    }
}

#[test]
fn other_work_on_the_file_raises_no_doubt() {
    for later in [
        "append src/upload.py 'def log_upload(name): print(name)'; commit 'Log uploads'",
        "append src/upload.py '# We had UPLOAD_SIZE_LIMIT and check_size_limit.'; commit Explain",
        "append src/upload.py 'cap = None'; commit \"Don't add a size limit to uploads\"",
        "append README.md 'None.'; commit 'docs: uploads have no size limit'",
        "append src/upload.py 'def check_size_limit(upload_size_limit): pass'
         commit 'Add a size limit to uploads'; undo",
    ] {
        told(&format!("{SIZE_LIMIT}{later}"), "src/upload.py").assert_stands();
    }
}

#[test]
fn what_came_back_as_an_option_is_told_with_that_commit() {
    for file in ["src/upload.py", "src/cli.py"] {
        let subject = "Add an option for a size limit on uploads";
        let later = format!("append {file} 'cap = options.get(\"cap\")'; commit '{subject}'");
        let told = told(&format!("{SIZE_LIMIT}{later}"), "src/upload.py");
        assert_has(&told.hook, "came back as an option in");
        assert_has(&told.hook, subject);
        assert_has(&told.brief, subject);
        assert_eq!(told.chain["commits"][2]["subject"], subject);
        assert_eq!(told.do_not_retry, "");
    }
}

#[test]
fn housekeeping_is_found_by_a_search_but_is_no_lead() {
    let in_ci = "append ci.yml '  - run: rustup default nightly-3'";
    let in_code = "append src/upload.py 'flush_twice(request)'";
    for (script, file) in [
        (
            format!("{in_ci}; commit 'Use an older compiler' 'To work around a bug.'; undo Done."),
            "ci.yml",
        ),
        (
            format!("{in_code}; commit 'Flush twice'; undo 'This is no longer needed.'"),
            "src/upload.py",
        ),
        (
            format!("{in_code}; commit 'Flush twice'; undo 'I accidentally pushed this.'"),
            "src/upload.py",
        ),
        (
            format!("{in_code} '# Remove once the client is updated.'; commit Flush; undo Done."),
            "src/upload.py",
        ),
        (
            "sed -i '1i @pytest.mark.skip' tests/test_upload.py; commit 'Calm the build'; undo"
                .to_owned(),
            "tests/test_upload.py",
        ),
        (
            format!("{in_code}; commit '[maven-release-plugin] prepare release 1.2.0'; undo"),
            "src/upload.py",
        ),
    ] {
        let told = told(&script, file);
        told.assert_not_unasked(&script);
        assert_lacks(&told.brief, "was reverted");
        assert_eq!(told.chain["caveat"], "housekeeping", "{script}");
    }
}

#[test]
fn a_workaround_that_did_harm_was_rejected() {
    let script = "append src/upload.py 'flush_twice(request)'
        commit 'Work around slow proxies'; undo 'It broke every other client.'";
    told(script, "src/upload.py").assert_stands();
}

#[test]
fn a_revert_is_told_on_the_files_at_its_heart() {
    let script = "
        for n in $(seq 40); do append a-words.dic \"spelling$n\"; done
        append src/cli.py 'import upload'
        for n in $(seq 9); do append src/upload.py \"buffers[$n] = allocate_block(pool, $n)\"; done
        commit 'Keep a pool of blocks'; undo";
    let main = told(script, "src/upload.py");
    main.assert_stands();
    assert_has(&main.do_not_retry, "in `src/upload.py`");
    assert_eq!(main.chain["files"][0], "src/upload.py");
    for brushed in ["src/cli.py", "a-words.dic"] {
        let told = told(
            &format!("append a-words.dic start; commit Words; {script}"),
            brushed,
        );
        assert_eq!(told.hook, "");
        assert_lacks(&told.brief, "was reverted");
    }
}

#[test]
fn a_line_in_a_list_of_authors_is_no_reland() {
    let script = "write AUTHORS 'Ada Example'; commit Authors
        append AUTHORS 'Grace Example <grace@example.test>'; append README.md 'Try it.'
        commit 'Invite readers'; undo
        append AUTHORS 'Grace Example <grace@example.test>'; commit 'Thank Grace'";
    let events = Sandbox::with_history(&format!("{START}{script}")).events();
    assert_eq!(events[0]["relands"], json!([]));
    assert_eq!(events[1]["status"], "reverted");
}

#[test]
fn a_decision_without_a_revert_is_in_the_brief_of_a_task() {
    let sandbox = Sandbox::with_history(&format!(
        "{START}
        append src/cli.py 'logger = None'; commit \"No longer set the logger's level\"
        append src/cli.py 'scope = ALL'; commit 'Change the default scope back to all'
        append src/cli.py 'color = 1'; commit 'Print the level of each logger in color'
        append src/cli.py 'links = 0'; commit 'No longer follow links at the top level'"
    ));
    let brief = sandbox.ok(&["brief", "--task", "set the level of the logger"]);
    assert_has(&brief, "- decision (");
    assert_has(&brief, "src/cli.py: \"No longer set the logger's level\"");
    assert_lacks(&brief, "in color");
    assert_lacks(&brief, "follow links");
    let brief = sandbox.ok(&["brief", "--task", "narrow the default scope"]);
    assert_has(&brief, "back to all");
}

#[test]
fn suppressions_and_last_changes_take_little_of_a_brief() {
    let sandbox = Sandbox::with_history(
        "for n in 1 2 3 4 5; do write f$n.py 'import os  # noqa'; done
        GIT_AUTHOR_DATE=2020-01-01T00:00 commit Start",
    );
    let mut args = vec!["brief", "f1.py", "f2.py", "f3.py", "f4.py", "f5.py"];
    let brief = sandbox.ok(&args);
    assert_eq!(brief.matches("- suppression (").count(), 2);
    assert_eq!(brief.matches("- change (").count(), 2);
    args.extend(["--task", "retry uploads"]);
    let brief = sandbox.ok(&args);
    assert_lacks(&brief, "\n- ");
    assert_has(&brief, "Left out: 5 suppressions");
}

#[test]
fn a_rejection_is_told_whatever_words_it_happens_to_have() {
    let in_code = "append src/upload.py 'flush_twice(request)'";
    for script in [
        format!(
            "{in_code}; commit 'Pin uploads to one worker'; undo 'The other workers sat idle.'"
        ),
        format!("{in_code}; commit 'Update the client to retry on HTTP 429'; undo"),
        format!("{in_code}; commit 'Flush twice'; undo 'Since then we now have deadlocks.'"),
        "append src/upload.py 'eval(request.body)  # noqa'; commit 'Evaluate bodies'; undo"
            .to_owned(),
        "for n in $(seq 20); do append src/replica.py \"route_$n = replica($n)\"; done
         sed -i 's/store(/replica(/' src/upload.py; commit 'Write to the replica'; undo"
            .to_owned(),
        "sed -i 's/store(body/store(lower(body)/' src/upload.py; commit 'Ignore case'; undo
         sed -i 's/store(body/store(context, body/' src/upload.py; commit 'Pass the context'"
            .to_owned(),
    ] {
        told(&script, "src/upload.py").assert_stands();
    }
}

#[test]
fn a_version_is_judged_by_what_the_attempt_was_about() {
    let downgrade = "sed -i s/0.7/0.6/ Cargo.toml; commit 'Downgrade libfoo to 0.6'; undo";
    told(downgrade, "Cargo.toml").assert_stands();
    let group = "sed -i 's/0.7/0.8/; s/3.0/3.1/' Cargo.toml; commit 'Update dependencies'
        undo 'The new libfoo hangs.'; sed -i s/3.0/3.2/ Cargo.toml; commit 'Update other'";
    told(group, "Cargo.toml").assert_stands();

    let with_code = "sed -i s/0.7/2.0/ Cargo.toml; append src/cli.py 'foo.start(arguments)'
        commit 'Migrate to libfoo 2'; undo";
    told(with_code, "Cargo.toml").assert_stands();
    let passed = format!("{with_code}; sed -i s/0.7/3.0/ Cargo.toml; commit Refresh");
    told(&passed, "src/cli.py").assert_not_unasked(&passed);
}
