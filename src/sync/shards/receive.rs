//! Bringing all shards up to date in one round: which shards there are, and which need a merge.
//!
//! Invariant: one shard is locked at a time, and one that fails stops no other. Its state then says
//! that nothing is known of its file, so the next sync merges it with its whole log.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::append::try_append;
use super::file::ShardFile;
use super::local_state::LinesInGit;
use super::outgoing::ShardUpdate;
use super::rewrite::merge_with_log;
use crate::error::{Error, Result};
use crate::git::{Object, Oid, Repository, TreeFile};
use crate::shard::{LineHash, ShardName, Tombstone};
use crate::store::STORE_DIR;
use crate::sync::changeset::{Changeset, is_portable};
use crate::sync::context::{Mode, Sync};
use crate::sync::lines::split_lines;
use crate::sync::ref_contents::RefContents;
use crate::sync::ref_layout::RefFile;
use crate::sync::replay::replay;
use crate::sync::state::ShardState;
use crate::text;

const COMMITTED_WARNING: &str = "shards are also committed here, so what sync adds to them can \
    stop a `git pull`; to share them by sync alone, run `git rm -r --cached .ctxlog`";

type ChangesetsByShard<'a> = BTreeMap<&'a ShardName, Vec<&'a Changeset>>;

struct ShardOutcome {
    name: ShardName,
    result: Result<ShardUpdate>,
}

/// Brings every shard up to the commit `tip`, of which `arrived` is what is new.
pub fn update_all(
    sync: &mut Sync<'_>,
    tip: Option<&Oid>,
    arrived: &RefContents,
) -> Result<Vec<ShardUpdate>> {
    let listed = sync.store.shard_names()?;
    let arrived_by_shard = arrived.changesets_by_shard();
    let mut names = sendable_shards(sync, &listed);
    names.extend(sync.state.shard_names());
    names.extend(arrived_by_shard.keys().map(|&name| name.clone()));

    let is_first_sync = sync.state.finished.is_none();
    let shards = LocalShards {
        sync,
        listed,
        committed: OnceCell::new(),
        checked_out: OnceCell::new(),
    };
    if is_first_sync {
        // A shard that was cleared has no file, but other clones may have got it through git.
        names.extend(shards.committed_without_file());
    }
    let outcomes = shards.update(names, &arrived_by_shard, tip)?;
    if is_first_sync && shards.is_any_committed() {
        sync.report.warn(COMMITTED_WARNING.to_owned());
    }

    for changeset in &arrived.changesets {
        for line in changeset.damaged_lines() {
            let reason = format!("line {} is damaged", line.number);
            sync.report.refuse(&changeset.path, &reason);
        }
    }
    let last_changeset = sync.state.last_changeset.max(arrived.last_changeset);
    Ok(record_outcomes(
        sync,
        outcomes,
        &arrived_by_shard,
        last_changeset,
    ))
}

/// Before the known log is forgotten: restores the lost lines that only it has, and turns its
/// removals into tombstones, so that no clone brings those entries back through the next log.
pub fn salvage_known_log(sync: &mut Sync<'_>) -> Result<()> {
    // The old commit may be gone, as in a new clone that was given this store, so neither of the
    // two readings of it has to succeed.
    let tip = sync.state.tip.clone();
    let _ = update_all(sync, tip.as_ref(), &RefContents::default());
    let names: Vec<ShardName> = sync.state.shard_names().collect();
    let log = read_whole_logs(&sync.repository, tip.as_ref(), &names).unwrap_or_default();

    for (name, changesets) in log.changesets_by_shard() {
        let tombstones = replay(&changesets)
            .into_iter()
            .filter(|entry| entry.is_removed())
            .map(|entry| Tombstone::Earlier(entry.hash));
        sync.store.enqueue(&name.tombstone_queue(), tombstones)?;
    }
    Ok(())
}

