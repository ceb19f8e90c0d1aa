//! The files that a patch touches. Several hosts have adopted the format of Codex's `apply_patch`.

const BEGIN: &str = "*** Begin Patch";
const FILE_HEADERS: &[&str] = &[
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// A shell command that applies a patch which it holds.
pub struct PatchCommand<'a> {
    /// The command up to the patch, which may change the folder.
    pub before_patch: &'a str,
    pub files: Vec<&'a str>,
}

/// The files that the patches in `text` touch. The text may be a shell command that holds a patch.
pub fn files(text: &str) -> Vec<&str> {
    let Some((_, patch)) = text.split_once(BEGIN) else {
        return Vec::new();
    };
    patch
        .lines()
        .filter_map(path_in_header)
        .filter(|path| !path.is_empty())
        .collect()
}

/// A line of a file's contents begins with a space, a plus or a minus, so it is never a header.
fn path_in_header(line: &str) -> Option<&str> {
    let path = FILE_HEADERS
        .iter()
        .find_map(|header| line.strip_prefix(header))?;
    Some(path.trim())
}

pub fn in_command(command: &str) -> Option<PatchCommand<'_>> {
    if let Some((before_patch, _)) = command.split_once(BEGIN)
        && before_patch.contains("apply_patch")
    {
        return Some(PatchCommand {
            before_patch,
            files: files(command),
        });
    }
    let (before_patch, diff) = command.split_once("<<")?;
    if !before_patch.contains("git apply") && !before_patch.contains("patch -p1") {
        return None;
    }
    Some(PatchCommand {
        before_patch,
        files: files_in_unified_diff(diff),
    })
}

fn files_in_unified_diff(diff: &str) -> Vec<&str> {
    let lines: Vec<&str> = diff.lines().collect();
    lines
        .windows(2)
        .filter_map(|pair| path_in_diff_header(pair[0], pair[1]))
        .collect()
}

fn path_in_diff_header<'a>(first_line: &'a str, second_line: &'a str) -> Option<&'a str> {
    let old = first_line.strip_prefix("--- ")?;
    let new = second_line.strip_prefix("+++ ")?;
    // The new name of a deleted file is /dev/null.
    let name = new.strip_prefix("b/").or(old.strip_prefix("a/"))?;
    // `diff -u` puts a tab and a time after the name.
    name.split('\t').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_name_files_and_contents_do_not() {
        let cases: &[(&str, &[&str])] = &[
            ("*** Add File: a.rs\n+one", &["a.rs"]),
            ("*** Delete File: a.rs", &["a.rs"]),
            (
                "*** Update File: a b.rs\r\n*** Move to: c.rs\r\n@@",
                &["a b.rs", "c.rs"],
            ),
            ("+*** Add File: no.rs\n *** Add File: no.rs", &[]),
            ("*** Add File:  ", &[]),
        ];
        for (body, expected) in cases {
            let patch = format!("*** Begin Patch\n{body}\n*** End Patch");
            assert_eq!(files(&patch), *expected, "{body}");
        }
        assert!(files("*** Add File: a.rs").is_empty());
    }

    #[test]
    fn a_command_that_applies_a_patch_names_its_files() {
        let cases = [
            (
                "cd s && apply_patch <<E\n*** Begin Patch\n*** Add File: a\nE",
                "cd s && apply_patch <<E\n",
                "a",
            ),
            (
                "git apply <<E\n--- a/old\n+++ b/new\nE",
                "git apply ",
                "new",
            ),
            (
                "patch -p1 <<E\n--- a/gone\t2026\n+++ /dev/null\nE",
                "patch -p1 ",
                "gone",
            ),
        ];
        for (command, before_patch, file) in cases {
            let patch = in_command(command).unwrap();
            assert_eq!(patch.before_patch, before_patch);
            assert_eq!(patch.files, [file]);
        }
    }

    #[test]
    fn a_command_that_only_holds_a_patch_applies_none() {
        for command in [
            "cat > p <<E\n*** Begin Patch\n*** Add File: a\nE",
            "cat > p <<E\n--- a/a\n+++ b/a\nE",
            "git apply fix.patch",
        ] {
            assert!(in_command(command).is_none(), "{command}");
        }
    }
}
