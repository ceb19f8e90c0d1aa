//! Writing the note for a commit.

use std::path::PathBuf;
use std::time::Instant;

use super::material::{self, Work};
use super::provider::{self, Model};
use super::{CommitNote, note_files};
use crate::config::Knowledge;
use crate::env::Env;
use crate::error::Result;
use crate::git::{Commit, Oid, Repository};
use crate::paths::file_kind::{self, FileKind};
use crate::store::Store;
use crate::text::redact::redact;
use crate::text::time::Timestamp;
use crate::transcript::Session;
use crate::transcript::link::{CommitLink, Linker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Writes the note again if there is one.
    Rewrite,
    /// Leaves a commit that has one.
    Resume,
    DryRun,
}

pub enum Outcome {
    Written {
        file: PathBuf,
        links: Vec<CommitLink>,
        warning: Option<String>,
    },
    Skipped(&'static str),
    /// What would be sent, or with no model, what would be written.
    Preview(String),
}

pub struct Learner<'a> {
    store: &'a Store,
    repository: &'a Repository,
    settings: &'a Knowledge,
    env: &'a Env,
    linker: Linker<'a>,
    folder: PathBuf,
    notes: Vec<CommitNote>,
}

fn why_not(commit: &Commit, files: &[String]) -> Option<&'static str> {
    let is_bot = [&commit.author, &commit.email]
        .iter()
        .map(|name| name.to_lowercase())
        .any(|name| {
            name.contains("[bot]")
                || name.ends_with(" bot")
                || ["dependabot", "renovate", "github-actions"]
                    .iter()
                    .any(|bot| name.starts_with(bot))
        });
    match files {
        _ if commit.is_merge => Some("it is a merge"),
        _ if is_bot => Some("a bot made it"),
        [] => Some("it is empty"),
        _ if files
            .iter()
            .all(|path| FileKind::of(path) == FileKind::Gen || file_kind::is_changelog(path)) =>
        {
            Some("it changes only lockfiles, generated files or changelogs")
        }
        _ => None,
    }
}

impl<'a> Learner<'a> {
    pub fn new(
        store: &'a Store,
        repository: &'a Repository,
        settings: &'a Knowledge,
        sessions: &'a [Session<'a>],
        env: &'a Env,
    ) -> Result<Self> {
        provider::check(settings)?;
        let folder = super::folder(store, repository, settings)?;
        let notes = note_files::read(&folder, &mut Vec::new())?;
        Ok(Self {
            store,
            repository,
            settings,
            env,
            linker: Linker::new(repository, sessions),
            folder,
            notes,
        })
    }

    pub fn learn(&mut self, oid: &Oid, mode: Mode, now: Timestamp) -> Result<Outcome> {
        let same = self.notes.iter().position(|note| note.sha == oid.as_str());
        if same.is_some() && mode == Mode::Resume {
            return Ok(Outcome::Skipped("it has a note already"));
        }
        let (start, commit, files) = (
            Instant::now(),
            self.repository.commit(oid)?,
            self.repository.paths_of(oid)?,
        );
        if let Some(why) = why_not(&commit, &files) {
            return Ok(Outcome::Skipped(why));
        }
        let patch_id = self.repository.patch_id(oid)?.map(|id| id.to_string());
        let subject = redact(&commit.subject).into_owned();
        // A commit that is still in this one's history was applied again, not rewritten.
        let is_rewritten = |note: &CommitNote| {
            let is_alike = (patch_id.is_some() && note.patch_id == patch_id)
                || (note_files::time_of(&note.authored_at) == Some(commit.authored)
                    && note.subject == subject)
                || self
                    .linker
                    .amendments
                    .before(oid)
                    .any(|old| old == note.sha);
            is_alike
                && note
                    .sha
                    .parse()
                    .is_ok_and(|old| !self.repository.contains(oid, &old))
        };
        let like = same.or_else(|| self.notes.iter().position(is_rewritten));
        // After a cherry-pick both commits live on, and each has its note.
        let is_alive = |at: usize| {
            self.notes[at]
                .sha
                .parse()
                .is_ok_and(|old| self.repository.is_on_a_branch(&old))
        };
        let earlier = like.filter(|&at| same.is_some() || !is_alive(at));
        let place = earlier
            .map(|at| self.notes[at].place.clone())
            .unwrap_or_default();
        if let Some(at) = like.filter(|&at| {
            same.is_none() && mode != Mode::DryRun && self.notes[at].patch_id == patch_id
        }) {
            return self.save(
                CommitNote {
                    sha: oid.to_string(),
                    subject,
                    place,
                    ..self.notes[at].clone()
                },
                earlier,
            );
        }
        let mut links = self.linker.links(&commit, &files)?;
        links.truncate(self.settings.max_sessions);
        if links.is_empty() {
            return Ok(Outcome::Skipped(
                "no session ran its git commit, or edited its files shortly before",
            ));
        }
        let work = links.iter().map(Work::of).collect::<Result<Vec<_>>>()?;
        let (system, has_model) = (
            material::system_prompt(self.settings),
            self.settings.provider != provider::NONE,
        );
        let input = if has_model {
            material::prompt(self.repository, &commit, &work, self.settings)?
        } else {
            String::new()
        };
        if mode == Mode::DryRun {
            return Ok(Outcome::Preview(if has_model {
                format!("{system}\n\n{input}")
            } else {
                material::extract(&work)
            }));
        }
        let body = Model::chosen(self.settings, self.env)?.map_or_else(
            || Ok(material::extract(&work)),
            |model| model.ask(&system, &input),
        )?;
        let note = CommitNote {
            sha: oid.to_string(),
            subject,
            repo: super::main_top(self.repository)
                .to_string_lossy()
                .into_owned(),
            repo_name: super::name_of(self.repository),
            branch: links[0]
                .session
                .header
                .branch
                .clone()
                .or_else(|| crate::worklog::branch_of(Some(self.repository)).ok()),
            author_name: commit.author,
            authored_at: commit.authored.to_string(),
            extracted_at: now.to_string(),
            provider: self.settings.provider.clone(),
            model: if has_model {
                self.settings.model.clone()
            } else {
                String::new()
            },
            sessions: links.into_iter().map(|linked| linked.link).collect(),
            files_changed: files,
            input_chars: input.chars().count() as u64,
            output_chars: body.chars().count() as u64,
            duration_ms: start.elapsed().as_millis() as u64,
            body,
            patch_id,
            origin: None,
            place,
        };
        self.save(note, earlier)
    }

    fn save(&mut self, mut note: CommitNote, replaces: Option<usize>) -> Result<Outcome> {
        self.store.local().create()?;
        let file = note_files::write(&self.folder, &mut note)?;
        // A sandbox may keep us out of the home folder, and the note is safe already.
        let mirrored = super::mirrors(self.env).and_then(|(global, dir)| {
            global.local().create().and_then(|()| {
                note_files::write(&dir.join(super::mirror_name(self.repository)), &mut note)
            })
        });
        let links = note.sessions.clone();
        replaces.map(|at| self.notes.swap_remove(at));
        self.notes.push(note);
        Ok(Outcome::Written {
            file,
            links,
            warning: mirrored
                .err()
                .map(|error| format!("the note was not mirrored: {error}")),
        })
    }
}
