//! Where history's cache lies, whom it answers for, and what happens when it cannot be read.

use std::fs;

use twox_hash::XxHash3_64;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const PIECES: &str = ".ctxlog/.local/cache/history/pieces";
const OTHER_REPOSITORY: &str =
    "git init -q ../other; cd ../other; write a.py 'a = 1'; commit Start";

#[test]
fn the_cache_goes_into_the_named_store() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let brief = sandbox.ok(&["brief", "--dir", "../elsewhere", "src/config.py"]);
    assert_has(&brief, "was reverted");
    assert!(sandbox.path("../elsewhere/.local/cache/history").is_dir());
    assert!(!sandbox.path(".ctxlog").exists());
}

#[test]
fn one_repository_s_cache_never_answers_for_another() {
    for store in ["../shared", ".ctxlog", "../other/.ctxlog"] {
        let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE}{OTHER_REPOSITORY}"));
        let use_store = format!("export CTXLOG_DIR=$(realpath -m {store})");
        let own = sandbox.script(&format!(
            "{use_store}; $CTXLOG history --json; $CTXLOG doctor"
        ));
        assert_has(&own, "1 standing revert");
        let other = sandbox.script(&format!("{use_store}; cd ../other; $CTXLOG doctor"));
        assert_has(&other, "there is no index");
        assert_lacks(&other, "standing revert");
    }
}

#[test]
fn tidying_leaves_another_repository_s_cache() {
    let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE}{OTHER_REPOSITORY}"));
    let doctor = sandbox.script(
        "export CTXLOG_DIR=$PWD/.ctxlog
        (cd ../other; $CTXLOG history --json)
        find .ctxlog/.local/cache -exec touch -t 200001010000 {} +
        $CTXLOG history --json
        cd ../other; $CTXLOG doctor",
    );
    assert_has(&doctor, "the index is current");
}

/// Makes `text` in the cached index invalid UTF-8, and mends the checksum. The index then looks
/// like one that was written with another layout.
fn spoil_index(sandbox: &Sandbox, text: &str) {
    let found = sandbox.script(&format!("grep -l '{text}' {PIECES}/*"));
    let path = sandbox.path(found.trim());
    let mut bytes = fs::read(&path).unwrap();
    let start = memchr::memmem::find(&bytes, text.as_bytes()).unwrap();
    bytes[start] = 0xFF;
    let (contents, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = XxHash3_64::oneshot(contents).to_le_bytes();
    fs::write(path, bytes).unwrap();
}

#[test]
fn an_index_whose_summaries_do_not_decode_counts_as_missing() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let expected = sandbox.events();
    spoil_index(&sandbox, "Memoise");
    assert_eq!(sandbox.events(), expected);

    spoil_index(&sandbox, "Memoise");
    sandbox.script("commit Later");
    assert_eq!(sandbox.events()[1..], expected);
}

#[test]
fn an_index_whose_details_do_not_decode_is_thrown_away() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let search = ["history", "search", "cache"];
    let expected = sandbox.ok(&search);
    spoil_index(&sandbox, "src/config.py");
    assert_has(&sandbox.ok(&search), "REVERTED");
    assert_eq!(sandbox.ok(&search), expected);
}
