//! A folder of commit notes, in agent-history's layout.
//!
//! ```text
//! CHANGELOG.md                  a line for each note
//! YYYY-MM/DD/SLUG.md            the note, for people to read
//! YYYY-MM/DD/.data/SLUG.json    the note, which is all that we read
//! ```
//!
//! Invariant: the JSON is written after the Markdown, so a note that can be found is complete.
//! Writers hold the lock on `CHANGELOG.md`, so two notes cannot take one slug.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::note::CommitNote;
use crate::error::{IoContext, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{DEFAULT_LOCK_TIMEOUT, replace};
use crate::text::time::Day;
use crate::text::{decode, safe};

const CHANGELOG: &str = "CHANGELOG.md";
const CHANGELOG_TITLE: &str = "# Notes on commits\n\n";
/// Each line of the changelog ends in a link to its note, which begins so.
const LINK_OPENING: &str = "([note](";
const DATA_DIR: &str = ".data";
/// The folder of a note's JSON is this deep: the month, the day and [`DATA_DIR`].
const DATA_DEPTH: usize = 3;
const MAX_SLUG_CHARS: usize = 32;
const MAX_LISTED_SUBJECT_BYTES: usize = 200;

#[derive(Default)]
pub struct FolderContents {
    pub notes: Vec<CommitNote>,
    /// A sentence for each file that lies where a note should, and is not one.
    pub problems: Vec<String>,
}

/// Reads the notes in a folder. A missing folder has none.
pub fn read(dir: &Path) -> Result<FolderContents> {
    let mut contents = FolderContents::default();
    for file in paths::files_below(dir, may_hold_notes)? {
        let Some(relative_path) = note_path_of(&file) else {
            continue;
        };
        let path = dir.join(&file);
        // The folder may be committed, and a link in it could then lead to any file of the user's.
        if path.is_symlink() {
            continue;
        }
        if let Some(mut note) = read_note(&path) {
            note.relative_path = Some(relative_path);
            contents.notes.push(note);
        } else {
            let problem = format!("{} is not a note, and was skipped", path.display());
            contents.problems.push(problem);
        }
    }
    Ok(contents)
}

/// The user may keep notes among other documents, so only the months' folders are entered.
fn may_hold_notes(folder: &Path) -> bool {
    let is_in_month = folder
        .to_string_lossy()
        .starts_with(|c: char| c.is_ascii_digit());
    is_in_month && folder.iter().count() <= DATA_DEPTH
}

fn read_note(path: &Path) -> Option<CommitNote> {
    let bytes = fs::read(path).ok()?;
    let note: CommitNote = serde_json::from_slice(decode::strip_bom(&bytes)).ok()?;
    // Every field has a default, so any JSON object would pass without this check.
    if note.sha.is_empty() {
        return None;
    }
    Some(note)
}

/// `DAY/SLUG` for `DAY/.data/SLUG.json`, and `None` for any other file.
fn note_path_of(file: &Path) -> Option<PathBuf> {
    let data_dir = file.parent()?;
    if file.extension()? != "json" || !data_dir.ends_with(DATA_DIR) {
        return None;
    }
    Some(data_dir.parent()?.join(file.file_stem()?))
}

fn markdown_file(note_path: &Path) -> PathBuf {
    let slug = note_path.file_name().unwrap_or_default().display();
    note_path.with_file_name(format!("{slug}.md"))
}

fn json_file(note_path: &Path) -> PathBuf {
    let slug = note_path.file_name().unwrap_or_default().display();
    note_path.with_file_name(format!("{DATA_DIR}/{slug}.json"))
}

/// Saves one note, and returns the path of its Markdown file.
pub fn write(dir: &Path, note: &mut CommitNote) -> Result<PathBuf> {
    let mut writer = FolderWriter::open(dir, Durability::Synced)?;
    let markdown_path = writer.write(note)?;
    writer.finish()?;
    Ok(markdown_path)
}

/// A locked folder, for saving any number of notes with one reading of the changelog.
pub struct FolderWriter<'a> {
    dir: &'a Path,
    durability: Durability,
    changelog: WriteLock,
    /// Each note's line in the changelog, by the link that ends it.
    listed: HashMap<String, String>,
    /// The lines that are out of date, and what they become.
    corrections: HashMap<String, String>,
}

impl<'a> FolderWriter<'a> {
    pub fn open(dir: &'a Path, durability: Durability) -> Result<Self> {
        let changelog_path = paths::inside(dir, Path::new(CHANGELOG))?;
        let changelog = WriteLock::create(&changelog_path, DEFAULT_LOCK_TIMEOUT)?;
        let listing = changelog.contents().bytes(0..u64::MAX)?;
        let mut listed = HashMap::new();
        for line in decode::lossy(&listing).lines() {
            if let Some(start) = line.rfind(LINK_OPENING) {
                let link = line[start..].to_owned();
                listed.entry(link).or_insert_with(|| line.to_owned());
            }
        }
        Ok(Self {
            dir,
            durability,
            changelog,
            listed,
            corrections: HashMap::new(),
        })
    }

