//! `activity list` and `notable list`, which differ only in what they list.

use clap::Args;

use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::ops::worklog::{self, ListRequest};
use crate::worklog::ItemKind;
use crate::worklog::show::LEADS;

#[derive(Args)]
pub struct ListArgs {
    /// List instead the archived ones, which ended or expired in the last 7 days
    #[arg(long)]
    archived: bool,
}

impl ListArgs {
    pub fn run(
        &self,
        kind: ItemKind,
        json: bool,
        context: &Context<'_>,
        ui: &mut Ui,
    ) -> Result<()> {
        let request = ListRequest {
            kind: Some(kind),
            archived: self.archived,
        };
        let items = worklog::list(context, &request, ui)?;
        if json {
            for item in &items {
                ui.json(&item.row())?;
            }
        } else if items.is_empty() {
            let state = if self.archived { "archived" } else { "live" };
            let plural = match kind {
                ItemKind::Activity => "activities",
                ItemKind::Notable => "notables",
            };
            ui.status(format_args!("no {state} {plural}"));
        } else {
            ui.line(LEADS)?;
            // This list is where other pages send the reader for the whole text, so nothing is cut.
            for item in &items {
                ui.line(item.line(context.now, usize::MAX))?;
            }
        }
        Ok(())
    }
}
