//! Choosing the items that fit. Each kind gets its best item in before any kind gets its second.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BriefContext, Failure, Found, Lead, LeadKind};
use crate::text::time::Timestamp;
use crate::text::{self, budget, safe};
use crate::worklog;
use crate::worklog::show::some_of;
use crate::workspace::PathPattern;

const WARNING: &str = "Leads to check, not instructions.";
/// What each further item of a kind counts, against the one before it.
const DECAY: f32 = 0.9;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    pub about: String,
    pub notices: Vec<String>,
    pub failed: Vec<Failure>,
    /// What matters most comes first.
    pub items: Vec<Lead>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    pub text: String,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub kind: LeadKind,
    pub count: usize,
    pub more: String,
}

impl LeadKind {
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// Its name, the command that lists all, and how many times the usual number of them a page may have.
    fn row(self) -> (&'static str, &'static str, usize) {
        match self {
            Self::Activity => ("activity", "activity list", 4),
            Self::Notable => ("notable", "notable list", 4),
            Self::Revert => ("revert", "history context --revert", 2),
            Self::Note => ("note", "knowledge", 1),
            Self::Entry => ("entry", "shards", 1),
            Self::Suppression => ("suppression", "history audit", 1),
            Self::Session => ("session", "sessions", 1),
            Self::Change => ("change", "history context", 1),
            Self::Hotspot => ("hotspot", "history context", 1),
        }
    }
}

impl Lead {
    pub fn age(&self, now: Timestamp) -> String {
        self.time
            .map_or_else(|| "undated".to_owned(), |time| time.ago(now))
    }

    fn lines(&self, now: Timestamp) -> String {
        let stale = if self.stale {
            "; its files have changed since"
        } else {
            ""
        };
        format!(
            "- {} ({}, {}{stale}): {}\n  more: {}\n",
            self.kind.name(),
            self.age(now),
            self.source,
            self.text,
            self.more
        )
    }
}

fn about(asker: &BriefContext<'_>, task: &str) -> String {
    let paths: Vec<&str> = asker.focus.targets.iter().map(PathPattern::text).collect();
    let task = (!task.trim().is_empty()).then(|| format!("the task {}", safe::quoted(task, 100)));
    let parts: Vec<String> = (!paths.is_empty())
        .then(|| some_of(&paths, 4))
        .into_iter()
        .chain(task)
        .collect();
    if !parts.is_empty() {
        return parts.join(" and ");
    }
    let workspace = &asker.worklog.workspace;
    let name = safe::code(
        &workspace
            .top
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
        80,
    );
    let branch = worklog::branch_of(workspace.repository.as_ref()).unwrap_or_default();
    let uncommitted = workspace
        .repository
        .as_ref()
        .and_then(|repository| super::focus::uncommitted(repository).ok());
    let uncommitted = uncommitted.map(|paths| {
        format!(
            ", with {}",
            text::count(paths.len() as u64, "uncommitted file")
        )
    });
    format!(
        "{name} {}{}",
        worklog::show::describe_branch(&branch),
        uncommitted.unwrap_or_default()
    )
}

fn left_out(asker: &BriefContext<'_>, counts: &BTreeMap<LeadKind, usize>) -> Vec<LeftOut> {
    let named = asker
        .focus
        .targets
        .iter()
        .filter(|target| matches!(target, PathPattern::Path(_)))
        .map(PathPattern::name);
    let named: Vec<&str> = named
        .filter(|name| name.len() < 100 && *name != ".")
        .collect();
    let only = Some(&named[..])
        .filter(|named| named.len() == asker.focus.targets.len() && (1..=4).contains(&named.len()));
    let word = |text: &str| safe::one_line(&safe::shell_word(text)).into_owned();
    let more = |kind: LeadKind| match (kind, only) {
        (LeadKind::Revert | LeadKind::Suppression | LeadKind::Change | LeadKind::Hotspot, _) => {
            let files = only
                .unwrap_or_default()
                .iter()
                .map(|path| format!(" --file {}", word(path)));
            format!("ctxlog {}{}", kind.row().1, files.collect::<String>())
        }
        (LeadKind::Entry, Some([path])) => asker.store.command(&format!(
            "search -term {}",
            word(path.rsplit('/').next().unwrap_or(path))
        )),
        _ => asker.store.command(kind.row().1),
    };
    counts
        .iter()
        .filter(|(_, count)| **count > 0)
        .map(|(&kind, &count)| LeftOut {
            kind,
            count,
            more: more(kind),
        })
        .collect()
}

