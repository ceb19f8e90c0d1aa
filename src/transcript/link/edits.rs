//! Linking by edits: the session changed a commit's files, and someone else committed them.

use std::collections::HashMap;

use super::proof::CLOCK_SLACK_SECONDS;
use crate::error::Result;
use crate::git::{Amendments, Commit, Repository};
use crate::paths::RepoPath;
use crate::text;
use crate::text::time::{HOUR, Timestamp, rough};
use crate::transcript::scope::SessionScope;
use crate::transcript::session::Session;

/// An edit counts fully if it is committed within a working session's length.
const FULL_SCORE_SECONDS: i64 = 6 * HOUR;
/// After that it counts less, until a night and a day have passed and it counts no longer.
const MAX_GAP_SECONDS: i64 = 36 * HOUR;
/// Any fitting edit earns this score.
const BASE_SCORE: f64 = 0.45;
/// Editing all the files just before the commit adds this, which stays below every proof.
const MAX_BONUS: f64 = 0.4;
/// Commits this close together were made in one go, as when one piece of work is split up.
const SAME_BATCH_SECONDS: i64 = 10;
/// Dating a file's previous change costs a run of git, so only so many files are dated.
const MAX_DATED_FILES: usize = 20;

/// When a session edited each of the repository's files.
#[derive(Default)]
pub struct EditTimes(HashMap<RepoPath, Vec<Timestamp>>);

impl EditTimes {
    pub fn of(session: &Session<'_>, scope: &SessionScope) -> Self {
        let mut times_by_path: HashMap<RepoPath, Vec<Timestamp>> = HashMap::new();
        for edit in session.edits() {
            if let Some(time) = edit.time
                && let Some(path) = scope.repo_path(edit.path, session)
            {
                times_by_path.entry(path).or_default().push(time);
            }
        }
        Self(times_by_path)
    }
}

/// Compares sessions' edits with one commit.
pub struct EditMatcher<'a> {
    repository: &'a Repository,
    commit: &'a Commit,
    files: Vec<RepoPath>,
    /// The last moment at which an edit could still get into the commit.
    closing_time: Timestamp,
    /// When each file was last changed before the commit, as far as git has been asked.
    previous_changes: HashMap<RepoPath, Option<Timestamp>>,
}

impl<'a> EditMatcher<'a> {
    pub fn new(
        repository: &'a Repository,
        amendments: &Amendments,
        commit: &'a Commit,
        files: &[String],
    ) -> Self {
        // An amend takes in later edits. A rebase also moves the committer's time, but takes in
        // none, so that time counts only if the reflog shows an amend.
        let was_amended = amendments.before(&commit.oid).next().is_some();
        let closing_time = if was_amended {
            commit.committed.max(commit.authored)
        } else {
            commit.authored
        };
        Self {
            repository,
            commit,
            files: files.iter().map(RepoPath::from_relative).collect(),
            closing_time,
            previous_changes: HashMap::new(),
        }
    }

    /// The last moment at which an edit could still get into the commit.
    pub fn closing_time(&self) -> Timestamp {
        Timestamp(self.closing_time.0 + CLOCK_SLACK_SECONDS)
    }

    /// How a session's edits fit the commit, if any of them do.
    pub fn overlap(&mut self, edit_times: &EditTimes) -> Result<Option<EditOverlap>> {
        let mut last_edits = Vec::new();
        for edit in self.last_fitting_edits(edit_times) {
            if let Some(previous) = self.previous_change(edit.file)?
                && went_into_previous(edit.time, previous, self.commit.authored)
            {
                continue;
            }
            last_edits.push(edit.time);
        }
        let Some(&last_edit) = last_edits.iter().max() else {
            return Ok(None);
        };
        let came_with_amend = last_edit.0 > self.commit.authored.0 + CLOCK_SLACK_SECONDS;
        let commit_time = if came_with_amend {
            self.closing_time
        } else {
            self.commit.authored
        };
        Ok(Some(EditOverlap {
            edited_files: last_edits.len(),
            all_files: self.files.len(),
            last_edit,
            gap_seconds: commit_time.seconds_since(last_edit),
        }))
    }

