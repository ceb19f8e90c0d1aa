//! Commands that make commits, and what git prints for those.

use std::path::PathBuf;

use super::script::{Step, steps};
use crate::git::MIN_ID_DIGITS;

/// git's commands that make a commit and print its id.
const COMMITTING_VERBS: &[&str] = &["commit", "cherry-pick", "revert"];
/// git's own flags that take the next word as their value.
const FLAGS_WITH_VALUE: &[&str] = &["-C", "-c", "--git-dir", "--work-tree"];
/// After one of these programs, `git` is only a word. After others, such as `sudo`, it is run.
const QUOTING_PROGRAMS: &[&str] = &[
    "echo", "printf", "grep", "rg", "man", "gh", "for", "jq", "awk", "sed",
];

/// Another program's own verb comes this early, as in `node tools.js commit`.
const MAX_VERB_POSITION: usize = 2;

/// Whether a script runs `git commit`, or another command that makes one and says so.
pub fn makes_commits(script: &str) -> bool {
    committing_step(script).is_some()
}

/// How many of a script's steps make a commit.
pub fn commit_count(script: &str) -> usize {
    steps(script).into_iter().filter(commits).count()
}

fn committing_step(script: &str) -> Option<Step> {
    if !COMMITTING_VERBS.iter().any(|verb| script.contains(verb)) {
        return None;
    }
    let mut steps = steps(script).into_iter();
    steps.find(|step| commits(step) && !step.words.iter().any(|word| word == "--dry-run"))
}

fn commits(step: &Step) -> bool {
    if let Some(verb) = git_verb(&step.words) {
        return COMMITTING_VERBS.contains(&verb);
    }
    let mut leading = step.words.iter().take(MAX_VERB_POSITION + 1);
    !QUOTING_PROGRAMS.contains(&step.program()) && leading.any(|word| word == "commit")
}

/// The command that these words give to git, if they run it.
pub(super) fn git_verb(words: &[String]) -> Option<&str> {
    let mut words = words.iter().map(String::as_str);
    let program = words.find(|word| is_git(word) || QUOTING_PROGRAMS.contains(word))?;
    if !is_git(program) {
        return None;
    }
    while let Some(word) = words.next() {
        if FLAGS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
    None
}

fn is_git(word: &str) -> bool {
    word == "git" || word.ends_with("/git")
}

/// The folder that a script commits in, relative to where it began, unless only a shell could tell.
pub fn commit_folder(script: &str) -> Option<PathBuf> {
    let step = committing_step(script)?;
    let mut folder = step.folder;
    let words = step.words.iter().map(String::as_str);
    let before_verb: Vec<&str> = words
        .take_while(|word| !COMMITTING_VERBS.contains(word))
        .collect();
    for pair in before_verb.windows(2) {
        if pair[0] == "-C" {
            folder.push(pair[1]);
        }
    }
    let needs_expanding = folder.to_string_lossy().contains(['$', '~', '`']);
    if needs_expanding { None } else { Some(folder) }
}

/// Whether a `git commit` has its message on the command line.
pub fn states_message(script: &str) -> bool {
    let Some((_, arguments)) = script.split_once(" commit") else {
        return false;
    };
    arguments.split(' ').any(is_message_flag)
}

/// Whether a commit with this subject may be one that the script made.
pub fn may_have_subject(script: &str, subject: &str) -> bool {
    // Quoting changes the signs of a message, and leaves its words.
    let mut words = subject.split(|letter: char| !letter.is_alphanumeric());
    !states_message(script) || words.all(|word| script.contains(word))
}

fn is_message_flag(word: &str) -> bool {
    if word.starts_with("--message") {
        return true;
    }
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    // Flags that take no value may be bundled in front, as in `-am`.
    letters
        .trim_start_matches(['a', 'q', 's', 'n', 'v'])
        .starts_with('m')
}

/// Whether raw bytes may have git's report of a commit, which ends in a count of files.
pub fn may_report_commits(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b" changed, ").is_some()
}

/// The ids in git's lines such as `[main (root-commit) 1a2b3c4] subject`.
pub fn reported_commits(output: &str) -> impl Iterator<Item = &str> {
    let reports = output.lines().filter_map(split_report);
    reports.map(|(id, _subject)| id)
}

/// A commit as git reports it.
pub struct ReportedCommit {
    pub id: String,
    pub subject: String,
}

impl ReportedCommit {
    pub fn parse(line: &str) -> Option<Self> {
        let (id, subject) = split_report(line)?;
        Some(Self {
            id: id.to_owned(),
            subject: subject.trim_end().to_owned(),
        })
    }
}

/// The id and the subject.
fn split_report(line: &str) -> Option<(&str, &str)> {
    // A host may put a label before the first line of a command's output.
    let line = line.trim_start_matches("Output: ").trim_start();
    let (in_brackets, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_branch, id) = in_brackets.rsplit_once(' ')?;
    let is_id = id.len() >= MIN_ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some((id, subject))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_commit_are_told_from_those_that_do_not() {
        let cases = [
            ("git commit -m x", true),
            ("git add . && /usr/bin/git -C sub -c a.b=c commit", true),
            ("sudo git --no-pager revert HEAD", true),
            ("git cherry-pick 1a2b", true),
            ("git commit -m \"$(cat <<E\nan odd \" quote\nE\n)\"", true),
            ("git revert --dry-run", false),
            ("git log --grep commit", false),
            ("git -C commit status", false),
            ("echo git commit", false),
            ("bash -lc 'git add . && git commit -m x'", true),
            ("if ! id=$(git commit -q); then exit; fi", true),
            ("node tools.js commit 'docs: plan'", true),
            ("cat > notes <<E\ngit commit -m x\nE", false),
            ("pre-commit run --all-files", false),
        ];
        for (script, expected) in cases {
            assert_eq!(makes_commits(script), expected, "{script}");
        }
    }

    #[test]
    fn the_folder_of_a_commit_follows_cd_and_the_flag() {
        let cases = [
            ("git commit", Some("")),
            ("cd a && git -C b commit && cd c", Some("a/b")),
            ("sh -c 'cd a; git commit -C HEAD'", Some("a")),
            ("cd $TOP && git commit", None),
            ("git -C ~/a revert HEAD", None),
            ("git status", None),
        ];
        for (script, folder) in cases {
            assert_eq!(commit_folder(script), folder.map(PathBuf::from), "{script}");
        }
    }

    #[test]
    fn a_message_on_the_command_line_is_seen() {
        let cases = [
            ("git commit -m x", true),
            ("git commit -qam x", true),
            ("git commit --message=x", true),
            ("git commit --amend", false),
            ("git commit -F message", false),
            ("git revert -m 1 HEAD", false),
        ];
        for (script, expected) in cases {
            assert_eq!(states_message(script), expected, "{script}");
        }
    }

    #[test]
    fn ids_are_read_from_gits_own_lines() {
        let cases = [
            ("[main 1a2b3c4] subject", Some("1a2b3c4")),
            ("Output: [main (root-commit) 1a2b] subject", Some("1a2b")),
            ("[main 1a2] subject", None),
            ("[INFO build] done", None),
            ("see [main 1a2b3c4] subject", None),
        ];
        for (output, id) in cases {
            assert_eq!(reported_commits(output).next(), id, "{output}");
        }
    }
}
