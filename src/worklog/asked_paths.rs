//! How closely one path of the worklog touches the paths that are asked about.
//!
//! The same file is high. A folder or a glob that covers the other is medium, and so are two globs
//! that can match one path. A neighbour in the same folder is low.

use std::cell::{LazyCell, OnceCell};
use std::iter;

use rustc_hash::FxHashMap;

use super::item::Level;
use crate::text::terms::plain_words;
use crate::workspace::glob::{self, Glob};
use crate::workspace::{PathPattern, TOP, Workspace};

/// The paths that are asked about, indexed so that the cost is their number plus the worklog's,
/// not the product. The maps hold indexes into `paths`.
pub struct AskedPaths<'a> {
    workspace: &'a Workspace,
    paths: Vec<AskedPath<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// For each folder, a path that lies somewhere below it.
    by_ancestor: FxHashMap<&'a str, usize>,
    /// For each folder but the top, a file that lies right in it.
    files_by_parent: FxHashMap<&'a str, usize>,
    globs: Vec<usize>,
}

/// The cells are filled on first use, since most paths never need a system call or a parse.
struct AskedPath<'a> {
    pattern: &'a PathPattern,
    is_folder: OnceCell<bool>,
    glob: OnceCell<Option<Glob>>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub severity: Level,
    /// The index of the asked path that is touched.
    pub asked: usize,
}

impl<'a> AskedPaths<'a> {
    pub fn new(workspace: &'a Workspace, patterns: &'a [PathPattern]) -> Self {
        let paths = patterns.iter().map(|pattern| AskedPath {
            pattern,
            is_folder: OnceCell::new(),
            glob: OnceCell::new(),
        });
        let mut asked = Self {
            workspace,
            paths: paths.collect(),
            by_name: FxHashMap::default(),
            by_ancestor: FxHashMap::default(),
            files_by_parent: FxHashMap::default(),
            globs: Vec::new(),
        };
        // Going backwards leaves each key with the first path that has it.
        for index in (0..patterns.len()).rev() {
            asked.add_to_maps(index);
        }
        asked
    }

    fn add_to_maps(&mut self, index: usize) {
        let pattern = self.paths[index].pattern;
        self.by_name.insert(pattern.name(), index);
        if pattern.is_glob() {
            self.globs.push(index);
            return;
        }
        for folder in ancestors(pattern.name()) {
            self.by_ancestor.insert(folder, index);
        }
        if !self.is_folder(index)
            && let Some(folder) = parent(pattern.name())
        {
            self.files_by_parent.insert(folder, index);
        }
    }

    pub fn forget_neighbours(&mut self) {
        self.files_by_parent.clear();
    }

    /// The text of an asked path.
    pub fn text(&self, index: usize) -> Option<&str> {
        Some(self.paths.get(index)?.pattern.text())
    }

    /// The closest that `theirs` comes to any of the asked paths.
    pub fn touch(&self, theirs: &PathPattern) -> Option<Touch> {
        if let Some(&asked) = self.by_name.get(theirs.name()) {
            let severity = self.severity_of_same_name(asked, theirs);
            return Some(Touch { severity, asked });
        }
        let covered = match theirs {
            PathPattern::Glob { glob } => self.covered_by_glob(glob),
            PathPattern::Path(_) => self.covering_or_covered(theirs),
        };
        if let Some(asked) = covered {
            let severity = Level::Medium;
            return Some(Touch { severity, asked });
        }
        let asked = self.neighbour_of(theirs)?;
        let severity = Level::Low;
        Some(Touch { severity, asked })
    }

    /// The first asked path that an area applies to. That is one with the area's words in a row,
    /// as `src/auth_test.rs` has `auth`.
    pub fn first_in_area(&self, area: &str) -> Option<usize> {
        let area_words = plain_words(area);
        if area_words.is_empty() {
            return None;
        }
        self.paths.iter().position(|asked| {
            let text = asked.pattern.text();
            let words = plain_words(text);
            text == TOP || words.windows(area_words.len()).any(|run| run == area_words)
        })
    }

    /// Two agents in one folder may never meet, so only the same file is high.
    fn severity_of_same_name(&self, index: usize, theirs: &PathPattern) -> Level {
        let ours = self.paths[index].pattern;
        let are_both_globs = ours.is_glob() && theirs.is_glob();
        if are_both_globs || theirs.text().ends_with('/') || self.is_folder(index) {
            Level::Medium
        } else {
            Level::High
        }
    }

    fn covered_by_glob(&self, pattern: &str) -> Option<usize> {
        let parsed = LazyCell::new(|| Glob::parse(pattern).ok());
        for (index, asked) in self.paths.iter().enumerate() {
            if !may_meet(pattern, asked.pattern) {
                continue;
            }
            let glob = parsed.as_ref()?;
            let is_covered = if asked.pattern.is_glob() {
                self.glob(index).is_some_and(|ours| ours.meets(glob))
            } else {
                let name = asked.pattern.name();
                glob_covers(pattern, glob, name, || self.is_folder(index))
            };
            if is_covered {
                return Some(index);
            }
        }
        None
    }

    /// An asked path that lies in `theirs`, or else a folder or a glob that covers `theirs`.
    fn covering_or_covered(&self, theirs: &PathPattern) -> Option<usize> {
        let name = theirs.name();
        if let Some(&index) = self.by_ancestor.get(name) {
            return Some(index);
        }
        if let Some(&index) = ancestors(name).find_map(|folder| self.by_name.get(folder)) {
            return Some(index);
        }
        for &index in &self.globs {
            let pattern = self.paths[index].pattern.text();
            if may_meet(pattern, theirs)
                && let Some(glob) = self.glob(index)
                && glob_covers(pattern, glob, name, || {
                    self.workspace.is_folder(theirs.text())
                })
            {
                return Some(index);
            }
        }
        None
    }

