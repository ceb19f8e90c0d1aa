//! The branch, the job's commits, and what is unpushed and uncommitted now.

use super::Sources;
use crate::error::Result;
use crate::git::MAX_LISTED_COMMITS;
use crate::text::{self, budget};
use crate::wake::git_state::{CommitState, GitState, UncommittedPath};
use crate::wake::section::Section;

const MAX_COMMITS: usize = 6;
/// `git status` shows the rest.
const MAX_PATHS_BYTES: usize = 900;
const MAX_PATH_BYTES: usize = 200;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::listing("Git now", sources.budget);
    let Some(git) = &sources.state.git else {
        return Ok(Vec::new());
    };
    section.add_line(&branch_line(git));
    let mut commits = git.commits.iter().rev().take(MAX_COMMITS);
    if let Some(last) = commits.next() {
        section.add_line(&commit_line("This job's last commit", last));
    }
    section.add_line(&uncommitted_line(git.uncommitted.as_deref()));
    for commit in commits {
        section.add_line(&commit_line("An earlier commit", commit));
    }
    Ok(vec![section])
}

fn branch_line(git: &GitState) -> String {
    let mut line = match &git.branch {
        Some(name) => format!("- Branch {name}"),
        None => "- Detached HEAD".to_owned(),
    };
    if let Some(former) = &git.former_branch {
        line += &format!(" (this job was last on {former})");
    }
    if let Some(worktree) = &git.worktree {
        line += &format!(" in the worktree {}", worktree.display());
    }
    if let Some(command) = git.unfinished {
        line += &format!("; a {command} is under way");
    }
    match git.unpushed {
        None if git.has_remote => {}
        None => line += "; no remote",
        Some(0) => line += "; nothing unpushed",
        Some(MAX_LISTED_COMMITS) => {
            line += &format!("; {MAX_LISTED_COMMITS} or more commits unpushed")
        }
        Some(count) => line += &format!("; {} unpushed", text::count(count as u64, "commit")),
    }
    line
}

fn commit_line(label: &str, commit: &CommitState) -> String {
    let mut remark = "";
    if commit.is_on_branch == Some(false) {
        remark = " (not on this branch)";
    } else if commit.is_pushed == Some(false) {
        remark = " (unpushed)";
    }
    format!("- {label}: {}{remark} {}", commit.id, commit.subject)
}

fn uncommitted_line(paths: Option<&[UncommittedPath]>) -> String {
    let Some(paths) = paths else {
        return "- Uncommitted: git gave no answer in time; run `git status`".to_owned();
    };
    if paths.is_empty() {
        return "- Nothing is uncommitted".to_owned();
    }
    let mut items = Vec::new();
    let mut bytes = 0;
    for path in paths {
        if bytes > MAX_PATHS_BYTES {
            items.push(format!("and {} more", paths.len() - items.len()));
            break;
        }
        let item = describe(path);
        bytes += item.len() + ", ".len();
        items.push(item);
    }
    format!("- Uncommitted ({}): {}", paths.len(), items.join(", "))
}

fn describe(change: &UncommittedPath) -> String {
    let path = budget::cut_start(&change.path, MAX_PATH_BYTES);
    if let Some(from) = &change.from {
        return format!("{path} (was {})", budget::cut_start(from, MAX_PATH_BYTES));
    }
    match change.status.as_str() {
        "UU" | "AA" | "DD" | "AU" | "UA" | "DU" | "UD" => format!("{path} (conflict)"),
        "??" | "A" | "AM" => format!("{path} (new)"),
        status if status.contains('D') => format!("{path} (deleted)"),
        _ => path.into_owned(),
    }
}
