//! `note`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, JobArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::{Error, Result};
use crate::job::{ListChange, ListOp};
use crate::ops::jobs::{self, NoteRequest};
use crate::store::lock::Durability;

/// Record what you did, as one numbered line in the current job's journal
#[derive(Args)]
#[command(after_help = "\
Each line of the journal is called an action. Keep anything that you will have to count in a
list: ctxlog counts its items, and `ctxlog wake` prints them.

Examples:
  ctxlog note 'ran the tests - 2 failed'
  ctxlog note 'fixed row 17' --add 'files changed=rows.csv' --remove 'invalid=row 17'")]
pub struct Note {
    /// What was done
    text: Option<OsString>,
    /// Add an item to a named list; may be repeated
    #[arg(long, value_name = "LIST=ITEM", value_parser = parse_addition)]
    add: Vec<ListChange<'static>>,
    /// Remove an item from a list; may be repeated. Items are removed before any are added
    #[arg(long, value_name = "LIST=ITEM", value_parser = parse_removal)]
    remove: Vec<ListChange<'static>>,
    /// Flush the line to disk, so that it survives a power cut too
    #[arg(long)]
    fsync: bool,
    #[command(flatten)]
    job: JobArgs,
}

fn parse_addition(text: &str) -> Result<ListChange<'static>, &'static str> {
    ListChange::parse(ListOp::Add, text)
}

fn parse_removal(text: &str) -> Result<ListChange<'static>, &'static str> {
    ListChange::parse(ListOp::Remove, text)
}

impl Run for Note {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let Some(text) = args::non_blank(self.text.as_deref()) else {
            let error = Error::invalid("the text is required");
            return Err(error.with_hint("run `ctxlog note 'what you did'`"));
        };
        let request = NoteRequest {
            job: self.job.name(),
            text: &text,
            removals: self.remove,
            additions: self.add,
            durability: Durability::synced_if(self.fsync),
        };
        let context = invocation.context(&self.job.store);
        let status = jobs::note(&context, request, &mut invocation.ui)?;
        invocation.ui.status(status);
        Ok(())
    }
}
