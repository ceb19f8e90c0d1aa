//! Parsing the output of `git diff-tree --raw -p -U0` as it streams.
//!
//! Each commit is a header between two NULs, then a raw line for each file, then the files' diffs
//! in the same order. A diff is matched with its file by that order, because the paths in a
//! `diff --git` line cannot be told apart if they hold spaces.
//!
//! This is the hot path of history's scan. It reuses one buffer for all lines, and what it keeps of
//! a commit is bounded however large the commit is.

use std::io::{self, BufRead, Read};

use super::{FileDiff, Hunk, Oid, Patch};
use crate::text::decode;

/// The fields of [`Patch`], one to a line. The message has lines of its own, so it comes last.
pub(super) const HEADER_FORMAT: &str = "--format=%x00%H%n%P%n%at%n%as%n%an%n%B%x00";
const HEADER_FIELDS: usize = 6;

/// The rest of a longer line is skipped, and never held in memory.
const MAX_READ_BYTES: u64 = 64 << 10;
/// A longer line is minified or generated. It is counted, and kept as an empty line.
const MAX_LINE_BYTES: usize = 4000;
/// Past these sizes, lines are counted but no longer kept.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_COMMIT_BYTES: usize = 8 << 20;

const ABSENT_MODE: &str = "000000";
const SUBMODULE_MODE: &str = "160000";

/// Hands each commit to `on_patch` as soon as it is complete.
pub(super) fn parse(
    output: &mut dyn BufRead,
    keeps_lines_of: fn(&str) -> bool,
    on_patch: &mut dyn FnMut(Patch),
) -> io::Result<()> {
    let mut current: Option<PatchParser> = None;
    let mut line = Vec::new();
    while let Some(&first_byte) = output.fill_buf()?.first() {
        line.clear();
        if first_byte == 0 {
            output.consume(1);
            output.read_until(0, &mut line)?;
            let header = line.strip_suffix(&[0]).unwrap_or(&line);
            let next = PatchParser::new(parse_header(header), keeps_lines_of);
            if let Some(finished) = current.replace(next) {
                on_patch(finished.patch);
            }
        } else {
            read_line_start(output, &mut line)?;
            if let Some(parser) = &mut current {
                parser.add_line(&line);
            }
        }
    }
    if let Some(finished) = current {
        on_patch(finished.patch);
    }
    Ok(())
}

/// Consumes one line, and leaves its start in `line`, without the line break.
fn read_line_start(output: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    output.take(MAX_READ_BYTES).read_until(b'\n', line)?;
    if line.ends_with(b"\n") {
        line.pop();
    } else {
        output.skip_until(b'\n')?;
    }
    Ok(())
}

fn parse_header(header: &[u8]) -> Patch {
    let header = decode::lossy(header);
    let mut fields = header.splitn(HEADER_FIELDS, '\n');
    Patch {
        oid: fields.next().unwrap_or_default().to_owned(),
        parents: fields.next().unwrap_or_default().to_owned(),
        time: fields.next().unwrap_or_default().parse().unwrap_or(0),
        day: fields.next().unwrap_or_default().to_owned(),
        author: fields.next().unwrap_or_default().to_owned(),
        message: fields.next().unwrap_or_default().to_owned(),
        files: Vec::new(),
    }
}

/// Fills in the files of one commit, a line at a time.
struct PatchParser {
    patch: Patch,
    keeps_lines_of: fn(&str) -> bool,
    /// The index in `patch.files` of the file whose diff is being read.
    file_index: Option<usize>,
    /// That file's `diff --git` line.
    file_header: Vec<u8>,
    /// Before a file's first hunk, `---` and `+++` begin its names and not changed lines.
    in_hunks: bool,
    is_keeping_lines: bool,
    /// The size of this file's hunks so far.
    file_bytes: usize,
    /// The size of all the lines that were kept for this commit.
    commit_bytes: usize,
}

impl PatchParser {
    fn new(patch: Patch, keeps_lines_of: fn(&str) -> bool) -> Self {
        Self {
            patch,
            keeps_lines_of,
            file_index: None,
            file_header: Vec::new(),
            in_hunks: false,
            is_keeping_lines: false,
            file_bytes: 0,
            commit_bytes: 0,
        }
    }

