//! Turning the best documents into results: their texts, titles and commands.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde::Serialize;

use super::document::{Document, Kind, Passage, Role};
use super::index::{ChunkId, Index};
use super::query::{self, Query};
use super::rank::{Ranked, RankedDocument, RankedPassage};
use super::sources::{Origin, Sources};
use super::{Found, InSession, Place, chunk, excerpt, how_to};
use crate::error::Result;
use crate::hosts::common::shell;
use crate::job::{JobName, SessionId};
use crate::paths;
use crate::text::time::Timestamp;
use crate::text::{self, quote, redact, safe};
use crate::workspace::PathPattern;

const MAX_TITLE_BYTES: usize = 100;
/// The first results are the likeliest to hold the answer, and get more room.
const LEADING_HITS: usize = 2;
const LEADING_EXCERPT_BYTES: usize = 520;
const EXCERPT_BYTES: usize = 300;
/// A result with less than this much of the best one's score would only pad the page.
const MIN_SCORE_SHARE: f32 = 0.4;
/// The same for a passage within a session.
const MIN_PASSAGE_SHARE: f32 = 0.6;
/// This much of a text is enough to find it again.
const SEARCHED_BYTES: usize = 40;

/// A row of `recall --json`.
#[derive(Serialize)]
pub struct Hit {
    pub kind: Kind,
    pub id: String,
    pub time: Option<Timestamp>,
    pub title: String,
    /// One line for each passage that is shown.
    pub excerpt: String,
    /// The command that shows more.
    pub more: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// The name of a session's folder, when all repositories are searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Those of its files that a later commit has changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_since: Vec<String>,
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub files: Vec<String>,
    #[serde(skip)]
    pub session_end: Option<Timestamp>,
    /// Its score as a share of the best one's.
    #[serde(skip)]
    pub relevance: f32,
}

/// A passage with the document that it lies in.
#[derive(Clone)]
struct Loaded {
    documents: Rc<Vec<Document>>,
    document: usize,
    passage: usize,
    score: f32,
}

impl Loaded {
    fn document(&self) -> &Document {
        &self.documents[self.document]
    }

    fn passage(&self) -> &Passage {
        &self.document().passages[self.passage]
    }

    /// Another passage of its turn, the last with this role.
    fn in_turn(&self, role: Role) -> Option<Self> {
        let turn = self.passage().turn;
        let mut passages = self.document().passages.iter();
        let passage = passages.rposition(|other| other.turn == turn && other.role == role)?;
        Some(Self {
            passage,
            ..self.clone()
        })
    }
}

struct Describer<'a> {
    index: &'a Index,
    sources: &'a Sources<'a>,
    query: &'a Query,
    word_weights: &'a [f32],
    chunks: HashMap<ChunkId, Rc<Vec<Document>>>,
    /// The hashes of the texts that are shown. A pin repeats a prompt, and a note its commit.
    shown: HashSet<u64>,
}

pub fn describe(
    index: &Index,
    sources: &Sources<'_>,
    query: &Query,
    ranked: &Ranked,
    limit: usize,
) -> Result<Found> {
    let mut describer = Describer {
        index,
        sources,
        query,
        word_weights: &ranked.word_weights,
        chunks: HashMap::new(),
        shown: HashSet::new(),
    };
    let commits = commits_about_files(sources)?;
    let session_jobs = jobs_of_sessions(sources, ranked);
    let mut found = Found::default();
    let mut best_score = None;
    let mut has_whole_match = false;
    for document in &ranked.documents {
        let is_weak = best_score.is_some_and(|best: f32| document.score < best * MIN_SCORE_SHARE);
        let is_first_whole = !has_whole_match && document.has_whole(query);
        if is_weak && !is_first_whole && !query.has_phrases() {
            continue;
        }
        // The session has the same words, and what came of them.
        if matches!(&document.origin, Origin::Job(job) if session_jobs.contains(job)) {
            continue;
        }
        let passages = describer.matching_passages(document)?;
        let Some(first) = passages.first() else {
            continue;
        };
        let is_other_commit = document.kind == Kind::Commit
            && commits
                .as_ref()
                .is_some_and(|ids| !ids.contains(&first.document().id));
        if is_other_commit || (document.kind != Kind::Session && !describer.is_new(first)) {
            continue;
        }
        if found.hits.len() == limit {
            found.has_more = true;
            break;
        }
        let mut hit = describer.hit(document, &passages, found.hits.len() < LEADING_HITS);
        has_whole_match |= is_first_whole;
        let best = *best_score.get_or_insert(document.score);
        hit.relevance = if best > 0.0 {
            document.score / best
        } else {
            1.0
        };
        found.hits.push(hit);
    }
    Ok(found)
}

