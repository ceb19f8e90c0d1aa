//! How closely an entry's paths touch the ones that are asked about.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Caller;
use super::item::{AgentPaths, ItemKind, Level, WorklogItem};
use crate::text::time::Timestamp;
use crate::workspace::glob::{self, Glob};
use crate::workspace::{PathPattern, Workspace};

/// An entry, at the closest that it comes.
pub struct Overlap {
    pub entry: WorklogItem,
    pub severity: Level,
    /// The path that was asked about, and the entry's path or area that touches it.
    pub path: String,
    pub theirs: String,
    /// The other paths that were asked about, and that it comes as close to.
    pub also: Vec<String>,
    /// Who is that close to `path`, and since when the first of them has been.
    pub agents: Vec<String>,
    pub since: Timestamp,
}

struct Asked<'a> {
    target: &'a PathPattern,
    is_folder: OnceCell<bool>,
    glob: OnceCell<Option<Glob>>,
}

/// The paths that are asked about, indexed so that the cost is their number plus the worklog's, not the product.
pub struct OverlapQuery<'a> {
    workspace: &'a Workspace,
    asked: Vec<Asked<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// For each folder, a path that lies somewhere in it, and one file that lies right in it.
    below: FxHashMap<&'a str, usize>,
    neighbours: FxHashMap<&'a str, usize>,
    globs: Vec<usize>,
}

/// The folders above a path, the nearest first, and then `.`.
fn folders(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/')
        .map(|(at, _)| &name[..at])
        .chain(["."])
}

/// What every path that can touch `target` without covering it begins with.
pub(super) fn neighbourhood(target: &PathPattern) -> &str {
    match target {
        PathPattern::Path(path) if path == "." => "",
        PathPattern::Path(_) => target
            .name()
            .rfind('/')
            .map_or(target.name(), |at| &target.name()[..=at]),
        PathPattern::Glob { glob } => glob::fixed_start(glob),
    }
}

fn parent(name: &str) -> Option<&str> {
    Some(name.rsplit_once('/')?.0)
}

impl<'a> OverlapQuery<'a> {
    pub fn new(workspace: &'a Workspace, targets: &'a [PathPattern]) -> Self {
        let asked = targets.iter().map(|target| Asked {
            target,
            is_folder: OnceCell::new(),
            glob: OnceCell::new(),
        });
        let mut query = Self {
            workspace,
            asked: asked.collect(),
            by_name: FxHashMap::default(),
            below: FxHashMap::default(),
            neighbours: FxHashMap::default(),
            globs: Vec::new(),
        };
        for (at, target) in targets.iter().enumerate().rev() {
            query.by_name.insert(target.name(), at);
            if let PathPattern::Glob { .. } = target {
                query.globs.push(at);
                continue;
            }
            query
                .below
                .extend(folders(target.name()).map(|folder| (folder, at)));
            if !query.is_folder(at) {
                query
                    .neighbours
                    .extend(parent(target.name()).map(|folder| (folder, at)));
            }
        }
        query
    }

