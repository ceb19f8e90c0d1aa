//! Notes on commits: a file for each on the ref. All clones receive them, and only those that choose to send theirs.

use super::Sync;
use super::outbox::Outbox;
use super::report::{Item, Kind, Report};
use super::settings::Share;
use super::tree::{self, Contents};
use crate::config::Config;
use crate::error::Result;
use crate::git::{FileUpdate, Oid};
use crate::knowledge::{self, CommitNote};
use crate::text::redact::has_secret;
use crate::text::{self, json};

impl Sync<'_> {
    pub(super) fn receive_notes(&mut self, mut notes: Vec<CommitNote>) -> Result<()> {
        let is_lost = self.state.has_notes
            && !knowledge::private_folder(self.store, &self.repository)?.exists();
        if let Some(tip) = self
            .state
            .tip
            .as_ref()
            .filter(|_| is_lost || self.state.lacks_notes)
        {
            let mut files = self.repository.tree_changes(None, tip)?;
            files.retain(tree::is_note);
            notes = Contents::read(&self.repository, &files, &mut Report::default())?.notes;
        }
        if !notes.is_empty() {
            self.state.lacks_notes = true;
            let count = knowledge::receive(
                self.store,
                &self.repository,
                &Config::load(self.env)?.knowledge,
                notes,
            )?;
            self.report.received.notes += count;
            self.state.has_notes |= count > 0;
        }
        self.state.lacks_notes = false;
        Ok(())
    }

    /// Returns each note's commit and hash.
    pub(super) fn post_notes(&mut self, outbox: &mut Outbox) -> Result<Vec<(String, u64)>> {
        if !self.settings.share.contains(&Share::Notes) {
            return Ok(Vec::new());
        }
        let mut posted = Vec::new();
        for note in knowledge::own_notes(
            self.store,
            &self.repository,
            &Config::load(self.env)?.knowledge,
        )? {
            // Paths and sessions on this machine are nobody else's concern.
            let note = CommitNote {
                repo: String::new(),
                repo_name: String::new(),
                sessions: Vec::new(),
                ..note
            };
            let (bytes, item) = (json::to_vec(&note), |text: &str| {
                Item::new(Kind::Note, "", format!("{:.12}", note.sha), text)
            });
            let hash = text::short_hash(&bytes);
            if self.state.notes_sent.get(&note.sha) == Some(&hash)
                || note.sha.parse::<Oid>().is_err()
            {
                continue;
            }
            if bytes.len() > tree::MAX_RECORD_BYTES - 1000 {
                self.report.warn(format!(
                    "{} is not sent, as it is larger than 2 MiB",
                    item("")
                ));
                continue;
            }
            let texts = [&note.subject, &note.body]
                .into_iter()
                .chain(&note.branch)
                .chain(&note.files_changed);
            if texts.map(String::as_str).any(has_secret) && !self.lets_through(item("")) {
                continue;
            }
            self.report
                .going
                .extend(self.is_dry.then(|| item(&note.subject)));
            posted.push((note.sha.clone(), hash));
            outbox.files.push(FileUpdate {
                path: tree::note_path(&note.sha),
                contents: Some(json::lines([CommitNote {
                    origin: Some(self.origin()),
                    ..note
                }])),
            });
            outbox.tally.notes += 1;
        }
        Ok(posted)
    }
}
