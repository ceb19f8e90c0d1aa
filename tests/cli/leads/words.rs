//! A brief's task is analysed as history's search analyses a plan.

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

#[test]
fn a_synonym_finds_an_entry_as_it_finds_a_revert() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.append("work", "caching the config broke reloads");
    sandbox.append("work", "the parser is done");

    let page = sandbox.ok(&["brief", "--task", "memoize"]);
    assert_has(&page, "Memoise the settings loader");
    assert_has(&page, "caching the config broke reloads");
    assert_lacks(&page, "the parser is done");
}

#[test]
fn one_synonym_among_several_words_is_no_lead() {
    let sandbox = Sandbox::new();
    sandbox.append("work", "support for themes");
    sandbox.append("work", "uploads time out");

    let page = sandbox.ok(&["brief", "--task", "add retries to uploads"]);
    assert_has(&page, "uploads time out");
    assert_lacks(&page, "support for themes");
}
