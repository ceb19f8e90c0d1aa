//! Finding the commit that first put a suppression there, through all its moves and edits.
//!
//! The index usually knows. `git blame` is slow, and is asked only about a line that the index
//! has not seen added, or has seen added by several commits.

use std::collections::HashMap;

use super::suppression::Suppression;
use crate::error::Result;
use crate::git::Oid;
use crate::history::History;
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::{FileId, TrackedChange};
use crate::history::facts::{SuppressionChange, SuppressionStatus};
use crate::history::query::commit_row::SHORT_ID;

/// A suppression whose history is yet to be filled in.
pub struct UndatedSuppression {
    pub suppression: Suppression,
    pub line_hash: u64,
}

/// A commit that adds a line with a suppression, whether new or moved.
#[derive(Clone, Copy)]
struct Addition {
    pos: Pos,
    file: FileId,
    status: SuppressionStatus,
}

/// All that the index knows of suppressions, in the order of the commits.
pub struct Origins<'a> {
    history: &'a History,
    changes_by_file: HashMap<FileId, Vec<SuppressionChange>>,
    additions_by_line: HashMap<u64, Vec<Addition>>,
}

impl<'a> Origins<'a> {
    pub fn new(history: &'a History) -> Self {
        let records = history.records();
        let mut changes_by_file: HashMap<FileId, Vec<SuppressionChange>> = HashMap::new();
        let mut additions_by_line: HashMap<u64, Vec<Addition>> = HashMap::new();
        for pos in records.positions() {
            for TrackedChange { file, change } in history.tracked_files().changes(records, pos) {
                for suppression in change.suppressions {
                    let status = suppression.status;
                    if status != SuppressionStatus::Removed {
                        let additions = additions_by_line.entry(suppression.line_hash).or_default();
                        additions.push(Addition { pos, file, status });
                    }
                    changes_by_file.entry(file).or_default().push(suppression);
                }
            }
        }
        Self {
            history,
            changes_by_file,
            additions_by_line,
        }
    }

    /// Dates the suppressions of one file. It has no id if no commit in the index changes it.
    pub fn date(
        &self,
        path: &str,
        file: Option<FileId>,
        undated: &[UndatedSuppression],
    ) -> Result<Vec<Suppression>> {
        let unclear_lines: Vec<usize> = undated
            .iter()
            .filter(|line| !self.has_one_adding_commit(line.line_hash, file))
            .map(|line| line.suppression.line)
            .collect();
        let blamed = if unclear_lines.is_empty() {
            HashMap::new()
        } else {
            self.history
                .repository
                .line_origins(self.history.head(), path, &unclear_lines)?
        };

        let mut dated = Vec::new();
        for UndatedSuppression {
            suppression,
            line_hash,
        } in undated
        {
            let mut suppression = suppression.clone();
            let blame = blamed.get(&suppression.line);
            let blamed_commit = blame.map(|origin| &origin.commit);
            if let Some(addition) = self.addition_of(*line_hash, file, blamed_commit) {
                let summary = self.history.records().summary(self.origin(addition));
                set_origin(&mut suppression, summary.oid, summary.day);
            } else if let Some(origin) = blame {
                set_origin(
                    &mut suppression,
                    origin.commit.as_str(),
                    &origin.day.to_string(),
                );
            }
            suppression.resilenced = self.count_resilenced(&suppression.kind, file);
            dated.push(suppression);
        }
        Ok(dated)
    }

    fn additions(&self, line_hash: u64) -> impl Iterator<Item = Addition> {
        self.additions_by_line
            .get(&line_hash)
            .into_iter()
            .flatten()
            .copied()
    }

    fn additions_to(&self, file: Option<FileId>, line_hash: u64) -> impl Iterator<Item = Addition> {
        self.additions(line_hash)
            .filter(move |addition| Some(addition.file) == file)
    }

    fn has_one_adding_commit(&self, line_hash: u64, file: Option<FileId>) -> bool {
        let mut additions = self.additions_to(file, line_hash);
        let Some(first) = additions.next() else {
            return false;
        };
        additions.all(|other| other.pos == first.pos)
    }

    /// The first addition of the line to the file, or that of the commit which blame names.
    fn addition_of(
        &self,
        line_hash: u64,
        file: Option<FileId>,
        blamed: Option<&Oid>,
    ) -> Option<Addition> {
        let records = self.history.records();
        self.additions_to(file, line_hash).find(|addition| {
            blamed.is_none_or(|commit| records.summary(addition.pos).oid == commit.as_str())
        })
    }

    /// Follows a line back through its earlier forms, in the same file where there is a choice.
    fn origin(&self, mut addition: Addition) -> Pos {
        while let SuppressionStatus::Kept { old_line_hash } = addition.status {
            let previous = self
                .additions(old_line_hash)
                .filter(|earlier| earlier.pos < addition.pos)
                .max_by_key(|earlier| (earlier.file == addition.file, earlier.pos));
            match previous {
                Some(previous) => addition = previous,
                None => break,
            }
        }
        addition.pos
    }

    fn count_resilenced(&self, rule: &str, file: Option<FileId>) -> u32 {
        let Some(changes) = file.and_then(|file| self.changes_by_file.get(&file)) else {
            return 0;
        };
        let after_first_removal = changes
            .iter()
            .filter(|change| change.rule == rule)
            .skip_while(|change| change.status != SuppressionStatus::Removed);
        after_first_removal.filter(|change| change.is_new()).count() as u32
    }
}

fn set_origin(suppression: &mut Suppression, commit: &str, day: &str) {
    suppression.sha = format!("{commit:.SHORT_ID$}");
    suppression.since = day.to_owned();
}
