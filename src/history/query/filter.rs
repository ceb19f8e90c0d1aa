//! Filtering events, and matching the paths that users give.

use std::path::Path;

use serde::Serialize;

use super::commit_row::stored_subject;
use crate::error::{Error, Result};
use crate::history::History;
use crate::history::index::Pos;
use crate::paths;
use crate::platform;
use crate::text::safe;

const MAX_FILES: usize = 32;
const FILE_BYTES: usize = 1024;

/// All that is given must hold.
#[derive(Clone, Default, Serialize)]
pub struct CommitFilter {
    /// Parts of paths, of which any may match, under any name that the file has had.
    pub files: Vec<String>,
    pub revert: bool,
    pub suppress: bool,
    pub weakened: bool,
    pub weaken: Option<i64>,
    pub downgrade: Option<u32>,
    pub grep: Option<String>,
}

/// The files that some `--file` values mean.
pub struct MatchedFiles {
    /// For each lineage, whether it is meant. Empty if no value was given.
    meant: Vec<bool>,
    /// A sentence for each value that matches nothing.
    pub warnings: Vec<String>,
}

impl MatchedFiles {
    pub fn is_any(&self) -> bool {
        self.meant.is_empty()
    }

    pub fn has(&self, lineage: u32) -> bool {
        self.meant.get(lineage as usize).is_some_and(|meant| *meant)
    }
}

pub struct Matches {
    /// The newest first.
    pub commits: Vec<Pos>,
    pub files: MatchedFiles,
}

impl History {
    /// Makes values that are spelled as paths from `cwd` relative to the top, and puts all in one order.
    pub fn normalise(&self, values: &[String], cwd: &Path) -> Result<Vec<String>> {
        if values.len() > MAX_FILES
            || values
                .iter()
                .any(|value| value.is_empty() || value.len() > FILE_BYTES)
        {
            return Err(Error::new(format!(
                "--file takes at most {MAX_FILES} values of 1 to {FILE_BYTES} bytes"
            ))
            .with_hint("name a folder"));
        }
        let top = &self.repository.top;
        let relative = |value: &String| {
            let is_path = value == "."
                || ["./", "../", "/"]
                    .iter()
                    .any(|start| value.starts_with(start));
            let path = is_path
                .then(|| paths::clean(&if cwd.starts_with(top) { cwd } else { top }.join(value)))?;
            let path = if path.starts_with(top) {
                path
            } else {
                paths::resolve(&path).ok()?
            };
            Some(platform::slashed(path.strip_prefix(top).ok()?))
        };
        let mut values: Vec<String> = values
            .iter()
            .map(|value| relative(value).unwrap_or_else(|| value.clone()))
            .collect();
        values.sort();
        values.dedup();
        Ok(values)
    }

    pub fn files(&self, values: &[String]) -> MatchedFiles {
        let all = &self.lineages().all;
        let mut files = MatchedFiles {
            meant: vec![
                false;
                if values.is_empty() {
                    0
                } else {
                    all.len().max(1)
                }
            ],
            warnings: Vec::new(),
        };
        for value in values {
            let matching = all
                .iter()
                .zip(&mut files.meant)
                .filter(|(lineage, _)| lineage.names().any(|name| name.contains(value)));
            if matching.map(|(_, meant)| *meant = true).count() == 0 {
                let nearest = self
                    .nearest_path(value)
                    .map(|path| format!("; the nearest is {}", safe::one_line(path)))
                    .unwrap_or_default();
                files.warnings.push(format!(
                    "No path in this history contains {}{nearest}.",
                    safe::quoted(value, 200)
                ));
            }
        }
        files
    }

    pub fn nearest_path(&self, value: &str) -> Option<&str> {
        let value = value[..value.floor_char_boundary(200)].to_lowercase();
        let name = |path: &'_ str| path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let (all, wanted) = (&self.lineages().all, name(&value));
        // Comparing whole paths is costly, so names narrow them down first.
        let mut near: Vec<(usize, &crate::history::facts::tracked_files::Lineage)> = all
            .iter()
            .map(|lineage| (strsim::levenshtein(&wanted, &name(&lineage.path)), lineage))
            .collect();
        near.sort_by_key(|(distance, lineage)| (*distance, !lineage.exists));
        let by_path = near
            .into_iter()
            .take(200)
            .min_by_key(|(distance, lineage)| {
                2 * distance
                    + strsim::levenshtein(&value, &lineage.path.to_lowercase())
                    + 2 * usize::from(!lineage.exists)
            });
        by_path.map(|(_, lineage)| lineage.path.as_str())
    }

    pub fn touches(&self, pos: Pos, files: &MatchedFiles) -> bool {
        self.lineages()
            .of(pos)
            .iter()
            .any(|&lineage| files.has(lineage))
    }

    pub fn query(&self, filter: &CommitFilter) -> Matches {
        let (files, grep) = (
            self.files(&filter.files),
            filter.grep.as_deref().map(str::to_lowercase),
        );
        let holds = |&pos: &Pos| {
            let summary = self.records().summary(pos);
            let asserts = summary.asserts;
            (!filter.suppress || summary.suppresses)
                && (!filter.weakened || summary.weakens)
                && filter.weaken.is_none_or(|least| {
                    i64::from(asserts.del_asserts) - i64::from(asserts.add_asserts) >= least
                })
                && filter
                    .downgrade
                    .is_none_or(|least| asserts.downgrades >= least)
                && grep.as_ref().is_none_or(|words| {
                    stored_subject(summary.subject)
                        .to_lowercase()
                        .contains(words)
                })
        };
        let in_files = self.events.iter().copied().filter(|&pos| {
            (files.is_any() || self.touches(pos, &files)) && (!filter.revert || self.is_revert(pos))
        });
        Matches {
            commits: in_files.filter(holds).collect(),
            files,
        }
    }
}
