//! The commands that check work, such as tests, builds and linters.

use super::script::{Step, steps};

/// A program, or one of its first arguments, that is one of these checks something.
const CHECKING_WORDS: &[&str] = &[
    "build",
    "check",
    "clippy",
    "compile",
    "ctest",
    "e2e",
    "eslint",
    "gradle",
    "gradlew",
    "jest",
    "lint",
    "make",
    "mocha",
    "mvn",
    "mypy",
    "nextest",
    "phpunit",
    "playwright",
    "prove",
    "pyright",
    "pytest",
    "rspec",
    "ruff",
    "spec",
    "test",
    "tests",
    "tox",
    "tsc",
    "typecheck",
    "unittest",
    "validate",
    "verify",
    "vet",
    "vitest",
];

/// These only look at or move what they are given, whatever it is called.
const OTHER_PROGRAMS: &[&str] = &[
    "[", "awk", "cat", "chmod", "cp", "curl", "diff", "du", "echo", "find", "for", "gh", "git",
    "grep", "head", "jq", "kill", "less", "ls", "mkdir", "mv", "nl", "pgrep", "pkill", "printf",
    "rg", "rm", "sed", "stat", "tail", "tee", "test", "touch", "tree", "wc", "which",
];

/// The word that names a check comes this early, as in `pnpm --filter web run test`.
const MAX_LEADING_WORDS: usize = 5;

/// The checks that a script runs, each as its words without pipes and redirections.
pub fn checks(script: &str) -> Vec<String> {
    if !CHECKING_WORDS.iter().any(|word| script.contains(word)) {
        return Vec::new();
    }
    let checking = steps(script).into_iter().filter(is_check);
    checking.map(|step| step.words.join(" ")).collect()
}

/// Whether a flag keeps the program from doing its work.
pub(super) fn only_informs(step: &Step) -> bool {
    const FLAGS: &str =
        "--help --version --collect-only --co --no-run --list --listTests --dry-run";
    let mut words = step.words.iter();
    words.any(|word| FLAGS.split(' ').any(|flag| flag == word))
}

pub(super) fn is_check(step: &Step) -> bool {
    if OTHER_PROGRAMS.contains(&step.program()) || only_informs(step) {
        return false;
    }
    let leading = step.words.iter().take(MAX_LEADING_WORDS);
    let mut names = leading.filter(|word| !word.contains(char::is_whitespace));
    names.any(|word| {
        // Scripts have names such as `test:unit` and `run_tests.sh`.
        let name = word.rsplit('/').next().unwrap_or_default();
        let mut parts = name.split([':', '-', '_', '.']);
        parts.any(|part| CHECKING_WORDS.contains(&part))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_told_from_commands_that_only_name_one() {
        let cases: &[(&str, &[&str])] = &[
            (
                "cd a && pytest -x t.py 2>&1 | tail -15",
                &["pytest -x t.py"],
            ),
            (
                "bun run lint; npx tsc --noEmit",
                &["bun run lint", "tsc --noEmit"],
            ),
            (
                "pnpm --filter web test:unit",
                &["pnpm --filter web test:unit"],
            ),
            ("./run_tests.sh", &["run_tests.sh"]),
            ("cat test.log | grep failed", &[]),
            ("git commit -m 'fix test'", &[]),
            ("python3 -c 'import test'", &[]),
        ];
        for (script, expected) in cases {
            assert_eq!(checks(script), *expected, "{script}");
        }
    }
}
