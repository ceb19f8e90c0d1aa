//! All shards of one round: taking in what arrived, and putting what is new into the outbox.

pub(super) mod file;
mod merge;
mod pairing;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use self::file::{Open, Updated};
use super::changeset::{self, Anchor, Parcel, Step};
use super::outbox::Outbox;
use super::report::{Item, Kind, Report};
use super::state::{Mark, Start};
use super::tree::{self, Contents};
use super::{Sync, lines, replay};
use crate::error::{Error, Result};
use crate::git::{Object, Oid};
use crate::shard::{Entry, EntryId, LineHash, Shard, ShardName, Tombstone, trimmed_line};
use crate::store::STORE_DIR;
use crate::text::redact::has_secret;
use crate::text::{decode, json};

const COMMITTED: &str = "shards are also committed here, so what sync adds to them can stop a `git pull`, and a merge can \
                         double entries; to share them by sync alone, run `git rm -r --cached .ctxlog` and ignore that folder";

/// What to record about a shard once its parcels have arrived.
pub struct Receipt {
    name: ShardName,
    has_parcels: bool,
    /// Whether an erasure has yet to go.
    is_waiting: bool,
    unsent: Vec<Range<u64>>,
    /// The part of its erasures that is done with.
    erasure_bytes: u64,
}

/// The line goes as it is written, and one that is not in our spelling may have more than its entry, such as a key twice.
fn holds_secret(entry: &Entry<'_>, line: &[u8]) -> bool {
    let texts = [&*entry.msg, &entry.agent]
        .into_iter()
        .chain(entry.tags.iter().chain(&entry.files).map(String::as_str));
    texts.into_iter().any(has_secret)
        || entry
            .other
            .iter()
            .any(|(name, value)| has_secret(&format!("{name:?}: {value}")))
        || (Entry::parse_plain(line).is_none()
            && json::to_vec(entry) != line
            && has_secret(&decode::lossy(line)))
}