    /// Each of the commit's files that was edited at a fitting time, with the last such time.
    fn last_fitting_edits<'e>(&self, edit_times: &'e EditTimes) -> Vec<FittingEdit<'e>> {
        let earliest = self.commit.authored.0 - MAX_GAP_SECONDS;
        let fitting_times = earliest..=self.closing_time.0 + CLOCK_SLACK_SECONDS;
        let mut edits = Vec::new();
        for file in &self.files {
            let Some((file, times)) = edit_times.0.get_key_value(file) else {
                continue;
            };
            let fitting = times.iter().filter(|time| fitting_times.contains(&time.0));
            if let Some(&time) = fitting.max() {
                edits.push(FittingEdit { file, time });
            }
        }
        edits
    }

    fn previous_change(&mut self, file: &RepoPath) -> Result<Option<Timestamp>> {
        if let Some(&known) = self.previous_changes.get(file) {
            return Ok(known);
        }
        if self.previous_changes.len() >= MAX_DATED_FILES {
            return Ok(None);
        }
        let time = self.repository.previous_change(&self.commit.oid, file)?;
        self.previous_changes.insert(file.clone(), time);
        Ok(time)
    }
}

struct FittingEdit<'a> {
    file: &'a RepoPath,
    time: Timestamp,
}

/// Whether the file's previous commit came after the edit, and so already has it. Two commits of
/// one batch may share an edit between them.
fn went_into_previous(edit: Timestamp, previous_commit: Timestamp, commit: Timestamp) -> bool {
    edit <= previous_commit && commit.seconds_since(previous_commit) > SAME_BATCH_SECONDS
}

/// The edits that a session made to a commit's files at a fitting time.
pub struct EditOverlap {
    edited_files: usize,
    all_files: usize,
    pub last_edit: Timestamp,
    /// The time from the last edit to the commit.
    gap_seconds: i64,
}

impl EditOverlap {
    pub fn score(&self) -> f64 {
        let edited_fraction = self.edited_files as f64 / self.all_files as f64;
        let late_seconds = (self.gap_seconds - FULL_SCORE_SECONDS).max(0);
        let lateness = late_seconds as f64 / (MAX_GAP_SECONDS - FULL_SCORE_SECONDS) as f64;
        BASE_SCORE + MAX_BONUS * edited_fraction * (1.0 - lateness)
    }

    pub fn reason(&self) -> String {
        format!(
            "edited {} of its {}, the last {} before it",
            self.edited_files,
            text::count(self.all_files as u64, "file"),
            rough(self.gap_seconds)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(edited_files: usize, all_files: usize, gap_hours: i64) -> EditOverlap {
        EditOverlap {
            edited_files,
            all_files,
            last_edit: Timestamp(0),
            gap_seconds: gap_hours * HOUR,
        }
    }

    #[test]
    fn more_files_and_a_shorter_gap_score_higher() {
        let cases = [
            (4, 4, 0, "0.85"),
            (4, 4, 6, "0.85"),
            (2, 4, 1, "0.65"),
            (1, 4, 1, "0.55"),
            (4, 4, 21, "0.65"),
            (2, 4, 21, "0.55"),
            (4, 4, 36, "0.45"),
        ];
        for (edited, all, gap_hours, expected) in cases {
            let score = overlap(edited, all, gap_hours).score();
            let case = format!("{edited} of {all}, {gap_hours}h");
            assert_eq!(format!("{score:.2}"), expected, "{case}");
        }
    }

    #[test]
    fn the_reason_has_the_files_and_the_gap() {
        let reason = overlap(1, 3, 2).reason();
        assert_eq!(reason, "edited 1 of its 3 files, the last 2h before it");
    }

    #[test]
    fn an_edit_belongs_to_the_first_commit_after_it_or_to_that_one_s_batch() {
        let commit = Timestamp(1000);
        let cases = [
            (100, 500, true),
            (500, 500, true),
            (600, 500, false),
            (100, 989, true),
            (100, 990, false),
        ];
        for (edit, previous, expected) in cases {
            let is_taken = went_into_previous(Timestamp(edit), Timestamp(previous), commit);
            assert_eq!(is_taken, expected, "{edit} {previous}");
        }
    }
}