/// The commits that have changed the files that were asked about, if any were.
fn commits_about_files(sources: &Sources<'_>) -> Result<Option<HashSet<String>>> {
    let request = sources.request;
    let Some(repository) = &sources.workspace.repository else {
        return Ok(None);
    };
    if request.files.is_empty() || !request.wants(Kind::Commit) {
        return Ok(None);
    }
    let pathspecs: Vec<String> = request.files.iter().map(pathspec).collect();
    // A repository without commits has no HEAD to ask about.
    let commits = repository.commits_touching(&pathspecs).unwrap_or_default();
    Ok(Some(commits.iter().map(ToString::to_string).collect()))
}

fn pathspec(pattern: &PathPattern) -> String {
    match pattern {
        PathPattern::Path(path) => format!(":(literal){path}"),
        PathPattern::Glob { glob } if glob.contains('/') => format!(":(glob){glob}"),
        PathPattern::Glob { glob } => format!(":(glob)**/{glob}"),
    }
}

/// The jobs that are named after the sessions that match.
fn jobs_of_sessions(sources: &Sources<'_>, ranked: &Ranked) -> HashSet<JobName> {
    let mut jobs = HashSet::new();
    for document in &ranked.documents {
        if let Origin::Session(position) = document.origin {
            let id = SessionId::new(&sources.sessions[position].header.id);
            jobs.insert(id.own_job().clone());
        }
    }
    jobs
}

