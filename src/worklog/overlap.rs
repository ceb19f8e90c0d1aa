//! Which items touch the paths that are asked about, how closely, and through whom.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::agent_paths::{AgentPaths, short_title};
use super::asked_paths::{AskedPaths, Touch};
use super::caller::Caller;
use super::inherited::InheritedEdits;
use super::item::{ItemKind, Level, WorklogItem};
use crate::text::time::Timestamp;
use crate::workspace::{PathPattern, TOP, Workspace};

/// An item, at the closest that it comes.
pub struct Overlap {
    /// The item, without its paths. An activity has the title that the first of `agents` gave it.
    pub item: WorklogItem,
    pub severity: Level,
    /// The path that was asked about.
    pub path: String,
    /// The item's path or area that touches it.
    pub theirs: String,
    /// The other paths that were asked about, and that it comes as close to.
    pub also: Vec<String>,
    /// Who is that close to `path`.
    pub agents: Vec<String>,
    /// Since when the first of them has been.
    pub since: Timestamp,
}

pub struct OverlapQuery<'a> {
    asked: AskedPaths<'a>,
}

/// One way in which an item touches an asked path.
#[derive(Clone, Copy)]
struct Contact<'a> {
    touch: Touch,
    /// The item's path or area.
    theirs: &'a str,
    group: &'a AgentPaths,
}

impl<'a> OverlapQuery<'a> {
    pub fn new(workspace: &'a Workspace, targets: &'a [PathPattern]) -> Self {
        Self {
            asked: AskedPaths::new(workspace, targets),
        }
    }

    /// Leaves out the paths that only lie beside those asked about, which take a system call each.
    pub(super) fn without_neighbours(mut self) -> Self {
        self.asked.forget_neighbours();
        self
    }

    /// The live items that touch the paths, the closest and most important first. The caller's own
    /// work is left out, and so are the edits that its branch has inherited.
    pub(super) fn overlaps<'i>(
        &self,
        items: impl IntoIterator<Item = &'i WorklogItem>,
        caller: &Caller,
        inherited: &InheritedEdits<'_>,
    ) -> Vec<Overlap> {
        let mut overlaps: Vec<Overlap> = items
            .into_iter()
            .filter(|item| item.is_live())
            .filter_map(|item| self.overlap(item, caller, inherited))
            .collect();
        overlaps.sort_by_key(|overlap| {
            let importance = overlap.item.level;
            (
                Reverse(overlap.severity),
                Reverse(importance),
                overlap.since,
            )
        });
        overlaps
    }

    /// High if `path` was asked about itself, and medium if a folder or a glob covers it.
    pub fn covers(&self, path: &str) -> Option<Level> {
        let touch = self.asked.touch(&PathPattern::Path(path.to_owned()))?;
        (touch.severity > Level::Low).then_some(touch.severity)
    }

    fn overlap(
        &self,
        item: &WorklogItem,
        caller: &Caller,
        inherited: &InheritedEdits<'_>,
    ) -> Option<Overlap> {
        let mut contacts = Vec::new();
        for group in &item.agent_paths {
            if !caller.owns(item, group) {
                self.add_contacts(item, group, &mut contacts);
            }
        }
        contacts
            .retain(|contact| !inherited.has(&caller.branch, item, contact.group, contact.theirs));
        let severity = contacts
            .iter()
            .map(|contact| contact.touch.severity)
            .max()?;
        contacts.retain(|contact| contact.touch.severity == severity);
        let earliest = contacts.iter().min_by_key(|contact| contact.group.since)?;

        let mut agents = BTreeSet::new();
        let mut other_paths = BTreeSet::new();
        for contact in &contacts {
            if contact.touch.asked == earliest.touch.asked {
                agents.insert(contact.group.agent.as_str());
            } else {
                other_paths.insert(contact.touch.asked);
            }
        }
        // A notable for everywhere applies even if no path was asked about.
        let path = self.asked.text(earliest.touch.asked).unwrap_or(TOP);
        let also = other_paths
            .into_iter()
            .filter_map(|index| self.asked.text(index));
        let mut shown = item.without_paths();
        if let Some(title) = item.title_given_by(&earliest.group.agent)
            && title != short_title(&item.text)
        {
            title.clone_into(&mut shown.text);
        }
        Some(Overlap {
            item: shown,
            severity,
            path: path.to_owned(),
            theirs: earliest.theirs.to_owned(),
            also: also.map(str::to_owned).collect(),
            agents: agents.into_iter().map(str::to_owned).collect(),
            since: earliest.group.since,
        })
    }

    fn add_contacts<'i>(
        &self,
        item: &'i WorklogItem,
        group: &'i AgentPaths,
        contacts: &mut Vec<Contact<'i>>,
    ) {
        for pattern in group.patterns() {
            if let Some(touch) = self.asked.touch(pattern) {
                contacts.push(Contact {
                    touch,
                    theirs: pattern.text(),
                    group,
                });
            }
        }
        if item.kind == ItemKind::Notable
            && let Some(contact) = self.contact_without_path(item, group)
        {
            contacts.push(contact);
        }
    }

    /// A notable also applies through its area, and everywhere if it has neither area nor paths.
    fn contact_without_path<'i>(
        &self,
        notable: &'i WorklogItem,
        group: &'i AgentPaths,
    ) -> Option<Contact<'i>> {
        if notable.area.is_empty() && group.paths.is_empty() {
            let touch = Touch {
                severity: Level::Low,
                asked: 0,
            };
            return Some(Contact {
                touch,
                theirs: TOP,
                group,
            });
        }
        let touch = Touch {
            severity: Level::Medium,
            asked: self.asked.first_in_area(&notable.area)?,
        };
        Some(Contact {
            touch,
            theirs: &notable.area,
            group,
        })
    }
}
