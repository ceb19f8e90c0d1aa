//! Finding the commit that first put a suppression there, through all its moves and edits.
//!
//! The index usually knows. `git blame` is slow, and is asked only about a line that the index
//! has not seen added, or has seen added by several commits.

use std::collections::HashMap;

use super::suppression::Suppression;
use crate::error::Result;
use crate::git::{Object, Oid};
use crate::history::History;
use crate::history::detect::suppressions::directives;
use crate::history::facts::packed_paths::ChangedPath;
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::{FileId, TrackedChange};
use crate::history::facts::{SuppressionChange, SuppressionStatus};
use crate::history::query::commit_row::SHORT_ID;
use crate::text::decode;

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

/// What a commit did to a suppression, and what the file was called after it and before.
struct Change {
    pos: Pos,
    names: ChangedPath,
    suppression: SuppressionChange,
}

/// The commit from which a line has been silenced without a break, and the forms that it has had.
struct Lineage {
    origin: Pos,
    line_hashes: Vec<u64>,
}

/// All that the index knows of suppressions, in the order of the commits.
pub struct Origins<'a> {
    history: &'a History,
    changes_by_file: HashMap<FileId, Vec<Change>>,
    additions_by_line: HashMap<u64, Vec<Addition>>,
}

impl<'a> Origins<'a> {
    pub fn new(history: &'a History) -> Self {
        let records = history.records();
        let mut changes_by_file: HashMap<FileId, Vec<Change>> = HashMap::new();
        let mut additions_by_line: HashMap<u64, Vec<Addition>> = HashMap::new();
        for pos in records.positions() {
            let changes = history.tracked_files().changes(records, pos);
            if changes.iter().all(|it| it.change.suppressions.is_empty()) {
                continue;
            }
            for (TrackedChange { file, change }, names) in
                changes.into_iter().zip(records.paths(pos))
            {
                for suppression in change.suppressions {
                    let status = suppression.status;
                    if status != SuppressionStatus::Removed {
                        let additions = additions_by_line.entry(suppression.line_hash).or_default();
                        additions.push(Addition { pos, file, status });
                    }
                    changes_by_file.entry(file).or_default().push(Change {
                        pos,
                        names: names.clone(),
                        suppression,
                    });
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
                let lineage = self.lineage(*line_hash, addition);
                let summary = self.history.records().summary(lineage.origin);
                set_origin(&mut suppression, summary.oid, summary.day);
                suppression.resilenced = self.count_resilenced(&suppression, file, &lineage)?;
            } else if let Some(origin) = blame {
                set_origin(
                    &mut suppression,
                    origin.commit.as_str(),
                    &origin.day.to_string(),
                );
            }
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
    fn lineage(&self, line_hash: u64, mut addition: Addition) -> Lineage {
        let mut line_hashes = vec![line_hash];
        while let SuppressionStatus::Kept { old_line_hash } = addition.status {
            let previous = self
                .additions(old_line_hash)
                .filter(|earlier| earlier.pos < addition.pos)
                .max_by_key(|earlier| (earlier.file == addition.file, earlier.pos));
            match previous {
                Some(previous) => addition = previous,
                None => break,
            }
            line_hashes.push(old_line_hash);
        }
        Lineage {
            origin: addition.pos,
            line_hashes,
        }
    }

    /// The commits that took such a line out of the file before it was last silenced.
    fn earlier_removals(
        &self,
        file: Option<FileId>,
        rule: &str,
        lineage: &Lineage,
    ) -> Vec<&Change> {
        let changes = file.and_then(|file| self.changes_by_file.get(&file));
        let mut removals = Vec::new();
        for change in changes.into_iter().flatten() {
            let suppression = &change.suppression;
            let is_same_line =
                suppression.rule == rule && lineage.line_hashes.contains(&suppression.line_hash);
            let is_removal = suppression.status == SuppressionStatus::Removed;
            if is_same_line && is_removal && change.pos < lineage.origin {
                removals.push(change);
            }
        }
        removals.dedup_by_key(|change| change.pos);
        removals
    }

    /// Many places in a file may have a line such as `#[ignore]`, and the index cannot tell them
    /// apart. So the file is read, to count the removals that were from above the same code.
    fn count_at_same_place(
        &self,
        suppression: &Suppression,
        removals: &[&Change],
    ) -> Result<usize> {
        let mut versions = vec![format!("{}:{}", self.history.head(), suppression.file)];
        for removal in removals {
            let commit = self.history.records().summary(removal.pos).oid;
            versions.push(format!("{commit}^:{}", removal.names.old_name()));
            versions.push(format!("{commit}:{}", &removal.names.path));
        }
        // Git takes one name to a line.
        if versions.iter().any(|name| name.contains('\n')) {
            return Ok(0);
        }
        let mut texts = vec![String::new(); versions.len()];
        let repository = &self.history.repository;
        repository.objects(
            &versions,
            directives::MAX_FILE_BYTES,
            &mut |index, object| {
                if let Object::Found(bytes) = object {
                    texts[index] = decode::text(bytes).into_owned();
                }
            },
        )?;

        let code = directives::code_below(&texts[0], suppression.line);
        let mut count = 0;
        for pair in texts[1..].chunks(2) {
            let before = count_above(code, suppression, &pair[0]);
            let after = count_above(code, suppression, &pair[1]);
            if after < before {
                count += 1;
            }
        }
        Ok(count)
    }

    fn count_resilenced(
        &self,
        suppression: &Suppression,
        file: Option<FileId>,
        lineage: &Lineage,
    ) -> Result<u32> {
        let removals = self.earlier_removals(file, &suppression.kind, lineage);
        let is_ambiguous = suppression.test_skip || directives::stands_alone(&suppression.content);
        if removals.is_empty() || !is_ambiguous {
            return Ok(removals.len() as u32);
        }
        Ok(self.count_at_same_place(suppression, &removals)? as u32)
    }
}

/// How many suppressions of the same kind a version of its file has above `code`.
fn count_above(code: &str, suppression: &Suppression, contents: &str) -> usize {
    directives::in_file(&suppression.file, contents)
        .iter()
        .filter(|directive| directive.rule.name == suppression.kind)
        .filter(|directive| directives::code_below(contents, directive.line_number) == code)
        .count()
}

fn set_origin(suppression: &mut Suppression, commit: &str, day: &str) {
    suppression.sha = format!("{commit:.SHORT_ID$}");
    suppression.since = day.to_owned();
}