    /// The live entries that touch the paths, the closest and most important first. `who`'s own work does not.
    pub fn overlaps<'e>(
        &self,
        entries: impl IntoIterator<Item = &'e WorklogItem>,
        who: &Caller,
    ) -> Vec<Overlap> {
        let live = entries.into_iter().filter(|entry| entry.is_live());
        let mut overlaps: Vec<Overlap> =
            live.filter_map(|entry| self.overlap(entry, who)).collect();
        overlaps.sort_by_key(|overlap| {
            (
                Reverse(overlap.severity),
                Reverse(overlap.entry.level),
                overlap.since,
            )
        });
        overlaps
    }

    /// High if `path` was asked about itself, medium if a folder or a glob covers it.
    pub fn covers(&self, path: &str) -> Option<Level> {
        self.touch(&PathPattern::Path(path.to_owned()))
            .map(|(level, _)| level)
            .filter(|level| *level > Level::Low)
    }

    fn overlap(&self, entry: &WorklogItem, who: &Caller) -> Option<Overlap> {
        let mut touches: Vec<(Level, usize, &str, &AgentPaths)> = Vec::new();
        for claim in entry.claims.iter().filter(|claim| !who.owns(entry, claim)) {
            let each = claim.paths.iter().filter_map(|theirs| {
                self.touch(theirs)
                    .map(|(level, at)| (level, at, theirs.text(), claim))
            });
            touches.extend(each);
            if entry.kind == ItemKind::Notable {
                touches.extend(
                    self.in_area(&entry.area)
                        .map(|at| (Level::Medium, at, entry.area.as_str(), claim)),
                );
                touches.extend(
                    (claim.paths.is_empty() && entry.area.is_empty()).then_some((
                        Level::Low,
                        0,
                        ".",
                        claim,
                    )),
                );
            }
        }
        let &(severity, at, theirs, first) = touches
            .iter()
            .min_by_key(|(level, .., claim)| (Reverse(*level), claim.since))?;
        touches.retain(|(level, ..)| *level == severity);
        let others: BTreeSet<usize> = touches
            .iter()
            .map(|(_, other, ..)| *other)
            .filter(|other| *other != at)
            .collect();
        let also = others
            .into_iter()
            .filter_map(|other| Some(self.asked.get(other)?.target.text().to_owned()))
            .collect();
        let mut agents: Vec<String> = touches
            .iter()
            .filter(|(_, other, ..)| *other == at)
            .map(|(.., claim)| claim.agent.clone())
            .collect();
        agents.sort();
        agents.dedup();
        let path = self
            .asked
            .get(at)
            .map_or(".", |asked| asked.target.text())
            .to_owned();
        Some(Overlap {
            entry: entry.without_claims(),
            severity,
            path,
            theirs: theirs.to_owned(),
            also,
            agents,
            since: first.since,
        })
    }

    fn touch(&self, theirs: &PathPattern) -> Option<(Level, usize)> {
        let name = theirs.name();
        if let Some(&at) = self.by_name.get(name) {
            let is_file = |target: &PathPattern| matches!(target, PathPattern::Path(path) if !path.ends_with('/'));
            let is_file = (is_file(theirs) || is_file(self.asked[at].target))
                && !self.is_folder(at)
                && !theirs.text().ends_with('/');
            return Some((if is_file { Level::High } else { Level::Medium }, at));
        }
        if let PathPattern::Glob { glob: pattern } = theirs {
            let glob = OnceCell::new();
            let touches = |&at: &usize| {
                let asked = self.asked[at].target;
                may_meet(pattern, asked)
                    && glob
                        .get_or_init(|| Glob::parse(pattern).ok())
                        .as_ref()
                        .is_some_and(|glob| match asked {
                            PathPattern::Path(_) => {
                                covers(pattern, glob, asked.name(), || self.is_folder(at))
                            }
                            PathPattern::Glob { .. } => {
                                self.glob(at).is_some_and(|other| other.meets(glob))
                            }
                        })
            };
            return (0..self.asked.len())
                .find(touches)
                .map(|at| (Level::Medium, at));
        }
        let is_folder = || self.workspace.is_folder(theirs.text());
        let by_glob = || {
            self.globs.iter().find(|&&at| {
                let pattern = self.asked[at].target.text();
                may_meet(pattern, theirs)
                    && self
                        .glob(at)
                        .is_some_and(|glob| covers(pattern, glob, name, is_folder))
            })
        };
        match self
            .below
            .get(name)
            .or_else(|| folders(name).find_map(|folder| self.by_name.get(folder)))
            .or_else(by_glob)
        {
            Some(&at) => Some((Level::Medium, at)),
            None => self
                .neighbours
                .get(parent(name)?)
                .filter(|_| !is_folder())
                .map(|&at| (Level::Low, at)),
        }
    }

    /// An area applies to a path that has its words in a row, as `auth` does to `src/auth_test.rs`.
    fn in_area(&self, area: &str) -> Option<usize> {
        let words = |text: &str| -> Vec<String> {
            text.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_lowercase)
                .collect()
        };
        let area = Some(words(area)).filter(|area| !area.is_empty())?;
        self.asked.iter().position(|asked| {
            asked.target.text() == "."
                || words(asked.target.text())
                    .windows(area.len())
                    .any(|run| run == area)
        })
    }

    fn is_folder(&self, at: usize) -> bool {
        *self.asked[at]
            .is_folder
            .get_or_init(|| self.workspace.is_folder(self.asked[at].target.text()))
    }

    fn glob(&self, at: usize) -> Option<&Glob> {
        self.asked[at]
            .glob
            .get_or_init(|| Glob::parse(self.asked[at].target.text()).ok())
            .as_ref()
    }
}

/// A cheap first look: whether the two begin alike.
fn may_meet(pattern: &str, other: &PathPattern) -> bool {
    let (start, other) = (glob::fixed_start(pattern), glob::fixed_start(other.name()));
    start.starts_with(other) || other.starts_with(start) || other == "."
}

/// Whether a glob matches a path, a folder above it, or something in it.
fn covers(pattern: &str, glob: &Glob, name: &str, is_folder: impl Fn() -> bool) -> bool {
    let ending = &pattern[pattern
        .rfind(['*', '?', ']', '}', '\\'])
        .map_or(0, |at| at + 1)..];
    let matches = |path: &str| {
        (path.ends_with(ending) || ending.ends_with('/'))
            && path != "."
            && glob.meets(&Glob::literal(path))
    };
    name == "."
        || glob::fixed_start(pattern)
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with('/'))
        || [name].into_iter().chain(folders(name)).any(matches)
        || (is_folder() && glob.meets(&Glob::literal(name).and_below()))
}
