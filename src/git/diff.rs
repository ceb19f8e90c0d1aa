//! Commits with their patches, streamed from `git diff-tree`. As plumbing, it ignores the user's diff settings.

use std::io::{self, BufRead, Read};

use super::{Oid, Repository};
use crate::error::Result;
use crate::text::decode;

/// Longer lines are counted, but not kept. Nor is anything past these sizes.
const MAX_LINE_BYTES: usize = 4000;
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_COMMIT_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Patch {
    pub oid: String,
    pub parents: String,
    /// When it was written, and on which day in the author's zone.
    pub time: i64,
    pub day: String,
    pub author: String,
    pub message: String,
    pub files: Vec<FileDiff>,
}

#[derive(Default)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    pub old_blob: Option<Oid>,
    pub new_blob: Option<Oid>,
    pub is_binary: bool,
    pub is_submodule: bool,
    pub adds: u32,
    pub dels: u32,
    pub hunks: Vec<Hunk>,
}

#[derive(Default)]
pub struct Hunk {
    /// The line that git takes for the start of the enclosing definition.
    pub context: String,
    /// Whole lines. One that is too long is left empty.
    pub removed: String,
    pub added: String,
}

impl FileDiff {
    pub fn added(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| hunk.added.lines())
    }

    pub fn removed(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| hunk.removed.lines())
    }
}

impl Repository {
    /// The files that differ, without their lines. With no `parent`, the commit's own is taken.
    pub fn changed_files(&self, parent: Option<&Oid>, commit: &Oid) -> Result<Vec<FileDiff>> {
        let raw = self
            .git("diff-tree -r --root --no-commit-id -M -l2000 --raw")
            .args(parent)
            .arg(commit)
            .bytes()?;
        Ok(raw
            .split(|&byte| byte == b'\n')
            .filter_map(|line| raw_record(line.strip_prefix(b":")?))
            .collect())
    }

    /// Hands over each of `commits` in turn. A merge has no files. Lines are kept for the paths that are `wanted`.
    pub fn patches(
        &self,
        commits: &[&str],
        force_text: bool,
        wanted: fn(&str) -> bool,
        each: &mut dyn FnMut(Patch),
    ) -> Result<()> {
        let git = self.git("diff-tree --stdin -r --root --always -M -l2000 --raw -p -U0 --encoding=UTF-8 --format=%x00%H%n%P%n%at%n%as%n%an%n%B%x00");
        let git = git
            .args(force_text.then_some("--text"))
            .input(commits.join("\n") + "\n");
        git.stream(|output| {
            Parser {
                wanted,
                each,
                patch: None,
                file: 0,
                header: Vec::new(),
                kept: (0, 0),
                keeps: false,
            }
            .run(output)
        })
    }
}

struct Parser<'a> {
    wanted: fn(&str) -> bool,
    each: &'a mut dyn FnMut(Patch),
    patch: Option<Patch>,
    /// How many of the files have had their header, and the last header.
    file: usize,
    header: Vec<u8>,
    /// The bytes kept of this file and of this commit.
    kept: (usize, usize),
    keeps: bool,
}

