//! Whether a command that a session ran made a commit.

use super::rewrites::{EarlierForm, Rewrite};
use crate::git::{Commit, MIN_ID_DIGITS};
use crate::hosts::common::shell;
use crate::hosts::common::turn::ToolUse;
use crate::text::redact::redact;
use crate::text::time::{MINUTE, Timestamp};
use crate::transcript::outline::CommitCommand;

/// Git and hosts round times differently, so two times this close are the same moment.
pub const CLOCK_SLACK_SECONDS: i64 = 2;
/// How long a commit may take with its hooks, where a transcript does not say when it ended.
const MAX_COMMAND_SECONDS: i64 = 2 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// The command printed the commit's id.
    ReportedId,
    /// It printed the id of a commit that later became this one.
    Rewritten(Rewrite),
    /// It has the commit's subject in it, and ran when the commit was written.
    SameSubject,
    /// It gave neither an id nor a message, but ran at the very moment of the commit.
    SameMoment,
}

impl Proof {
    /// Every proof scores higher than any link by edits.
    pub fn score(self) -> f64 {
        match self {
            Self::ReportedId => 1.0,
            Self::Rewritten(Rewrite::SamePatch) => 0.98,
            Self::SameSubject => 0.95,
            Self::Rewritten(Rewrite::Amended) => 0.9,
            Self::Rewritten(Rewrite::Squashed) => 0.88,
            Self::SameMoment => 0.87,
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::ReportedId => "ran the git commit that made it",
            Self::Rewritten(Rewrite::SamePatch) => {
                "ran the git commit that was rebased or amended into it, with the same patch"
            }
            Self::SameSubject => "ran git commit with its subject when it was written",
            Self::Rewritten(Rewrite::Amended) => "ran the git commit that was amended into it",
            Self::Rewritten(Rewrite::Squashed) => "ran a git commit that was squashed into it",
            Self::SameMoment => "ran git commit at the moment it was made",
        }
    }
}

pub struct LocatedCommand<'a> {
    pub command: &'a CommitCommand,
    /// Whether it ran in the repository whose commits are being linked.
    pub ran_here: bool,
}

impl LocatedCommand<'_> {
    pub fn proof_of(&self, commit: &Commit, earlier: &[EarlierForm<'_>]) -> Option<Proof> {
        if self.made(commit) {
            return Some(Proof::ReportedId);
        }
        if let Some(form) = earlier.iter().find(|form| self.made(form.commit)) {
            return Some(Proof::Rewritten(form.rewrite));
        }
        // Without an id only the circumstances are left, so all of them must be right.
        if !self.ran_here || self.command.failed || self.command.is_doubtful {
            return None;
        }
        if self.ran_at(commit.authored, MAX_COMMAND_SECONDS) && self.has_subject_of(commit) {
            return Some(Proof::SameSubject);
        }
        // An id or a message that did not match above shows that it made some other commit.
        let is_anonymous =
            self.command.reported_ids.is_empty() && !shell::states_message(&self.command.text);
        if is_anonymous
            && self.ran_at(commit.committed, CLOCK_SLACK_SECONDS)
            && self.ran_at(commit.authored, CLOCK_SLACK_SECONDS)
        {
            return Some(Proof::SameMoment);
        }
        None
    }

    /// Whether it printed the commit's id, and did so because it made the commit.
    pub fn made(&self, commit: &Commit) -> bool {
        let mut ids = self.command.reported_ids.iter();
        if !ids.any(|id| id.len() >= MIN_ID_DIGITS && commit.oid.as_str().starts_with(id)) {
            return false;
        }
        // Any program can print such a line, but not in the very seconds of the commit.
        if self.command.is_doubtful {
            return self.ran_at(commit.committed, CLOCK_SLACK_SECONDS);
        }
        // A command that failed may only have printed an old log.
        let is_plausible =
            !self.command.failed || self.ran_at(commit.committed, MAX_COMMAND_SECONDS);
        // In another repository a short id may match by chance, which the subject rules out.
        (self.ran_here && is_plausible) || self.has_subject_of(commit)
    }

    fn has_subject_of(&self, commit: &Commit) -> bool {
        // The command was redacted for the cache, and its subject with it.
        let subject = redact(&commit.subject);
        !subject.is_empty()
            && without_quoting(&self.command.text).contains(&without_quoting(&subject))
    }

    /// Whether it was running at `time`, give or take `slack` seconds.
    fn ran_at(&self, time: Timestamp, slack: i64) -> bool {
        let Some(start) = self.command.started else {
            return false;
        };
        let end = match self.command.finished {
            Some(end) if end > ToolUse::UNKNOWN_TIME => end.0,
            _ => start.0 + MAX_COMMAND_SECONDS,
        };
        (start.0 - slack..=end + slack).contains(&time.0)
    }
}

