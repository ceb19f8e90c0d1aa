//! Where to sync and what to share.
//!
//! Invariant: these are kept in git's config, so no file that comes with a repository can set them.

use clap::ValueEnum;

use crate::error::{Error, Result};
use crate::git::{self, Repository, Setting};

const REMOTE: SettingKey = SettingKey {
    name: "ctxlog.remote",
    default: "origin",
};
const REFERENCE: SettingKey = SettingKey {
    name: "ctxlog.ref",
    default: "refs/ctxlog/v1",
};
const SHARE: SettingKey = SettingKey {
    name: "ctxlog.share",
    default: "none",
};

/// Our own settings, and those that show which remotes there are.
const SETTINGS_TO_READ: &str = r"^(ctxlog\..*|remote\..*\.url)$";
/// Git gives the refs in these folders a meaning of their own.
const RESERVED_FOLDERS: &[&str] = &["tags/", "remotes/", "replace/"];

struct SettingKey {
    name: &'static str,
    default: &'static str,
}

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
    share: Vec<Share>,
    /// The user's choices that git's config does not have yet.
    unsaved: Vec<Setting>,
}

impl Settings {
    pub fn load(repository: &Repository, choices: Choices) -> Result<Self> {
        let stored = repository.settings(SETTINGS_TO_READ)?;
        let mut unsaved = Vec::new();
        let remote = choose(REMOTE, choices.remote, &stored, &mut unsaved);
        let reference = choose(REFERENCE, choices.reference, &stored, &mut unsaved);
        let share = choose(SHARE, spell_share(&choices.share), &stored, &mut unsaved);

        check_remote(&remote, &stored)?;
        if !is_usable_ref(&reference) {
            let message = format!("cannot sync through {reference:?}");
            return Err(Error::invalid(message).with_hint(
                "give the full name of a ref that is not a tag, such as refs/ctxlog/v1 or \
                 refs/heads/ctxlog",
            ));
        }
        Ok(Self {
            remote,
            reference,
            share: parse_share(&share)?,
            unsaved,
        })
    }

    /// The remote and the ref, as the state and messages name them.
    pub fn target(&self) -> String {
        format!("{} {}", self.remote, self.reference)
    }

    /// The name of the branch, if the ref is one.
    pub fn branch(&self) -> Option<&str> {
        self.reference.strip_prefix("refs/heads/")
    }

    pub fn shares(&self, what: Share) -> bool {
        self.share.contains(&what)
    }

    /// Saves what to share ahead of the rest, because what the user no longer shares must stay here
    /// however this sync ends.
    pub fn save_share(&mut self, repository: &Repository) -> Result<()> {
        for setting in self
            .unsaved
            .extract_if(.., |setting| setting.name == SHARE.name)
        {
            repository.set_setting(&setting.name, &setting.value)?;
        }
        Ok(())
    }

    /// Saves all choices. This is for when the remote and the ref are known to work.
    pub fn save(&mut self, repository: &Repository) -> Result<()> {
        for setting in self.unsaved.drain(..) {
            repository.set_setting(&setting.name, &setting.value)?;
        }
        Ok(())
    }
}

/// The value that was given, else the stored one, else the default. A new one goes in `unsaved`.
fn choose(
    key: SettingKey,
    given: Option<String>,
    stored: &[Setting],
    unsaved: &mut Vec<Setting>,
) -> String {
    let old = match stored.iter().rfind(|setting| setting.name == key.name) {
        Some(setting) => &setting.value,
        None => key.default,
    };
    let value = given.unwrap_or_else(|| old.to_owned());
    if value != old {
        unsaved.push(Setting {
            name: key.name.to_owned(),
            value: value.clone(),
        });
    }
    value
}

/// Only a remote's name will do, although git would take an address too.
fn check_remote(remote: &str, stored: &[Setting]) -> Result<()> {
    let remotes: Vec<&str> = stored
        .iter()
        .filter_map(|setting| setting.name.strip_prefix("remote.")?.strip_suffix(".url"))
        .collect();
    if remotes.contains(&remote) {
        return Ok(());
    }
    let error = Error::not_found(format!("this repository has no remote {remote:?}"));
    if remotes.is_empty() {
        Err(error.with_hint("add one with `git remote add origin URL`"))
    } else {
        Err(error.with_flag_hint(format!("name one with --remote: {}", remotes.join(", "))))
    }
}

fn is_usable_ref(reference: &str) -> bool {
    let Some(name) = reference.strip_prefix("refs/") else {
        return false;
    };
    // A remote refuses a ref that lies directly in `refs/`.
    name.contains('/')
        && git::is_branch_name(name)
        && !RESERVED_FOLDERS
            .iter()
            .any(|folder| name.starts_with(folder))
}

fn spell_share(share: &[Share]) -> Option<String> {
    if share.is_empty() {
        return None;
    }
    let words: Vec<String> = share.iter().map(Share::to_string).collect();
    Some(words.join(","))
}

fn parse_share(value: &str) -> Result<Vec<Share>> {
    let ignore_case = true;
    let mut share = Vec::new();
    for word in value.split(',').map(str::trim) {
        if word.is_empty() {
            continue;
        }
        let Ok(what) = Share::from_str(word, ignore_case) else {
            return Err(Error::new(format!(
                "git's setting {} has the invalid value {value:?}",
                SHARE.name
            ))
            .with_flag_hint("give --share notes, unpushed or none"));
        };
        share.push(what);
    }
    Ok(share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usable_ref_is_whole_and_not_reserved() {
        let cases = [
            ("refs/ctxlog/v1", true),
            ("refs/heads/ctxlog", true),
            ("ctxlog/v1", false),
            ("refs/ctxlog", false),
            ("refs/tags/v1", false),
            ("refs/remotes/origin/main", false),
            ("refs/heads/../a", false),
        ];
        for (reference, expected) in cases {
            assert_eq!(is_usable_ref(reference), expected, "{reference}");
        }
    }

    #[test]
    fn what_to_share_may_be_written_loosely() {
        let share = parse_share(" Notes,,unpushed ").unwrap();
        assert_eq!(spell_share(&share).unwrap(), "notes,unpushed");
        assert!(parse_share("notes,pins").is_err());
    }
}
