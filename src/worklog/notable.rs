//! Adding and resolving notables.

use std::time::Duration;

use super::caller::Caller;
use super::item::{ArchiveReason, ItemKind, Level, NOTABLE_LIFE, WorklogItem};
use super::limits::{self, MAX_NAME_BYTES, MAX_TEXT_BYTES};
use super::{Worklog, files};
use crate::error::{Error, Result};
use crate::workspace::PathPattern;

pub struct NewNotable {
    pub text: String,
    pub paths: Vec<PathPattern>,
    /// It is empty for a notable that has none.
    pub area: String,
    pub importance: Level,
    pub ttl: Option<Duration>,
}

impl Worklog<'_> {
    pub fn add_notable(&self, caller: &Caller, new: NewNotable) -> Result<WorklogItem> {
        limits::check_request(&caller.agent, new.paths.len(), new.ttl)?;
        limits::check_text("text", &new.text, MAX_TEXT_BYTES)?;
        if !new.area.is_empty() {
            limits::check_text("area", &new.area, MAX_NAME_BYTES)?;
        }
        let notable = WorklogItem {
            level: new.importance,
            expires: self.now.plus(new.ttl.unwrap_or(NOTABLE_LIFE)),
            area: new.area,
            agent_paths: vec![caller.new_group(&new.paths, self.now)],
            ..WorklogItem::new(ItemKind::Notable, new.text, self.now)
        };
        files::append(&mut self.lock()?, std::slice::from_ref(&notable))?;
        Ok(notable)
    }

    pub fn resolve(&self, id: &str) -> Result<()> {
        // Taking the lock creates the store, which a command that fails must not do.
        self.live_notable(&self.replay_live()?.items, id)?;

        let mut lock = self.lock()?;
        let items = self.replay_file(lock.contents())?.items;
        let mut record = self.live_notable(&items, id)?.without_paths();
        record.updated = self.now;
        record.archive(ArchiveReason::Resolved, self.now);
        files::append(&mut lock, &[record])
    }

    fn live_notable<'a>(&self, items: &'a [WorklogItem], id: &str) -> Result<&'a WorklogItem> {
        let found = items.iter().find(|item| {
            item.kind == ItemKind::Notable
                && item.is_live()
                && item.id.eq_ignore_ascii_case(id.trim())
        });
        found.ok_or_else(|| {
            let command = self.store.command("notable list");
            Error::not_found(format!("there is no live notable {id:?}"))
                .with_hint("`ctxlog notable list` shows the ids")
                .with_flag_hint(format!("`{command}` shows the ids"))
        })
    }
}
