//! Rules: instructions that outlive a session.
//!
//! Invariant: no checkout and no sync can write a rule. A repository's rules lie in its git folder,
//! and all others in the user's state folder.

mod file;
mod suggest;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::file::RuleFile;
pub use self::suggest::{Repeats, Suggestion};
use crate::error::{Error, Result};
use crate::job::Origin;
use crate::store::Store;
use crate::workspace::PathPattern;
use crate::{paths, text};

const FILE_IN_GIT_DIR: &str = "ctxlog-rules.jsonl";
const FILE_IN_USER_DIR: &str = "rules.jsonl";

/// Every session is given every rule, so each has to be short.
const MAX_TEXT_BYTES: usize = 4 << 10;
const MAX_PATHS: usize = 50;
const ID_DIGITS: usize = 6;

/// A line of a rules file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    pub id: String,
    pub text: String,
    pub origin: Origin,
    /// If it has any, it is told only when one of them is touched.
    #[serde(default)]
    pub paths: Vec<PathPattern>,
    /// The store that it is for, if that has no git folder to keep it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    store: Option<PathBuf>,
    /// Which file it lies in says this.
    #[serde(skip)]
    pub is_global: bool,
}

/// A row of `rule list`.
#[derive(Serialize)]
pub struct RuleRow<'a> {
    id: &'a str,
    text: &'a str,
    origin: Origin,
    paths: Vec<&'a str>,
    global: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Repository,
    Global,
}

pub struct NewRule<'a> {
    pub text: &'a str,
    pub origin: Origin,
    pub paths: Vec<PathPattern>,
    pub reach: Reach,
}

impl Rule {
    pub fn row(&self) -> RuleRow<'_> {
        RuleRow {
            id: &self.id,
            text: &self.text,
            origin: self.origin,
            paths: self.paths.iter().map(PathPattern::text).collect(),
            global: self.is_global,
        }
    }

    /// Whether one of its paths is, holds or matches a file, which is relative to the top.
    pub fn is_about(&self, file: &str) -> bool {
        self.paths.iter().any(|pattern| pattern.matches(file))
    }
}

impl Store {
    /// The rules that hold here: the global ones first, and each kind in the order of adding.
    pub fn rules(&self) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        if let Some(file) = self.user_rule_file() {
            rules = file.read()?;
            rules.retain(|rule| self.is_bound_by(rule));
            for rule in &mut rules {
                rule.is_global = rule.store.is_none();
            }
            rules.sort_by_key(|rule| !rule.is_global);
        }
        if let Some(file) = self.repository_rule_file() {
            rules.extend(file.read()?);
        }
        Ok(rules)
    }

    pub fn warnings_of_rules(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for file in [self.user_rule_file(), self.repository_rule_file()]
            .into_iter()
            .flatten()
        {
            warnings.extend(file.warning()?);
        }
        Ok(warnings)
    }

    /// Returns the rule's id. A rule that is added again keeps its id, and becomes the latest.
    pub fn add_rule(&self, new: NewRule<'_>) -> Result<String> {
        check(&new)?;
        let mut file = self.repository_rule_file();
        let mut store = None;
        if new.reach == Reach::Global {
            file = self.user_rule_file();
        } else if file.is_none() {
            // Commands in the folders below find this store only if it exists.
            self.local().create()?;
            store = Some(paths::resolve(self.root())?);
            file = self.user_rule_file();
        }
        let file = file.ok_or_else(|| {
            Error::invalid("there is no home folder to keep the rule in").with_hint("set HOME")
        })?;
        let text = new.text.trim().replace("\r\n", "\n");
        let is_global = new.reach == Reach::Global;
        let identity = text::json::to_vec(&(&text, &new.paths, is_global, &store));
        let hash = format!("{:012x}", text::short_hash(&identity));
        let rule = Rule {
            id: hash[..ID_DIGITS].to_owned(),
            text,
            origin: new.origin,
            paths: new.paths,
            store,
            is_global,
        };
        file.add(rule, self.lock_timeout())
    }

    pub fn remove_rule(&self, id: &str) -> Result<()> {
        let files = [self.repository_rule_file(), self.user_rule_file()];
        for file in files.into_iter().flatten() {
            if file.remove(self.lock_timeout(), |rule| {
                rule.id == id && self.is_bound_by(rule)
            })? {
                return Ok(());
            }
        }
        Err(Error::not_found(format!("there is no rule {id:?}"))
            .with_flag_hint(format!("`{}` lists them", self.command("rule list"))))
    }

    fn is_bound_by(&self, rule: &Rule) -> bool {
        let Some(store) = &rule.store else {
            return true;
        };
        paths::resolve(self.root()).is_ok_and(|root| root == *store)
    }

    fn repository_rule_file(&self) -> Option<RuleFile> {
        Some(RuleFile(
            self.repository()?.common_dir.join(FILE_IN_GIT_DIR),
        ))
    }

    fn user_rule_file(&self) -> Option<RuleFile> {
        Some(RuleFile(self.user_dir()?.join(FILE_IN_USER_DIR)))
    }
}

fn check(new: &NewRule<'_>) -> Result<()> {
    if new.text.trim().is_empty() {
        return Err(Error::invalid("the rule's text is required")
            .with_flag_hint("run `ctxlog rule add 'TEXT'`"));
    }
    if new.text.trim().len() > MAX_TEXT_BYTES {
        let limit = text::size(MAX_TEXT_BYTES as u64);
        return Err(
            Error::invalid(format!("the rule is longer than the limit of {limit}")).with_hint(
                "no rule was added; put the text in a file, and name that file in the rule",
            ),
        );
    }
    if new.paths.len() > MAX_PATHS {
        return Err(
            Error::invalid(format!("a rule has at most {MAX_PATHS} paths"))
                .with_hint("name their folder, or use a glob"),
        );
    }
    Ok(())
}
