//! Writing the note for a commit.

use std::path::PathBuf;
use std::time::Instant;

use super::commit_turns::CommitTurns;
use super::failed_commits::FailedCommits;
use super::failure::{Blame, Failure};
use super::note::CommitNote;
use super::provider::{self, Model};
use super::session_progress::SessionProgress;
use super::{extract, folders, note_files, prompt, skip};
use crate::config::Knowledge;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Commit, Oid, Repository};
use crate::store::Store;
use crate::text::redact::redact;
use crate::text::short_hash;
use crate::text::time::Timestamp;
use crate::transcript::Session;
use crate::transcript::link::{CommitLink, LinkedSession, Linker};
use crate::worklog;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Writes the note again if the commit has one.
    Rewrite,
    /// Skips a commit that has a note, or that was given up.
    Resume,
    /// Skips only a commit that has a note.
    Retry,
    /// Neither writes anything nor asks a model.
    DryRun,
}

pub enum Outcome {
    Written {
        file: PathBuf,
        links: Vec<CommitLink>,
        warning: Option<String>,
    },
    /// Why the commit gets no note.
    Skipped(&'static str),
    /// What would be sent, or with no model, what would be written.
    Preview(String),
    /// This commit failed though others need not, and it is worth another try.
    Failed(Error),
    /// The model would fail on this commit again, so it is not sent until the user asks.
    GivenUp(Error),
    GivenUpEarlier,
}

/// What to tell the user of [`Outcome::GivenUpEarlier`].
pub const GIVEN_UP_EARLIER: &str = "the model failed on it before; `ctxlog learn --retry` with \
                                    `--range` or `--watched` tries again";

pub struct Learner<'a> {
    store: &'a Store,
    repository: &'a Repository,
    settings: &'a Knowledge,
    env: &'a Env,
    linker: Linker<'a>,
    folder: PathBuf,
    /// The notes in `folder`, kept up to date as more are written.
    notes: Vec<CommitNote>,
    failed: FailedCommits<'a>,
}

/// What a note records of its commit.
struct CommitFacts {
    commit: Commit,
    files: Vec<String>,
    patch_id: Option<String>,
    redacted_subject: String,
}

impl CommitFacts {
    /// A rebase leaves this as it is, so a commit that was given up is known again after one.
    fn content_hash(&self) -> u64 {
        let changes = self.patch_id.as_deref().unwrap_or(self.commit.oid.as_str());
        short_hash(format!("{changes}{}", self.commit.message).as_bytes())
    }
}

