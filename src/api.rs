//! What the library exports. All of it is promised for good, so it is small and hides the inner types.

use std::path::Path;

use crate::env::Env;
use crate::error::{Error, IoContext};
use crate::git::Repository;
use crate::history;
use crate::platform;
use crate::shard::{self, EntryFilter, LineRange, ShardLine};
use crate::store::lock::Durability;
use crate::store::{self, StoreLocation};
use crate::text::time::Timestamp;

/// A folder of shards. Nothing is created until the first append.
#[derive(Debug)]
pub struct Store(store::Store);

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
        store::Store::locate(StoreLocation::Dir(folder.as_ref()), &Env::capture()).map(Self)
    }

    /// The store that `ctxlog` would use if it were started in `folder`.
    ///
    /// ```no_run
    /// let store = ctxlog::Store::discover(".")?;
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = platform::canonical(&folder).context("open", folder.as_ref())?;
        store::Store::locate(StoreLocation::Around(&folder), &Env::capture()).map(Self)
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
        let entry = shard::Entry {
            ts: Timestamp::now(),
            agent: agent.into(),
            msg: msg.into(),
            ..Default::default()
        };
        Ok(self
            .0
            .shard(shard)?
            .append(&entry, Durability::Cached)?
            .to_string())
    }

    /// The last `count` entries of a shard, oldest first. Damaged lines are skipped; `ctxlog doctor` lists them.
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
        let mut entries = Vec::new();
        self.0.shard(shard)?.read(
            LineRange {
                after: 0,
                last: Some(count),
            },
            &EntryFilter::default(),
            &mut |item| {
                if let ShardLine::Entry(found) = item {
                    let (line, id) = (found.line, found.id().to_string());
                    let shard::Entry {
                        ts,
                        agent,
                        msg,
                        tags,
                        files,
                        ..
                    } = found.entry;
                    entries.push(Entry {
                        line,
                        id,
                        ts: ts.0,
                        agent: agent.into(),
                        msg: msg.into(),
                        tags,
                        files,
                    });
                }
                Ok(())
            },
        )?;
        Ok(entries)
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
    /// The history of the repository around `folder`, as `ctxlog history` sees it. This needs `git`.
    ///
    /// ```no_run
    /// let history = ctxlog::History::open(".")?;
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let repository = Repository::open(folder.as_ref())?;
        let store = crate::store::Store::locate(
            crate::store::StoreLocation::Around(&repository.top),
            &Env::capture(),
        )
        .ok();
        let options =
            history::ScanOptions::new(store.as_ref(), &repository, &Env::capture(), &|_, _| {});
        history::History::open(repository, history::CommitRange::default(), &options).map(Self)
    }

    /// The `limit` findings that best match a plan, and the paths that contain any of `files`.
    ///
    /// ```no_run
    /// for finding in ctxlog::History::open(".")?.search("cache the config", &["src/config.rs"], 5)? {
    ///     println!("{}: {}", finding.subject, finding.reason);
    /// }
    /// # Ok::<(), ctxlog::Error>(())
    /// ```
    pub fn search(&self, plan: &str, files: &[&str], limit: usize) -> Result<Vec<Finding>, Error> {
        let files: Vec<String> = files.iter().map(|&file| file.to_owned()).collect();
        let files = self
            .0
            .files(&self.0.normalise(&files, &self.0.repository.top)?);
        let notes = history::logbook::annotations::Annotations::load(&self.0.repository)
            .unwrap_or_default();
        let findings = self
            .0
            .search(plan, &files, limit, &notes)?
            .findings
            .into_iter()
            .map(|finding| Finding {
                is_reverted: finding.status == history::Status::Reverted,
                subject: finding.subject().to_owned(),
                commits: finding
                    .commits
                    .iter()
                    .map(|member| member.sha.to_owned())
                    .collect(),
                reason: finding.reason,
            });
        Ok(findings.collect())
    }
}
