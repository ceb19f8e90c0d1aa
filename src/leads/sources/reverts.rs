//! What history, notes on commits and past sessions say.

use std::collections::BTreeSet;

use super::{BriefContext, Found, Lead, LeadKind, TEXT_BYTES};
use crate::config::Config;
use crate::error::Result;
use crate::history::logbook::annotations::Annotations;
use crate::history::query::active_reverts::FileHistory;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::{History, Role, Status};
use crate::knowledge::{self, CommitNote};
use crate::paths::file_kind::{self, FileKind};
use crate::text::redact::redact;
use crate::text::{self, safe};
use crate::transcript::{SessionCatalog, SessionScope};
use crate::worklog::show::some_of;
use crate::workspace::PathPattern;

/// Further down a search's ranking than this, a revert only shares a word with the task.
const SEARCHED: usize = 6;

fn show(sha: &str) -> String {
    format!("git show {sha:.SHORT_ID$}")
}

fn word(text: &str) -> String {
    safe::one_line(&safe::shell_word(text)).into_owned()
}

/// The last change of each file that was named, or the files that change most. Also says which paths are unknown.
pub fn files(
    asker: &BriefContext<'_>,
    history: &History,
    changes: &[(&str, FileHistory<'_>)],
    found: &mut Found,
) {
    let (focus, mut has_folders) = (&asker.focus, asker.focus.is_everything());
    found.notices.extend(history.notices());
    let mut missing = 0;
    for target in focus.targets {
        let (name, on_disk) = (
            target.name(),
            asker.worklog.workspace.top.join(target.name()),
        );
        has_folders |= matches!(target, PathPattern::Glob { .. }) || on_disk.is_dir();
        if matches!(target, PathPattern::Path(_))
            && missing < 3
            && !on_disk.exists()
            && !asker.changed.contains_key(name)
        {
            let nearest = history.nearest_path(name).filter(|path| *path != name);
            let nearest = nearest
                .map(|path| format!("; the nearest is {}", safe::code(path, 160)))
                .unwrap_or_default();
            found.notices.push(format!(
                "{} does not exist{nearest}.",
                safe::code(name, 160)
            ));
            missing += 1;
        }
    }
    for (path, last) in changes.iter().filter(|(path, _)| focus.names(path)) {
        let (count, subject) = (
            text::count(last.count as u64, "commit"),
            safe::quoted(&redact(last.subject), 110),
        );
        let text = format!("{}: {count}, the last {subject}", safe::code(path, 160));
        let more = format!("ctxlog history context --file {}", word(path));
        let score = 24.0 * asker.freshness(Some(last.time));
        found.items.push(Lead::new(
            LeadKind::Change,
            Some(last.time),
            format!("git {:.SHORT_ID$}", last.sha),
            text,
            more,
            score,
        ));
    }
    let places = if has_folders {
        history.hotspots()
    } else {
        Vec::new()
    };
    let hot = places.iter().filter(|place| {
        place.class == FileKind::Src
            && !file_kind::is_sample(place.path)
            && place.commits > 1
            && focus.on_path(place.path).is_some()
    });
    for place in hot.take(asker.most) {
        let all = changes
            .iter()
            .find(|(path, _)| *path == place.path)
            .map_or(0, |(_, all)| all.count as u64);
        let (commits, fixes) = (
            text::count(all.max(place.commits.into()), "commit"),
            place.fixes,
        );
        let text = format!(
            "{}: {commits}, {fixes} of them fixes",
            safe::code(place.path, 160)
        );
        let more = format!("ctxlog history context --file {}", word(place.path));
        found.items.push(Lead::new(
            LeadKind::Hotspot,
            asker.changed.get(place.path).copied(),
            "git",
            text,
            more,
            if focus.is_everything() { 45.0 } else { 22.0 },
        ));
    }
}

pub fn reverts(asker: &BriefContext<'_>, history: &History, found: &mut Found) {
    let focus = &asker.focus;
    let notes = found
        .attempt("annotations", |_| Annotations::load(&history.repository))
        .unwrap_or_default();
    let searched = history.search(
        &focus.words.join(" "),
        &history.files(&[]),
        SEARCHED,
        &notes,
    );
    let findings = searched
        .iter()
        .flat_map(|answer| &answer.findings)
        .filter(|finding| finding.status == Status::Reverted);
    let ranked: Vec<&str> = findings
        .filter_map(|finding| Some(finding.last(Role::Reverted)?.sha))
        .collect();
    if searched
        .as_ref()
        .is_ok_and(|answer| answer.findings.len() > ranked.len())
    {
        let words = word(
            &focus
                .words
                .iter()
                .take(6)
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
        );
        found.notices.push(format!(
            "Other commits have these words: `ctxlog history search {words}`"
        ));
    }
    for revert in history.active_reverts() {
        let note = revert.note(&notes);
        let mut near: Vec<(f32, &str)> = revert
            .files
            .iter()
            // A file that is gone counts only if it was asked about by name.
            .filter(|(path, _)| asker.changed.contains_key(path.as_str()) || focus.names(path))
            .filter_map(|file| {
                Some((
                    focus.on_path(&file.0)? * revert.weight(file, note.is_some()),
                    file.0.as_str(),
                ))
            })
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = if focus.is_everything() { 15.0 } else { 30.0 };
        let by_files = near
            .first()
            .map(|(weight, _)| least + 55.0 * weight / (weight + 1.0));
        let by_words = ranked
            .iter()
            .position(|sha| *sha == revert.sha)
            .map(|rank| 75.0 - 6.0 * rank as f32);
        // A search always has a best answer, which may share no more than one word with the task.
        let paths = revert.files.iter().take(20).map(|(path, _)| path.as_str());
        let words = [&*revert.subject, &revert.reason, note.unwrap_or_default()]
            .into_iter()
            .chain(paths);
        let is_apt = by_words.is_some()
            && focus
                .on_words(&words.collect::<Vec<_>>().join(" "))
                .is_some();
        let by_words = by_words.map(|score| if is_apt { score } else { score / 3.0 });
        let score = match (by_files, by_words) {
            (None, None) => continue,
            (Some(files), Some(words)) => files.max(words) + 12.0,
            (files, words) => files.or(words).unwrap_or_default(),
        };
        let mut paths: Vec<&str> = near.iter().map(|(_, path)| *path).collect();
        if paths.is_empty() {
            paths.extend(revert.files.iter().map(|(path, _)| path.as_str()));
        }
        let text = format!(
            "{}: {}",
            some_of(&paths, 2),
            revert.sentence(note, TEXT_BYTES)
        );
        found.items.push(Lead::new(
            LeadKind::Revert,
            Some(revert.time),
            "git",
            text,
            show(&revert.sha),
            score,
        ));
    }
}

pub fn suppressions(asker: &BriefContext<'_>, history: &History, found: &mut Found) -> Result<()> {
    let focus = &asker.focus;
    if focus.targets.is_empty() && !focus.is_everything() {
        return Ok(());
    }
    let rows = history.audit(&[], !focus.is_everything())?;
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    rows.iter()
        .filter(|row| focus.on_path(&row.file).is_some())
        .for_each(|row| groups.entry((&row.file, &row.kind)).or_default().push(row));
    for rows in groups.values() {
        let (oldest, others) = (rows[0], rows.len() - 1);
        let others = if others > 0 {
            format!(", and {others} more like it")
        } else {
            String::new()
        };
        let place = safe::code(&format!("{}:{}", oldest.file, oldest.line), 160);
        let text = format!(
            "{place}: {} in {}{others}",
            oldest.kind,
            safe::quoted(&redact(&oldest.content), 100)
        );
        let (more, score) = (
            format!("ctxlog history audit --file {}", word(&oldest.file)),
            if oldest.test_skip { 42.0 } else { 30.0 },
        );
        found.items.push(Lead::new(
            LeadKind::Suppression,
            oldest.time(),
            format!("git {}", oldest.sha),
            text,
            more,
            score,
        ));
    }
    Ok(())
}

/// A note's words, without its headings.
fn gist(note: &CommitNote) -> String {
    let lines = note
        .body
        .lines()
        .map(|line| line.trim().trim_start_matches("- "));
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#') && *line != "Nothing recorded.")
        .collect::<Vec<_>>()
        .join(" | ")
}

pub fn notes(asker: &BriefContext<'_>, found: &mut Found) -> Result<()> {
    let Some(repository) = &asker.worklog.workspace.repository else {
        return Ok(());
    };
    let (focus, settings) = (
        &asker.focus,
        found
            .attempt("settings", |_| Config::load(asker.env))
            .unwrap_or_default(),
    );
    let (notes, problems) = knowledge::find(
        asker.store,
        Some(repository),
        &settings.knowledge,
        &knowledge::NoteQuery::default(),
        asker.env,
    )?;
    found.notices.extend(problems.into_iter().take(2));
    let rank = |note: CommitNote| {
        let nearness = focus.on(
            note.files_changed.iter().map(String::as_str),
            &format!("{} {}", note.subject, gist(&note)),
        )?;
        Some((62.0 * nearness * asker.freshness(note.time()), note))
    };
    let mut notes: Vec<(f32, CommitNote)> = notes.into_iter().filter_map(rank).collect();
    notes.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
        .dropped
        .push((LeadKind::Note, notes.len().saturating_sub(asker.most)));
    for (score, note) in notes.iter().take(asker.most) {
        let all = || note.files_changed.iter().map(String::as_str);
        let files: Vec<&str> = all().take(200).collect();
        // The commit may be gone, or from another clone.
        let by_git = note
            .sha
            .parse()
            .ok()
            .filter(|_| !files.is_empty())
            .and_then(|oid| repository.has_changed_since(&oid, &files).ok());
        let stale = by_git.unwrap_or_else(|| {
            note.time()
                .is_some_and(|time| asker.has_changed_since(time, all()))
        });
        let text = format!(
            "{}: {}",
            safe::quoted(&redact(&note.subject), 110),
            safe::quoted(&redact(&gist(note)), TEXT_BYTES)
        );
        let start = &note.subject[..note.subject.floor_char_boundary(40)];
        let (source, more) = (
            format!("knowledge {}", word(&format!("{:.SHORT_ID$}", note.sha))),
            asker
                .store
                .command(&format!("knowledge --query {}", word(start))),
        );
        found.items.push(Lead {
            stale,
            ..Lead::new(LeadKind::Note, note.time(), source, text, more, *score)
        });
    }
    Ok(())
}

pub fn sessions(asker: &BriefContext<'_>, library: &SessionCatalog, found: &mut Found) {
    found.notices.extend(library.warnings().into_iter().take(2));
    let (scope, own) = (
        SessionScope::around(&asker.worklog.workspace.top),
        asker.store.current_session(asker.env),
    );
    let sessions = library.sessions();
    let others = sessions.iter().filter(|session| {
        own.as_ref()
            .is_none_or(|own| own.as_str() != session.header.id)
    });
    for session in others.filter(|session| scope.holds(session)) {
        let edited: BTreeSet<&str> = session.edits().map(|(path, _)| path).collect();
        let edited = edited
            .into_iter()
            .filter_map(|path| scope.relative(path, session));
        let near: Vec<String> = edited
            .filter(|path| asker.focus.on_path(path).is_some())
            .collect();
        let Some(nearness) = asker
            .focus
            .on(near.iter().map(String::as_str), session.title())
        else {
            continue;
        };
        let files = if near.is_empty() {
            String::new()
        } else {
            format!(" edited {}", some_of(&near, 3))
        };
        let (text, time) = (
            safe::quoted(session.title(), 110) + &files,
            session.header.ended,
        );
        let more = format!("ctxlog sessions show {}", word(&session.header.id));
        found.items.push(Lead::new(
            LeadKind::Session,
            time,
            session.source.to_string(),
            text,
            more,
            40.0 * nearness * asker.freshness(time),
        ));
    }
}
