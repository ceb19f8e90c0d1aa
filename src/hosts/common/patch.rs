//! The patch format of Codex's `apply_patch`, which other hosts have adopted.

const BEGIN: &str = "*** Begin Patch";
const FILE_HEADERS: &[&str] = &[
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

/// The files that the patches in `text` touch. The text may be a shell command that holds a patch.
pub fn files(text: &str) -> Vec<&str> {
    let Some((_, patch)) = text.split_once(BEGIN) else {
        return Vec::new();
    };
    // Every line of a file's contents begins with a space, a plus or a minus, so it cannot pass for a header.
    let header = |line| {
        FILE_HEADERS
            .iter()
            .find_map(|header| str::strip_prefix(line, header))
    };
    patch
        .lines()
        .filter_map(header)
        .map(str::trim)
        .filter(|path| !path.is_empty())
        .collect()
}

/// If a shell command applies a patch that it holds: what comes before the patch, and the files that it touches.
pub fn in_command(command: &str) -> Option<(&str, Vec<&str>)> {
    if let Some((before, _)) = command
        .split_once(BEGIN)
        .filter(|(before, _)| before.contains("apply_patch"))
    {
        return Some((before, files(command)));
    }
    let (before, diff) = command
        .split_once("<<")
        .filter(|(before, _)| before.contains("git apply") || before.contains("patch -p1"))?;
    let lines: Vec<&str> = diff.lines().collect();
    let headers = lines
        .windows(2)
        .filter_map(|pair| Some((pair[0].strip_prefix("--- ")?, pair[1].strip_prefix("+++ ")?)));
    let files = headers.filter_map(|(old, new)| {
        new.strip_prefix("b/")
            .or(old.strip_prefix("a/"))?
            .split('\t')
            .next()
    });
    Some((before, files.collect()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn headers_name_files_and_contents_do_not() {
        let patch = "apply_patch <<'E'\r\n*** Begin Patch\r\n*** Update File: a b.rs\r\n*** Move to: c.rs\n@@\n\
                     +*** Add File: no.rs\n *** Add File: no.rs\n*** Delete File: d.rs\n*** End Patch\nE";
        assert_eq!(super::files(patch), ["a b.rs", "c.rs", "d.rs"]);
        assert!(super::files("*** Add File: a.rs").is_empty());
    }
}
