//! Asking git which edits other branches have inherited.
//!
//! History is read only when a tip has moved, and for all branches at once. A worktree's status is
//! read only when one of its inherited files has changed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use super::Worklog;
use super::agent_paths::AgentPaths;
use super::caller::{DETACHED_PREFIX, branch_of, worktrees_by_branch};
use super::inherited::{BranchEdits, CommittedFile, FileStatus, Findings, KnownTip};
use super::item::{ACTIVITY_LIFE, WorklogItem};
use crate::git::{DatedCommit, Oid, RecentHistory, Refs, Repository, TipHistory};
use crate::paths::FileVersion;
use crate::text::time::Timestamp;

struct Search<'a> {
    worklog: &'a Worklog<'a>,
    repository: &'a Repository,
    refs: Refs<'a>,
    deadline: Instant,
    worktrees: OnceCell<HashMap<String, Repository>>,
}

impl Worklog<'_> {
    /// Brings up to date what is known of the edits in `items`, for the branches of `items` and for
    /// `asker`. What git has not answered by the deadline is left for the next time.
    pub(super) fn find_inherited_edits(
        &self,
        items: &[WorklogItem],
        asker: &str,
        deadline: Instant,
    ) {
        let Some(repository) = &self.workspace.repository else {
            return;
        };
        let search = Search {
            worklog: self,
            repository,
            refs: repository.refs().with_cache(self),
            deadline,
            worktrees: OnceCell::new(),
        };
        let mut activities = Vec::from_iter(items);
        activities.retain(|item| item.is_activity_on(&item.branch));
        let mut branches = HashSet::from([asker]);
        branches.extend(activities.iter().map(|activity| activity.branch.as_str()));
        if branches.len() < 2
            || !activities
                .iter()
                .any(|item| search.may_have_committed(item))
        {
            return;
        }

        let known = self.read_findings();
        let mut findings = known.clone();
        if branches.iter().any(|name| search.has_moved(name, &known))
            && let Some(fresh) = search.read_history(&known, asker)
        {
            findings = fresh;
        }
        for activity in activities {
            if let Some(edits) = findings.edits.get_mut(&activity.branch) {
                search.update_statuses(&activity.branch, edits);
            }
        }
        if findings != known {
            self.write_findings(&findings);
        }
    }
}

