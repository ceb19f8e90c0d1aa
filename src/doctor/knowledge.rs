//! The provider, the notes on commits, and the watched repositories. No model is asked.

use super::{Finding, Level, Report};
use crate::config::Knowledge;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::knowledge::provider::Model;
use crate::knowledge::{self, NoteQuery};
use crate::store::Store;
use crate::text;

const PART: &str = "knowledge";

pub fn check(store: &Store, settings: &Knowledge, env: &Env, report: Report<'_>) -> Result<()> {
    Model::chosen(settings, env)
        .err()
        .map_or(Ok(()), |error| report(Finding::failure(PART, &error)))?;
    for top in settings
        .watched
        .iter()
        .filter(|top| Repository::open(top).is_err())
    {
        let gone = Finding::new(
            Level::Note,
            PART,
            format!(
                "{} is watched, but is no repository any more",
                top.display()
            ),
        );
        report(
            gone.at(top)
                .with_hint("unwatch it in the settings of `ctxlog view`"),
        )?;
    }
    let (notes, unread) = knowledge::find(
        store,
        Repository::discover(env.cwd()?).as_ref(),
        settings,
        &NoteQuery::default(),
        env,
    )?;
    unread.into_iter().try_for_each(|flaw| {
        report(Finding::new(Level::Problem, PART, flaw).with_hint("mend that file or delete it"))
    })?;
    let notes = text::count(notes.len() as u64, "note");
    report(Finding::new(
        Level::Ok,
        PART,
        format!("{notes}; the provider is {}", settings.provider),
    ))
}
