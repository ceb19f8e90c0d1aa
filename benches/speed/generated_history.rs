//! A made-up history, as input for `git fast-import`.

use std::io::{self, Write};

use crate::random::Random;

const FILES: usize = 300;
const LINES_PER_FILE: usize = 300;
const MAX_FILES_PER_COMMIT: usize = 3;
const MAX_LINES_PER_EDIT: usize = 12;
const WORDS: &[&str] = &[
    "buffer", "cache", "config", "parse", "reader", "retry", "session", "socket", "stream",
    "token", "walker", "writer", "limit", "queue", "header", "index",
];

/// A file as it was before an edit.
struct Backup {
    file: usize,
    lines: Vec<String>,
}

struct Generator {
    random: Random,
    files: Vec<Vec<String>>,
    /// The last commit's message.
    message: String,
    /// What the last commit changed, in the order of its edits.
    backups: Vec<Backup>,
}

/// Writes so many commits. Each edits a few files, except that one in a hundred reverts the one
/// before.
pub fn write(out: &mut impl Write, commits: usize) -> io::Result<()> {
    let mut generator = Generator::new();
    for n in 0..commits {
        let mut changed = if n % 100 == 99 {
            generator.revert()
        } else {
            generator.edit(n)
        };
        if n == 0 {
            changed = (0..FILES).collect();
        }
        let time = 1_500_000_000 + 3600 * n;
        writeln!(out, "commit refs/heads/main")?;
        writeln!(out, "committer Bench <bench@example.test> {time} +0000")?;
        write_data(out, &generator.message)?;
        for file in changed {
            writeln!(out, "M 644 inline src/part_{file}.py")?;
            write_data(out, &generator.files[file].concat())?;
        }
    }
    out.flush()
}

fn write_data(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "data {}\n{text}", text.len())
}

/// A line of Python. One in a thousand has a suppression.
fn random_line(random: &mut Random) -> String {
    let directive = if random.below(1000) == 0 {
        "  # noqa"
    } else {
        ""
    };
    let variable = format!("{}_{}", random.pick(WORDS), random.below(500));
    let function = format!("{}_{}", random.pick(WORDS), random.pick(WORDS));
    let arguments = format!("{}, {}", random.pick(WORDS), random.below(100_000));
    format!("    {variable} = {function}({arguments}){directive}\n")
}

impl Generator {
    fn new() -> Self {
        let mut random = Random::new(1);
        let mut files = Vec::new();
        for _ in 0..FILES {
            files.push(
                (0..LINES_PER_FILE)
                    .map(|_| random_line(&mut random))
                    .collect(),
            );
        }
        Self {
            random,
            files,
            message: String::new(),
            backups: Vec::new(),
        }
    }

    /// Makes the nth commit's edits, and returns the files that it changed.
    fn edit(&mut self, n: usize) -> Vec<usize> {
        let verb = ["Fix", "Rework", "Extend"][n % 3];
        self.message = format!(
            "{verb} the {} {} ({n})",
            self.random.pick(WORDS),
            self.random.pick(WORDS)
        );
        self.backups.clear();
        for _ in 0..=self.random.below(MAX_FILES_PER_COMMIT) {
            let file = self.random.below(FILES);
            let first = self.random.below(LINES_PER_FILE - MAX_LINES_PER_EDIT);
            let last = first + self.random.below(MAX_LINES_PER_EDIT);
            self.backups.push(Backup {
                file,
                lines: self.files[file].clone(),
            });
            for line in &mut self.files[file][first..=last] {
                *line = random_line(&mut self.random);
            }
        }
        self.backups.iter().map(|backup| backup.file).collect()
    }

    /// Undoes the last commit, and returns the files that this changed.
    fn revert(&mut self) -> Vec<usize> {
        self.message = format!(
            "Revert \"{}\"\n\nIt broke the {}.",
            self.message,
            self.random.pick(WORDS)
        );
        let mut changed = Vec::new();
        // The last edit is undone first, since a commit may have edited one file twice.
        while let Some(Backup { file, lines }) = self.backups.pop() {
            self.files[file] = lines;
            changed.push(file);
        }
        changed
    }
}