    fn add_line(&mut self, line: &[u8]) {
        match line {
            [sign @ (b'+' | b'-'), text @ ..] if self.in_hunks => self.add_hunk_line(*sign, text),
            [b'@', text @ ..] => {
                self.in_hunks = true;
                self.add_hunk_line(b'@', text);
            }
            [b':', ..] => {
                if let Some(file) = parse_raw_line(line) {
                    self.patch.files.push(file);
                }
            }
            _ if line.starts_with(b"diff --git ") => self.start_file(line),
            _ if line.starts_with(b"Binary files ") => {
                if let Some(file) = self.current_file() {
                    file.is_binary = true;
                }
            }
            _ => {}
        }
    }

    fn current_file(&mut self) -> Option<&mut FileDiff> {
        self.patch.files.get_mut(self.file_index?)
    }

    fn start_file(&mut self, header: &[u8]) {
        self.in_hunks = false;
        // A file that changes its type, as into a link, has one raw line and the same header twice.
        if self.file_header == header {
            return;
        }
        header.clone_into(&mut self.file_header);
        let index = self.file_index.map_or(0, |previous| previous + 1);
        self.file_index = Some(index);
        self.file_bytes = 0;
        if let Some(file) = self.patch.files.get(index) {
            self.is_keeping_lines = (self.keeps_lines_of)(&file.path);
        }
    }

    /// `sign` is `@` for the line that begins a hunk, and else `+` or `-`.
    fn add_hunk_line(&mut self, sign: u8, text: &[u8]) {
        let is_kept = self.count_bytes(1 + text.len());
        let Some(file) = self.current_file() else {
            return;
        };
        match sign {
            b'+' => file.lines_added += 1,
            b'-' => file.lines_removed += 1,
            _ => {}
        }
        if !is_kept {
            return;
        }

        let kept = if text.len() > MAX_LINE_BYTES {
            &[]
        } else {
            text
        };
        let text = decode::lossy(kept);
        if sign == b'@' {
            file.hunks.push(parse_hunk_header(&text));
        } else if let Some(hunk) = file.hunks.last_mut() {
            let side = if sign == b'+' {
                &mut hunk.added
            } else {
                &mut hunk.removed
            };
            side.push_str(&text);
            side.push('\n');
        }
    }

    /// Counts a line against the limits, and returns whether it is to be kept.
    fn count_bytes(&mut self, line_bytes: usize) -> bool {
        if self.is_keeping_lines {
            self.file_bytes += line_bytes;
            self.commit_bytes += line_bytes;
            self.is_keeping_lines =
                self.file_bytes < MAX_FILE_BYTES && self.commit_bytes < MAX_COMMIT_BYTES;
        }
        self.is_keeping_lines
    }
}

/// Reads `@ -1,2 +3,4 @@ context`, which has lost its first `@`.
fn parse_hunk_header(header: &str) -> Hunk {
    let (_ranges, context) = header.split_once(" @@").unwrap_or_default();
    Hunk {
        context: context.to_owned(),
        ..Hunk::default()
    }
}

/// Reads `:MODE MODE OID OID STATUS<tab>[OLD PATH<tab>]PATH`.
pub(super) fn parse_raw_line(line: &[u8]) -> Option<FileDiff> {
    let mut columns = line.strip_prefix(b":")?.split(|&byte| byte == b'\t');
    let mut fields = str::from_utf8(columns.next()?).ok()?.split(' ');
    let old_mode = fields.next()?;
    let new_mode = fields.next()?;
    let old_oid = fields.next()?;
    let new_oid = fields.next()?;
    let path = unquote(columns.next_back()?);
    Some(FileDiff {
        path,
        renamed_from: columns.next().map(unquote),
        old_blob: blob(old_mode, old_oid),
        new_blob: blob(new_mode, new_oid),
        is_submodule: old_mode == SUBMODULE_MODE || new_mode == SUBMODULE_MODE,
        ..FileDiff::default()
    })
}

