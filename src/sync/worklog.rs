//! Activities and notables on the ref: a file for each, which its clone replaces, and anyone removes after it expires.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outbox::Outbox;
use super::report::{Item, Kind};
use super::settings::Share;
use super::state::Tag;
use super::{Sync, tree};
use crate::error::Result;
use crate::git::FileUpdate;
use crate::text::json;
use crate::text::redact::has_secret;
use crate::text::time::Timestamp;
use crate::worklog::{self, Worklog, WorklogItem};

/// Clocks differ.
const GRACE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
pub struct Posted {
    clone: Tag,
    origin: String,
    /// The latest expiry that it ever had. Until then some clone may hold it live, and must hear of its end.
    until: Timestamp,
    pub entry: WorklogItem,
}

/// The changes to the remote's worklog, and how much of the queue of ended entries they take account of.
#[derive(Default)]
pub struct Postings {
    pub changes: Vec<(String, Option<Posted>)>,
    pub ended_bytes: u64,
}

impl Sync<'_> {
    fn worklog(&self) -> Worklog<'_> {
        Worklog::open(self.store, &self.repository.top, self.now)
    }

    pub(super) fn mirror_worklog(&mut self, changes: Vec<(String, Option<Posted>)>) {
        for (id, posted) in changes {
            match posted {
                Some(posted) => self.state.worklog.insert(id, posted),
                None => self.state.worklog.remove(&id),
            };
        }
    }

    pub(super) fn receive_worklog(&mut self) -> Result<()> {
        let entry = |posted: &Posted| WorklogItem {
            origin: (posted.clone != self.state.clone)
                .then(|| crate::text::budget::cut(&posted.origin, 100).into_owned()),
            ..posted.entry.for_others(self.now)
        };
        self.report.received.worklog += self
            .worklog()
            .receive(self.state.worklog.values().map(entry).collect())?;
        Ok(())
    }

    pub(super) fn post_worklog(&mut self, outbox: &mut Outbox) -> Result<Postings> {
        let (mut entries, ended_bytes) = self.worklog().with_ended()?;
        let earlier = self
            .state
            .earlier_worklog
            .values()
            .map(|posted| &posted.entry);
        let ended =
            earlier.filter(|old| !old.is_live() && entries.iter().all(|entry| entry.id != old.id));
        entries.extend(ended.cloned().collect::<Vec<_>>());
        let mut changes = Vec::new();
        for ours in entries {
            let Some(posted) = self.posting(&ours)? else {
                continue;
            };
            let bytes = json::lines([&posted]);
            if bytes.len() > tree::MAX_RECORD_BYTES {
                self.report.warn(format!(
                    "activity {} is not sent, as it is larger than 2 MiB; name folders or globs",
                    ours.id
                ));
                continue;
            }
            let text = if ours.is_live() {
                ours.text.clone()
            } else {
                format!("ended: {}", ours.text)
            };
            self.report
                .going
                .extend(self.is_dry.then(|| item(&ours, &text)));
            outbox.files.push(FileUpdate {
                path: tree::worklog_path(&ours.id),
                contents: Some(bytes),
            });
            outbox.tally.worklog += 1;
            changes.push((ours.id, Some(posted)));
        }
        // Clearing out is not worth a push of its own.
        let is_over = |(id, old): &(&String, &Posted)| {
            old.until < self.now.minus(GRACE) && changes.iter().all(|(new, _)| new != *id)
        };
        let over: Vec<_> = self
            .state
            .worklog
            .iter()
            .filter(|_| !outbox.files.is_empty())
            .filter(is_over)
            .collect();
        outbox.files.extend(over.iter().map(|(id, _)| FileUpdate {
            path: tree::worklog_path(id),
            contents: None,
        }));
        changes.extend(over.into_iter().map(|(id, _)| (id.clone(), None)));
        Ok(Postings {
            changes,
            ended_bytes,
        })
    }

    /// What the remote should have for an entry, if that is news.
    fn posting(&mut self, ours: &WorklogItem) -> Result<Option<Posted>> {
        let old = self.state.worklog.get(&ours.id).cloned();
        let theirs = old.as_ref().map(|old| old.entry.for_others(self.now));
        if !ours.is_live() {
            let may_end = ours.origin.is_none() || ours.kind == worklog::ItemKind::Notable;
            // Other clones may still hold live what they got through the ref before this one.
            let earlier = self
                .state
                .earlier_worklog
                .get(&ours.id)
                .filter(|earlier| old.is_none() && earlier.until > self.now);
            let old = old
                .filter(|_| theirs.is_some_and(|theirs| theirs.is_live()))
                .or(earlier.cloned());
            return Ok(old.filter(|_| may_end).map(|old| Posted {
                entry: WorklogItem {
                    archived: ours.archived,
                    status: ours.status,
                    ..old.entry
                },
                ..old
            }));
        }
        let entry = ours.for_others(self.now);
        let is_pushed = || {
            matches!(
                self.repository
                    .refs()
                    .remote_branch(&self.settings.remote, &ours.branch),
                Ok(Some(_))
            )
        };
        let is_private =
            ours.automatic && !self.settings.share.contains(&Share::Unpushed) && !is_pushed();
        if ours.origin.is_some()
            || is_private
            || theirs.as_ref() == Some(&entry)
            || !entry.is_well_formed()
        {
            return Ok(None);
        }
        let has_gone = |text: &str| {
            theirs
                .as_ref()
                .is_some_and(|theirs| theirs.texts().any(|sent| sent == text))
        };
        if entry
            .texts()
            .any(|text| has_secret(text) && !has_gone(text))
            && !self.lets_through(item(ours, ""))
        {
            return Ok(None);
        }
        let until = old.map_or(entry.expires, |old| old.until.max(entry.expires));
        Ok(Some(Posted {
            clone: self.state.clone,
            origin: self.origin(),
            until,
            entry,
        }))
    }
}

fn item(entry: &WorklogItem, text: &str) -> Item {
    Item::new(
        if entry.kind == worklog::ItemKind::Activity {
            Kind::Activity
        } else {
            Kind::Notable
        },
        "",
        &entry.id,
        text,
    )
}