/// The shards in the store that other clones can take. A link is only another name for one.
fn sendable_shards(sync: &mut Sync<'_>, listed: &[ShardName]) -> BTreeSet<ShardName> {
    let mut names = BTreeSet::new();
    for name in listed {
        if sync.store.root().join(name.file()).is_symlink() {
            continue;
        }
        if is_portable(name.as_str()) {
            names.insert(name.clone());
        } else {
            sync.report.warn(format!(
                "shard {name} is not sent, as its name is not portable; rename its file"
            ));
        }
    }
    names
}

/// All changesets of these shards, as of `tip`.
fn read_whole_logs(
    repository: &Repository,
    tip: Option<&Oid>,
    names: &[ShardName],
) -> Result<RefContents> {
    let tags: HashSet<String> = names.iter().map(ShardName::tag).collect();
    match tip {
        Some(tip) if !tags.is_empty() => RefContents::read_again(
            repository,
            tip,
            |file| matches!(file, RefFile::Changeset { shard_tag, .. } if tags.contains(shard_tag)),
        ),
        _ => Ok(RefContents::default()),
    }
}

/// Puts the outcomes in the state and the report, and returns the updates that succeeded.
fn record_outcomes(
    sync: &mut Sync<'_>,
    outcomes: Vec<ShardOutcome>,
    arrived: &ChangesetsByShard<'_>,
    last_changeset: u64,
) -> Vec<ShardUpdate> {
    let mut updates = Vec::new();
    for ShardOutcome { name, result } in outcomes {
        let shard_state = sync.state.shard_mut(&name);
        match result {
            Ok(update) => {
                // A shard with no prefix is new or failed last time, and has now caught up.
                if arrived.contains_key(&name) || shard_state.prefix.is_none() {
                    shard_state.last_seen = last_changeset;
                }
                shard_state.prefix = Some(update.prefix.clone());
                sync.report.received += update.received;
                if update.doubles > 0 && sync.mode == Mode::Real {
                    let lines = text::count(update.doubles as u64, "line");
                    let notice = format!("dropped {lines} of shard {name} that git had doubled");
                    sync.report.notices.push(notice);
                }
                updates.push(update);
            }
            Err(error) => {
                shard_state.prefix = None;
                sync.report.failures.push(error);
            }
        }
    }
    updates
}

/// This clone's shards, in the store and in the last commit.
struct LocalShards<'a> {
    sync: &'a Sync<'a>,
    /// The shards that have files, sorted.
    listed: Vec<ShardName>,
    /// The blob of each committed file, by its path in the store. Listing them starts git, which a
    /// sync with nothing to send has no need of.
    committed: OnceCell<HashMap<String, Oid>>,
    /// The commit that git last checked out, which is asked for only if a shard is committed.
    checked_out: OnceCell<Option<Oid>>,
}

