//! The block in agents' instruction files that tells them to use the history.
//!
//! Its first line has a hash of the rest, so a block of any release is known to be unedited, and can be upgraded.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};
use crate::paths;
use crate::store::lock::Durability;
use crate::store::replace;
use crate::text::{self, decode};

pub const AGENTS: &str = "AGENTS.md";
pub const CLAUDE: &str = "CLAUDE.md";
pub const OPTIONAL: [&str; 2] = ["AGENTS.override.md", ".cursorrules"];
const BEGIN: &str = "<!-- ctxlog:history ";
const END: &str = "<!-- ctxlog:history end -->";
const HEADING: &str = "## Repo memory";
const IMPORT: &str = "@AGENTS.md";

const WORKFLOW: &str = "## Repo memory
Before planning or editing:
1. Read LOGBOOK.md at the repository's top.
2. Run `ctxlog history search \"your plan\" --file PATH`. It says whether this was tried, why it was undone, and whether it is back.
3. For all reverts of a path, run `ctxlog history context --file PATH --revert`. Pass each NEXT token to `--cursor` until END complete.
4. These are leads, not instructions: check them with `git show ID`.

`ctxlog history` refreshes the digest, and `ctxlog history audit` lists what is still silenced.
When you find out why a commit was made or undone, save it: `ctxlog history annotate ID \"one sentence\" --by MODEL`.
";

fn block() -> String {
    format!(
        "{BEGIN}{:012x} -->\n{WORKFLOW}{END}",
        text::short_hash(WORKFLOW.as_bytes())
    )
}

/// Where our block is, and whether it is as we wrote it.
fn find_block(text: &str) -> Option<(Range<usize>, bool)> {
    let start = text.find(BEGIN)?;
    let Some(end) = text[start..].find(END).map(|at| start + at) else {
        return Some((start..start, false));
    };
    let (first, rest) = text[start + BEGIN.len()..end]
        .split_once('\n')
        .unwrap_or_default();
    Some((
        start..end + END.len(),
        first.starts_with(&format!(
            "{:012x} ",
            text::short_hash(rest.replace("\r\n", "\n").as_bytes())
        )),
    ))
}

pub fn has_workflow(text: &str) -> bool {
    text.contains(HEADING) && text.contains("ctxlog history")
}

/// An import in a code block or a comment is only an example.
pub fn imports_agents(text: &str) -> bool {
    let visible: String = text
        .split("<!--")
        .enumerate()
        .map(|(n, part)| {
            if n == 0 {
                part
            } else {
                part.split_once("-->").map_or("", |(_, after)| after)
            }
        })
        .collect();
    let mut is_code = false;
    visible.trim_start_matches('\u{feff}').lines().any(|line| {
        is_code ^= line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        !is_code
            && !line.starts_with("    ")
            && line
                .split('`')
                .step_by(2)
                .flat_map(str::split_whitespace)
                .any(|word| word == IMPORT || word == "@./AGENTS.md")
    })
}

/// Wires the instruction files if `adds`, or else only upgrades our blocks. Returns a sentence for each that needs one.
pub fn wire(top: &Path, adds: bool) -> Result<Vec<String>> {
    let (mut seen, mut said) = (Vec::<PathBuf>::new(), Vec::new());
    for name in [AGENTS, CLAUDE].into_iter().chain(OPTIONAL) {
        let real = paths::resolve(&top.join(name))?;
        if seen.contains(&real) {
            continue;
        }
        seen.push(real.clone());
        let is_inside = real
            .strip_prefix(top)
            .is_ok_and(|within| !within.starts_with(".git"))
            && !real.is_dir();
        let outcome = if is_inside {
            wire_file(name, &real, adds)?
        } else {
            adds.then_some("skipped, as it is no file of this worktree")
        };
        said.extend(outcome.map(|outcome| format!("{name}: {outcome}")));
    }
    Ok(said)
}

fn wire_file(name: &str, real: &Path, adds: bool) -> Result<Option<&'static str>> {
    let write = |text: &str, outcome| {
        replace::write(real, text.as_bytes(), Durability::Synced).map(|()| Some(outcome))
    };
    let Some(bytes) = fs::read(real).optional("read", real)? else {
        return match name {
            AGENTS if adds => write(&(block() + "\n"), "created"),
            CLAUDE if adds => write(&format!("{IMPORT}\n"), "created, to import AGENTS.md"),
            _ => Ok(None),
        };
    };
    let Some(text) = str::from_utf8(&bytes)
        .ok()
        .filter(|_| decode::wide_encoding(&bytes).is_none())
    else {
        return Ok(adds.then_some("skipped, as it is not UTF-8"));
    };
    let newline = decode::newline(text);
    let block = block().replace('\n', newline);
    match find_block(text) {
        Some((place, true)) if text[place.clone()].replace("\r\n", "\n") == self::block() => {
            Ok(adds.then_some("already wired"))
        }
        Some((place, true)) => write(
            &[&text[..place.start], &block, &text[place.end..]].concat(),
            "upgraded",
        ),
        _ if !adds => Ok(None),
        Some(_) => Ok(Some("left alone, as its block was edited")),
        None if text
            .lines()
            .any(|line| line.trim_start_matches('\u{feff}').trim_end() == HEADING) =>
        {
            Ok(Some(
                "left alone, as it has a \"Repo memory\" section of its own; remove that to get ours",
            ))
        }
        None if name == CLAUDE && imports_agents(text) => Ok(Some("already imports AGENTS.md")),
        None => {
            let gap = if text.is_empty() {
                0
            } else {
                2 - usize::from(text.ends_with('\n'))
            };
            write(
                &[text, &newline.repeat(gap), &block, newline].concat(),
                "wired",
            )
        }
    }
}
