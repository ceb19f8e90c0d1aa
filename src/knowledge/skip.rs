//! The commits that get no note, because nobody decided anything in them.

use crate::git::Commit;
use crate::paths::file_kind::{self, FileKind};

/// These bots do not always have `[bot]` in their names.
const KNOWN_BOTS: &[&str] = &["dependabot", "renovate", "github-actions"];

/// Why a commit that changes `files` gets no note, if it gets none.
pub fn reason(commit: &Commit, files: &[String]) -> Option<&'static str> {
    if commit.is_merge {
        Some("it is a merge")
    } else if is_bot(&commit.author) || is_bot(&commit.email) {
        Some("a bot made it")
    } else if files.is_empty() {
        Some("it is empty")
    } else if files.iter().all(|path| is_routine(path)) {
        Some("it changes only lockfiles, generated files or changelogs")
    } else {
        None
    }
}

fn is_bot(name_or_email: &str) -> bool {
    let name = name_or_email.to_lowercase();
    name.contains("[bot]")
        || name.ends_with(" bot")
        || KNOWN_BOTS.iter().any(|bot| name.starts_with(bot))
}

fn is_routine(path: &str) -> bool {
    FileKind::of(path) == FileKind::Gen || file_kind::is_changelog(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_is_known_by_its_name_or_address() {
        let cases = [
            ("pre-commit-ci[bot]", true),
            ("Release Bot", true),
            ("Renovate", true),
            ("github-actions@example.test", true),
            ("Ann Talbot", false),
            ("robot@example.test", false),
        ];
        for (name, expected) in cases {
            assert_eq!(is_bot(name), expected, "{name}");
        }
    }

    #[test]
    fn lockfiles_and_changelogs_are_routine() {
        let cases = [
            ("Cargo.lock", true),
            ("CHANGELOG.md", true),
            ("Cargo.toml", false),
            ("src/lock.rs", false),
        ];
        for (path, expected) in cases {
            assert_eq!(is_routine(path), expected, "{path}");
        }
    }
}