impl LocalShards<'_> {
    /// Appends wherever that will do, and then reads the log once for all shards that are left.
    fn update(
        &self,
        names: BTreeSet<ShardName>,
        arrived: &ChangesetsByShard<'_>,
        tip: Option<&Oid>,
    ) -> Result<Vec<ShardOutcome>> {
        let mut outcomes = Vec::new();
        let mut to_merge = Vec::new();
        for name in names {
            match self
                .append(&name, changesets_of(arrived, &name))
                .transpose()
            {
                Some(result) => outcomes.push(ShardOutcome { name, result }),
                None => to_merge.push(name),
            }
        }

        let logs = read_whole_logs(&self.sync.repository, tip, &to_merge)?;
        let logs = logs.changesets_by_shard();
        for name in to_merge {
            let result = self.merge(&name, changesets_of(&logs, &name));
            outcomes.push(ShardOutcome { name, result });
        }
        Ok(outcomes)
    }

    /// `None` if the shard needs a merge.
    fn append(&self, name: &ShardName, arrived: &[&Changeset]) -> Result<Option<ShardUpdate>> {
        let file = self.open(name)?;
        let Some(prefix) = self.state_of(name).prefix else {
            return Ok(None);
        };
        // A line that was held back belongs among those that went, and only a merge finds where.
        let may_release_held = !self.sync.consent.allowed.is_empty() && !prefix.unsent.is_empty();
        if may_release_held {
            return Ok(None);
        }
        try_append(file, &prefix, arrived, &self.sync.state, || {
            self.committed_blob(name).is_some()
        })
    }

    fn merge(&self, name: &ShardName, log: &[&Changeset]) -> Result<ShardUpdate> {
        let in_git = self.lines_in_git(name)?;
        let mut file = self.open(name)?;
        if self.sync.consent.restores {
            file.forget_clears();
        }
        let shard_state = self.state_of(name);
        let update = merge_with_log(file, &shard_state, log, &self.sync.state, &in_git)?;
        if self.sync.mode == Mode::Real {
            self.forget_removed(name, log)?;
        }
        Ok(update)
    }

    /// What any clone has deleted must not come back from this one's safety copy.
    fn forget_removed(&self, name: &ShardName, log: &[&Changeset]) -> Result<()> {
        let store = self.sync.store;
        store.forget_lines(&store.root().join(name.file()), || {
            let removed = replay(log).into_iter().filter(|entry| entry.is_removed());
            removed.map(|entry| entry.hash.0).collect()
        })
    }

    fn state_of(&self, name: &ShardName) -> ShardState {
        let known = self.sync.state.shards.get(name.as_str());
        known.cloned().unwrap_or_else(ShardState::of_new_shard)
    }

    fn open(&self, name: &ShardName) -> Result<ShardFile> {
        let store = self.sync.store;
        let shard = store.shard(name.as_str())?;
        // A link, or on some file systems another spelling, would have two shards fill one file.
        let is_linked = shard.path() != store.root().join(name.file());
        if is_linked || (shard.path().exists() && !self.is_listed(name)) {
            let label = shard.label();
            return Err(Error::new(format!(
                "shard {name} is not synced: {label} is a link, a folder or another shard here"
            ))
            .with_hint("move it away"));
        }
        ShardFile::open(store, &shard, self.sync.mode)
    }

    fn is_listed(&self, name: &ShardName) -> bool {
        if self.listed.binary_search(name).is_ok() {
            return true;
        }
        // Another process may have made the file since the list was read.
        let listed_now = self.sync.store.shard_names();
        listed_now.is_ok_and(|names| names.contains(name))
    }

    fn committed(&self) -> &HashMap<String, Oid> {
        self.committed.get_or_init(|| {
            let files = self.sync.repository.committed_below(STORE_DIR);
            files
                .into_iter()
                .map(|TreeFile { path, blob }| (path, blob))
                .collect()
        })
    }

    fn committed_blob(&self, name: &ShardName) -> Option<&Oid> {
        self.committed().get(&*name.file().to_string_lossy())
    }

    fn is_any_committed(&self) -> bool {
        self.listed
            .iter()
            .any(|name| self.committed_blob(name).is_some())
    }

    fn committed_without_file(&self) -> impl Iterator<Item = ShardName> {
        self.committed()
            .keys()
            .filter_map(|path| ShardName::of_file(path.as_ref()))
            .filter(|name| is_portable(name.as_str()) && self.listed.binary_search(name).is_err())
    }

    fn lines_in_git(&self, name: &ShardName) -> Result<LinesInGit> {
        let mut lines = LinesInGit::default();
        let Some(blob) = self.committed_blob(name) else {
            return Ok(lines);
        };
        let repository = &self.sync.repository;
        let mut objects = vec![blob.to_string()];
        if let Some(commit) = self
            .checked_out
            .get_or_init(|| repository.last_checked_out())
        {
            objects.push(format!("{commit}:{STORE_DIR}/{}", name.file().display()));
        }
        let mut versions = [&mut lines.committed, &mut lines.checked_out];
        repository.objects(&objects, u64::MAX, &mut |index, object| {
            if let Object::Found(bytes) = object {
                versions[index].extend(split_lines(bytes).map(LineHash::of));
            }
        })?;
        Ok(lines)
    }
}

fn changesets_of<'a>(by_shard: &'a ChangesetsByShard<'a>, name: &ShardName) -> &'a [&'a Changeset] {
    by_shard.get(name).map_or(&[], Vec::as_slice)
}
