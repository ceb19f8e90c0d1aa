//! What a command comes down to, so that two runs of it can be known for the same.

use super::checks::{is_check, only_informs};
use super::commits::git_verb;
use super::script::{Step, steps};

/// When one of these fails, it has only found nothing.
const LOOKING_PROGRAMS: &str = "[ awk cat column cut diff du echo file find grep head jq less ls \
    lsof nl pgrep printf ps pwd rg sed sleep sort stat tail test tr tree true type uniq wc which";
const LOOKING_GIT_VERBS: &str =
    "blame branch describe diff grep log ls-files ls-tree rev-parse show status";
/// These only prepare for the step that matters.
const PREPARING_PROGRAMS: &str = "cd export mkdir set source tee";

/// The checks that a script runs, or else its steps that do more than look or prepare.
///
/// Each is its words without pipes and redirections. A script that only looks has none.
pub fn gists(script: &str) -> Vec<String> {
    let steps = gist_steps(script).into_iter();
    steps.map(|step| step.words.join(" ")).collect()
}

pub(super) fn gist_steps(script: &str) -> Vec<Step> {
    let mut steps = steps(script);
    if steps.iter().any(is_check) {
        steps.retain(is_check);
    } else {
        steps.retain(acts);
    }
    steps
}

/// Whether one of a script's steps is a command of ours.
pub fn runs_ctxlog(script: &str) -> bool {
    script.contains("ctxlog") && steps(script).iter().any(|step| step.program() == "ctxlog")
}

fn acts(step: &Step) -> bool {
    let program = step.program();
    let verb = git_verb(&step.words).unwrap_or_default();
    let is_idle = is_among(program, LOOKING_PROGRAMS)
        || is_among(program, PREPARING_PROGRAMS)
        || (program == "git" && (is_among(verb, LOOKING_GIT_VERBS) || verb == "add"))
        || only_informs(step);
    !program.is_empty() && !is_idle
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Whether running `later` does all that `earlier` did, as running all tests does for one of them.
pub fn covers(later: &str, earlier: &str) -> bool {
    earlier
        .strip_prefix(later)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_comes_down_to_its_checks_or_its_acts() {
        let cases: &[(&str, &[&str])] = &[
            ("cd a && cargo test 2>&1 | tail -3", &["cargo test"]),
            (
                "git add a && git commit -m x; git status",
                &["git commit -m x"],
            ),
            ("git diff a | grep b", &[]),
            ("tool --help", &[]),
        ];
        for (script, expected) in cases {
            assert_eq!(gists(script), *expected, "{script}");
        }
    }
}
