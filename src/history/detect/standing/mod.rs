//! Judging whether a revert still stands, and is a rejection that an agent should know of.
//!
//! 1. `revert_facts` reads each revert's own patch, for its `reason`, `names` and `versions`.
//! 2. `heart` picks the files that it is about, and `housekeeping` sets aside what is no rejection.
//! 3. `sequels` looks through the later commits for the same words and names.
//! 4. `at_head` looks through the `contents` of HEAD's files, as an `inquiry` says, and
//!    `head_finding` weighs what it finds.
//! 5. [`Case::verdict`] weighs all that.

mod at_head;
mod contents;
mod head_finding;
mod heart;
pub mod housekeeping;
mod inquiry;
mod names;
mod phrases;
mod reason;
mod restored;
mod revert_facts;
mod sequels;
mod subject;
mod versions;

use serde::{Deserialize, Serialize};

use self::at_head::AtHead;
use self::head_finding::HeadFinding;
use self::revert_facts::RevertFacts;
use self::sequels::{Likeness, Sequel, Sequels};
pub use self::subject::{introduces, is_decision, is_refactoring, is_telling};
use self::versions::Requirement;
use super::reverts::{Chain, CommitGraph, LinkedChain, Role, Standing, Status};
use crate::error::Result;
use crate::git::{Repository, TreeFile};
use crate::history::facts::records::Pos;

/// A chain as it was linked, with all that is known for judging it.
#[derive(Serialize, Deserialize)]
pub struct Case {
    pub linked: LinkedChain,
    /// One for each of its reverts, the oldest first.
    facts: Vec<RevertFacts>,
    is_housekeeping: bool,
    sequels: Sequels,
    at_head: AtHead,
}

/// A case for each chain. Those of an `earlier` index only save reading patches and files again.
pub fn open_cases(
    repository: &Repository,
    graph: &CommitGraph<'_>,
    chains: Vec<LinkedChain>,
    head_files: &[TreeFile],
    earlier: &[Case],
) -> Result<Vec<Case>> {
    let known = earlier.iter().flat_map(|case| &case.facts);
    let facts = revert_facts::of_chains(repository, graph, &chains, known)?;
    let mut cases = Vec::new();
    for (mut linked, facts) in chains.into_iter().zip(facts) {
        linked.chain.heart = heart::files(graph, &linked.chain);
        let mut case = Case {
            linked,
            facts,
            is_housekeeping: false,
            sequels: Sequels::default(),
            at_head: AtHead::default(),
        };
        if case.requirements(graph).is_some() {
            heart::add_manifests(graph, &mut case.linked.chain);
        }
        case.is_housekeeping = housekeeping::covers(graph, &case);
        cases.push(case);
    }
    sequels::choose_clues(graph, &mut cases);
    sequels::search(graph, &mut cases, 0);
    let known = earlier.iter().map(|case| case.at_head).collect();
    at_head::examine(repository, graph, &mut cases, head_files, known)?;
    Ok(cases)
}

/// Takes in the commits from `first_new` on, which are known to change no chain.
pub fn update_cases(
    repository: &Repository,
    graph: &CommitGraph<'_>,
    cases: &mut [Case],
    head_files: &[TreeFile],
    first_new: Pos,
) -> Result<()> {
    sequels::search(graph, cases, first_new);
    let known = cases.iter().map(|case| case.at_head).collect();
    at_head::examine(repository, graph, cases, head_files, known)
}

impl Case {
    fn chain(&self) -> &Chain {
        &self.linked.chain
    }

    fn revert(&self) -> Pos {
        self.chain().last(Role::Reverted).unwrap_or_default()
    }

    fn subject<'a>(&self, graph: &CommitGraph<'a>) -> &'a str {
        self.chain().tried_subject(graph.subject(self.chain().main))
    }

    /// Why the change was undone, from the latest revert that says.
    fn reason(&self) -> &str {
        let mut reasons = self.facts.iter().rev().map(|facts| facts.reason.as_str());
        reasons.find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// The versions that it asked for, or `None` if it was not about versions.
    fn requirements(&self, graph: &CommitGraph<'_>) -> Option<Vec<Requirement>> {
        let facts = self.facts.last()?;
        facts.versions.asked_for(self.subject(graph), self.reason())
    }

    /// Whether it would be told as a rejection, unless it turns out to be back.
    fn is_open(&self) -> bool {
        self.chain().status == Status::Reverted && !self.is_housekeeping
    }

    /// The chain as it stands at HEAD.
    pub fn verdict(&self, graph: &CommitGraph<'_>) -> Chain {
        let mut chain = self.chain().clone();
        chain.reason = self.reason().to_owned();
        if chain.status != Status::Reverted {
            return chain;
        }
        match self.at_head.finding {
            HeadFinding::LinesBack => chain.reland(self.linked.parallel_reland),
            HeadFinding::Overtaken => {
                chain.reland(None);
                chain.standing = Standing::Overtaken;
            }
            _ if self.is_housekeeping => chain.standing = Standing::Housekeeping,
            // Every update of a dependency has much the same words, so only its version counts.
            HeadFinding::VersionStands => {}
            HeadFinding::UnknownVersion => chain.standing = Standing::Doubtful(None),
            _ => self.weigh_new_code(graph, &mut chain),
        }
        chain
    }

    /// Decides whether the idea came back on other lines.
    fn weigh_new_code(&self, graph: &CommitGraph<'_>, chain: &mut Chain) {
        let has_most_names = matches!(self.at_head.finding, HeadFinding::MostNames { .. });
        let mut sequel = self.sequels.best();
        if let Some(pos) = at_head::commit_with_names(graph, self)
            && let Some(likeness) = self.likeness_by_names(graph, pos, has_most_names)
            && sequel.is_none_or(|by_words| likeness > by_words.likeness)
        {
            sequel = Some(Sequel { pos, likeness });
        }
        match sequel {
            Some(Sequel { pos, likeness }) => match likeness {
                Likeness::Same => chain.reland(Some(pos)),
                Likeness::Optional => chain.standing = Standing::BehindOption(pos),
                Likeness::Similar => chain.standing = Standing::Doubtful(Some(pos)),
            },
            None if self.at_head.finding == HeadFinding::Absent => {}
            None => chain.standing = Standing::Doubtful(None),
        }
    }

    /// A name may also turn up by chance, so a commit that has some needs another sign as well.
    fn likeness_by_names(
        &self,
        graph: &CommitGraph<'_>,
        pos: Pos,
        has_most_names: bool,
    ) -> Option<Likeness> {
        let is_in_same_file = sequels::is_in_same_file(graph, self, pos);
        let later = graph.subject(pos);
        let has_a_word = self.sequels.share_a_word_with(later);
        if !has_most_names {
            return (is_in_same_file && has_a_word).then_some(Likeness::Similar);
        }
        if !is_in_same_file && !has_a_word {
            return None;
        }
        if subject::adds_option_to(self.subject(graph), later) {
            return Some(Likeness::Optional);
        }
        Some(Likeness::Same)
    }
}
