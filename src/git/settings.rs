//! The settings that git itself must be asked for, because any of its config files may hold them.

use std::path::Path;

use super::run::{Git, failure};
use super::{Repository, config_file};
use crate::error::{Error, Result};
use crate::parallel;
use crate::text::decode;

/// The status with which `git config` says that no setting matches.
const NO_MATCH_STATUS: i32 = 1;

pub struct Setting {
    pub name: String,
    pub value: String,
}

/// Who makes a commit. Each is written `Name <address> time zone`.
pub struct Identity {
    pub(super) author: String,
    pub(super) committer: String,
}

impl Identity {
    /// The author's name.
    pub fn name(&self) -> &str {
        self.author.split(" <").next().unwrap_or_default()
    }
}

/// The `user.name` that git would use in `dir`.
pub fn user_name(dir: &Path) -> Option<String> {
    let name = Git::offline(dir, "config user.name").text().ok()?;
    (!name.is_empty()).then_some(name)
}

impl Repository {
    /// The settings whose names match a regular expression. Of two with one name, the later counts.
    pub fn settings(&self, pattern: &str) -> Result<Vec<Setting>> {
        let output = self.git("config -z --get-regexp").arg(pattern).output()?;
        if !matches!(output.status.code(), Some(0 | NO_MATCH_STATUS)) {
            return Err(failure("config", &output.stderr));
        }
        let listing = decode::lossy(&output.stdout);
        Ok(listing.split('\0').filter_map(parse_setting).collect())
    }

    /// Whether the repository's own config file has a key that is true. This starts no git.
    pub fn is_switched_on(&self, section: &str, key: &str) -> bool {
        config_file::is_switched_on(&self.common_dir, section, key)
    }

    /// Saves a setting in the repository's own config file.
    pub fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        self.git("config --local --replace-all --")
            .args([name, value])
            .bytes()?;
        Ok(())
    }

    pub fn identity(&self) -> Result<Identity> {
        let (author, committer) = parallel::both(
            || self.identity_variable("GIT_AUTHOR_IDENT"),
            || self.identity_variable("GIT_COMMITTER_IDENT"),
        );
        Ok(Identity {
            author: author?,
            committer: committer?,
        })
    }

    fn identity_variable(&self, name: &str) -> Result<String> {
        self.git("var").arg(name).text().map_err(|cause| {
            Error::new("git does not know who you are")
                .with_hint("run `git config user.name NAME` and `git config user.email ADDRESS`")
                .with_source(cause)
        })
    }
}

fn parse_setting(record: &str) -> Option<Setting> {
    let (name, value) = record.split_once('\n')?;
    Some(Setting {
        name: name.to_owned(),
        value: value.to_owned(),
    })
}
