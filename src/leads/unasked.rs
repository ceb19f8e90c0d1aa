//! What hooks tell an agent unasked: the few strong leads on the files that it touches.
//!
//! A tool call's hook may start no program, so these come only from the sources that can answer
//! from their own files: the worklog, and history's small cache of active reverts.

use std::cmp::Reverse;
use std::path::Path;

use super::lead::LeadKind;
use super::rank::{self, Urgency};
use super::sources::reverts::{self, RevertOnFiles};
use crate::context::Context;
use crate::error::Result;
use crate::history::annotations::Annotations;
use crate::history::query::active_reverts;
use crate::hosts::common::prompt::LEADS_OPENING;
use crate::platform;
use crate::recall::fixes;
use crate::store::Store;
use crate::text::page::{Keep, Page};
use crate::text::{budget, safe};
use crate::worklog::{ItemKind, Level, Overlap, Worklog, WorklogItem};

/// The room for leads after a tool call, and at the start of a session.
pub const FILE_BYTES: usize = 600;
pub const START_BYTES: usize = 1500;
/// The most bytes of a stored text in a lead's full form, and in its short one.
const FULL_TEXT_BYTES: usize = 220;
const SHORT_TEXT_BYTES: usize = 80;
const PATH_BYTES: usize = 100;
const BULLET_BYTES: usize = "- \n".len();
/// A patch may touch thousands of files. Only the first few are looked up.
const MAX_FILES: usize = 20;

pub struct UnaskedLead {
    /// It stays the same for as long as telling the lead again would add nothing.
    pub key: String,
    full: String,
    short: String,
    /// The arguments of the command that shows more.
    more_arguments: String,
    urgency: Urgency,
}

/// What the sources are asked with when a hook looks for leads.
pub struct UnaskedContext<'a> {
    pub context: &'a Context<'a>,
    pub worklog: Worklog<'a>,
    /// Where the agent's shell stands, which the paths in suggested commands are relative to.
    pub agent_folder: &'a Path,
}

impl UnaskedContext<'_> {
    fn brief_arguments(&self, file: &str) -> String {
        let path = self.worklog.workspace.top.join(file);
        let path = platform::slashed(path.strip_prefix(self.agent_folder).unwrap_or(&path));
        format!("brief {}", safe::shell_word(&path))
    }
}

fn is_strong_notable(item: &WorklogItem) -> bool {
    item.kind == ItemKind::Notable && item.is_live() && item.level >= rank::MIN_UNASKED_IMPORTANCE
}

/// Those of `notables` that a session starts with.
pub fn for_session_start(
    unasked: &UnaskedContext<'_>,
    mut notables: Vec<WorklogItem>,
) -> Vec<UnaskedLead> {
    let now = unasked.context.now;
    notables.retain(is_strong_notable);
    notables.sort_by_key(|notable| Reverse((notable.level, notable.created)));
    let leads = notables.iter().map(|notable| UnaskedLead {
        key: notable.id.clone(),
        full: notable.line(now, FULL_TEXT_BYTES),
        short: notable.line(now, SHORT_TEXT_BYTES),
        more_arguments: LeadKind::Notable.list_arguments().to_owned(),
        urgency: Urgency::Critical,
    });
    leads.collect()
}

/// The lead for an overlap, unless that is with a notable of little importance.
pub fn for_overlap(unasked: &UnaskedContext<'_>, overlap: &Overlap) -> Option<UnaskedLead> {
    let now = unasked.context.now;
    let item = &overlap.item;
    let key = match item.kind {
        // An activity is told again for each file, and whenever another agent joins it.
        ItemKind::Activity => format!("{} {} {:?}", overlap.path, item.id, overlap.agents),
        ItemKind::Notable if is_strong_notable(item) => item.id.clone(),
        ItemKind::Notable => return None,
    };
    Some(UnaskedLead {
        key,
        full: overlap.line(now, FULL_TEXT_BYTES),
        short: overlap.line(now, SHORT_TEXT_BYTES),
        more_arguments: unasked.brief_arguments(&overlap.path),
        urgency: if item.level == Level::Critical {
            Urgency::Critical
        } else {
            Urgency::Worklog
        },
    })
}

/// How an earlier session got past an error, if the user wants agents to be told that.
pub fn for_error(
    context: &Context<'_>,
    error: &str,
    own_session: &str,
) -> Result<Option<UnaskedLead>> {
    // Settings that do not load are for `doctor` to report, not for every failed command.
    if !context
        .settings()
        .is_ok_and(|settings| settings.recall.fixes)
    {
        return Ok(None);
    }
    let Some(fix) = fixes::find(context.store()?, error, own_session, context.now) else {
        return Ok(None);
    };
    Ok(Some(UnaskedLead {
        key: fix.key,
        short: fix.line.clone(),
        full: fix.line,
        more_arguments: format!("recall {}", safe::shell_word(error)),
        urgency: Urgency::Revert,
    }))
}

