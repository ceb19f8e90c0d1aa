//! Silenced checks and skipped tests that are still in the files.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::history::query::audit::Suppression;
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::history_command;
use crate::leads::lead::{Gathered, Lead, LeadKind, PATH_BYTES};
use crate::leads::rank;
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

    // One lead stands for all of one kind in one file.
    let mut groups = BTreeMap::<_, Vec<&Suppression>>::new();
    for suppression in &suppressions {
        if focus.path_relevance(&suppression.file).is_some() {
            groups
                .entry((&suppression.file, &suppression.kind))
                .or_default()
                .push(suppression);
        }
    }
    for group in groups.values() {
        gathered.leads.push(lead(group[0], group.len() - 1));
    }
    Ok(())
}

fn lead(oldest: &Suppression, others: usize) -> Lead {
    let location = safe::code(&format!("{}:{}", oldest.file, oldest.line), PATH_BYTES);
    let line = quote::quoted(&oldest.content, LINE_BYTES);
    let mut text = format!("{location}: {} in {line}", oldest.kind);
    if others > 0 {
        text += &format!(", and {others} more like it");
    }
    Lead {
        kind: LeadKind::Suppression,
        time: oldest.time(),
        source: format!("git {}", oldest.sha),
        text,
        stale: false,
        more: history_command(LeadKind::Suppression, &[&oldest.file]),
        score: if oldest.test_skip {
            rank::SKIPPED_TEST
        } else {
            rank::SUPPRESSION
        },
    }
}
