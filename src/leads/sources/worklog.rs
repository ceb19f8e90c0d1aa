//! Others' live work, and notables.

use crate::error::Result;
use crate::leads::brief_context::BriefContext;
use crate::leads::lead::{Gathered, Lead, LeadKind, TEXT_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::worklog::{ItemKind, Level, Overlap, WorklogItem};
use crate::workspace::PathPattern;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let BriefContext { worklog, focus, .. } = brief;
    let loaded = worklog.load()?;
    if !loaded.damaged.is_empty() {
        let notice = "The worklog has damaged lines; `ctxlog doctor` lists them.";
        gathered.notices.push(notice.to_owned());
    }
    let mut items = loaded.items;
    items.retain(WorklogItem::is_live);
    // Finding out who asks may start git, so it is left until there is something to compare.
    if items.is_empty() {
        return Ok(());
    }
    let caller = worklog.caller(brief.agent, None, brief.context.env)?;
    let overlaps = if focus.patterns.is_empty() {
        Vec::new()
    } else {
        worklog.overlaps(&items, focus.patterns, &caller)
    };
    for overlap in &overlaps {
        gathered.leads.push(overlap_lead(brief, overlap));
    }

    // Whatever has paths and is not the caller's own overlaps the whole repository.
    let everything = [PathPattern::Path(".".to_owned())];
    let of_others = worklog.overlaps(&items, &everything, &caller);
    for item in &items {
        let is_own = item.kind == ItemKind::Activity
            && !item.paths().is_empty()
            && !is_among(item, &of_others);
        if is_among(item, &overlaps) || (is_own && !focus.is_everything()) {
            continue;
        }
        if let Some(relevance) = relevance_without_overlap(brief, item) {
            let text = item.line(brief.context.now, TEXT_BYTES);
            gathered.leads.push(lead(brief, item, text, relevance));
        }
    }
    Ok(())
}

fn is_among(item: &WorklogItem, overlaps: &[Overlap]) -> bool {
    overlaps.iter().any(|overlap| overlap.item.id == item.id)
}

/// An item on other paths may still speak of the task, or concern the whole repository.
fn relevance_without_overlap(brief: &BriefContext<'_>, item: &WorklogItem) -> Option<f32> {
    let no_paths: [&str; 0] = [];
    let text = format!("{} {} {}", item.text, item.area, item.paths().join(" "));
    let is_general =
        item.kind == ItemKind::Notable && item.area.is_empty() && item.paths().is_empty();
    match brief.focus.relevance(&no_paths, &text) {
        None if is_general => Some(rank::GENERAL_NOTABLE),
        relevance => relevance,
    }
}

fn overlap_lead(brief: &BriefContext<'_>, overlap: &Overlap) -> Lead {
    let item = &overlap.item;
    let is_notable = item.kind == ItemKind::Notable;
    let mut text = overlap.line(brief.context.now, TEXT_BYTES);
    let relevance = match overlap.severity {
        Level::Low if is_notable && overlap.theirs == "." => rank::GENERAL_NOTABLE,
        Level::Low => {
            text.insert_str(0, "beside ");
            rank::NEIGHBOURING_OVERLAP
        }
        Level::Medium => rank::COVERING_OVERLAP,
        Level::High | Level::Critical => rank::NAMED_FILE,
    };
    Lead {
        stale: is_notable && brief.has_changed_since(item.created, &[&overlap.theirs]),
        ..lead(brief, item, text, relevance)
    }
}

fn lead(brief: &BriefContext<'_>, item: &WorklogItem, text: String, relevance: f32) -> Lead {
    let kind = match item.kind {
        ItemKind::Activity => LeadKind::Activity,
        ItemKind::Notable => LeadKind::Notable,
    };
    Lead {
        kind,
        time: Some(item.updated),
        source: "worklog".to_owned(),
        text,
        stale: false,
        more: brief.store.command(kind.list_arguments()),
        place: Place::Work(item.id.clone()),
        score: rank::worklog_item(item.kind, item.level) * relevance,
    }
}