/// Drops the characters that a shell may have taken as quoting, so that they need not be parsed.
fn without_quoting(text: &str) -> String {
    text.replace(['\\', '"', '\''], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMIT_TIME: i64 = 10_000;
    const WITH_SUBJECT: &str = r#"git commit -m "Don't \"retry\"""#;
    const OTHER_SUBJECT: &str = "git commit -m Other";
    const NO_MESSAGE: &str = "git commit --no-edit";

    fn commit(digit: &str) -> Commit {
        Commit {
            oid: digit.repeat(40).parse().unwrap(),
            is_merge: false,
            author: String::new(),
            email: String::new(),
            authored: Timestamp(COMMIT_TIME),
            committed: Timestamp(COMMIT_TIME),
            subject: "Don't \"retry\"".to_owned(),
            message: String::new(),
        }
    }

    /// A command that took a second, began `seconds_before` the commit, and printed `ids`.
    fn command(text: &str, ids: &str, seconds_before: i64) -> CommitCommand {
        CommitCommand {
            text: text.to_owned(),
            started: Some(Timestamp(COMMIT_TIME - seconds_before)),
            finished: Some(Timestamp(COMMIT_TIME - seconds_before + 1)),
            reported_ids: ids.split_whitespace().map(str::to_owned).collect(),
            ..CommitCommand::default()
        }
    }

    fn proof(command: &CommitCommand, ran_here: bool) -> Option<Proof> {
        LocatedCommand { command, ran_here }.proof_of(&commit("a"), &[])
    }

    #[test]
    fn a_command_in_this_repository_proves_by_id_subject_or_moment() {
        let cases = [
            (OTHER_SUBJECT, "aaaaaaa", 5000, Some(Proof::ReportedId)),
            (OTHER_SUBJECT, "aaa", 0, None),
            (WITH_SUBJECT, "", 121, Some(Proof::SameSubject)),
            (WITH_SUBJECT, "", 122, None),
            (NO_MESSAGE, "", 3, Some(Proof::SameMoment)),
            (NO_MESSAGE, "", 4, None),
            (NO_MESSAGE, "bbbbbbb", 0, None),
            (OTHER_SUBJECT, "", 0, None),
        ];
        for (text, ids, seconds_before, expected) in cases {
            let command = command(text, ids, seconds_before);
            let case = format!("{text} [{ids}] {seconds_before}");
            assert_eq!(proof(&command, true), expected, "{case}");
        }
    }

    #[test]
    fn a_command_elsewhere_needs_both_the_id_and_the_subject() {
        let cases = [
            (WITH_SUBJECT, "aaaaaaa", Some(Proof::ReportedId)),
            (OTHER_SUBJECT, "aaaaaaa", None),
            (WITH_SUBJECT, "", None),
            (NO_MESSAGE, "", None),
        ];
        for (text, ids, expected) in cases {
            let command = command(text, ids, 0);
            assert_eq!(proof(&command, false), expected, "{text} [{ids}]");
        }
    }

    #[test]
    fn a_failed_command_needs_the_id_and_either_the_time_or_the_subject() {
        let cases = [
            (OTHER_SUBJECT, "aaaaaaa", 0, Some(Proof::ReportedId)),
            (WITH_SUBJECT, "aaaaaaa", -5000, Some(Proof::ReportedId)),
            (OTHER_SUBJECT, "aaaaaaa", -5000, None),
            (WITH_SUBJECT, "", 0, None),
        ];
        for (text, ids, seconds_before, expected) in cases {
            let mut command = command(text, ids, seconds_before);
            command.failed = true;
            let case = format!("{text} [{ids}] {seconds_before}");
            assert_eq!(proof(&command, true), expected, "{case}");
        }
    }

    #[test]
    fn a_command_with_no_known_end_is_given_two_minutes() {
        for finished in [None, Some(ToolUse::UNKNOWN_TIME)] {
            for (seconds_before, expected) in [(122, Some(Proof::SameMoment)), (123, None)] {
                let mut command = command(NO_MESSAGE, "", seconds_before);
                command.finished = finished;
                assert_eq!(proof(&command, true), expected, "{seconds_before}");
            }
        }
    }

    #[test]
    fn a_rewritten_commit_scores_by_how_it_was_rewritten() {
        let command = &command(OTHER_SUBJECT, "bbbbbbb", 5000);
        let located = LocatedCommand {
            command,
            ran_here: true,
        };
        let old = commit("b");
        let cases = [
            (Rewrite::SamePatch, 0.98),
            (Rewrite::Amended, 0.9),
            (Rewrite::Squashed, 0.88),
        ];
        for (rewrite, score) in cases {
            let earlier = EarlierForm {
                commit: &old,
                rewrite,
            };
            let proof = located.proof_of(&commit("a"), &[earlier]);
            assert_eq!(proof.map(Proof::score), Some(score));
        }
    }
}
