//! What recall knows about the English in which developers ask.

use std::sync::LazyLock;

use super::words::{self, Term};
use crate::text::terms;

/// Each line is a group of words of which a person who asks weeks later may pick any. They add to
/// the groups that every ranked search has.
const SYNONYMS: &[&str] = &[
    "fix repair patch mend remediate remediation resolve",
    "bug problem issue defect fault regression",
    "fail error crash break",
    "slow latency performance speed",
    "hang freeze stuck deadlock stall",
    "flaky intermittent random",
    "disappear vanish missing hide lose",
    "show display render appear visible",
    "duplicate twice double dedupe deduplicate",
    "wrong incorrect invalid mismatch",
    "stale outdated old obsolete",
    "previous past earlier history",
    "again rerun retry repeat",
    "start begin launch startup boot",
    "stop cancel abort kill shutdown",
    "save store persist",
    "load fetch retrieve",
    "switch migrate replace move",
    "revert undo rollback overwrite",
    "split divide batch chunk",
    "merge combine join consolidate",
    "group organize categorize category",
    "sort order rank",
    "compare comparison diff delta",
    "confirm confirmation sure approve",
    "shorten concise verbose truncate trim",
    "name title label",
    "field property attribute column",
    "url address link",
    "page screen view tab",
    "dialog modal popup",
    "icon logo image picture",
    "color theme style",
    "chart plot graph",
    "browser web ui frontend dashboard",
    "server backend api",
    "cli terminal command",
    "binary executable bundle",
    "release publish deploy ship",
    "repo repository project",
    "ai llm model agent assistant",
    "user human person",
    "score rating grade evaluate",
    "cost price spend",
    "memory ram heap allocation",
    "secret password credential token key",
    "permission access role",
    "notify notification alert warning",
    "background async worker",
    "schedule cron periodic interval",
    "automatic auto automatically",
    "multiple several many",
    "empty blank",
    "big large huge",
];

/// These are rare in technical text, so they would seem to say much. In a question they say little.
const EVERYDAY_WORDS: &str = "act actually ago already always anymore anything around away back bad \
    became become bit call called came come comes could decide decided discuss discussed doing done down \
    during each earlier end ended else enough even ever every everything exactly extra far few first \
    gave getting give go goes going gone good happen happened idea instead keep keeps kept know last like \
    little long look looked looking lot made make many might more most much must need needed needs never \
    new none nothing off once one only other out over own put real really remember right said same say \
    says see seem seemed set single someone something still stuff such take talk talked tell thing things \
    think though thought through time too took tried try turn turned under until use used using very want \
    wanted way well went whether whole without work worked";

static GROUPS: LazyLock<Vec<Vec<Term>>> = LazyLock::new(|| {
    let groups = SYNONYMS
        .iter()
        .map(|group| group.split(' ').map(words::term).collect());
    groups.collect()
});

/// The terms of the other words for a word in lower case, each once.
pub fn synonyms(word: &str) -> Vec<Term> {
    let own = words::term(word);
    let shared = terms::synonym_words(terms::term(word));
    let mut synonyms: Vec<Term> = shared.into_iter().map(words::term).collect();
    for group in GROUPS.iter().filter(|group| group.contains(&own)) {
        synonyms.extend(group);
    }
    synonyms.retain(|term| *term != own);
    synonyms.sort_unstable();
    synonyms.dedup();
    synonyms
}

pub fn is_everyday(word: &str) -> bool {
    EVERYDAY_WORDS.split(' ').any(|known| known == word)
}
