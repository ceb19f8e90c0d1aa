//! Silenced checks and skipped tests that are still in the files.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::history::query::audit::Suppression;
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::history_command;
use crate::leads::lead::{Gathered, Lead, LeadKind, PATH_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::text::{quote, safe};

const LINE_BYTES: usize = 100;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let focus = &brief.focus;
    let Some(history) = brief.history else {
        return Ok(());
    };
    // A task's words alone say nothing about which suppressions matter.
    if focus.patterns.is_empty() && !focus.is_everything() {
        return Ok(());
    }
    let suppressions = history.audit(&[], !focus.is_everything())?;

    // One lead stands for a file's skipped tests, and one for all else that it silences.
    let mut groups = BTreeMap::<_, Vec<&Suppression>>::new();
    for suppression in &suppressions {
        if focus.path_relevance(&suppression.file).is_some() {
            groups
                .entry((&suppression.file, suppression.test_skip))
                .or_default()
                .push(suppression);
        }
    }
    for group in groups.values() {
        let about_task = group
            .iter()
            .find(|it| focus.text_relevance(&it.content).is_some());
        let shown = about_task.unwrap_or(&group[0]);
        if focus.words.is_empty() || about_task.is_some() || shown.test_skip {
            gathered.leads.push(lead(shown, group.len() - 1));
        } else {
            gathered.pass_over(LeadKind::Suppression);
        }
    }
    Ok(())
}

fn lead(suppression: &Suppression, others: usize) -> Lead {
    let location = safe::code(
        &format!("{}:{}", suppression.file, suppression.line),
        PATH_BYTES,
    );
    let line = quote::quoted(&suppression.content, LINE_BYTES);
    let mut text = format!("{location}: {} in {line}", suppression.kind);
    if others > 0 {
        text += &format!(", and {others} more in this file");
    }
    Lead {
        kind: LeadKind::Suppression,
        time: suppression.time(),
        source: format!("git {}", suppression.sha),
        text,
        stale: false,
        more: history_command(LeadKind::Suppression, &[&suppression.file]),
        place: Place::SuppressionsIn(suppression.file.clone()),
        score: if suppression.test_skip {
            rank::SKIPPED_TEST
        } else {
            rank::SUPPRESSION
        },
    }
}
