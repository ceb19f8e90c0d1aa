//! Writing the notes on why commits were made.

use std::path::Path;

use super::{Reporter, sessions};
use crate::config::Knowledge;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::knowledge::learn::{Learner, Mode, Outcome};
use crate::knowledge::provider::Model;
use crate::knowledge::watch;

/// Which commits to learn.
#[derive(Clone, Copy)]
pub enum Commits<'a> {
    /// This one, whose note is written anew if it has one.
    One(&'a str),
    /// Those of `A..B` that have no note yet.
    Range(&'a str),
}

pub struct LearnRequest<'a> {
    /// A folder of the repository.
    pub folder: &'a Path,
    pub commits: Commits<'a>,
    /// Whether only to show what would be sent to the model.
    pub dry_run: bool,
    /// Whether a range also takes the commits that were given up.
    pub retry: bool,
}

/// Hears of each commit as it is done, because a model may take minutes for one.
pub trait LearnVisitor: Reporter {
    fn empty_range(&mut self);

    /// `prefix` says which of several commits or repositories this is. It is empty for just one.
    fn learnt(&mut self, prefix: &str, commit: &Oid, outcome: Outcome) -> Result<()>;
}

/// A range goes on past a commit that fails on its own, and stops at a failure that all would meet.
pub fn learn(
    context: &Context<'_>,
    settings: &Knowledge,
    request: &LearnRequest<'_>,
    visitor: &mut impl LearnVisitor,
) -> Result<()> {
    let repository = Repository::open(request.folder)?;
    let commits = match request.commits {
        Commits::One(name) => vec![repository.commit_named(name)?],
        Commits::Range(range) => repository.range(range)?,
    };
    if commits.is_empty() {
        visitor.empty_range();
    }
    let store = context.store_for(&repository)?;
    let catalog = sessions::open_with_cache_in(&store, context, visitor);
    let sessions = catalog.sessions();
    let mut learner = Learner::new(&store, &repository, settings, &sessions, context.env)?;

    let mode = request.mode();
    for (index, commit) in commits.iter().enumerate() {
        let outcome = learner.learn(commit, mode, context.now);
        match request.commits {
            Commits::One(_) => match outcome? {
                Outcome::Failed(error) | Outcome::GivenUp(error) => return Err(error),
                outcome => visitor.learnt("", commit, outcome)?,
            },
            Commits::Range(_) => {
                let prefix = format!("[{}/{}] ", index + 1, commits.len());
                let outcome = outcome.map_err(|error| range_stopped(&prefix, commit, error))?;
                visitor.learnt(&prefix, commit, outcome)?;
            }
        }
    }
    Ok(())
}

impl LearnRequest<'_> {
    fn mode(&self) -> Mode {
        if self.dry_run {
            return Mode::DryRun;
        }
        match self.commits {
            Commits::One(_) => Mode::Rewrite,
            Commits::Range(_) => resuming(self.retry),
        }
    }
}

fn resuming(retry: bool) -> Mode {
    if retry { Mode::Retry } else { Mode::Resume }
}

fn range_stopped(prefix: &str, commit: &Oid, cause: Error) -> Error {
    let message = format!("{prefix}{:.12}: {cause}", commit.as_str());
    let hint = format!(
        "{}; then run the same command again, and it continues from this commit",
        cause.hint().unwrap_or("fix that")
    );
    Error::new(message).with_flag_hint(hint).with_source(cause)
}

/// Learns the new commits of every watched repository. One that fails does not stop the others.
pub fn learn_watched(
    context: &Context<'_>,
    settings: &Knowledge,
    retry: bool,
    visitor: &mut impl LearnVisitor,
) {
    let mode = resuming(retry);
    watch::learn_new(
        settings,
        context.env,
        mode,
        context.now,
        &mut |top, learnt| {
            let prefix = format!("{}: ", top.display());
            let shown =
                learnt.and_then(|learnt| visitor.learnt(&prefix, &learnt.oid, learnt.outcome));
            // The notes are the point, so learning goes on even if the output has failed.
            let _ = visitor.carry_on(shown);
        },
    );
}

/// The model's answer to a trial prompt, or `None` if the provider needs no model.
pub fn test_model(context: &Context<'_>, settings: &Knowledge) -> Result<Option<String>> {
    let Some(model) = Model::chosen(settings, context.env)? else {
        return Ok(None);
    };
    model.trial().map(Some)
}
