//! Where to sync and what to share. It is kept in git's config, which no file of a repository's can set.

use clap::ValueEnum;

use crate::error::{Error, Result};
use crate::git::{self, Repository, Setting};

const REMOTE: &str = "ctxlog.remote";
const REFERENCE: &str = "ctxlog.ref";
const SHARE: &str = "ctxlog.share";
const USUAL: [(&str, &str); 3] = [
    (REMOTE, "origin"),
    (REFERENCE, "refs/ctxlog/v1"),
    (SHARE, "none"),
];

/// What goes only if the user says so.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Share {
    /// Notes on commits
    Notes,
    /// Activities that hooks started on branches that the remote lacks
    Unpushed,
    /// Neither
    None,
}

crate::text::display_by_name!(Share);

/// What the user gave. The rest is as it was remembered.
#[derive(Default)]
pub struct Choices {
    pub remote: Option<String>,
    pub reference: Option<String>,
    pub share: Vec<Share>,
}

pub struct Settings {
    pub remote: String,
    pub reference: String,
    pub share: Vec<Share>,
    changed: Vec<(&'static str, String)>,
}

impl Settings {
    pub fn of(repository: &Repository, choices: Choices) -> Result<Self> {
        let stored = repository.settings(r"^(ctxlog\..*|remote\..*\.url)$")?;
        let share: Vec<String> = choices.share.iter().map(Share::to_string).collect();
        let mut given = [
            choices.remote,
            choices.reference,
            (!share.is_empty()).then(|| share.join(",")),
        ]
        .into_iter();
        let mut changed = Vec::new();
        let [remote, reference, share] = USUAL.map(|(name, usual)| {
            let old = stored
                .iter()
                .rfind(|setting| setting.name == name)
                .map_or(usual, |setting| &setting.value);
            let new = given.next().flatten().filter(|new| new != old);
            changed.extend(new.clone().map(|new| (name, new)));
            new.unwrap_or_else(|| old.to_owned())
        });
        let remotes = stored
            .iter()
            .filter_map(|Setting { name, .. }| name.strip_prefix("remote.")?.strip_suffix(".url"));
        let remotes: Vec<&str> = remotes.collect();
        if !remotes.contains(&remote.as_str()) {
            let hint = match remotes.is_empty() {
                true => "add one with `git remote add origin URL`".to_owned(),
                false => format!("name one with --remote: {}", remotes.join(", ")),
            };
            return Err(
                Error::new(format!("this repository has no remote {remote:?}")).with_hint(hint),
            );
        }
        let rest = reference
            .strip_prefix("refs/")
            .filter(|rest| rest.contains('/') && git::is_branch_name(rest));
        if rest.is_none_or(|rest| {
            ["tags/", "remotes/", "replace/"]
                .iter()
                .any(|kind| rest.starts_with(kind))
        }) {
            return Err(
                Error::new(format!("cannot sync through {reference:?}")).with_hint(
                    "give a whole ref that is no tag, such as refs/ctxlog/v1 or refs/heads/ctxlog",
                ),
            );
        }
        let words = share
            .split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty());
        let share = words
            .map(|word| Share::from_str(word, true))
            .collect::<Result<_, _>>()
            .map_err(|_| {
                Error::new(format!("git's setting {SHARE} is {share:?}"))
                    .with_hint("give --share notes, unpushed or none")
            })?;
        Ok(Self {
            remote,
            reference,
            share,
            changed,
        })
    }

    /// What the user no longer shares must stay here, however this sync ends.
    pub fn remember_share(&mut self, repository: &Repository) -> Result<()> {
        let mut share = self.changed.extract_if(.., |(name, _)| *name == SHARE);
        share.try_for_each(|(name, value)| repository.set_setting(name, &value))
    }

    pub fn remember(&mut self, repository: &Repository) -> Result<()> {
        self.changed
            .drain(..)
            .try_for_each(|(name, value)| repository.set_setting(name, &value))
    }

    pub fn target(&self) -> String {
        format!("{} {}", self.remote, self.reference)
    }
}