    /// Saves a note, and returns the path of its Markdown file.
    ///
    /// A note that has a `relative_path` replaces what is there. Any other note is given one.
    pub fn write(&mut self, note: &mut CommitNote) -> Result<PathBuf> {
        let note_path = match note.relative_path.clone() {
            Some(path) => path,
            None => choose_path(self.dir, note),
        };
        note.relative_path = Some(note_path.clone());

        let markdown_path = paths::inside(self.dir, &markdown_file(&note_path))?;
        let json_path = paths::inside(self.dir, &json_file(&note_path))?;
        write_both_files(note, &markdown_path, &json_path, self.durability)?;
        self.list(note, &note_path)?;
        Ok(markdown_path)
    }

    /// Adds the note's line to the changelog, or notes that its line has changed.
    fn list(&mut self, note: &CommitNote, note_path: &Path) -> Result<()> {
        let link = format!("{LINK_OPENING}{}))", markdown_file(note_path).display());
        let subject = safe::code(&note.subject, MAX_LISTED_SUBJECT_BYTES);
        let line = format!("- {:.10} {subject} {link}", note.authored_at);

        if let Some(old_line) = self.listed.get(&link) {
            if *old_line != line {
                self.corrections.insert(old_line.clone(), line);
            }
            return Ok(());
        }
        let addition = if self.changelog.contents().len() == 0 {
            format!("{CHANGELOG_TITLE}{line}")
        } else {
            line.clone()
        };
        self.changelog
            .append_line(addition.as_bytes(), self.durability)?;
        self.listed.insert(link, line);
        Ok(())
    }

    /// Corrects the changelog's lines that have changed, and unlocks the folder.
    pub fn finish(self) -> Result<()> {
        if self.corrections.is_empty() {
            return Ok(());
        }
        let listing = self.changelog.contents().bytes(0..u64::MAX)?;
        let mut corrected = String::new();
        for line in decode::lossy(&listing).split_inclusive('\n') {
            let text = line.trim_end_matches(['\r', '\n']);
            corrected += self.corrections.get(text).map_or(text, String::as_str);
            corrected += &line[text.len()..];
        }
        self.changelog
            .replace(corrected.as_bytes(), self.durability)
    }
}

/// The path that has this commit's note already, or else the shortest free one.
fn choose_path(dir: &Path, note: &CommitNote) -> PathBuf {
    let date = Day::local(note.time().unwrap_or_default()).to_string();
    let (month, day) = date.rsplit_once('-').unwrap_or_default();
    let folder = PathBuf::from(format!("{month}/{day}"));
    let slug = slug(&note.subject);
    for name in [slug.clone(), format!("{slug}-{:.4}", note.sha)] {
        let path = folder.join(name);
        let occupant = fs::read_to_string(dir.join(json_file(&path))).ok();
        if occupant.is_none_or(|json| json.contains(&note.sha)) {
            return path;
        }
    }
    folder.join(format!("{slug}-{:.12}", note.sha))
}

fn slug(subject: &str) -> String {
    let words: Vec<String> = subject
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    if words.is_empty() {
        return "commit".to_owned();
    }
    let start: String = words.join("-").chars().take(MAX_SLUG_CHARS).collect();
    start.trim_end_matches('-').to_owned()
}

/// If the JSON cannot be written, the Markdown is put back, so that the two do not disagree.
fn write_both_files(
    note: &CommitNote,
    markdown_path: &Path,
    json_path: &Path,
    durability: Durability,
) -> Result<()> {
    let old_markdown = fs::read(markdown_path).optional("read", markdown_path)?;
    replace::write(markdown_path, markdown(note).as_bytes(), durability)?;

    let json = serde_json::to_string_pretty(note).expect("a note serializes") + "\n";
    let Err(error) = replace::write(json_path, json.as_bytes(), durability) else {
        return Ok(());
    };
    // A failure to undo is passed over, since the first failure is the one to report.
    if let Some(old) = old_markdown {
        let _ = replace::write(markdown_path, &old, durability);
    } else {
        let _ = fs::remove_file(markdown_path);
    }
    Err(error)
}

fn markdown(note: &CommitNote) -> String {
    let fields = [
        ("sha", &note.sha),
        ("subject", &note.subject),
        ("author", &note.author_name),
        ("authoredAt", &note.authored_at),
        ("provider", &note.provider),
        ("model", &note.model),
    ];
    let mut front_matter = String::new();
    for (name, value) in fields {
        // A JSON string is valid YAML, whatever is in it.
        let quoted = serde_json::Value::from(value.as_str());
        front_matter += &format!("{name}: {quoted}\n");
    }
    format!("---\n{front_matter}---\n\n{}\n", note.body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_the_subject_s_first_words() {
        let cases = [
            ("Fix: the Parser!", "fix-the-parser"),
            ("Größe ändern", "größe-ändern"),
            ("../../etc", "etc"),
            ("!!!", "commit"),
            (
                "Retry the upload when the token has expired",
                "retry-the-upload-when-the-token",
            ),
        ];
        for (subject, expected) in cases {
            assert_eq!(slug(subject), expected);
        }
    }

    #[test]
    fn only_json_in_a_data_folder_is_a_note() {
        let cases = [
            ("2026-01/31/.data/fix.json", Some("2026-01/31/fix")),
            ("2026-01/31/.data/fix.json.tmp", None),
            ("2026-01/31/fix.json", None),
            ("CHANGELOG.md", None),
        ];
        for (file, expected) in cases {
            let note_path = note_path_of(Path::new(file));
            assert_eq!(note_path.as_deref(), expected.map(Path::new), "{file}");
        }
    }
}