impl Describer<'_> {
    fn load(&mut self, ranked: &RankedPassage) -> Result<Loaded> {
        let documents = match self.chunks.entry(ranked.chunk) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Rc::new(self.index.documents(ranked.chunk)?)),
        };
        let document = usize::from(ranked.facts.document);
        let earlier = documents.get(..document).ok_or_else(chunk::damaged)?;
        let earlier_passages: usize = earlier.iter().map(|one| one.passages.len()).sum();
        Ok(Loaded {
            documents: Rc::clone(documents),
            document,
            passage: ranked.index - earlier_passages,
            score: ranked.score,
        })
    }

    /// A document's passages, the best first. It has none unless it has every phrase.
    fn matching_passages(&mut self, document: &RankedDocument) -> Result<Vec<Loaded>> {
        let mut passages = Vec::new();
        let mut has_phrase = vec![false; self.query.phrase_words.len()];
        for ranked in &document.passages {
            let loaded = self.load(ranked)?;
            if how_to::is_other_command(self.query, loaded.passage()) {
                continue;
            }
            if self.query.has_phrases() {
                let phrases = self.query.phrases_in(&loaded.passage().text);
                if !phrases.contains(&true) {
                    continue;
                }
                for (known, is_here) in has_phrase.iter_mut().zip(phrases) {
                    *known |= is_here;
                }
            }
            passages.push(loaded);
        }
        // Such a document owes its rank to commands that are not the one asked for.
        let least = document.passages[0].score * MIN_PASSAGE_SHARE;
        let is_hollow = self.query.asks_how
            && !self.query.has_phrases()
            && passages.first().is_some_and(|best| best.score < least);
        if has_phrase.contains(&false) || is_hollow {
            passages.clear();
        }
        Ok(passages)
    }

    fn is_new(&mut self, loaded: &Loaded) -> bool {
        self.shown.insert(text::fast_hash(&loaded.passage().text))
    }

    fn hit(&mut self, ranked: &RankedDocument, passages: &[Loaded], is_leading: bool) -> Hit {
        let best = &passages[0];
        let document = best.document();
        let room = if is_leading {
            LEADING_EXCERPT_BYTES
        } else {
            EXCERPT_BYTES
        };
        let mut hit = Hit {
            kind: ranked.kind,
            id: document.id.clone(),
            time: best.passage().time,
            title: quote::cut(&document.title, MAX_TITLE_BYTES).into_owned(),
            excerpt: self.line(best.passage(), room),
            more: String::new(),
            host: None,
            turn: None,
            project: None,
            changed_since: Vec::new(),
            place: self.place_of(&ranked.origin, document),
            files: document.files.clone(),
            session_end: None,
            relevance: 1.0,
        };
        let store = self.sources.store;
        match &ranked.origin {
            Origin::Session(position) => self.describe_session(&mut hit, *position, passages, room),
            Origin::Shard(shard) => {
                let author = if hit.title.is_empty() {
                    String::new()
                } else {
                    format!(", by {}", hit.title)
                };
                hit.title = format!("shard {shard}{author}");
                let shard = safe::shell_word(shard.as_str());
                hit.more = store.command(&format!(
                    "search -shard={shard} -term={}",
                    opening(&document.passages[0].text)
                ));
            }
            Origin::Job(job) => {
                hit.title = format!("pin {} of job {job}", document.id);
                hit.more = store
                    .job(job.clone())
                    .command(&format!("wake --pin {}", document.id));
                hit.id = format!("{job}/{}", document.id);
            }
            Origin::Commits => hit.more = format!("git show {:.12}", document.id),
            Origin::Notes => {
                let mut arguments = format!("knowledge --query={}", opening(&document.title));
                if self.sources.request.is_everywhere {
                    arguments += &format!(" --repo={}", safe::shell_word(&document.repository));
                }
                hit.more = store.command(&arguments);
            }
            Origin::Notables => hit.more = store.command("notable list"),
        }
        hit
    }

    fn place_of(&self, origin: &Origin, document: &Document) -> Place {
        let id = document.id.clone();
        match origin {
            Origin::Session(position) => Place::Session {
                id: self.sources.sessions[*position].header.id.clone(),
                at: None,
            },
            Origin::Shard(shard) => Place::Entry {
                shard: shard.clone(),
                id,
            },
            Origin::Job(job) => Place::Pin {
                job: job.clone(),
                number: id,
            },
            Origin::Commits | Origin::Notes => Place::Commit(id),
            Origin::Notables => Place::Work(id),
        }
    }

    fn describe_session(
        &mut self,
        hit: &mut Hit,
        position: usize,
        passages: &[Loaded],
        room: usize,
    ) {
        let session = &self.sources.sessions[position];
        let chosen = self.choose(passages, room > EXCERPT_BYTES);
        let best = &chosen[0];
        let turn = best.passage().turn;
        let mut lines = Vec::new();
        for loaded in &chosen {
            self.is_new(loaded);
            let passage = loaded.passage();
            let place = if passage.turn == turn {
                String::new()
            } else {
                format!("(turn {}) ", passage.turn)
            };
            let room = if lines.is_empty() || passage.role == Role::Reply {
                room
            } else {
                EXCERPT_BYTES
            };
            lines.push(place + &self.line(passage, room));
        }
        let id = safe::shell_word(&session.header.id);
        hit.id.clone_from(&session.header.id);
        hit.title = quote::cut(session.title(), MAX_TITLE_BYTES).into_owned();
        hit.time = best.passage().time;
        hit.excerpt = lines.join("\n");
        hit.more = self
            .sources
            .store
            .command(&format!("sessions show {id} --turn {turn}"));
        hit.host = Some(session.source.to_string());
        hit.turn = Some(turn);
        hit.place = Place::Session {
            id: hit.id.clone(),
            at: Some(InSession::Turn(turn)),
        };
        if self.sources.request.is_everywhere {
            let folder = session.header.cwd.as_deref();
            hit.project = folder.map(|folder| paths::file_name(folder).to_owned());
        }
        hit.session_end = session.header.ended;
        // A turn that changed nothing may still be about what its session changed.
        if let Some(files) = best.in_turn(Role::Files) {
            hit.files = files.passage().text.lines().map(str::to_owned).collect();
        }
    }

    /// The passages of a session that together make an answer. There is at least one.
    fn choose(&self, passages: &[Loaded], is_leading: bool) -> Vec<Loaded> {
        let mut telling = passages
            .iter()
            .filter(|loaded| loaded.passage().role != Role::Title);
        let best = telling.next().unwrap_or(&passages[0]);
        let mut candidates = Vec::new();
        // An error that is asked for word for word goes before any talk about it.
        candidates.extend(
            passages
                .iter()
                .find(|loaded| self.is_the_error(loaded.passage()))
                .cloned(),
        );
        candidates.push(best.clone());
        if self.query.asks_how {
            let command = passages
                .iter()
                .find(|loaded| loaded.passage().role == Role::Command);
            let last = best.in_turn(Role::Command);
            let last =
                last.filter(|loaded| !how_to::is_other_command(self.query, loaded.passage()));
            candidates.extend(command.cloned().or(last));
        }
        // A prompt only asks, and a list of files says nothing, so the reply goes with them.
        if [Role::Prompt, Role::Files].contains(&best.passage().role) {
            let turn = best.passage().turn;
            let mut in_turn = passages
                .iter()
                .filter(|loaded| loaded.passage().turn == turn);
            let matching = in_turn.find(|loaded| loaded.passage().role == Role::Reply);
            candidates.extend(matching.cloned().or_else(|| best.in_turn(Role::Reply)));
        }
        candidates.extend(
            telling
                .filter(|loaded| loaded.score >= best.score * MIN_PASSAGE_SHARE)
                .cloned(),
        );

        let mut texts = HashSet::new();
        candidates.retain(|loaded| texts.insert(text::fast_hash(&loaded.passage().text)));
        // Several errors of one call have one sequel.
        candidates.retain(|loaded| {
            let sequel = &loaded.passage().sequel;
            sequel.is_empty() || texts.insert(text::fast_hash(sequel))
        });
        candidates.truncate(if is_leading { 3 } else { 2 });
        candidates
    }

    fn is_the_error(&self, passage: &Passage) -> bool {
        let Some((_, error)) = passage.text.split_once("`: ") else {
            return false;
        };
        let error = query::as_phrase(error);
        passage.role == Role::Error
            && (error.contains(&self.query.whole) || self.query.whole.contains(&error))
    }

    fn line(&self, passage: &Passage, room: usize) -> String {
        let label = match passage.role {
            Role::Text | Role::Title => "",
            Role::Prompt => "user: ",
            Role::Reply => "agent: ",
            // Outputs are not kept, and a filter such as `grep` may have hidden a failure.
            Role::Command if !shell::shows_pass(&passage.text, "unknown") => "ran: ",
            Role::Command => "this worked: ",
            Role::Error => "this failed: ",
            Role::Files => "edited: ",
        };
        let mut line = label.to_owned();
        if [Role::Command, Role::Error].contains(&passage.role) {
            line += &safe::one_line(&passage.text);
        } else {
            line += &safe::one_line(&excerpt::of(
                &passage.text,
                self.query,
                self.word_weights,
                room,
            ));
        }
        if !passage.sequel.is_empty() {
            line += &format!("\nthen: {}", safe::one_line(&passage.sequel));
        }
        line
    }
}

/// The start of a text as a word for a shell, by which a literal search finds it.
fn opening(text: &str) -> String {
    let parts = text.split(redact::MARK).flat_map(str::lines);
    let start = parts
        .map(str::trim)
        .find(|part| !part.is_empty())
        .unwrap_or_default();
    let start = start.split(safe::is_unsafe).next().unwrap_or_default();
    let mut end = start.floor_char_boundary(SEARCHED_BYTES);
    // Half a word would find the text too, but looks like a mistake.
    if end < start.len()
        && let Some(space) = start[..end].rfind(' ')
        && space > SEARCHED_BYTES / 2
    {
        end = space;
    }
    safe::shell_word(&start[..end]).into_owned()
}
