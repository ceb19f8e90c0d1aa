//! What `learn` alone prints of each commit.

use crate::cli::ui::Ui;
use crate::error::{Error, Result};
use crate::git::Oid;
use crate::knowledge::learn::{GIVEN_UP_EARLIER, Outcome};
use crate::ops::Reporter;
use crate::ops::learn::LearnVisitor;
use crate::text::safe;
use crate::transcript::link::CommitLink;

pub struct OutcomePrinter<'a> {
    pub ui: &'a mut Ui,
    /// Whether to say which sessions were linked, and why.
    pub is_verbose: bool,
}

impl OutcomePrinter<'_> {
    fn print_links(&mut self, links: &[CommitLink]) {
        for link in links {
            let id = safe::one_line(&link.id);
            self.ui
                .status(format_args!("  {:.2} {id}: {}", link.score, link.reason));
        }
    }
}

impl LearnVisitor for OutcomePrinter<'_> {
    fn empty_range(&mut self) {
        self.ui.status("the range has no commits");
    }

    fn learnt(&mut self, prefix: &str, commit: &Oid, outcome: Outcome) -> Result<()> {
        let id = commit.as_str();
        match outcome {
            Outcome::Preview(prompt) => self.ui.line(safe::lines(&prompt))?,
            Outcome::Skipped(why) => {
                self.ui
                    .status(format_args!("{prefix}skipped {id:.12}: {why}"));
            }
            Outcome::GivenUpEarlier => {
                self.ui
                    .status(format_args!("{prefix}skipped {id:.12}: {GIVEN_UP_EARLIER}"));
            }
            Outcome::Failed(error) => {
                let next = "ctxlog tries this commit again on the next run".to_owned();
                self.fail(commit_failed(prefix, commit, error, next));
            }
            Outcome::GivenUp(error) => {
                let next = format!(
                    "this commit is not sent to the model again until the settings change, or you \
                     pass --retry or run `ctxlog learn --commit {id:.12}`"
                );
                self.fail(commit_failed(prefix, commit, error, next));
            }
            Outcome::Written {
                file,
                links,
                warning,
            } => {
                let file = file.display();
                self.ui
                    .status(format_args!("{prefix}ok: the note on {id:.12} is {file}"));
                if self.is_verbose {
                    self.print_links(&links);
                }
                if let Some(warning) = warning {
                    self.warn(warning);
                }
            }
        }
        Ok(())
    }
}

/// `next` says what will become of the commit.
fn commit_failed(prefix: &str, commit: &Oid, cause: Error, next: String) -> Error {
    let message = format!("{prefix}{:.12}: {cause}", commit.as_str());
    let hint = match cause.hint() {
        Some(hint) => format!("{hint}; {next}"),
        None => next,
    };
    Error::new(message).with_flag_hint(hint).with_source(cause)
}

impl Reporter for OutcomePrinter<'_> {
    fn warn(&mut self, warning: String) {
        self.ui.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.ui.fail(error);
    }
}