impl Parser<'_> {
    fn run(mut self, output: &mut dyn BufRead) -> io::Result<()> {
        let (mut line, mut in_hunks) = (Vec::new(), false);
        while let Some(&first) = output.fill_buf()?.first() {
            line.clear();
            if first == 0 {
                output.consume(1);
                output.read_until(0, &mut line)?;
                self.start_commit(line.strip_suffix(&[0]).unwrap_or(&line));
                in_hunks = false;
                continue;
            }
            if output.take(64 << 10).read_until(b'\n', &mut line)? > 0
                && line.pop_if(|end| *end == b'\n').is_none()
            {
                output.skip_until(b'\n')?;
            }
            in_hunks = first == b'@' || (in_hunks && first != b'd');
            self.take(&line, in_hunks);
        }
        self.patch.map(self.each);
        Ok(())
    }

    fn start_commit(&mut self, header: &[u8]) {
        let header = decode::lossy(header);
        let mut fields = header.splitn(6, '\n').map(str::to_owned);
        let mut next = || fields.next().unwrap_or_default();
        let (oid, parents, time) = (next(), next(), next().parse().unwrap_or(0));
        let patch = Patch {
            oid,
            parents,
            time,
            day: next(),
            author: next(),
            message: next(),
            files: Vec::new(),
        };
        self.patch.replace(patch).map(&mut self.each);
        (self.file, self.kept) = (0, (0, 0));
        self.header.clear();
    }

    fn take(&mut self, line: &[u8], in_hunks: bool) -> Option<()> {
        let files = &mut self.patch.as_mut()?.files;
        match line {
            [b':', raw @ ..] => files.extend(raw_record(raw)),
            // A file that changes its type has the same header twice.
            _ if line.starts_with(b"diff --git ") && self.header != line => {
                line.clone_into(&mut self.header);
                (self.file, self.kept.0) = (self.file + 1, 0);
                self.keeps = (self.wanted)(&files.get(self.file - 1)?.path);
            }
            _ if line.starts_with(b"Binary files ") => {
                files.get_mut(self.file.checked_sub(1)?)?.is_binary = true
            }
            [sign @ (b'+' | b'-' | b'@'), text @ ..] if in_hunks => {
                let file = files.get_mut(self.file.checked_sub(1)?)?;
                file.adds += u32::from(*sign == b'+');
                file.dels += u32::from(*sign == b'-');
                self.kept = (
                    self.kept.0 + line.len(),
                    self.kept.1 + if self.keeps { line.len() } else { 0 },
                );
                self.keeps &= self.kept.0 < MAX_FILE_BYTES && self.kept.1 < MAX_COMMIT_BYTES;
                let text = decode::lossy(self.keeps.then_some(if text.len() > MAX_LINE_BYTES {
                    &[]
                } else {
                    text
                })?);
                match sign {
                    b'@' => file.hunks.push(hunk(&text).unwrap_or_default()),
                    b'+' => file.hunks.last_mut()?.added.extend([&text, "\n"]),
                    _ => file.hunks.last_mut()?.removed.extend([&text, "\n"]),
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// `@ -1,2 +3,4 @@ context`.
fn hunk(header: &str) -> Option<Hunk> {
    Some(Hunk {
        context: header.split_once(" @@")?.1.to_owned(),
        ..Hunk::default()
    })
}

/// `MODE MODE OID OID STATUS<tab>PATH[<tab>PATH]`.
fn raw_record(record: &[u8]) -> Option<FileDiff> {
    let mut parts = record.split(|&byte| byte == b'\t');
    let fields: Vec<&str> = str::from_utf8(parts.next()?).ok()?.split(' ').collect();
    let blob = |at: usize| {
        fields
            .get(at + 2)
            .filter(|_| fields[at] != "000000")?
            .parse()
            .ok()
    };
    let (path, renamed_from) = (unquote(parts.next_back()?), parts.next().map(unquote));
    Some(FileDiff {
        path,
        renamed_from,
        old_blob: blob(0),
        new_blob: blob(1),
        is_submodule: fields.contains(&"160000"),
        ..FileDiff::default()
    })
}

/// Undoes the C quoting that git gives to odd names.
fn unquote(path: &[u8]) -> String {
    let [b'"', quoted @ .., b'"'] = path else {
        return decode::lossy(path).into_owned();
    };
    let (mut rest, mut bytes) = (quoted, Vec::new());
    loop {
        let (byte, after) = match rest {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                after @ ..,
            ] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, after),
            [b'\\', letter, after @ ..] => (
                b"abtnvfr"
                    .iter()
                    .zip(7..)
                    .find(|(known, _)| *known == letter)
                    .map_or(*letter, |(_, byte)| byte),
                after,
            ),
            [byte, after @ ..] => (*byte, after),
            [] => return decode::lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = after;
    }
}