impl Sync<'_> {
    /// A link, or on some file systems another spelling, would have two shards fill one file.
    fn shard(&self, name: &ShardName, listed: &[ShardName]) -> Result<Shard<'_>> {
        let shard = self.store.shard(name.as_str())?;
        let is_listed = || {
            listed.binary_search(name).is_ok()
                || self.store.shard_names().is_ok_and(|now| now.contains(name))
        };
        if shard.path() != self.store.root().join(name.file())
            || (shard.path().exists() && !is_listed())
        {
            return Err(Error::new(format!(
                "shard {name} is not synced: {} is a link, a folder or another shard here",
                shard.label()
            ))
            .with_hint("move it away"));
        }
        Ok(shard)
    }

    /// All parcels of these shards, as of `tip`.
    fn history<'n>(
        &self,
        tip: Option<&Oid>,
        names: impl Iterator<Item = &'n ShardName>,
    ) -> Result<Contents> {
        let tags: HashSet<String> = names.map(ShardName::tag).collect();
        let Some(tip) = tip.filter(|_| !tags.is_empty()) else {
            return Ok(Contents::default());
        };
        let mut files = self.repository.tree_changes(None, tip)?;
        files.retain(|file| tree::is_parcel_of(file, &tags));
        Contents::read(&self.repository, &files, &mut Report::default())
    }

    /// Restores what only the old log has, and carries over what it had removed, so that no clone brings that back.
    pub(super) fn leave_log(&mut self) -> Result<()> {
        let _ = self.update_shards(self.state.tip.clone().as_ref(), &Contents::default());
        let names: Vec<ShardName> = self
            .state
            .shards
            .keys()
            .filter_map(|name| name.parse().ok())
            .collect();
        // The old commit may be gone, as in a new clone that was given this store.
        let old = self
            .history(self.state.tip.as_ref(), names.iter())
            .unwrap_or_default();
        old.parcels_by_shard()
            .into_iter()
            .try_for_each(|(name, parcels)| {
                let removed = replay::replay(&parcels)
                    .into_iter()
                    .filter(|entry| entry.removed.is_some());
                self.store.enqueue(
                    &name.tombstones(),
                    removed.map(|entry| Tombstone::Earlier(entry.hash)),
                )
            })
    }

    /// Brings every shard up to `tip`, of which `arrived` is what is new. One that fails is left for the next time.
    pub(super) fn update_shards(
        &mut self,
        tip: Option<&Oid>,
        arrived: &Contents,
    ) -> Result<Vec<(ShardName, Updated)>> {
        let (listed, by_shard) = (self.store.shard_names()?, arrived.parcels_by_shard());
        let marked = self
            .state
            .shards
            .keys()
            .filter_map(|name| name.parse().ok());
        let mut names: BTreeSet<ShardName> = marked
            .chain(by_shard.keys().map(|&name| name.clone()))
            .collect();
        for name in listed
            .iter()
            .filter(|name| !self.store.root().join(name.file()).is_symlink())
        {
            match changeset::is_portable(name.as_str()) {
                true => drop(names.insert(name.clone())),
                false => self.report.warn(format!(
                    "shard {name} is not sent, as its name is not portable; rename its file"
                )),
            }
        }
        let committed = LazyCell::new(|| {
            let files = self.repository.committed_below(STORE_DIR).into_iter();
            HashMap::<_, _>::from_iter(files.map(|file| (file.path, file.blob)))
        });
        if self.state.finished.is_none() {
            // One that was cleared has no file, but other clones may have got it through git.
            names.extend(
                committed
                    .keys()
                    .filter_map(|file| ShardName::of_file(file.as_ref()))
                    .filter(|name| changeset::is_portable(name.as_str()) && !listed.contains(name)),
            );
        }
        let blob = |name: &ShardName| committed.get(&*name.file().to_string_lossy());
        let mark = |name: &ShardName| {
            self.state
                .shards
                .get(name.as_str())
                .cloned()
                .unwrap_or(Mark {
                    start: Some(Start::empty()),
                    ..Mark::default()
                })
        };
        let open =
            |name: &ShardName| Open::new(self.store, &self.shard(name, &listed)?, self.is_dry);

        let (mut outcomes, mut tangled) = (Vec::new(), Vec::new());
        for name in names {
            let (mark, parcels) = (
                mark(&name),
                by_shard.get(&name).map_or(&[][..], Vec::as_slice),
            );
            // A line that was held back has a place among those that went.
            let releases = !self.consent.allowed.is_empty()
                && mark
                    .start
                    .as_ref()
                    .is_some_and(|start| !start.unsent.is_empty());
            let extended = open(&name).and_then(|open| match releases {
                true => Ok(None),
                false => open.extend(&mark, parcels, &self.state, || blob(&name).is_some()),
            });
            match extended.transpose() {
                Some(outcome) => outcomes.push((name, outcome)),
                None => tangled.push(name),
            }
        }
        let history = self.history(tip, tangled.iter())?;
        let history = history.parcels_by_shard();
        for name in tangled {
            let outcome = self.committed_lines(blob(&name)).and_then(|committed| {
                let mut open = open(&name)?;
                if self.consent.restores {
                    open.forget_clears();
                }
                open.merge(
                    &mark(&name),
                    history.get(&name).map_or(&[], Vec::as_slice),
                    &self.state,
                    committed,
                )
            });
            outcomes.push((name, outcome));
        }
        let is_committed =
            self.state.finished.is_none() && listed.iter().any(|name| blob(name).is_some());
        drop(committed);
        if is_committed {
            self.report.warn(COMMITTED.to_owned());
        }

        for parcel in &arrived.parcels {
            parcel.steps().filter_map(Result::err).for_each(|line| {
                self.report
                    .refuse(&parcel.path, &format!("line {line} is damaged"))
            });
        }
        let (last, mut updates) = (self.state.last.max(arrived.last), Vec::new());
        for (name, outcome) in outcomes {
            let mark = self
                .state
                .shards
                .entry(name.as_str().to_owned())
                .or_default();
            match outcome {
                Ok(updated) => {
                    let seen = if by_shard.contains_key(&name) || mark.start.is_none() {
                        last
                    } else {
                        mark.seen
                    };
                    *mark = Mark {
                        seen,
                        ..updated.mark.clone()
                    };
                    self.report.received += updated.received;
                    updates.push((name, updated));
                }
                Err(error) => {
                    mark.start = None;
                    self.report.failures.push(error);
                }
            }
        }
        Ok(updates)
    }

    fn committed_lines(&self, blob: Option<&Oid>) -> Result<Vec<LineHash>> {
        let mut hashes = Vec::new();
        self.repository.objects(
            &Vec::from_iter(blob.map(Oid::to_string)),
            u64::MAX,
            &mut |_, object| {
                if let Object::Found(bytes) = object {
                    hashes.extend(lines(bytes).map(LineHash::of));
                }
            },
        )?;
        Ok(hashes)
    }

    pub(super) fn post_shard(
        &mut self,
        name: ShardName,
        updated: Updated,
        outbox: &mut Outbox,
    ) -> Receipt {
        let (news, mut steps, mut unsent) = (&updated.news, Vec::new(), Vec::new());
        let (has_secret_name, mut is_done, mut damaged) = (has_secret(name.as_str()), true, 0);
        for line in &news.unsent {
            let text = trimmed_line(&line.line);
            let item = |text: &str| {
                let as_stored = decode::strip_bom(&line.line)
                    .strip_suffix(b"\n")
                    .unwrap_or(decode::strip_bom(&line.line));
                Item::new(
                    Kind::Entry,
                    name.as_str(),
                    EntryId::of(as_stored.strip_suffix(b"\r").unwrap_or(as_stored)),
                    text,
                )
            };
            let entry = Entry::parse(
                Some(text).filter(|text| text.len() + 2 <= crate::store::lines::MAX_LINE_BYTES),
            );
            match entry {
                Ok(entry)
                    if !(has_secret_name || holds_secret(&entry, text))
                        || self.lets_through(item("")) =>
                {
                    self.report
                        .going
                        .extend(self.is_dry.then(|| item(&entry.msg)));
                    steps.push(Step::Add(outbox.key(), line.anchor, text));
                    continue;
                }
                // The old version stays with the others until this one goes.
                Ok(_) => is_done &= !matches!(line.anchor, Some(Anchor::Replaces(_))),
                Err(_) => damaged += 1,
            }
            unsent.push(line.span.clone());
        }
        if damaged > 0 {
            let lines = crate::text::count(damaged, "damaged line");
            self.report.warn(format!(
                "not sent: {lines} of shard {name}; `ctxlog doctor` lists them"
            ));
        }
        let (entries, may_clear) = (
            steps.len(),
            self.consent.all || self.consent.clears.contains(&name),
        );
        let removed = news
            .deleted
            .iter()
            .chain(news.cleared.iter().filter(|_| may_clear));
        steps.extend(removed.map(|&key| Step::Remove(key)));
        let cleared = news.cleared.len()
            + news
                .gone
                .iter()
                .filter(|erasure| erasure.is_clear())
                .count();
        if !may_clear && cleared > 0 {
            self.report.clears.push((name.clone(), cleared).into());
            is_done = false;
        }
        outbox.count(&name, entries, steps.len() - entries);
        let gone = news
            .gone
            .iter()
            .filter(|erasure| may_clear || !erasure.is_clear());
        steps.extend(gone.map(|erasure| Step::Gone(erasure.line())));
        outbox.add_parcels(&name, &Parcel::header(&name, self.state.clone), &steps);
        let erasure_bytes = if is_done { updated.erasure_bytes } else { 0 };
        Receipt {
            name,
            has_parcels: !steps.is_empty(),
            is_waiting: !is_done,
            unsent,
            erasure_bytes,
        }
    }

    /// The state is saved after this, and only then are the erasures dropped.
    pub(super) fn note_delivery(&mut self, receipt: &Receipt) {
        let mark = self
            .state
            .shards
            .entry(receipt.name.as_str().to_owned())
            .or_default();
        mark.seen = if receipt.has_parcels {
            self.state.last
        } else {
            mark.seen
        };
        mark.is_copy &= receipt.is_waiting;
        mark.start
            .iter_mut()
            .for_each(|start| start.set_unsent(receipt.unsent.iter().cloned()));
        // A shard that never had anything on the remote needs no mark once it is gone.
        if mark.seen == 0
            && !receipt.is_waiting
            && mark.start.as_ref().is_some_and(|start| start.len == 0)
        {
            self.state.shards.remove(receipt.name.as_str());
        }
    }

    pub(super) fn drop_erasures(&self, receipt: &Receipt) -> Result<()> {
        self.store
            .dequeue(&receipt.name.tombstones(), receipt.erasure_bytes)
    }
}
