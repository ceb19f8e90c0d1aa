//! Notes on commits, and notables. Both are few, so they are read whole and compared.

use std::time::Instant;

use super::{CatchUp, Origin, Sources};
use crate::error::Result;
use crate::knowledge::{self, CommitNote, NoteQuery};
use crate::recall::document::{Document, Kind};
use crate::text;
use crate::worklog::{ItemKind, Worklog};

/// After a new note, only the last batch is indexed again.
const BATCH_NOTES: usize = 100;

pub fn catch_up(sources: &Sources<'_>, run: &mut CatchUp<'_>) -> Result<()> {
    if let Some(notes) = run.attempt(notes(sources)) {
        catch_up_on_notes(sources, &notes, run)?;
    }
    let Some(notables) = run.attempt(notables(sources)) else {
        return Ok(());
    };
    let key = "notables";
    if sources.request.wants(Kind::Notable) {
        run.search(key, Origin::Notables);
    }
    let stamp = text::fast_hash(text::json::to_vec(&notables));
    if !run.keep_if_current(key, stamp) {
        let mut rewrite = run.rewrite(key, Kind::Notable)?;
        rewrite.add(stamp, || notables)?;
        rewrite.finish(stamp, Vec::new())?;
    }
    Ok(())
}

fn catch_up_on_notes(
    sources: &Sources<'_>,
    notes: &[CommitNote],
    run: &mut CatchUp<'_>,
) -> Result<()> {
    let key = "notes";
    if sources.request.wants(Kind::Note) {
        run.search(key, Origin::Notes);
    }
    let stamp = hash_of(notes);
    if run.keep_if_current(key, stamp) {
        return Ok(());
    }
    let mut rewrite = run.rewrite(key, Kind::Note)?;
    for batch in notes.rchunks(BATCH_NOTES) {
        rewrite.add(hash_of(batch), || batch.iter().map(document).collect())?;
    }
    rewrite.finish(stamp, Vec::new())
}

/// The newest first.
fn notes(sources: &Sources<'_>) -> Result<Vec<CommitNote>> {
    let settings = sources.context.settings()?.knowledge;
    let query = NoteQuery::default();
    let env = sources.context.env;
    let mut notes = Vec::new();
    if let Some(repository) = &sources.workspace.repository {
        notes = knowledge::find(sources.store, Some(repository), &settings, &query, env)?.notes;
    }
    if sources.request.is_everywhere {
        // Those of this repository may be in a mirror too, and a text is shown only once.
        notes.extend(knowledge::find(sources.store, None, &settings, &query, env)?.notes);
    }
    Ok(notes)
}

fn hash_of(notes: &[CommitNote]) -> u64 {
    let mut bytes = Vec::new();
    for note in notes {
        for part in [&note.sha, &note.subject, &note.body] {
            bytes.extend(text::fast_hash(part).to_le_bytes());
        }
    }
    text::fast_hash(bytes)
}

fn document(note: &CommitNote) -> Document {
    let mut lines = vec![note.subject.as_str()];
    // Every note has the same headings.
    let own_lines = note
        .body
        .lines()
        .filter(|line| !line.starts_with('#') && *line != "Nothing recorded.");
    lines.extend(own_lines);
    let text = lines.join("\n");
    let mut document = Document::of_text(note.sha.clone(), &note.subject, &text, note.time());
    document.repository.clone_from(&note.repo_name);
    document.about(&note.files_changed)
}

fn notables(sources: &Sources<'_>) -> Result<Vec<Document>> {
    let context = sources.context;
    let worklog = Worklog::open(sources.store, context.env.cwd()?, context.now);
    // With no time left, git is not asked about the activities' branches.
    let items = worklog.load_until(Instant::now())?.items;
    let mut documents = Vec::new();
    for item in items {
        if item.kind == ItemKind::Notable && item.is_live() {
            let title = format!("{} importance", item.level);
            let document =
                Document::of_text(item.id.clone(), &title, &item.text, Some(item.created));
            documents.push(document.about(&item.paths()));
        }
    }
    Ok(documents)
}