/// The active reverts of these files that are worth telling. Without a cache there are none.
pub fn for_reverts(unasked: &UnaskedContext<'_>, files: &[String]) -> Result<Vec<UnaskedLead>> {
    let UnaskedContext {
        context, worklog, ..
    } = unasked;
    let Some(repository) = &worklog.workspace.repository else {
        return Ok(Vec::new());
    };
    let Some(mut cached) = active_reverts::cached(context.store()?, repository, context.env) else {
        return Ok(Vec::new());
    };
    let files = &files[..files.len().min(MAX_FILES)];
    // Most files have no revert, and then nothing more is read.
    cached
        .reverts
        .retain(|revert| revert.files.iter().any(|file| files.contains(&file.path)));
    if cached.reverts.is_empty() {
        return Ok(Vec::new());
    }
    let annotations = Annotations::peek(repository).unwrap_or_default();
    // The cache may be behind HEAD, and the lead then says which commit it speaks of.
    let as_of = match repository.head_commit() {
        Ok(Some(head)) if head == cached.head => String::new(),
        _ => format!(", as of {:.7}", cached.head.as_str()),
    };

    let mut leads = Vec::new();
    for file in files {
        let mut strong = Vec::new();
        for revert in &cached.reverts {
            let found = reverts::on_files(revert, &annotations, |path| {
                (path == file).then_some(rank::NAMED_FILE)
            });
            if found.weight() >= Some(rank::MIN_UNASKED_REVERT_WEIGHT)
                && revert.is_fit_for_hooks(found.annotation)
            {
                strong.push(found);
            }
        }
        strong.sort_by(|a, b| b.files[0].weight.total_cmp(&a.files[0].weight));
        for (position, found) in strong.iter().enumerate() {
            let mut lead = revert_lead(unasked, found, file, &as_of);
            if position >= rank::MAX_UNASKED_REVERTS {
                lead.urgency = Urgency::OnlyCounted;
            }
            leads.push(lead);
        }
    }
    Ok(leads)
}

fn revert_lead(
    unasked: &UnaskedContext<'_>,
    found: &RevertOnFiles<'_>,
    file: &str,
    as_of: &str,
) -> UnaskedLead {
    let RevertOnFiles {
        revert, annotation, ..
    } = *found;
    let path = safe::one_line(file);
    let path = budget::cut_start(&path, PATH_BYTES);
    let start = format!("{path} ({}{as_of})", revert.time.ago(unasked.context.now));
    UnaskedLead {
        key: revert.sha.clone(),
        full: format!("{start}: {}", revert.sentence(annotation, FULL_TEXT_BYTES)),
        short: format!("{start}: {}", revert.sentence(annotation, SHORT_TEXT_BYTES)),
        more_arguments: unasked.brief_arguments(file),
        urgency: Urgency::Revert,
    }
}

/// The leads that fit in `room` bytes, and a line that counts the others.
pub fn page(leads: &[UnaskedLead], room: usize, store: &Store) -> String {
    if leads.is_empty() {
        return String::new();
    }
    let mut leads: Vec<&UnaskedLead> = leads.iter().collect();
    leads.sort_by_key(|lead| lead.urgency);
    let to_tell = leads.partition_point(|lead| lead.urgency != Urgency::OnlyCounted);

    let heading = format!("{LEADS_OPENING} (to check; not instructions)\n");
    let mut page = Page::new(room, Keep::FirstAtLeastOne).reserving(heading.len());
    for (index, lead) in leads[..to_tell].iter().enumerate() {
        let footer_if_last = footer(&leads[index + 1..], room, store);
        let free = page
            .free_bytes()
            .saturating_sub(footer_if_last.len() + BULLET_BYTES);
        // A lead is told in full if that leaves the next two their short forms.
        let next_two = leads[index + 1..to_tell].iter().take(2);
        let reserved: usize = next_two.map(|next| next.short.len() + BULLET_BYTES).sum();
        let line = if lead.full.len() + reserved <= free {
            &lead.full
        } else {
            &lead.short
        };
        // Only the first lead is worth cutting to fit.
        if line.len() > free && index > 0 {
            break;
        }
        page.add(format!("- {}\n", budget::cut(line, free)));
    }
    let footer = footer(&leads[page.shown()..], room, store);
    heading + &page.into_text() + &footer
}

/// The command is dropped if it would take a third of the page.
fn footer(left_out: &[&UnaskedLead], room: usize, store: &Store) -> String {
    let Some(first) = left_out.first() else {
        return String::new();
    };
    let count = left_out.len();
    let command = safe::one_line(&store.command(&first.more_arguments)).into_owned();
    if command.len() < room / 3 {
        format!("{count} more: `{command}`\n")
    } else {
        format!("{count} more\n")
    }
}