/// A note's body, and how it came about.
struct Draft {
    body: String,
    /// The model's name. It is empty for a body that was extracted.
    model: String,
    input_chars: usize,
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
        let folder = folders::output_folder(store, repository, settings)?;
        let notes = note_files::read(&folder)?.notes;
        Ok(Self {
            store,
            repository,
            settings,
            env,
            linker: Linker::new(repository, sessions),
            folder,
            notes,
            failed: FailedCommits::new(store, repository, settings),
        })
    }

    pub fn has_model(&self) -> bool {
        self.settings.provider != provider::NONE
    }

    /// How far a commit's sessions have got. It is `None` if no note would be written from any.
    pub(super) fn progress(&self, oid: &Oid, now: Timestamp) -> Result<Option<SessionProgress>> {
        let CommitFacts { commit, files, .. } = self.facts(oid)?;
        if skip::reason(&commit, &files).is_some() {
            return Ok(None);
        }
        let links = self.links(&commit, &files)?;
        if links.is_empty() {
            return Ok(None);
        }
        SessionProgress::of(&links, now).map(Some)
    }

    fn links(&self, commit: &Commit, files: &[String]) -> Result<Vec<LinkedSession<'a>>> {
        let mut links = self.linker.links(commit, files)?;
        links.truncate(self.settings.max_sessions);
        Ok(links)
    }

    /// An error is one that other commits would meet too. This commit's own is an [`Outcome`].
    pub fn learn(&mut self, oid: &Oid, mode: Mode, now: Timestamp) -> Result<Outcome> {
        let own_note = self.notes.iter().position(|note| note.sha == oid.as_str());
        if own_note.is_some() && matches!(mode, Mode::Resume | Mode::Retry) {
            return Ok(Outcome::Skipped("it has a note already"));
        }
        let mut facts = match self.facts(oid) {
            Ok(facts) => facts,
            Err(error) => return Ok(Outcome::Failed(error)),
        };
        if let Some(reason) = skip::reason(&facts.commit, &facts.files) {
            return Ok(Outcome::Skipped(reason));
        }
        match self.repository.patch_id(oid) {
            Ok(patch_id) => facts.patch_id = patch_id.map(|id| id.to_string()),
            Err(error) => return Ok(Outcome::Failed(error)),
        }

        let mut replaced = own_note;
        if own_note.is_none()
            && let Some(earlier) = self.note_on_earlier_form(&facts)
        {
            // After a cherry-pick both commits live on, and each keeps a note.
            if !self.is_on_a_branch(&self.notes[earlier]) {
                replaced = Some(earlier);
            }
            // The changes are the same, so the old note still holds and no model need be paid.
            if mode != Mode::DryRun && self.notes[earlier].patch_id == facts.patch_id {
                let mut note = self.notes[earlier].redacted();
                note.sha = oid.to_string();
                note.subject = facts.redacted_subject;
                return self.save(note, replaced);
            }
        }

        let content_hash = facts.content_hash();
        if mode == Mode::Resume && self.failed.is_given_up(content_hash)? {
            return Ok(Outcome::GivenUpEarlier);
        }
        match self.write_anew(facts, replaced, mode, now) {
            Ok(outcome) => Ok(outcome),
            Err(failure) => self.judge(failure, content_hash, mode),
        }
    }

    /// It leaves out the patch's id, which is not worth working out for a commit that is skipped.
    fn facts(&self, oid: &Oid) -> Result<CommitFacts> {
        let commit = self.repository.commit(oid)?;
        Ok(CommitFacts {
            files: self.repository.paths_of(oid)?,
            patch_id: None,
            redacted_subject: redact(&commit.subject).into_owned(),
            commit,
        })
    }

    fn write_anew(
        &mut self,
        facts: CommitFacts,
        replaced: Option<usize>,
        mode: Mode,
        now: Timestamp,
    ) -> Result<Outcome, Failure> {
        let started = Instant::now();
        let links = self
            .links(&facts.commit, &facts.files)
            .map_err(Failure::reading)?;
        if links.is_empty() {
            return Ok(Outcome::Skipped(
                "no session ran its git commit, or edited its files shortly before",
            ));
        }
        let sessions: Result<Vec<CommitTurns>> = links.iter().map(CommitTurns::of).collect();
        let sessions = sessions.map_err(Failure::reading)?;
        if mode == Mode::DryRun {
            return Ok(Outcome::Preview(self.preview(&facts.commit, &sessions)?));
        }
        let draft = self.draft(&facts.commit, &sessions)?;
        let mut note = self.new_note(facts, links, draft, now);
        note.duration_ms = started.elapsed().as_millis() as u64;
        Ok(self.save(note, replaced)?)
    }

    /// Decides whether a failure is this commit's alone, and records it if it would come again.
    fn judge(&self, failure: Failure, content_hash: u64, mode: Mode) -> Result<Outcome> {
        let Failure { error, blame } = failure;
        let is_commit_s_own = match blame {
            Blame::Setup => false,
            Blame::Reading | Blame::Prompt => true,
            // With only one commit to learn, the answer is not worth a further request.
            _ => mode != Mode::Rewrite && self.answers_trial()?,
        };
        if !is_commit_s_own {
            return Err(error);
        }
        if self.failed.record(content_hash, blame)? {
            return Ok(Outcome::GivenUp(error));
        }
        Ok(Outcome::Failed(error))
    }

    fn answers_trial(&self) -> Result<bool> {
        let model = Model::chosen(self.settings, self.env)?;
        Ok(model.is_some_and(|model| model.trial().is_ok()))
    }

    /// The index of the note on a commit that was amended, rebased or cherry-picked into this one.
    fn note_on_earlier_form(&self, facts: &CommitFacts) -> Option<usize> {
        let oid = &facts.commit.oid;
        self.notes.iter().position(|note| {
            // A commit that is still in this one's history was applied again, not rewritten.
            self.is_alike(note, facts)
                && commit_id(note).is_some_and(|old| !self.repository.contains(oid, &old))
        })
    }

    fn is_alike(&self, note: &CommitNote, facts: &CommitFacts) -> bool {
        let has_same_patch = facts.patch_id.is_some() && note.patch_id == facts.patch_id;
        let has_same_heading =
            note.time() == Some(facts.commit.authored) && note.subject == facts.redacted_subject;
        let mut amended = self.linker.amendments.before(&facts.commit.oid);
        has_same_patch || has_same_heading || amended.any(|old| old == note.sha)
    }

    fn is_on_a_branch(&self, note: &CommitNote) -> bool {
        commit_id(note).is_some_and(|oid| self.repository.is_on_a_branch(&oid))
    }

    /// It does not set the model up, so that it works before the user has a key.
    fn preview(&self, commit: &Commit, sessions: &[CommitTurns]) -> Result<String> {
        if !self.has_model() {
            return Ok(extract::note_body(sessions));
        }
        let system = prompt::system_prompt(self.settings);
        let user = prompt::user_prompt(self.repository, commit, sessions, self.settings)?;
        Ok(format!("{system}\n\n{user}"))
    }

    fn draft(&self, commit: &Commit, sessions: &[CommitTurns]) -> Result<Draft, Failure> {
        let Some(model) = Model::chosen(self.settings, self.env)? else {
            return Ok(Draft {
                body: extract::note_body(sessions),
                model: String::new(),
                input_chars: 0,
            });
        };
        let system = prompt::system_prompt(self.settings);
        let user = prompt::user_prompt(self.repository, commit, sessions, self.settings)
            .map_err(Failure::reading)?;
        Ok(Draft {
            body: model.ask(&system, &user)?,
            model: self.settings.model.clone(),
            input_chars: user.chars().count(),
        })
    }

    fn new_note(
        &self,
        facts: CommitFacts,
        links: Vec<LinkedSession<'_>>,
        draft: Draft,
        now: Timestamp,
    ) -> CommitNote {
        // The user may have switched branches since, so the likeliest session's is the better one.
        let branch = links
            .first()
            .and_then(|best| best.session.header.branch.clone())
            .or_else(|| worklog::branch_of(Some(self.repository)).ok());
        let main_top = folders::main_top(self.repository);
        CommitNote {
            sha: facts.commit.oid.to_string(),
            subject: facts.redacted_subject,
            repo: main_top.to_string_lossy().into_owned(),
            repo_name: folders::repository_name(self.repository),
            branch,
            author_name: facts.commit.author,
            authored_at: facts.commit.authored.to_string(),
            extracted_at: now.to_string(),
            provider: self.settings.provider.clone(),
            model: draft.model,
            sessions: links.into_iter().map(|linked| linked.link).collect(),
            files_changed: facts.files,
            input_chars: draft.input_chars as u64,
            output_chars: draft.body.chars().count() as u64,
            // Its parts were redacted one by one, and sync will judge the whole.
            body: redact(&draft.body).into_owned(),
            patch_id: facts.patch_id,
            ..CommitNote::default()
        }
    }

    /// Saves a note over the one at the index `replaced`, or else beside the others.
    fn save(&mut self, mut note: CommitNote, replaced: Option<usize>) -> Result<Outcome> {
        note.relative_path = replaced.and_then(|index| self.notes[index].relative_path.clone());
        self.store.local().create()?;
        let file = note_files::write(&self.folder, &mut note)?;
        // A sandbox may keep us out of the home folder. The note is safe already, so that only
        // deserves a warning.
        let warning = match self.mirror(&mut note) {
            Ok(()) => None,
            Err(error) => Some(format!(
                "the note was not copied to the output folder: {error}"
            )),
        };
        let links = note.sessions.clone();
        if let Some(index) = replaced {
            self.notes.swap_remove(index);
        }
        self.notes.push(note);
        Ok(Outcome::Written {
            file,
            links,
            warning,
        })
    }

    fn mirror(&self, note: &mut CommitNote) -> Result<()> {
        let folder = folders::prepare_mirror(self.repository, self.env)?;
        note_files::write(&folder, note)?;
        Ok(())
    }
}

/// A note is a file that anyone may have edited, so its id is checked before git sees it.
fn commit_id(note: &CommitNote) -> Option<Oid> {
    note.sha.parse().ok()
}
