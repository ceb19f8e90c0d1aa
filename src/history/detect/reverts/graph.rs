//! Looking commits up by id, subject or pull request, and asking about ancestry.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::history::detect::message;
use crate::history::facts::records::{Pos, Records};
use crate::history::facts::tracked_files::{TrackedChange, TrackedFiles};

/// Past this many steps, an earlier commit is taken to be an ancestor. Nearly all are.
const MAX_WALK_STEPS: usize = 300;

/// The commits among which reverts are looked for.
pub struct CommitGraph<'a> {
    pub records: Records<'a>,
    pub files: &'a TrackedFiles,
    /// For each tracked file, the commits that change it, the oldest first.
    pub commits_by_file: Vec<Vec<Pos>>,
    // These are built on first use, as most new commits need none of them.
    by_id: OnceCell<Vec<(SortableId<'a>, Pos)>>,
    /// Walks of the graph pass the same commits again and again.
    known_parents: RefCell<FxHashMap<Pos, Rc<[Pos]>>>,
    by_subject: OnceCell<FxHashMap<&'a str, Vec<Pos>>>,
    by_pull_request: OnceCell<FxHashMap<u64, Pos>>,
}

/// An id that sorts as its text does, but mostly by one comparison of numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortableId<'a> {
    first_bytes: u64,
    text: &'a str,
}

impl<'a> SortableId<'a> {
    fn new(text: &'a str) -> Self {
        let mut first_bytes = [0; 8];
        let length = text.len().min(first_bytes.len());
        first_bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
        Self {
            first_bytes: u64::from_be_bytes(first_bytes),
            text,
        }
    }
}

impl<'a> CommitGraph<'a> {
    pub fn new(records: Records<'a>, files: &'a TrackedFiles) -> Self {
        Self {
            records,
            files,
            commits_by_file: files.commits_by_file(),
            by_id: OnceCell::new(),
            known_parents: RefCell::default(),
            by_subject: OnceCell::new(),
            by_pull_request: OnceCell::new(),
        }
    }

    /// Does now what the first look-up of each kind would.
    pub fn prepare_look_ups(&self) {
        self.with_id("");
        self.with_subject("");
        self.with_pull_request(0);
    }

    pub fn subject(&self, pos: Pos) -> &'a str {
        self.records.summary(pos).raw_subject
    }

    pub fn tracked_changes(&self, pos: Pos) -> Vec<TrackedChange<'a>> {
        self.files.changes(self.records, pos)
    }

    /// The commit whose id is, or begins with, `prefix`.
    pub fn with_id(&self, prefix: &str) -> Option<Pos> {
        let wanted = SortableId::new(prefix);
        let by_id = self.by_id.get_or_init(|| {
            let mut by_id = Vec::with_capacity(self.records.positions().len());
            for pos in self.records.positions() {
                by_id.push((SortableId::new(self.records.summary(pos).oid), pos));
            }
            by_id.sort_unstable();
            by_id
        });
        let index = by_id.partition_point(|(id, _)| *id < wanted);
        let (id, pos) = by_id.get(index)?;
        id.text.starts_with(prefix).then_some(*pos)
    }

    /// The oldest first.
    pub fn with_subject(&self, subject: &str) -> &[Pos] {
        let by_subject = self.by_subject.get_or_init(|| {
            let mut by_subject: FxHashMap<&str, Vec<Pos>> = FxHashMap::default();
            for pos in self.records.positions() {
                by_subject.entry(self.subject(pos)).or_default().push(pos);
            }
            by_subject
        });
        by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    /// The oldest commit that is for this pull request. Later ones are its backports.
    pub fn with_pull_request(&self, number: u64) -> Option<Pos> {
        let by_number = self.by_pull_request.get_or_init(|| {
            let mut by_number = FxHashMap::default();
            for pos in self.records.positions() {
                if let Some(number) = message::own_pull_request(self.subject(pos)) {
                    by_number.entry(number).or_insert(pos);
                }
            }
            by_number
        });
        by_number.get(&number).copied()
    }

    fn parents(&self, pos: Pos) -> Rc<[Pos]> {
        let mut known = self.known_parents.borrow_mut();
        let parents = known.entry(pos).or_insert_with(|| {
            let ids = self.records.summary(pos).parents.split_ascii_whitespace();
            ids.filter_map(|id| self.with_id(id)).collect()
        });
        Rc::clone(parents)
    }

    /// A commit is not its own ancestor.
    pub fn is_ancestor(&self, earlier: Pos, later: Pos) -> bool {
        // Parents come before their children, so the walk can stop once it has passed `earlier`.
        let mut frontier = BTreeSet::from([later]);
        for _ in 0..MAX_WALK_STEPS {
            let Some(newest) = frontier.pop_last() else {
                return false;
            };
            if newest <= earlier {
                return newest == earlier && earlier != later;
            }
            frontier.extend(self.parents(newest).iter());
        }
        true
    }

    /// Whether `pos` is the commit `whole`, or came in with that merge.
    pub fn is_part_of(&self, pos: Pos, whole: Pos) -> bool {
        if pos == whole {
            return true;
        }
        if pos > whole || !self.records.summary(whole).is_merge() || !self.is_ancestor(pos, whole) {
            return false;
        }
        // What the first parent already had did not come with the merge.
        let first_parent = self.parents(whole).first().copied();
        first_parent.is_none_or(|first| first != pos && !self.is_ancestor(pos, first))
    }
}