    /// An asked file that lies beside the file `theirs`.
    fn neighbour_of(&self, theirs: &PathPattern) -> Option<usize> {
        if theirs.is_glob() {
            return None;
        }
        let index = *self.files_by_parent.get(parent(theirs.name())?)?;
        if self.workspace.is_folder(theirs.text()) {
            return None;
        }
        Some(index)
    }

    fn is_folder(&self, index: usize) -> bool {
        let asked = &self.paths[index];
        let text = asked.pattern.text();
        *asked
            .is_folder
            .get_or_init(|| self.workspace.is_folder(text))
    }

    fn glob(&self, index: usize) -> Option<&Glob> {
        let asked = &self.paths[index];
        let text = asked.pattern.text();
        asked.glob.get_or_init(|| Glob::parse(text).ok()).as_ref()
    }
}

/// What every path begins with that can touch `target` without covering it.
pub fn neighbourhood(target: &PathPattern) -> &str {
    let name = target.name();
    match target {
        PathPattern::Glob { glob } => glob::fixed_start(glob),
        PathPattern::Path(path) if path == TOP => "",
        PathPattern::Path(_) => match name.rfind('/') {
            Some(slash) => &name[..=slash],
            None => name,
        },
    }
}

/// The folders above a path, the nearest first and the top last.
fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    iter::successors(parent(name), |folder| parent(folder)).chain([TOP])
}

/// The folder that a path lies in, unless that is the top, where files have little in common.
fn parent(name: &str) -> Option<&str> {
    // This runs for every folder of every stored path, and is much quicker than `rsplit_once`.
    let slash = name.bytes().rposition(|byte| byte == b'/')?;
    Some(&name[..slash])
}

/// A cheap first look, which spares parsing most globs: whether the two begin alike.
fn may_meet(pattern: &str, other: &PathPattern) -> bool {
    let start = glob::fixed_start(pattern);
    let other_start = glob::fixed_start(other.name());
    start.starts_with(other_start) || other_start.starts_with(start) || other_start == TOP
}

/// Whether a glob matches a path, a folder above it, or something in it. `is_folder` may take a
/// system call, so it is asked last.
fn glob_covers(pattern: &str, glob: &Glob, name: &str, is_folder: impl FnOnce() -> bool) -> bool {
    let below_name = glob::fixed_start(pattern).strip_prefix(name);
    if name == TOP || below_name.is_some_and(|rest| rest.starts_with('/')) {
        return true;
    }
    // Comparing the ends rules out most paths without running the automaton.
    let end = glob::fixed_end(pattern);
    for path in iter::once(name).chain(ancestors(name)) {
        let may_match = path != TOP && (path.ends_with(end) || end.ends_with('/'));
        if may_match && glob.meets(&Glob::literal(path)) {
            return true;
        }
    }
    is_folder() && glob.meets(&Glob::literal(name).and_below())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::Level::{High, Low, Medium};
    use super::*;
    use crate::platform;
    use crate::store::Store;

    /// A workspace in which only the folder `src/auth` exists.
    fn workspace(folder: &tempfile::TempDir) -> Workspace {
        let top = platform::canonical(folder.path()).unwrap();
        fs::create_dir_all(top.join("src/auth")).unwrap();
        Workspace::new(&Store::at(top.join("store")).unwrap(), &top)
    }

    #[test]
    fn two_paths_are_as_close_whichever_is_asked_about() {
        let cases = [
            ("src/a.rs", "src/a.rs", Some(High)),
            ("src/auth", "src/auth", Some(Medium)),
            ("new", "new/", Some(Medium)),
            ("src", "src/auth/a.rs", Some(Medium)),
            (".", "a.rs", Some(Medium)),
            ("src/*.rs", "src/*.rs", Some(Medium)),
            ("src/*.rs", "src/a.rs", Some(Medium)),
            ("src/a*", "src/auth/a.rs", Some(Medium)),
            ("**/*.rs", "src/auth", Some(Medium)),
            ("src/*.rs", "src/a*", Some(Medium)),
            ("src/a.rs", "src/b.rs", Some(Low)),
            ("a.rs", "b.rs", None),
            ("src/a.rs", "src/auth", None),
            ("src/a.rs", "src/auth/a.rs", None),
            ("src/*.rs", "src/a.md", None),
            ("src/*.rs", "src/*.md", None),
        ];
        let folder = tempfile::tempdir().unwrap();
        let workspace = workspace(&folder);
        for (first, second, expected) in cases {
            for (ours, theirs) in [(first, second), (second, first)] {
                let patterns = [workspace.target(ours).unwrap()];
                let asked = AskedPaths::new(&workspace, &patterns);
                let touch = asked.touch(&workspace.target(theirs).unwrap());
                let severity = touch.map(|touch| touch.severity);
                assert_eq!(severity, expected, "{ours} and {theirs}");
            }
        }
    }

    #[test]
    fn an_area_applies_to_paths_with_its_words_in_a_row() {
        let cases = [
            ("auth", "src/auth_test.rs", true),
            ("Auth API", "src/auth/api.rs", true),
            ("auth", ".", true),
            ("auth", "src/author.rs", false),
            ("auth api", "api/auth.rs", false),
            ("--", ".", false),
        ];
        let folder = tempfile::tempdir().unwrap();
        let workspace = workspace(&folder);
        for (area, path, applies) in cases {
            let patterns = [workspace.target(path).unwrap()];
            let found = AskedPaths::new(&workspace, &patterns).first_in_area(area);
            assert_eq!(found.is_some(), applies, "{area} and {path}");
        }
    }
}
