//! What git history has already tried: reverts, suppressions, weakened tests and hotspots.
//!
//! Each layer imports only those before it:
//!
//! 1. `facts` is what is stored about one commit.
//! 2. `detect` works those facts out from a patch, and joins reverts into chains.
//! 3. `index` scans a range of commits, and caches the result.
//! 4. [`History`] is an index narrowed to the commits that were asked for.
//! 5. `query` answers questions about it, with the help of `annotations`.
//! 6. `logbook` writes and checks the files at the repository's top.

pub mod annotations;
mod detect;
mod facts;
mod index;
pub mod logbook;
pub mod query;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use self::detect::reverts::Chain;
pub use self::detect::reverts::{Role, Status};
use self::facts::records::{Pos, Records};
use self::facts::tracked_files::TrackedFiles;
use self::index::active_reverts::CachedReverts;
use self::index::cache::{Cache, CacheFile};
pub use self::index::commit_range::{CommitRange, MAX_WHOLE_COMMITS};
pub use self::index::open::ScanOptions;
use self::index::{Extent, Index, IndexKey};
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::text::fast_hash;

/// A range of the history of one commit.
pub struct History {
    pub repository: Repository,
    range: CommitRange,
    /// Whether older commits were left out.
    is_capped: bool,
    index: Index,
    cache: Option<Cache>,
    /// The range's commits that are not merges, the newest first.
    commits: Vec<Pos>,
    /// The indexes of the chains that each commit is in.
    chains_by_commit: OnceLock<HashMap<Pos, Vec<usize>>>,
    audience: Audience,
}

/// Who reads the notices, which decides whether they may name flags.
#[derive(Clone, Copy)]
enum Audience {
    Shell,
    Tool,
}

fn head_of(repository: &Repository) -> Result<Oid> {
    repository.head_commit()?.ok_or_else(|| {
        Error::new("this branch has no commits yet, so there is no history")
            .with_hint("commit something first")
    })
}

/// An index, and those of its commits that lie in a range.
struct IndexedRange {
    index: Index,
    commits: Vec<Pos>,
    /// Whether the range may have more commits, which are older than the index.
    lacks_older_commits: bool,
}

impl IndexedRange {
    fn open(
        repository: &Repository,
        key: &IndexKey,
        file: CacheFile,
        range: &CommitRange,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        // Selecting decodes every summary, so it checks a cached index at no extra cost.
        let selected = Self::select(Index::open(repository, key.clone(), file, options)?, range);
        if !selected.index.is_damaged() {
            return Ok(selected);
        }
        let index = Index::rebuild(repository, key.clone(), file, options)?;
        Ok(Self::select(index, range))
    }

    fn select(index: Index, range: &CommitRange) -> Self {
        let records = index.records();
        let mut commits = Vec::new();
        let mut oldest_day = "";
        for pos in records.positions().rev() {
            let summary = records.summary(pos);
            if !summary.is_merge() && range.includes(summary.day) {
                commits.push(pos);
            }
            oldest_day = summary.day;
        }
        let lacks_older_commits =
            index.tables.extent != Extent::All && !range.starts_after(oldest_day);
        Self {
            index,
            commits,
            lacks_older_commits,
        }
    }
}

impl History {
    pub fn open(
        repository: Repository,
        range: CommitRange,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        Self::at(head_of(&repository)?, repository, range, options)
    }

    /// The history of any commit.
    pub fn at(
        head: Oid,
        repository: Repository,
        range: CommitRange,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        let is_checked_out = repository.head_commit()?.as_ref() == Some(&head);
        let mut file = if is_checked_out {
            CacheFile::MainIndex
        } else {
            CacheFile::OtherIndex
        };
        let mut key = IndexKey {
            head,
            range: CommitRange::default(),
            shallow_hash: shallow_hash(&repository),
        };
        // A narrower range is cut out of the default one, so that its verdicts know what came
        // before and after. Only one that reaches further back needs an index of its own.
        let mut selected = IndexedRange::open(&repository, &key, file, &range, options)?;
        if selected.lacks_older_commits && selected.commits.len() < range.max && range != key.range
        {
            // Otherwise both indexes would be in memory at once.
            drop(selected);
            key.range = range.clone();
            file = CacheFile::OtherIndex;
            selected = IndexedRange::open(&repository, &key, file, &range, options)?;
        }

        Ok(Self::new(repository, range, selected, file, options))
    }

    /// All of HEAD's history, or as much of it as the options leave time for.
    pub fn whole(repository: Repository, options: &ScanOptions<'_>) -> Result<Self> {
        let range = CommitRange::whole();
        let mut key = IndexKey {
            head: head_of(&repository)?,
            range: CommitRange::default(),
            shallow_hash: shallow_hash(&repository),
        };
        // Most histories fit the default range, and then one index serves every command.
        let cache = options.cache.as_ref();
        if cache.is_some_and(|cache| !cache.has(CacheFile::WholeIndex)) {
            let file = CacheFile::MainIndex;
            let selected = IndexedRange::open(&repository, &key, file, &range, options)?;
            if selected.index.tables.extent != Extent::Capped {
                return Ok(Self::new(repository, range, selected, file, options));
            }
        }
        key.range = range.clone();
        let file = CacheFile::WholeIndex;
        let selected = IndexedRange::open(&repository, &key, file, &range, options)?;
        Ok(Self::new(repository, range, selected, file, options))
    }

