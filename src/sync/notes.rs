//! Commit notes on the ref, a file for each commit.
//!
//! Invariant: all clones receive them, but a clone sends its own only if its user chose to, because
//! they quote prompts. Even then they go without this machine's paths and sessions.

use super::context::{Mode, Sync};
use super::outbox::Outbox;
use super::ref_contents::{MAX_RECORD_BYTES, RefContents};
use super::ref_layout::{self, RefFile};
use super::report::{ReportItem, ReportItemKind};
use super::settings::Share;
use crate::config::Config;
use crate::error::Result;
use crate::git::Oid;
use crate::knowledge::{self, CommitNote};
use crate::text::redact::has_secret;
use crate::text::{self, json};

/// Room for the origin, which is added after a note has been measured.
const ORIGIN_BYTES: usize = 1000;

/// What the state remembers of a note, so as to send it again only if it changes.
pub struct SentNote {
    pub commit: String,
    pub hash: u64,
}

/// Saves the notes that have arrived, or all that the ref has if earlier ones are missing here.
pub fn receive(sync: &mut Sync<'_>, arrived: Vec<CommitNote>) -> Result<()> {
    let is_folder_lost = sync.state.has_received_notes
        && !knowledge::private_folder(sync.store, &sync.repository)?.exists();
    let notes = match &sync.state.tip {
        Some(tip) if is_folder_lost || sync.state.has_unsaved_notes => {
            RefContents::read_again(&sync.repository, tip, is_note)?.notes
        }
        _ => arrived,
    };

    if !notes.is_empty() {
        // If saving fails, this stays set, and the next sync reads the notes again.
        sync.state.has_unsaved_notes = true;
        let settings = Config::load(sync.env)?.knowledge;
        let saved = knowledge::receive(sync.store, &sync.repository, &settings, notes)?;
        sync.report.received.notes += saved;
        if saved > 0 {
            sync.state.has_received_notes = true;
        }
    }
    sync.state.has_unsaved_notes = false;
    Ok(())
}

fn is_note(file: RefFile<'_>) -> bool {
    matches!(file, RefFile::CommitNote { .. })
}

/// Adds this clone's notes that are new or have changed, if the user shares notes.
pub fn add_to_outbox(sync: &mut Sync<'_>, outbox: &mut Outbox) -> Result<Vec<SentNote>> {
    if !sync.settings.shares(Share::Notes) {
        return Ok(Vec::new());
    }
    let settings = Config::load(sync.env)?.knowledge;
    let mut sent = Vec::new();
    for note in knowledge::own_notes(sync.store, &sync.repository, &settings)? {
        let mut note = without_local_details(note);
        let bytes = json::to_vec(&note);
        let hash = text::short_hash(&bytes);
        let was_sent = sync.state.notes_sent.get(&note.sha) == Some(&hash);
        if was_sent || !may_go(sync, &note, bytes.len()) {
            continue;
        }

        if sync.mode == Mode::DryRun {
            let item = report_item(&note).with_text(&note.subject);
            sync.report.going.push(item);
        }
        note.origin = Some(sync.origin());
        outbox.write_file(ref_layout::note_path(&note.sha), json::lines([&note]));
        outbox.tally.notes += 1;
        sent.push(SentNote {
            commit: note.sha,
            hash,
        });
    }
    Ok(sent)
}

fn without_local_details(note: CommitNote) -> CommitNote {
    CommitNote {
        repo: String::new(),
        repo_name: String::new(),
        sessions: Vec::new(),
        ..note
    }
}

/// Whether a note of `size` bytes is fit to send. The report says why one is not.
fn may_go(sync: &mut Sync<'_>, note: &CommitNote, size: usize) -> bool {
    // The id becomes a path on the ref, and a note's file can be edited by hand.
    if note.sha.parse::<Oid>().is_err() {
        return false;
    }
    if size + ORIGIN_BYTES > MAX_RECORD_BYTES {
        let warning = format!(
            "{} is not sent, as it is larger than 2 MiB",
            report_item(note)
        );
        sync.report.warn(warning);
        return false;
    }
    !holds_secret(note) || sync.allow_or_hold(report_item(note))
}

fn holds_secret(note: &CommitNote) -> bool {
    has_secret(&note.subject)
        || has_secret(&note.body)
        || note.branch.as_deref().is_some_and(has_secret)
        || note.files_changed.iter().any(|path| has_secret(path))
}

fn report_item(note: &CommitNote) -> ReportItem {
    ReportItem::new(ReportItemKind::Note, format_args!("{:.12}", note.sha))
}
