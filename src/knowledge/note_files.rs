//! A folder of notes in agent-history's layout. A note's JSON file is the truth, and is written last.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Local};
use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{DEFAULT_LOCK_TIMEOUT, replace};
use crate::text::time::Timestamp;
use crate::text::{decode, safe};
use crate::transcript::link::CommitLink;

const CHANGELOG: &str = "CHANGELOG.md";
const SLUG_CHARS: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CommitNote {
    pub sha: String,
    pub subject: String,
    pub repo: String,
    pub repo_name: String,
    pub branch: Option<String>,
    pub author_name: String,
    pub authored_at: String,
    pub extracted_at: String,
    pub provider: String,
    pub model: String,
    pub body: String,
    pub sessions: Vec<CommitLink>,
    pub files_changed: Vec<String>,
    pub input_chars: u64,
    pub output_chars: u64,
    pub duration_ms: u64,
    /// By this the note is known again after an amend or a rebase.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_id: Option<String>,
    /// The clone that it came from, if that is not this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// `YYYY-MM/DD/slug`, within its folder.
    #[serde(skip)]
    pub place: PathBuf,
}

pub fn time_of(iso: &str) -> Option<Timestamp> {
    DateTime::parse_from_rfc3339(iso)
        .ok()
        .map(|time| Timestamp(time.timestamp()))
}

fn files_of(place: &Path) -> [PathBuf; 2] {
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    [
        place.with_file_name(format!("{name}.md")),
        place.with_file_name(format!(".data/{name}.json")),
    ]
}

/// The notes in a folder. Files that are no notes are named in `problems`.
pub fn read(dir: &Path, problems: &mut Vec<String>) -> Result<Vec<CommitNote>> {
    let files = paths::files_below(dir, |folder| {
        folder.iter().count() <= 3
            && folder
                .to_string_lossy()
                .starts_with(|c: char| c.is_ascii_digit())
    })?;
    let mut notes = Vec::new();
    for file in files.iter().filter(|file| {
        file.extension().is_some_and(|ending| ending == "json") && !dir.join(file).is_symlink()
    }) {
        let Some(day) = file
            .parent()
            .filter(|data| data.ends_with(".data"))
            .and_then(Path::parent)
        else {
            continue;
        };
        let parsed = fs::read(dir.join(file))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<CommitNote>(decode::strip_bom(&bytes)).ok());
        match parsed.filter(|note| !note.sha.is_empty()) {
            Some(note) => notes.push(CommitNote {
                place: day.join(file.file_stem().unwrap_or_default()),
                ..note
            }),
            None => problems.push(format!(
                "{} is not a note, and was skipped",
                dir.join(file).display()
            )),
        }
    }
    Ok(notes)
}

/// The place that has this commit's note, or else a free one.
fn place_for(dir: &Path, note: &CommitNote) -> PathBuf {
    let day = DateTime::parse_from_rfc3339(&note.authored_at)
        .unwrap_or_default()
        .with_timezone(&Local)
        .format("%Y-%m/%d")
        .to_string();
    let words: Vec<String> = note
        .subject
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    let slug: String = if words.is_empty() {
        "commit".to_owned()
    } else {
        words.join("-").chars().take(SLUG_CHARS).collect()
    };
    let slug = slug.trim_end_matches('-');
    let is_ours = |place: &PathBuf| {
        fs::read_to_string(dir.join(&files_of(place)[1]))
            .map_or(true, |json| json.contains(&note.sha))
    };
    let places =
        [slug.to_owned(), format!("{slug}-{:.4}", note.sha)].map(|name| Path::new(&day).join(name));
    places
        .into_iter()
        .find(is_ours)
        .unwrap_or_else(|| Path::new(&day).join(format!("{slug}-{:.12}", note.sha)))
}

/// Saves a note, at its place if it has one, and returns the path of its Markdown file.
pub fn write(dir: &Path, note: &mut CommitNote) -> Result<PathBuf> {
    let mut changelog = WriteLock::create(
        &paths::inside(dir, CHANGELOG.as_ref())?,
        DEFAULT_LOCK_TIMEOUT,
    )?;
    if note.place.as_os_str().is_empty() {
        note.place = place_for(dir, note);
    }
    let [page, data] = files_of(&note.place);
    let line = format!(
        "- {:.10} {} ([note]({}))",
        note.authored_at,
        safe::code(&note.subject, 200),
        page.display()
    );
    let listing = decode::lossy(&changelog.contents().bytes(0..u64::MAX)?).into_owned();
    let listed = listing
        .lines()
        .find(|old| old.ends_with(&format!("([note]({}))", page.display())));
    let (page, data) = (paths::inside(dir, &page)?, paths::inside(dir, &data)?);

    // JSON's strings are YAML's too.
    let fields = [
        ("sha", &note.sha),
        ("subject", &note.subject),
        ("author", &note.author_name),
        ("authoredAt", &note.authored_at),
        ("provider", &note.provider),
        ("model", &note.model),
    ];
    let front: String = fields
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", serde_json::Value::from(value.as_str())))
        .collect();
    let before = fs::read(&page).optional("read", &page)?;
    replace::write(
        &page,
        format!("---\n{front}---\n\n{}\n", note.body).as_bytes(),
        Durability::Synced,
    )?;
    let json = serde_json::to_string_pretty(note).expect("a note serializes") + "\n";
    replace::write(&data, json.as_bytes(), Durability::Synced).inspect_err(|_| match &before {
        Some(old) => drop(replace::write(&page, old, Durability::Synced)),
        None => drop(fs::remove_file(&page)),
    })?;
    match listed {
        None => {
            let title = if listing.is_empty() {
                "# Notes on commits\n\n"
            } else {
                ""
            };
            changelog.append_line(format!("{title}{line}").as_bytes(), Durability::Synced)?;
        }
        Some(old) if old != line => replace::write(
            changelog.contents().path(),
            listing.replacen(old, &line, 1).as_bytes(),
            Durability::Synced,
        )?,
        Some(_) => {}
    }
    Ok(page)
}