    fn new(
        repository: Repository,
        range: CommitRange,
        selected: IndexedRange,
        file: CacheFile,
        options: &ScanOptions<'_>,
    ) -> Self {
        let IndexedRange {
            index,
            mut commits,
            lacks_older_commits,
        } = selected;
        if let Some(cache) = &options.cache {
            cache_active_reverts(cache, &index, file);
        }
        let is_capped = lacks_older_commits || commits.len() > range.max;
        commits.truncate(range.max);
        Self {
            repository,
            range,
            is_capped,
            index,
            cache: options.cache.clone(),
            commits,
            chains_by_commit: OnceLock::new(),
            audience: Audience::Shell,
        }
    }

    /// Whether the scan ran out of time before it reached the oldest commits.
    pub fn is_unfinished(&self) -> bool {
        self.index.tables.extent == Extent::Unfinished
    }

    /// Words the notices for the caller of an MCP tool, which has no flags to pass.
    pub fn for_tool(mut self) -> Self {
        self.audience = Audience::Tool;
        self
    }

    pub fn head(&self) -> &Oid {
        &self.index.key().head
    }

    pub fn commit_count(&self) -> usize {
        self.commits.len()
    }

    /// What is missing from this history, and how to get it.
    pub fn notices(&self) -> Vec<String> {
        self.notices_for(self.audience)
    }

    fn notices_for(&self, audience: Audience) -> Vec<String> {
        let mut notices = Vec::new();
        if self.index.key().shallow_hash != 0 {
            let notice = "This is a shallow clone, so older history is missing; \
                          `git fetch --unshallow` brings it.";
            notices.push(notice.to_owned());
        }
        if self.is_unfinished() {
            notices.push(format!(
                "Only the newest {} commits are read so far; asking again reads more.",
                self.commit_count()
            ));
        } else if self.is_capped && self.range == CommitRange::whole() {
            notices.push(format!(
                "Only the newest {} commits are read.",
                self.range.max
            ));
        } else if self.is_capped {
            let advice = match audience {
                Audience::Shell => "use a larger -n, or --since and --until for another era",
                Audience::Tool => "logbook_context takes `since` and `until` for another era",
            };
            notices.push(format!(
                "Analysis capped at {} commits; {advice}.",
                self.range.max
            ));
        }
        notices
    }

    fn records(&self) -> Records<'_> {
        self.index.records()
    }

    fn tracked_files(&self) -> &TrackedFiles {
        &self.index.tables.links.files
    }

    /// The chains that a commit is in, the oldest first.
    fn chains_of(&self, pos: Pos) -> impl Iterator<Item = &Chain> {
        let chains = &self.index.tables.links.chains;
        let by_commit = self
            .chains_by_commit
            .get_or_init(|| index_by_commit(chains));
        let indexes = by_commit.get(&pos).into_iter().flatten();
        indexes.map(|&index| &chains[index])
    }

    /// The chains that have a commit in the range, the one that changed last first.
    fn chains(&self) -> Vec<&Chain> {
        let all = self.index.tables.links.chains.iter();
        let mut chains: Vec<&Chain> = all
            .filter(|chain| chain.commits().any(|pos| self.is_in_range(pos)))
            .collect();
        chains.sort_by_key(|chain| Reverse(chain.commits().max()));
        chains
    }

    fn is_in_range(&self, pos: Pos) -> bool {
        self.commits
            .binary_search_by_key(&Reverse(pos), |&commit| Reverse(commit))
            .is_ok()
    }
}

impl Drop for History {
    /// The details of a record are decoded only when a query needs them. If some did not decode,
    /// the cache goes, with all that was worked out from it, and the next run scans afresh.
    fn drop(&mut self) {
        if self.index.is_damaged()
            && let Some(cache) = &self.cache
        {
            cache.clear();
        }
    }
}

fn shallow_hash(repository: &Repository) -> u64 {
    let boundary = repository.shallow_boundary();
    if boundary.is_empty() {
        0
    } else {
        fast_hash(boundary)
    }
}

/// Hooks are to know of the whole history, so the default range only stands in until that is read.
fn cache_active_reverts(cache: &Cache, index: &Index, file: CacheFile) {
    let extent = index.tables.extent;
    let is_stand_in = file == CacheFile::MainIndex && extent != Extent::All;
    if file == CacheFile::OtherIndex || (is_stand_in && cache.has(CacheFile::WholeIndex)) {
        return;
    }
    let head = &index.key().head;
    let is_unfinished = is_stand_in || extent == Extent::Unfinished;
    // The file may be damaged, or its writer may have been stopped after it saved the index.
    let cached: Option<CachedReverts> = cache.read(CacheFile::ActiveReverts);
    let is_current = cached.is_some_and(|it| it.head == *head && it.is_unfinished == is_unfinished);
    if index.is_new || !is_current {
        let cached = CachedReverts {
            head: head.clone(),
            is_unfinished,
            reverts: index.active_reverts(),
        };
        cache.write(CacheFile::ActiveReverts, &cached);
    }
}

fn index_by_commit(chains: &[Chain]) -> HashMap<Pos, Vec<usize>> {
    let mut by_commit: HashMap<Pos, Vec<usize>> = HashMap::new();
    for (index, chain) in chains.iter().enumerate() {
        for pos in chain.commits() {
            by_commit.entry(pos).or_default().push(index);
        }
    }
    by_commit
}