impl Search<'_> {
    fn may_have_committed(&self, activity: &WorklogItem) -> bool {
        if !activity.agent_paths.iter().any(AgentPaths::is_from_hook) {
            return false;
        }
        let tips_at_start = &activity.merge_tracking.default_tips_at_start;
        self.tip(&activity.branch)
            .is_some_and(|tip| !tips_at_start.contains(&tip))
    }

    fn has_moved(&self, branch: &str, known: &Findings) -> bool {
        let known_tip = known.tips.get(branch).map(|tip| &tip.commit);
        self.tip(branch).as_ref() != known_tip
    }

    fn tip(&self, branch: &str) -> Option<Oid> {
        if branch.starts_with(DETACHED_PREFIX) {
            return self.worktree_on(branch)?.head_commit().ok()?;
        }
        self.refs.branch(branch).ok()?
    }

    fn worktree_on(&self, branch: &str) -> Option<&Repository> {
        // This saves listing the worktrees in the usual case. A bare repository has a HEAD too.
        let is_current = branch_of(Some(self.repository)).is_ok_and(|current| current == branch);
        if is_current && !self.repository.is_bare() {
            return Some(self.repository);
        }
        let worktrees = self
            .worktrees
            .get_or_init(|| worktrees_by_branch(self.repository));
        worktrees.get(branch)
    }

    /// New findings for the whole worklog, unless time runs out.
    fn read_history(&self, known: &Findings, asker: &str) -> Option<Findings> {
        if Instant::now() >= self.deadline {
            return None;
        }
        let activities = self.worklog.own_activities();
        let tips = self.tips_to_compare(&activities, known, asker);
        let groups = activities.iter().flat_map(|item| &item.agent_paths);
        let since = groups.filter_map(|group| group.edited).min()?;
        let commits = tips.values().map(|tip| &tip.commit);
        let recent = match self
            .repository
            .recent_history(commits, since, self.deadline)
        {
            Ok(recent) => recent,
            Err(_) if Instant::now() >= self.deadline => return None,
            // If git fails in good time, it would fail again, so that counts as its answer.
            Err(_) => RecentHistory::default(),
        };

        let mut histories = BTreeMap::new();
        for (branch, tip) in &tips {
            histories.insert(branch.as_str(), recent.up_to(&tip.commit));
        }
        let mut edits = BTreeMap::new();
        for activity in &activities {
            let mut found = inherited_from(activity, &recent, &histories);
            if found.files.is_empty() {
                continue;
            }
            // A status holds only against the commit that it was compared with.
            let branch = &activity.branch;
            if let Some(earlier) = known.edits.get(branch)
                && !self.has_moved(branch, known)
            {
                keep_statuses(earlier, &mut found);
            }
            // Should time run out, the worktree must not pass for one that has no changes.
            found.worktree = self.worktree_on(branch).map(|at| at.top.clone());
            edits.insert(branch.clone(), found);
        }
        Some(Findings { tips, edits })
    }

    /// A branch that has asked lately stays, or sessions on two would undo each other's findings.
    fn tips_to_compare(
        &self,
        activities: &[WorklogItem],
        known: &Findings,
        asker: &str,
    ) -> BTreeMap<String, KnownTip> {
        let now = self.worklog.now;
        let mut tips = known.tips.clone();
        tips.retain(|_, tip| tip.seen > now.minus(ACTIVITY_LIFE));
        let branches = activities.iter().map(|activity| activity.branch.as_str());
        for branch in branches.chain([asker]) {
            tips.remove(branch);
            if let Some(commit) = self.tip(branch) {
                tips.insert(branch.to_owned(), KnownTip { commit, seen: now });
            }
        }
        tips
    }

    fn update_statuses(&self, branch: &str, edits: &mut BranchEdits) {
        let remembered = edits.worktree_on(branch);
        let worktree = remembered.as_ref().or_else(|| self.worktree_on(branch));
        edits.worktree = worktree.map(|worktree| worktree.top.clone());
        let Some(worktree) = worktree else {
            return;
        };
        // The versions are read before git is asked, so that an edit in between outdates them.
        let mut changed = HashMap::new();
        for (file, known) in &edits.files {
            let version = FileVersion::of(&worktree.top.join(file));
            if known.status.as_ref().map(|status| &status.version) != Some(&version) {
                changed.insert(file.clone(), version);
            }
        }
        if changed.is_empty() || Instant::now() >= self.deadline {
            return;
        }
        let uncommitted: HashSet<String> = match worktree.uncommitted(Some(self.deadline)) {
            Ok(files) => files.into_iter().collect(),
            Err(_) if Instant::now() >= self.deadline => return,
            Err(_) => changed.keys().cloned().collect(),
        };
        for (file, known) in &mut edits.files {
            if let Some(version) = changed.remove(file) {
                let is_clean = !uncommitted.contains(file);
                known.status = Some(FileStatus { version, is_clean });
            }
        }
    }
}

/// The edited files of `activity` whose commits some other branch of `histories` has.
fn inherited_from(
    activity: &WorklogItem,
    recent: &RecentHistory,
    histories: &BTreeMap<&str, TipHistory<'_>>,
) -> BranchEdits {
    let mut found = BranchEdits::default();
    let Some(own) = histories.get(activity.branch.as_str()) else {
        return found;
    };
    for (file, edited) in earliest_edits(activity) {
        let mut commits: Vec<&DatedCommit> = recent.commits_changing(file).iter().collect();
        commits.retain(|commit| commit.time >= edited && own.has(commit));
        let Some(committed) = commits.iter().map(|commit| commit.time).max() else {
            continue;
        };
        let mut heirs = Vec::new();
        for (&branch, history) in histories {
            if branch != activity.branch && commits.iter().all(|commit| history.has(commit)) {
                heirs.push(branch.to_owned());
            }
        }
        if !heirs.is_empty() {
            let committed_file = CommittedFile {
                committed,
                heirs,
                status: None,
            };
            found.files.insert(file.to_owned(), committed_file);
        }
    }
    found
}

/// When each file was last edited. Of several agents on one file, the earliest counts.
fn earliest_edits(activity: &WorklogItem) -> HashMap<&str, Timestamp> {
    let mut times: HashMap<&str, Timestamp> = HashMap::new();
    for group in &activity.agent_paths {
        let Some(edited) = group.edited else {
            continue;
        };
        for pattern in group.patterns() {
            let time = times.entry(pattern.name()).or_insert(edited);
            *time = edited.min(*time);
        }
    }
    times
}

fn keep_statuses(earlier: &BranchEdits, found: &mut BranchEdits) {
    for (file, committed_file) in &mut found.files {
        if let Some(known) = earlier.files.get(file) {
            committed_file.status.clone_from(&known.status);
        }
    }
}
