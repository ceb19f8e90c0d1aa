//! Which live activities take in each other's files.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use rustc_hash::FxHashMap;

use super::{Caller, ItemKind, Level, Overlap, OverlapQuery, Worklog, WorklogItem};
use crate::workspace::{PathPattern, glob};

/// The activities by how their paths begin. Two paths can cover each other only if one's start begins the other's.
struct Index<'a> {
    by_start: FxHashMap<&'a str, Vec<usize>>,
    sorted: Vec<&'a str>,
}

fn starts(entry: &WorklogItem) -> impl Iterator<Item = &str> {
    entry
        .claims
        .iter()
        .flat_map(|claim| &claim.paths)
        .map(|target| match target {
            PathPattern::Glob { glob } => glob::fixed_start(glob),
            PathPattern::Path(_) if target.name() == "." => "",
            PathPattern::Path(_) => target.name(),
        })
}

impl<'a> Index<'a> {
    fn of(activities: &[&'a WorklogItem]) -> Self {
        let mut by_start = FxHashMap::<_, Vec<_>>::default();
        for (number, activity) in activities.iter().enumerate() {
            starts(activity).for_each(|start| by_start.entry(start).or_default().push(number));
        }
        let mut sorted: Vec<&str> = by_start.keys().copied().collect();
        sorted.sort_unstable();
        Self { by_start, sorted }
    }

    fn near(&self, activity: &WorklogItem) -> BTreeSet<usize> {
        let related = starts(activity).flat_map(|start| {
            let from = self.sorted.partition_point(|other| *other < start);
            let longer = self.sorted[from..]
                .iter()
                .copied()
                .take_while(move |other| other.starts_with(start));
            start
                .char_indices()
                .map(move |(end, _)| &start[..end])
                .chain(longer)
        });
        related
            .filter_map(|start| self.by_start.get(start))
            .flatten()
            .copied()
            .collect()
    }
}

impl Worklog<'_> {
    /// For each of `shown`, the high and medium overlaps that `check` would tell its agents.
    pub fn collisions(&self, entries: &[WorklogItem], shown: &[&WorklogItem]) -> Vec<Vec<Overlap>> {
        let live: Vec<&WorklogItem> = entries
            .iter()
            .filter(|entry| entry.kind == ItemKind::Activity && entry.is_live())
            .collect();
        let index = Index::of(&live);
        let each = shown.iter().map(|activity| {
            let mut near: Vec<&WorklogItem> = index
                .near(activity)
                .into_iter()
                .map(|number| live[number])
                .collect();
            near.retain(|entry| entry.id != activity.id || entry.origin.is_none());
            self.collisions_of(activity, &near)
        });
        each.collect()
    }

    fn collisions_of(&self, activity: &WorklogItem, others: &[&WorklogItem]) -> Vec<Overlap> {
        let mut found = Vec::new();
        for agent in activity.agents() {
            let claims = || activity.claims.iter().filter(|claim| claim.agent == agent);
            let targets: Vec<PathPattern> =
                claims().flat_map(|claim| claim.paths.clone()).collect();
            let session = claims()
                .find_map(|claim| claim.session.clone())
                .or(Some(agent.to_owned()));
            // No branch of this clone's is another clone's, even with its name.
            let branch = activity
                .origin
                .as_ref()
                .map_or(activity.branch.clone(), |origin| format!("{origin}:"));
            let who = Caller {
                agent: agent.to_owned(),
                branch,
                session,
                is_hook: false,
                is_worker: false,
            };
            found.extend(
                OverlapQuery::new(&self.workspace, &targets).overlaps(others.iter().copied(), &who),
            );
        }
        found.sort_by_key(|overlap| Reverse(overlap.severity));
        let mut seen = HashSet::new();
        found.retain(|overlap| {
            overlap.severity > Level::Low
                && seen.insert((overlap.entry.id.clone(), overlap.path.clone()))
        });
        found
    }
}
