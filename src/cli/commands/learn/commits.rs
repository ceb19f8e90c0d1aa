//! What `learn` alone prints of each commit.

use crate::cli::ui::Ui;
use crate::error::{Error, Result};
use crate::git::Oid;
use crate::knowledge::learn::Outcome;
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

impl Reporter for OutcomePrinter<'_> {
    fn warn(&mut self, warning: String) {
        self.ui.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.ui.fail(error);
    }
}
