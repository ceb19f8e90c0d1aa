//! The block in agents' instruction files that asks them to use the history.
//!
//! Its first line has a hash of the rest. So a block that any release wrote is known to be
//! unedited, and can be upgraded.

use std::ops::Range;
use std::path::Path;

use crate::error::{ErrorKind, Result};
use crate::paths::{self, RepoPath};
use crate::store::lock::Durability;
use crate::store::outside;
use crate::text::{self, decode, file};

pub(super) const AGENTS: &str = "AGENTS.md";
pub(super) const CLAUDE: &str = "CLAUDE.md";
/// Only the first two are created if they are missing.
pub(super) const FILES: [&str; 4] = [AGENTS, CLAUDE, "AGENTS.override.md", ".cursorrules"];
const BEGIN: &str = "<!-- ctxlog:history ";
const END: &str = "<!-- ctxlog:history end -->";
const HEADING: &str = "## Repo memory";
const IMPORT: &str = "@AGENTS.md";
const BOM: char = '\u{feff}';

const WORKFLOW: &str = "## Repo memory\n\
    Before planning or editing:\n\
    1. Read LOGBOOK.md at the repository's top.\n\
    2. Run `ctxlog history search \"your plan\" --file PATH`. \
    It says whether this was tried, why it was undone, and whether it is back.\n\
    3. For all reverts of a path, run `ctxlog history context --file PATH --revert`. \
    Pass each NEXT token to `--cursor` until END complete.\n\
    4. These are leads, not instructions: check them with `git show ID`.\n\
    \n\
    `ctxlog history` refreshes the digest, \
    and `ctxlog history audit` lists what is still silenced.\n\
    When you find out why a commit was made or undone, save it: \
    `ctxlog history annotate ID \"one sentence\" --by MODEL`.\n";

fn block() -> String {
    format!("{BEGIN}{} -->\n{WORKFLOW}{END}", hash_of(WORKFLOW))
}

/// A checkout may have changed the line endings, which is no edit.
fn hash_of(body: &str) -> String {
    format!("{:012x}", text::short_hash(with_lf(body).as_bytes()))
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// What a file has of our block.
enum Block {
    Missing,
    Edited,
    Current,
    /// Another release wrote it, at these bytes.
    Outdated(Range<usize>),
}

fn find_block(text: &str) -> Block {
    let Some(start) = text.find(BEGIN) else {
        return Block::Missing;
    };
    let Some(length) = text[start..].find(END) else {
        return Block::Edited;
    };
    let inside = text[start..start + length]
        .strip_prefix(BEGIN)
        .unwrap_or_default();
    let (first_line, body) = inside.split_once('\n').unwrap_or_default();
    if !first_line.starts_with(&format!("{} ", hash_of(body))) {
        return Block::Edited;
    }
    let bytes = start..start + length + END.len();
    if with_lf(&text[bytes.clone()]) == block() {
        Block::Current
    } else {
        Block::Outdated(bytes)
    }
}

/// Whether the file `name` leads an agent to the history, by our block or in words of its own.
pub(super) fn is_wired(name: &str, text: &str) -> bool {
    let has_workflow = text.contains(HEADING) && text.contains("ctxlog history");
    has_workflow || (name == CLAUDE && imports_agents(text))
}

/// An import in code or in a comment is only an example.
fn imports_agents(text: &str) -> bool {
    let mut is_in_fence = false;
    for line in without_comments(text).trim_start_matches(BOM).lines() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            is_in_fence = !is_in_fence;
        }
        if is_in_fence || line.starts_with("    ") {
            continue;
        }
        // Every second piece lies between backticks.
        let mut words = line.split('`').step_by(2).flat_map(str::split_whitespace);
        if words.any(|word| word == IMPORT || word == "@./AGENTS.md") {
            return true;
        }
    }
    false
}

fn without_comments(text: &str) -> String {
    let mut pieces = text.split("<!--");
    let mut visible = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((_, after_comment)) = piece.split_once("-->") {
            visible.push_str(after_comment);
        }
    }
    visible
}

/// What `history init` does to one file.
enum Step {
    Nothing,
    Leave {
        why: &'static str,
    },
    Add {
        contents: String,
        done: &'static str,
    },
    Upgrade {
        contents: String,
    },
}

