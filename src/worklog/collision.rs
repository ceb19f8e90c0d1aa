//! Which live activities take in each other's files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use rustc_hash::FxHashMap;

use super::Worklog;
use super::agent_paths::AgentPaths;
use super::caller::Caller;
use super::inherited::InheritedEdits;
use super::item::{ItemKind, Level, WorklogItem};
use super::overlap::{Overlap, OverlapQuery};
use crate::workspace::{PathPattern, TOP, glob};

impl Worklog<'_> {
    /// For each of `shown`, the high and medium overlaps that `check` would give its agents.
    /// An edit that another activity's branch has inherited collides with nothing there.
    pub fn collisions(&self, items: &[WorklogItem], shown: &[&WorklogItem]) -> Vec<Vec<Overlap>> {
        let index = ActivityIndex::of(items);
        let inherited = self.inherited_edits();
        let mut collisions = Vec::new();
        for activity in shown {
            let mut near = index.near(activity);
            // The agents of one activity can collide too. But in another clone's we cannot tell
            // whose paths are whose own, so it is not compared with itself.
            near.retain(|other| other.id != activity.id || other.origin.is_none());
            collisions.push(self.collisions_of(activity, &near, &inherited));
        }
        collisions
    }

    fn collisions_of(
        &self,
        activity: &WorklogItem,
        others: &[&WorklogItem],
        inherited: &InheritedEdits<'_>,
    ) -> Vec<Overlap> {
        let mut overlaps = Vec::new();
        for agent in activity.agents() {
            let caller = caller_for(activity, agent);
            for (settled, others) in by_inherited_files(others, activity, agent, inherited) {
                let patterns = groups_of(activity, agent).flat_map(AgentPaths::patterns);
                let open = patterns.filter(|pattern| !settled.contains(pattern.name()));
                let targets: Vec<_> = open.cloned().collect();
                let query = OverlapQuery::new(&self.workspace, &targets).without_neighbours();
                overlaps.extend(query.overlaps(others, &caller, inherited));
            }
        }
        overlaps.sort_by_key(|overlap| Reverse(overlap.severity));

        // Several agents may have the same path, and its closest overlap stands for them all.
        let mut seen = HashSet::new();
        let mut collisions = Vec::new();
        for overlap in overlaps {
            let key = (overlap.item.id.clone(), overlap.path.clone());
            if overlap.severity > Level::Low && seen.insert(key) {
                collisions.push(overlap);
            }
        }
        collisions
    }
}

/// Sorts `others` by which of an agent's files they have inherited. Most have inherited none, and
/// can then share one query.
fn by_inherited_files<'a>(
    others: &[&'a WorklogItem],
    activity: &'a WorklogItem,
    agent: &str,
    inherited: &InheritedEdits<'_>,
) -> BTreeMap<BTreeSet<&'a str>, Vec<&'a WorklogItem>> {
    let mut sorted: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &other in others {
        let mut files = BTreeSet::new();
        for group in groups_of(activity, agent) {
            for file in group.patterns().map(PathPattern::name) {
                if other.origin.is_none() && inherited.has(&other.branch, activity, group, file) {
                    files.insert(file);
                }
            }
        }
        sorted.entry(files).or_default().push(other);
    }
    sorted
}

fn groups_of<'a>(activity: &'a WorklogItem, agent: &str) -> impl Iterator<Item = &'a AgentPaths> {
    let groups = activity.agent_paths.iter();
    groups.filter(move |group| group.agent == agent)
}

/// One of an activity's agents, as if it were running a command.
fn caller_for(activity: &WorklogItem, agent: &str) -> Caller {
    let job = groups_of(activity, agent).find_map(|group| group.job.as_deref());
    // No branch of this clone's is another clone's, even with its name. No name has a colon.
    let branch = match &activity.origin {
        Some(origin) => format!("{origin}:"),
        None => activity.branch.clone(),
    };
    Caller {
        agent: agent.to_owned(),
        branch,
        job: Some(job.unwrap_or(agent).to_owned()),
        is_hook: false,
        is_worker: false,
    }
}

/// The live activities by how their paths begin, which saves comparing each with every other. Two
/// paths can cover each other only if the start of one begins that of the other.
struct ActivityIndex<'a> {
    activities: Vec<&'a WorklogItem>,
    /// The values are indexes into `activities`.
    by_start: FxHashMap<&'a str, Vec<usize>>,
    sorted_starts: Vec<&'a str>,
}

impl<'a> ActivityIndex<'a> {
    fn of(items: &'a [WorklogItem]) -> Self {
        let activities: Vec<&WorklogItem> = items
            .iter()
            .filter(|item| item.kind == ItemKind::Activity && item.is_live())
            .collect();
        let mut by_start: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, &activity) in activities.iter().enumerate() {
            for start in activity.patterns().map(start_of) {
                by_start.entry(start).or_default().push(index);
            }
        }
        let mut sorted_starts: Vec<&str> = by_start.keys().copied().collect();
        sorted_starts.sort_unstable();
        Self {
            activities,
            by_start,
            sorted_starts,
        }
    }

    /// The activities that may collide with `activity`, in the order of their creation.
    fn near(&self, activity: &WorklogItem) -> Vec<&'a WorklogItem> {
        let mut indexes: BTreeSet<usize> = BTreeSet::new();
        for start in activity.patterns().map(start_of) {
            for (end, _) in start.char_indices() {
                indexes.extend(self.with_start(&start[..end]));
            }
            for longer in self.starts_beginning_with(start) {
                indexes.extend(self.with_start(longer));
            }
        }
        let indexes = indexes.into_iter();
        indexes.map(|index| self.activities[index]).collect()
    }

    fn with_start(&self, start: &str) -> &[usize] {
        self.by_start.get(start).map_or(&[], Vec::as_slice)
    }

    fn starts_beginning_with(&self, prefix: &str) -> &[&'a str] {
        let first = self.sorted_starts.partition_point(|start| *start < prefix);
        let later = &self.sorted_starts[first..];
        &later[..later.partition_point(|start| start.starts_with(prefix))]
    }
}

/// What every path that a pattern covers begins with.
fn start_of(pattern: &PathPattern) -> &str {
    match pattern {
        PathPattern::Glob { glob } => glob::fixed_start(glob),
        PathPattern::Path(_) if pattern.name() == TOP => "",
        PathPattern::Path(_) => pattern.name(),
    }
}
