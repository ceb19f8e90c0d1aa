//! Reading the files in which a release's surface is recorded.

use std::fs;
use std::path::PathBuf;

use crate::support::fixtures::FIXTURES;
use crate::support::sandbox::Sandbox;

pub struct Surface {
    pub name: String,
    folder: PathBuf,
}

/// A line that is not indented, and the indented ones below it.
pub struct Block {
    pub head: String,
    pub lines: Vec<String>,
}

impl Surface {
    /// The surface of every release.
    pub fn all() -> Vec<Self> {
        let mut surfaces = Vec::new();
        for entry in fs::read_dir(FIXTURES).unwrap() {
            let entry = entry.unwrap();
            let name = entry.file_name().into_string().unwrap();
            if name.starts_with("surface-") {
                let folder = entry.path();
                surfaces.push(Self { name, folder });
            }
        }
        assert!(!surfaces.is_empty());
        surfaces
    }

    /// A project that the release's own commands have filled.
    pub fn project(&self) -> Sandbox {
        Sandbox::with_history(&self.read("project.sh"))
    }

    /// The blocks of one of its files. Empty lines and comments are passed over.
    pub fn blocks(&self, file: &str) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for line in self.read(file).lines() {
            if let Some(indented) = line.strip_prefix("  ") {
                blocks.last_mut().unwrap().lines.push(indented.to_owned());
            } else if !line.is_empty() && !line.starts_with('#') {
                blocks.push(Block {
                    head: line.to_owned(),
                    lines: Vec::new(),
                });
            }
        }
        assert!(!blocks.is_empty(), "{}/{file} is empty", self.name);
        blocks
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }
}

/// Fails with all that is broken, so that one run shows it.
#[track_caller]
pub fn assert_none_broken(broken: &[String]) {
    assert!(
        broken.is_empty(),
        "this worked in a release, and must go on working:\n{}",
        broken.join("\n")
    );
}
