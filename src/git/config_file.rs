//! The few settings that are read from a repository's own config files, without starting git.
//!
//! The reading is approximate: it knows the plain form in which git itself writes them, and follows
//! no `include`.

use std::fs;
use std::path::Path;

const DEFAULT_REMOTE: &str = "origin";

pub(super) fn is_bare(git_dir: &Path) -> bool {
    core_setting(git_dir, "bare").is_some_and(|value| is_true(&value))
}

/// A key of `[core]`. The worktree's own file overrides the shared one.
pub(super) fn core_setting(git_dir: &Path, key: &str) -> Option<String> {
    let mut found = None;
    for file in ["config", "config.worktree"] {
        let bytes = fs::read(git_dir.join(file)).unwrap_or_default();
        if let Some(value) = core_value(&String::from_utf8_lossy(&bytes), key) {
            found = Some(value.to_owned());
        }
    }
    found
}

/// Whether a key is true in the file that all worktrees share.
pub(super) fn is_switched_on(common_dir: &Path, section: &str, key: &str) -> bool {
    let bytes = fs::read(common_dir.join("config")).unwrap_or_default();
    let config = String::from_utf8_lossy(&bytes);
    value_in(&config, &format!("[{section}]"), key).is_some_and(is_true)
}

/// The remotes that the file names, after `origin`, which is listed whether it exists or not.
pub(super) fn remotes(git_dir: &Path) -> Vec<String> {
    let config = fs::read_to_string(git_dir.join("config")).unwrap_or_default();
    remote_names(&config)
}

pub(super) fn has_remote(git_dir: &Path) -> bool {
    let config = fs::read_to_string(git_dir.join("config")).unwrap_or_default();
    let mut lines = config.lines();
    lines.any(|line| line.trim_start().starts_with("[remote "))
}

fn is_true(value: &str) -> bool {
    ["true", "yes", "on", "1"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
}

fn core_value<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    value_in(config, "[core]", key)
}

/// As in git, the last value of a key counts.
fn value_in<'a>(config: &'a str, header: &str, key: &str) -> Option<&'a str> {
    let mut found = None;
    let mut in_section = false;
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            in_section = line.eq_ignore_ascii_case(header);
        } else if in_section
            && let Some((name, value)) = line.split_once('=')
            && name.trim().eq_ignore_ascii_case(key)
        {
            found = Some(value.trim().trim_matches('"'));
        }
    }
    found
}

fn remote_names(config: &str) -> Vec<String> {
    let mut names = vec![DEFAULT_REMOTE.to_owned()];
    for line in config.lines() {
        if let Some(rest) = line.trim().strip_prefix("[remote \"")
            && let Some(name) = rest.strip_suffix("\"]")
            && name != DEFAULT_REMOTE
        {
            names.push(name.to_owned());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_value_is_the_last_in_its_section() {
        let cases = [
            ("[core]\n\tbare = true\n", Some("true")),
            ("[CORE]\r\nBare=false\r\n", Some("false")),
            ("[core]\nbare = 1\n[user]\n[core]\nbare = 0\n", Some("0")),
            ("[core]\nbare = \"a = b\"\n", Some("a = b")),
            ("[core]\n[other]\nbare = true\n", None),
            ("[core \"sub\"]\nbare = true\n", None),
            ("[core]\n# bare = true\nbarely = true\n", None),
            ("bare = true\n", None),
        ];
        for (config, expected) in cases {
            assert_eq!(core_value(config, "bare"), expected, "{config:?}");
        }
    }

    #[test]
    fn the_file_of_the_worktree_overrides_the_shared_one() {
        let folder = tempfile::tempdir().unwrap();
        assert!(!is_bare(folder.path()));
        fs::write(folder.path().join("config"), "[core]\nbare = Yes\n").unwrap();
        assert!(is_bare(folder.path()));
        fs::write(folder.path().join("config.worktree"), "[core]\nbare = no").unwrap();
        assert!(!is_bare(folder.path()));
    }

    #[test]
    fn origin_is_the_first_remote() {
        let cases: [(&str, &[&str]); 3] = [
            ("", &["origin"]),
            ("[remote \"up\"]\n[remote \"origin\"]\n", &["origin", "up"]),
            ("[branch \"up\"]\n  [remote \"a/b\"]\n", &["origin", "a/b"]),
        ];
        for (config, expected) in cases {
            assert_eq!(remote_names(config), expected, "{config:?}");
        }
    }
}