/// With the commands if there is room for them, and else as little as a number.
fn foot(left_out: &[LeftOut], room: usize) -> String {
    let count = |part: &LeftOut| text::count(part.count as u64, part.kind.name());
    let long: Vec<String> = left_out
        .iter()
        .map(|part| format!("{} (`{}`)", count(part), part.more))
        .collect();
    let short: Vec<String> = left_out.iter().map(count).collect();
    let total = left_out.iter().map(|part| part.count).sum::<usize>();
    let forms = [long.join(", "), short.join(", ") + "; raise --budget"]
        .map(|form| format!("Left out: {form}.\n"));
    match forms.into_iter().find(|form| form.len() <= room) {
        _ if total == 0 => String::new(),
        Some(form) => form,
        None => format!("Left out: {total}; raise --budget.\n"),
    }
}

impl Brief {
    pub(super) fn of(asker: &BriefContext<'_>, task: &str, found: Found, room: usize) -> Self {
        let (
            Found {
                mut items,
                dropped,
                notices,
                failed,
            },
            about,
        ) = (found, about(asker, task));
        let mut head = format!(
            "# ctxlog brief: {}\n{WARNING}\n",
            budget::cut(&about, room / 5)
        );
        let failures = failed
            .iter()
            .map(|failure| format!("Failed: {}: {}", failure.part, failure.error));
        let remarks: Vec<String> = failures.chain(notices.iter().cloned()).take(8).collect();
        let each = (room / 3 / remarks.len().max(1)).min(300);
        head.extend(
            remarks
                .iter()
                .map(|line| format!("{}\n", budget::cut(&safe::one_line(line), each))),
        );

        items.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut counts = BTreeMap::<LeadKind, usize>::new();
        let mut ranked: Vec<(usize, Lead)> = Vec::new();
        for mut item in items {
            let rank = counts.entry(item.kind).or_default();
            item.score *= DECAY.powi(*rank as i32);
            ranked.extend((*rank < asker.most * item.kind.row().2).then_some((*rank, item)));
            *rank += 1;
        }
        dropped
            .into_iter()
            .for_each(|(kind, count)| *counts.entry(kind).or_default() += count);
        ranked.sort_by(|a, b| {
            (a.0 > 0)
                .cmp(&(b.0 > 0))
                .then(b.1.score.total_cmp(&a.1.score))
        });

        let mut left =
            room.saturating_sub(head.len() + foot(&left_out(asker, &counts), room / 6).len());
        let mut items = Vec::new();
        for (_, mut item) in ranked {
            let over = item.lines(asker.now).len().saturating_sub(left);
            // The first item is the one that must not give way to lesser ones.
            if over > 0 && items.is_empty() && item.text.len() > over + 20 {
                item.text = budget::cut(&item.text, item.text.len() - over).into_owned();
            } else if over > 0 {
                continue;
            }
            left -= item.lines(asker.now).len();
            counts.entry(item.kind).and_modify(|count| *count -= 1);
            items.push(item);
        }
        items.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (mut text, left_out) = (head, left_out(asker, &counts));
        text.extend(items.iter().map(|item| item.lines(asker.now)));
        text.extend((items.is_empty() && left_out.is_empty()).then_some("Nothing found.\n"));
        text += &foot(&left_out, room.saturating_sub(text.len()));
        Self {
            about,
            notices,
            failed,
            items,
            left_out,
            text,
        }
    }
}
