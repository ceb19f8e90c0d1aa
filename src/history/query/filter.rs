//! Filtering commits, and matching the paths that users give.

use std::path::Path;

use serde::Serialize;

use super::commit_row::logbook_subject;
use crate::error::{Error, Result};
use crate::history::History;
use crate::history::facts::Summary;
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::{FileId, TrackedFile};
use crate::paths::{self, RepoPath, file_name};
use crate::text::phrase::Phrase;
use crate::text::safe;

const MAX_FILE_VALUES: usize = 32;
const MAX_VALUE_BYTES: usize = 1024;
/// Edit distances are costly, so only this much of a value is compared, with this many paths.
const MAX_COMPARED_BYTES: usize = 200;
const MAX_COMPARED_PATHS: usize = 200;
/// A wrong letter in a file's name counts this many times, on top of once as part of the path.
const NAME_DISTANCE_FACTOR: usize = 2;
/// A file that is gone is as far off as this many wrong letters.
const DELETED_DISTANCE: usize = 2;

/// All that is given must hold. Cursors hash it as JSON, so its fields have to stay as they are.
#[derive(Clone, Default, Serialize)]
pub struct CommitFilter {
    /// Parts of paths, of which any may match, under any name that the file has had.
    pub files: Vec<String>,
    pub revert: bool,
    pub suppress: bool,
    pub weakened: bool,
    /// At least this many more assertions were removed than added.
    pub weaken: Option<i64>,
    /// At least this many strong assertions gave way to weak ones.
    pub downgrade: Option<u32>,
    pub grep: Option<String>,
}

impl CommitFilter {
    fn accepts_facts(&self, summary: &Summary<'_>) -> bool {
        let assertions = summary.assertions;
        let net_removed = i64::from(assertions.removed) - i64::from(assertions.added);
        (!self.suppress || summary.adds_suppression)
            && (!self.weakened || summary.weakens_tests)
            && self.weaken.is_none_or(|min| net_removed >= min)
            && self
                .downgrade
                .is_none_or(|min| assertions.downgrades >= min)
    }
}

/// The files whose paths contain any of some values.
pub struct MatchedFiles {
    /// For each tracked file, whether it matches. `None` if no value was given.
    is_match: Option<Vec<bool>>,
    /// A sentence for each value that matches nothing.
    pub warnings: Vec<String>,
}

impl MatchedFiles {
    /// Whether no value was given, so that files make no difference.
    pub(super) fn is_unrestricted(&self) -> bool {
        self.is_match.is_none()
    }

    pub(super) fn contains(&self, file: FileId) -> bool {
        self.is_match
            .as_ref()
            .is_some_and(|is_match| is_match[file as usize])
    }
}

pub struct Matches {
    /// The newest first.
    pub commits: Vec<Pos>,
    pub files: MatchedFiles,
}

impl History {
    /// Makes the values that are spelled as paths from `cwd` relative to the top. All are sorted,
    /// so that their order does not change a cursor.
    pub fn normalise(&self, values: &[String], cwd: &Path) -> Result<Vec<String>> {
        let has_bad_length = values
            .iter()
            .any(|value| value.is_empty() || value.len() > MAX_VALUE_BYTES);
        if values.len() > MAX_FILE_VALUES || has_bad_length {
            let limits =
                format!("at most {MAX_FILE_VALUES} values of 1 to {MAX_VALUE_BYTES} bytes");
            return Err(Error::invalid(format!("--file takes {limits}"))
                .with_tool_message(format!("`file` and `files` take {limits}"))
                .with_hint("name a folder"));
        }
        let mut normalised = Vec::new();
        for value in values {
            normalised.push(match self.as_repo_path(value, cwd) {
                Some(path) => path.into(),
                None => value.clone(),
            });
        }
        normalised.sort();
        normalised.dedup();
        Ok(normalised)
    }

    /// `None` for a value such as `src/main`, which is any part of a path and stays as it is.
    fn as_repo_path(&self, value: &str, cwd: &Path) -> Option<RepoPath> {
        let is_path = value == "."
            || ["./", "../", "/"]
                .iter()
                .any(|start| value.starts_with(start));
        if !is_path {
            return None;
        }
        let top = &self.repository.top;
        let base = if cwd.starts_with(top) { cwd } else { top };
        RepoPath::locate(&[top], &paths::clean(&base.join(value)))
    }

    pub fn files(&self, values: &[String]) -> MatchedFiles {
        let mut warnings = Vec::new();
        if values.is_empty() {
            return MatchedFiles {
                is_match: None,
                warnings,
            };
        }
        let all = &self.tracked_files().all;
        let mut is_match = vec![false; all.len()];
        for value in values {
            let mut has_match = false;
            for (index, file) in all.iter().enumerate() {
                if file.names().any(|name| name.contains(value)) {
                    is_match[index] = true;
                    has_match = true;
                }
            }
            if !has_match {
                warnings.push(self.no_match_warning(value));
            }
        }
        MatchedFiles {
            is_match: Some(is_match),
            warnings,
        }
    }

    fn no_match_warning(&self, value: &str) -> String {
        let nearest = match self.nearest_path(value) {
            Some(path) => format!("; the nearest is {}", safe::one_line(path)),
            None => String::new(),
        };
        let value = safe::quoted(value, MAX_COMPARED_BYTES);
        format!("No path in this history contains {value}{nearest}.")
    }

    /// The path that a mistyped one most likely stands for.
    pub fn nearest_path(&self, value: &str) -> Option<&str> {
        let wanted = value[..value.floor_char_boundary(MAX_COMPARED_BYTES)].to_lowercase();
        let wanted_name = file_name(&wanted);
        // Comparing whole paths is costly, so the names narrow them down first.
        let mut by_name: Vec<(usize, &TrackedFile)> = Vec::new();
        for file in &self.tracked_files().all {
            let name = file_name(&file.path).to_lowercase();
            by_name.push((strsim::levenshtein(wanted_name, &name), file));
        }
        by_name.sort_by_key(|(name_distance, file)| (*name_distance, !file.exists));
        by_name.truncate(MAX_COMPARED_PATHS);
        let (_, nearest) = by_name.into_iter().min_by_key(|(name_distance, file)| {
            let path_distance = strsim::levenshtein(&wanted, &file.path.to_lowercase());
            let penalty = if file.exists { 0 } else { DELETED_DISTANCE };
            NAME_DISTANCE_FACTOR * name_distance + path_distance + penalty
        })?;
        Some(&nearest.path)
    }

    pub(super) fn touches(&self, pos: Pos, files: &MatchedFiles) -> bool {
        let changed = self.tracked_files().changed_by(pos);
        changed.iter().any(|&file| files.contains(file))
    }

    pub fn query(&self, filter: &CommitFilter) -> Matches {
        let files = self.files(&filter.files);
        let phrase = filter.grep.as_deref().map(Phrase::new);
        let mut commits = Vec::new();
        for &pos in &self.commits {
            // These two tests come first, as they decode no record.
            let is_in_files = files.is_unrestricted() || self.touches(pos, &files);
            if !is_in_files || (filter.revert && !self.is_revert(pos)) {
                continue;
            }
            let summary = self.records().summary(pos);
            if filter.accepts_facts(&summary)
                && phrase
                    .as_ref()
                    .is_none_or(|phrase| phrase.is_in(logbook_subject(summary.raw_subject)))
            {
                commits.push(pos);
            }
        }
        Matches { commits, files }
    }
}
