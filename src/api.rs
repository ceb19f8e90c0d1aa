//! What the library exports. It is promised for good, so it is small and hides the inner types.

use std::fmt;
use std::path::Path;

use crate::context::{Context, StoreOptions};
use crate::env::Env;
use crate::error::{Error, IoContext};
use crate::git::Repository;
use crate::history::query::search;
use crate::history::{self, Status};
use crate::ops::history::{HistoryRequest, SearchRequest};
use crate::ops::shards::{NewEntry, ReadRequest, ShardVisitor};
use crate::ops::{self, Reporter};
use crate::platform;
use crate::shard::{EntryRef, Shard, ShardLine};
use crate::store::lock::Durability;
use crate::store::{self, StoreLocation};
use crate::text::time::Timestamp;

/// A folder of shards. Nothing is created until the first append.
pub struct Store {
    store: store::Store,
    env: Env,
}

// The environment may hold keys, so it is not shown.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.store).finish()
    }
}

/// One entry of a shard.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its line in the shard's file, from 1.
    pub line: u64,
    /// The first 12 hex digits of the SHA-256 of that line.
    pub id: String,
    /// When it was written, in seconds since the Unix epoch.
    pub ts: i64,
    /// Who wrote it. This may be empty.
    pub agent: String,
    /// What it says.
    pub msg: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// The files that it is about.
    pub files: Vec<String>,
}

impl Store {
    /// The store in `folder` itself, as with `--dir`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// let store = ctxlog::Store::open(folder.path().join("notes"))?;
    /// assert!(store.read("auth", 10)?.is_empty());
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::locate(StoreLocation::Dir(folder.as_ref()))
    }

    /// The store that `ctxlog` would use if it were started in `folder`.
    ///
    /// ```no_run
    /// let store = ctxlog::Store::discover(".")?;
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = platform::canonical(&folder).context("open", folder.as_ref())?;
        Self::locate(StoreLocation::Around(&folder))
    }

    fn locate(location: StoreLocation<'_>) -> Result<Self, Error> {
        let env = Env::capture();
        let store = store::Store::locate(location, &env)?;
        Ok(Self { store, env })
    }

    fn context(&self) -> Context<'_> {
        Context::for_store(&self.env, Timestamp::now(), self.store.clone())
    }

    /// Appends an entry and returns its id. Once this returns, no kill or race loses the entry.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = ctxlog::Store::open(folder.path())?;
    /// let id = store.append("tasks/123", "w1", "tests pass")?;
    /// assert_eq!(store.read("tasks/123", 1)?[0].id, id);
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn append(&self, shard: &str, agent: &str, msg: &str) -> Result<String, Error> {
        let entry = NewEntry {
            shard,
            agent,
            msg,
            tags: Vec::new(),
            files: Vec::new(),
            durability: Durability::Cached,
        };
        let context = self.context();
        let appended = ops::shards::append(&context, entry, &mut Collector::default())?;
        Ok(appended.id.to_string())
    }

    /// The last `count` entries of a shard, oldest first. Damaged lines are skipped;
    /// `ctxlog doctor` lists them.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = ctxlog::Store::open(folder.path())?;
    /// for msg in ["one", "two", "three"] {
    ///     store.append("auth", "", msg)?;
    /// }
    /// let lines: Vec<u64> = store.read("auth", 2)?.iter().map(|entry| entry.line).collect();
    /// assert_eq!(lines, [2, 3]);
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn read(&self, shard: &str, count: u64) -> Result<Vec<Entry>, Error> {
        let request = ReadRequest {
            range: ops::shards::range_to_read(None, Some(count)),
            ..ReadRequest::default()
        };
        let mut collector = Collector::default();
        ops::shards::read(&self.context(), shard, &request, &mut collector)?;
        Ok(collector.entries)
    }
}

/// Keeps the entries that an operation reads. A library has nowhere to print, so it drops warnings.
#[derive(Default)]
struct Collector {
    entries: Vec<Entry>,
}

impl Reporter for Collector {
    fn warn(&mut self, _warning: String) {}

    fn fail(&mut self, _error: Error) {}

    fn wants_warnings(&self) -> bool {
        false
    }
}

impl ShardVisitor for Collector {
    fn visit(&mut self, _shard: &Shard<'_>, line: ShardLine<'_>) -> Result<(), Error> {
        if let ShardLine::Entry(found) = line {
            self.entries.push(public_entry(found));
        }
        Ok(())
    }
}

fn public_entry(found: EntryRef<'_>) -> Entry {
    Entry {
        line: found.line,
        id: found.id().to_string(),
        ts: found.entry.ts.0,
        agent: found.entry.agent.into_owned(),
        msg: found.entry.msg.into_owned(),
        tags: found.entry.tags,
        files: found.entry.files,
    }
}

/// What a repository's git history has already tried.
pub struct History(history::History);

/// A change that was undone, with all its commits, or a commit that was not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it was reverted, and is not back at HEAD.
    pub is_reverted: bool,
    /// Why it was undone, in its author's words. This may be empty.
    pub reason: String,
    /// The subject of what was tried.
    pub subject: String,
    /// The full ids of its commits, from the first try on.
    pub commits: Vec<String>,
}

impl History {
    /// The history of the repository around `folder`, as `ctxlog history` sees it.
    /// This needs `git`.
    ///
    /// ```no_run
    /// let history = ctxlog::History::open(".")?;
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let repository = Repository::open(folder.as_ref())?;
        let env = Env::capture();
        let context = Context::new(&env, Timestamp::now(), StoreOptions::default());
        ops::history::open(&context, repository, HistoryRequest::default()).map(Self)
    }

    /// The `limit` findings that best match a plan, and the paths that contain any of `files`.
    ///
    /// ```no_run
    /// let history = ctxlog::History::open(".")?;
    /// for finding in history.search("cache the config", &["src/config.rs"], 5)? {
    ///     println!("{}: {}", finding.subject, finding.reason);
    /// }
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn search(&self, plan: &str, files: &[&str], limit: usize) -> Result<Vec<Finding>, Error> {
        let files: Vec<String> = files.iter().map(|&file| file.to_owned()).collect();
        let request = SearchRequest {
            plan,
            files: &files,
            base: &self.0.repository.top,
            limit,
        };
        let answer = ops::history::search(&self.0, &request, &mut Collector::default())?;
        Ok(answer.findings.into_iter().map(public_finding).collect())
    }
}

fn public_finding(finding: search::Finding<'_>) -> Finding {
    let commits = finding.commits.iter().map(|member| member.sha.to_owned());
    Finding {
        is_reverted: finding.status == Status::Reverted,
        subject: finding.subject().to_owned(),
        commits: commits.collect(),
        reason: finding.reason,
    }
}