/// Git gives the side on which a file is absent an id of zeros, which would parse.
fn blob(mode: &str, oid: &str) -> Option<Oid> {
    if mode == ABSENT_MODE {
        return None;
    }
    oid.parse().ok()
}

/// Undoes the C quoting that git gives to odd names.
fn unquote(path: &[u8]) -> String {
    let [b'"', quoted @ .., b'"'] = path else {
        return decode::lossy(path).into_owned();
    };
    let mut bytes = Vec::new();
    let mut rest = quoted;
    while let Some(&byte) = rest.split_off_first() {
        if byte == b'\\' {
            bytes.push(take_escape(&mut rest));
        } else {
            bytes.push(byte);
        }
    }
    decode::lossy(&bytes).into_owned()
}

/// Consumes what follows a backslash, and returns the byte that it stands for.
fn take_escape(rest: &mut &[u8]) -> u8 {
    if let [
        high @ b'0'..=b'3',
        middle @ b'0'..=b'7',
        low @ b'0'..=b'7',
        after @ ..,
    ] = *rest
    {
        *rest = after;
        return (high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0');
    }
    match rest.split_off_first() {
        Some(b'a') => 0x07,
        Some(b'b') => 0x08,
        Some(b't') => b'\t',
        Some(b'n') => b'\n',
        Some(b'v') => 0x0b,
        Some(b'f') => 0x0c,
        Some(b'r') => b'\r',
        Some(&other) => other,
        None => b'\\',
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::git::damage::{damaged, seeded};

    const OLD: &str = "1111111111111111111111111111111111111111";
    const NEW: &str = "2222222222222222222222222222222222222222";
    const NONE: &str = "0000000000000000000000000000000000000000";
    const HEADER: &str = "\0c1\np1\n1700000000\n2023-11-14\nAda\nTitle\n\n+Body\n\0\n\n";

    fn patches(output: &[u8]) -> Vec<Patch> {
        let mut patches = Vec::new();
        parse(
            &mut &output[..],
            |path| !path.ends_with(".lock"),
            &mut |patch| patches.push(patch),
        )
        .unwrap();
        patches
    }

    /// A commit that edits each of these paths, with these diffs.
    fn commit(paths: &[&str], diffs: &str) -> String {
        let mut output = HEADER.to_owned();
        for path in paths {
            output += &format!(":100644 100644 {OLD} {NEW} M\t{path}\n");
        }
        output + "\n" + diffs
    }

    fn describe(file: &FileDiff) -> String {
        let mut text = format!(
            "{} +{} -{}",
            file.path, file.lines_added, file.lines_removed
        );
        if file.is_binary {
            text += " binary";
        }
        for hunk in &file.hunks {
            text += &format!(" [{}|{}|{}]", hunk.context, hunk.removed, hunk.added);
        }
        text
    }

    #[test]
    fn each_header_begins_a_commit() {
        let patches = patches(format!("{HEADER}\0c2\np1 p2\n\n\n\n\0\n").as_bytes());
        assert_eq!(patches.len(), 2);
        assert_eq!(patches[0].oid, "c1");
        assert_eq!(patches[0].time, 1_700_000_000);
        assert_eq!(patches[0].day, "2023-11-14");
        assert_eq!(patches[0].author, "Ada");
        assert_eq!(patches[0].message, "Title\n\n+Body\n");
        assert_eq!(patches[1].parents, "p1 p2");
    }

    #[test]
    fn lines_go_to_their_files() {
        let cases: [(&[&str], &str, &[&str]); 5] = [
            (
                &["a"],
                "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@ fn f\n--- x\n+++ y\n+z\n\
                 \\ No newline at end of file\n",
                &["a +2 -1 [ fn f|-- x\n|++ y\nz\n]"],
            ),
            (
                &["a.lock", "b"],
                "diff --git a/a.lock b/a.lock\n@@ -1 +1 @@\n-x\n+y\n\
                 diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -1 +0,0 @@\n-p\n@@ -5,0 +5 @@\n+q\n",
                &["a.lock +1 -1", "b +1 -1 [|p\n|] [||q\n]"],
            ),
            (
                &["a", "b"],
                "diff --git a/a b/a\nBinary files a/a and b/a differ\ndiff --git a/b b/b\n",
                &["a +0 -0 binary", "b +0 -0"],
            ),
            (
                &["link", "b"],
                "diff --git a/link b/link\n@@ -1 +0,0 @@\n-old\n\
                 diff --git a/link b/link\n+++ b/link\n@@ -0,0 +1 @@\n+target\n",
                &["link +1 -1 [|old\n|] [||target\n]", "b +0 -0"],
            ),
            (&[], "diff --git a/a b/a\n@@ -1 +1 @@\n+stray\n", &[]),
        ];
        for (paths, diffs, expected) in cases {
            let patches = patches(commit(paths, diffs).as_bytes());
            let files: Vec<String> = patches[0].files.iter().map(describe).collect();
            assert_eq!(files, expected, "{diffs}");
        }
    }

    #[test]
    fn a_long_line_is_counted_and_left_empty() {
        let long = "x".repeat(2 * MAX_READ_BYTES as usize);
        let diff = format!("diff --git a/a b/a\n@@ -0,0 +1,2 @@\n+{long}\n+short\n");
        let patches = patches(commit(&["a"], &diff).as_bytes());
        assert_eq!(describe(&patches[0].files[0]), "a +2 -0 [||\nshort\n]");
    }

    #[test]
    fn a_large_file_is_cut_off_and_the_next_is_not() {
        let lines = format!("+{}\n", "x".repeat(1023)).repeat(2000);
        let diffs = format!(
            "diff --git a/a b/a\n@@ -0,0 +1,2000 @@\n{lines}diff --git a/b b/b\n@@ -0,0 +1 @@\n+y\n"
        );
        let patches = patches(commit(&["a", "b"], &diffs).as_bytes());
        let files = &patches[0].files;
        assert_eq!(files[0].lines_added, 2000);
        assert_eq!(files[0].added().count(), 1023);
        assert_eq!(describe(&files[1]), "b +1 -0 [||y\n]");
    }

    #[test]
    fn a_raw_line_says_what_became_of_a_file() {
        let added = format!(":000000 100644 {NONE} {NEW} A\ta b");
        let added = parse_raw_line(added.as_bytes()).unwrap();
        assert_eq!(added.path, "a b");
        assert_eq!(added.old_blob, None);
        assert_eq!(added.new_blob, NEW.parse().ok());

        let renamed = format!(":100644 100644 {OLD} {NEW} R090\told\t\"new\\tname\"");
        let renamed = parse_raw_line(renamed.as_bytes()).unwrap();
        assert_eq!(renamed.renamed_from.as_deref(), Some("old"));
        assert_eq!(renamed.path, "new\tname");

        let removed = format!(":160000 000000 {OLD} {NONE} D\tvendor");
        let removed = parse_raw_line(removed.as_bytes()).unwrap();
        assert!(removed.is_submodule);
        assert_eq!(removed.new_blob, None);
    }

    #[test]
    fn quoted_paths_are_restored() {
        let cases = [
            (r"plain\n", r"plain\n"),
            (r#""caf\303\251""#, "café"),
            (r#""a\"b\\c""#, r#"a"b\c"#),
            (r#""\a\b\t\n\v\f\r""#, "\x07\x08\t\n\x0b\x0c\r"),
            (r#""\377""#, "\u{fffd}"),
            (r#""\48""#, "48"),
            (r#""end\""#, r"end\"),
            (r#"""#, r#"""#),
        ];
        for (quoted, expected) in cases {
            assert_eq!(unquote(quoted.as_bytes()), expected, "{quoted}");
        }
    }

    fn two_commits() -> Vec<u8> {
        let diffs = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@ é\n-x\n+y\n\
                     diff --git a/b b/b\nBinary files a/b and b/b differ\n";
        commit(&["a", r#""caf\303\251\n""#], diffs).repeat(2).into()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn damaged_output_keeps_no_more_lines_than_it_counts(output in damaged(two_commits())) {
            for file in patches(&output).iter().flat_map(|patch| &patch.files) {
                prop_assert!(file.added().count() <= file.lines_added as usize);
                prop_assert!(file.removed().count() <= file.lines_removed as usize);
            }
        }
    }
}
