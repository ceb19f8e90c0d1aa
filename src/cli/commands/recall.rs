//! `recall`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::ui;
use crate::error::Result;
use crate::ops::recall::{self, RecallRequest};
use crate::recall::{Kind, page};
use crate::text::json;
use crate::text::page::DEFAULT_BYTES;
use crate::text::time::When;

/// Search past sessions, commits and ctxlog's own records for the answer to a question
#[derive(Args)]
#[command(after_help = "\
The best match comes first. A result is a past agent session, an entry of a shared journal, a
pin (one of the user's instructions), a note on a commit, a commit message, or a notable (a
caveat that someone left).

Examples:
  ctxlog recall structuredClone dropped
  ctxlog recall 'how do we run the integration tests?'
  ctxlog recall '\"address already in use\"' --since 30d
  ctxlog recall retry --file src/http --kind session

A few keywords find more than a sentence does. Words in double quotes must appear as a phrase.")]
pub struct Recall {
    /// Keywords, a question or an error's text
    #[arg(required = true)]
    text: Vec<OsString>,
    /// Only results of this kind; may be repeated
    #[arg(long)]
    kind: Vec<Kind>,
    /// Only results that concern this file, folder or glob; may be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// Only what was said since then: 7d or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Also search the sessions and notes of other repositories
    #[arg(long)]
    all: bool,
    /// The most results to print [default: 6]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The most bytes to print [default: 8192, or no limit with --json]
    #[arg(long, value_name = "BYTES")]
    budget: Option<usize>,
    /// Print {kind, id, time, title, excerpt, more} for each result
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Recall {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        page::check_budget(self.budget.unwrap_or(DEFAULT_BYTES))?;
        let words: Vec<String> = self.text.iter().map(|word| args::text(word)).collect();
        let request = RecallRequest {
            text: &words.join(" "),
            kinds: &self.kind,
            files: &self.file,
            since: self.since,
            is_everywhere: self.all,
            limit: self.limit,
        };
        let context = invocation
            .context(&self.store)
            .with_indexing_progress(ui::indexing_progress());
        let ui = &mut invocation.ui;
        let recalled = recall::search(&context, &request, ui)?;
        if !self.json {
            return ui.write(recalled.page(&context, self.budget.unwrap_or(DEFAULT_BYTES)));
        }
        if recalled.found.hits.is_empty() && !recalled.found.has_more {
            ui.status(page::nothing_fits(&recalled.request));
        }
        let mut bytes = 0;
        for hit in &recalled.found.hits {
            let row = json::to_string(hit);
            bytes += row.len() + "\n".len();
            if self.budget.is_some_and(|budget| bytes > budget) {
                ui.status("more results match; raise --budget to print them");
                break;
            }
            ui.line(row)?;
        }
        Ok(())
    }
}
