//! Reading trees and objects as they are stored, with no filters or replacements.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};

use chrono::{DateTime, FixedOffset};

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::text::decode;

/// An object's contents, if they can be had.
pub enum Object<'a> {
    Found(&'a [u8]),
    Missing,
    TooLarge,
}

impl Repository {
    /// A commit's object, as it is stored: its header, a blank line and its message.
    pub fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>> {
        self.git("cat-file commit").arg(commit).bytes()
    }

    /// Hands over each object in turn, with its place in `names`. A name has no line break.
    pub fn objects(
        &self,
        names: &[String],
        most_bytes: u64,
        each: &mut dyn FnMut(usize, Object<'_>),
    ) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        self.git("cat-file --batch --buffer")
            .input(names.join("\n") + "\n")
            .stream(|output| {
                let (mut header, mut contents) = (String::new(), Vec::new());
                for at in 0..names.len() {
                    header.clear();
                    contents.clear();
                    output.read_line(&mut header)?;
                    match header
                        .trim_end()
                        .rsplit(' ')
                        .next()
                        .and_then(|size| size.parse::<u64>().ok())
                    {
                        None => each(at, Object::Missing),
                        Some(size) if size > most_bytes => {
                            io::copy(&mut output.take(size + 1), &mut io::sink())?;
                            each(at, Object::TooLarge);
                        }
                        Some(size) => {
                            output.take(size + 1).read_to_end(&mut contents)?;
                            each(
                                at,
                                Object::Found(&contents[..contents.len().saturating_sub(1)]),
                            );
                        }
                    }
                }
                Ok(())
            })
    }

    /// The path and blob of each file in a commit, sorted by path.
    pub fn files_at(&self, commit: &Oid) -> Result<Vec<(String, Oid)>> {
        let listing = self.git("ls-tree -r -z --full-tree").arg(commit).bytes()?;
        let file = |record: &[u8]| {
            let record = decode::lossy(record);
            let (fields, path) = record.split_once('\t')?;
            Some((path.to_owned(), fields.rsplit(' ').next()?.parse().ok()?))
        };
        let mut files: Vec<_> = listing.split(|&byte| byte == 0).filter_map(file).collect();
        files.sort();
        Ok(files)
    }

    /// The paths in a commit that git's pathspecs match.
    pub fn files_matching(&self, commit: &Oid, pathspecs: &[String]) -> Result<HashSet<String>> {
        let empty = self.git("hash-object -t tree --stdin").text()?;
        let names = self
            .git("diff-tree -r -z --name-only")
            .arg(empty)
            .arg(commit)
            .arg("--")
            .args(pathspecs)
            .text()?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    /// For each of these line numbers, the commit that wrote the line and its author's day.
    pub fn blame(
        &self,
        commit: &Oid,
        path: &str,
        lines: &[usize],
    ) -> Result<HashMap<usize, (Oid, String)>> {
        let git = self
            .git("blame --line-porcelain -w --no-textconv --ignore-revs-file=")
            .args(lines.iter().map(|line| format!("-L{line},{line}")));
        let (mut blamed, mut current, mut time) = (HashMap::new(), None, 0);
        for line in git.arg(commit).arg("--").arg(path).text()?.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["author-time", seconds] => time = seconds.parse().unwrap_or(0),
                ["author-tz", zone] => {
                    let utc = DateTime::from_timestamp(time, 0).unwrap_or_default();
                    let day = zone
                        .parse::<FixedOffset>()
                        .map_or(utc.date_naive(), |zone| {
                            utc.with_timezone(&zone).date_naive()
                        });
                    blamed.extend(
                        current
                            .take()
                            .map(|(number, commit)| (number, (commit, day.to_string()))),
                    );
                }
                [commit, _, number, ..] => {
                    current = number.parse().ok().zip(commit.parse().ok()).or(current)
                }
                _ => {}
            }
        }
        Ok(blamed)
    }

    /// The commit that a user's word names.
    pub fn commit_named(&self, name: &str) -> Result<Oid> {
        let found = self
            .git("rev-parse --verify --quiet --end-of-options")
            .arg(format!("{name}^{{commit}}"))
            .oids();
        found.ok().and_then(|mut oids| oids.pop()).ok_or_else(|| {
            Error::new(format!("{name:?} names no commit, or more than one"))
                .with_hint("`git log --oneline` lists them")
        })
    }

    /// The commits at which a shallow clone is cut off.
    pub fn shallow_boundary(&self) -> String {
        std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }

    pub fn is_partial_clone(&self) -> bool {
        let packs = std::fs::read_dir(self.common_dir.join("objects/pack"))
            .into_iter()
            .flatten()
            .flatten();
        packs.into_iter().any(|file| {
            file.path()
                .extension()
                .is_some_and(|ending| ending == "promisor")
        })
    }
}