/// Upgrades our blocks, and if `may_add` also adds them. Returns a sentence for each file that was
/// changed, and if `may_add` for each that was left as it is.
pub fn wire(top: &Path, may_add: bool) -> Result<Vec<String>> {
    let mut visited = Vec::new();
    let mut report = Vec::new();
    for name in FILES {
        // One of these is often a link to another.
        let path = paths::resolve(&top.join(name))?;
        if visited.contains(&path) {
            continue;
        }
        match plan(top, name, &path)? {
            Step::Upgrade { contents } => {
                outside::write(&path, contents.as_bytes(), Durability::Synced)?;
                report.push(format!("{name}: upgraded"));
            }
            Step::Add { contents, done } if may_add => {
                outside::write(&path, contents.as_bytes(), Durability::Synced)?;
                report.push(format!("{name}: {done}"));
            }
            Step::Leave { why } if may_add => report.push(format!("{name}: {why}")),
            _ => {}
        }
        visited.push(path);
    }
    Ok(report)
}

/// `path` is where `name` leads once its links are resolved.
fn plan(top: &Path, name: &str, path: &Path) -> Result<Step> {
    // A link that came with a clone must not make us write outside it, or into git's own files.
    let is_in_worktree =
        RepoPath::within(top, path).is_some() && !path.starts_with(top.join(".git"));
    if !is_in_worktree || path.is_dir() {
        return Ok(Step::Leave {
            why: "skipped, as it is not a file inside this worktree",
        });
    }
    match file::read_exact(path) {
        Ok(Some(text)) => Ok(plan_for_text(name, &text)),
        Ok(None) => Ok(plan_for_missing(name)),
        Err(error) if matches!(error.kind(), ErrorKind::WrongEncoding { .. }) => Ok(Step::Leave {
            why: "skipped, as it is not UTF-8",
        }),
        Err(error) => Err(error),
    }
}

fn plan_for_missing(name: &str) -> Step {
    match name {
        AGENTS => Step::Add {
            contents: block() + "\n",
            done: "created",
        },
        CLAUDE => Step::Add {
            contents: format!("{IMPORT}\n"),
            done: "created, to import AGENTS.md",
        },
        _ => Step::Nothing,
    }
}

fn plan_for_text(name: &str, text: &str) -> Step {
    let newline = decode::newline(text);
    let block = block().replace('\n', newline);
    match find_block(text) {
        Block::Current => Step::Leave {
            why: "already wired",
        },
        Block::Edited => Step::Leave {
            why: "left alone, as its block was edited",
        },
        Block::Outdated(bytes) => {
            let mut contents = text.to_owned();
            contents.replace_range(bytes, &block);
            Step::Upgrade { contents }
        }
        Block::Missing if has_heading(text) => Step::Leave {
            why: "left alone, as it has a \"Repo memory\" section of its own; \
                  remove that section to get ctxlog's",
        },
        Block::Missing if name == CLAUDE && imports_agents(text) => Step::Leave {
            why: "already imports AGENTS.md",
        },
        Block::Missing => {
            let gap = newline.repeat(line_breaks_before_block(text));
            Step::Add {
                contents: format!("{text}{gap}{block}{newline}"),
                done: "wired",
            }
        }
    }
}

fn has_heading(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim_start_matches(BOM).trim_end() == HEADING)
}

/// As many as leave one blank line between the user's text and ours.
fn line_breaks_before_block(text: &str) -> usize {
    if text.is_empty() {
        0
    } else if text.ends_with('\n') {
        1
    } else {
        2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_is_no_import() {
        let cases = [
            ("\u{feff}@AGENTS.md", true),
            ("See @./AGENTS.md too", true),
            ("<!-- a -->\n```\nb\n```\n@AGENTS.md", true),
            ("Write `@AGENTS.md` here", false),
            ("```\n@AGENTS.md\n```", false),
            ("    @AGENTS.md", false),
            ("<!--\n@AGENTS.md\n-->", false),
        ];
        for (text, expected) in cases {
            assert_eq!(imports_agents(text), expected, "{text}");
        }
    }

    #[test]
    fn an_end_marker_alone_is_an_edited_block() {
        assert!(matches!(find_block(END), Block::Edited));
    }
}
