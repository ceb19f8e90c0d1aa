//! The suppressions that a commit's files hold, each with the commit that first put it there.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::commit_row::SHORT_ID;
use crate::error::{Error, Result};
use crate::git::{Object, Oid};
use crate::history::History;
use crate::history::detect::suppressions::rules;
use crate::history::facts::tracked_files::LineageId;
use crate::history::facts::{self, Sighting, SightingKind};
use crate::history::index::{Key, Pos};
use crate::parallel;
use crate::paths::file_kind::FileKind;
use crate::paths::language::Language;
use crate::text::time::{Timestamp, rough};
use crate::text::{self, budget, decode, safe};

const CACHE: &str = "audit";
const MAX_FILE: u64 = 2 << 20;
/// What these hold is not the project's own checking.
const SAMPLE_FOLDERS: &[&str] = &[
    "example",
    "examples",
    "demo",
    "demos",
    "sample",
    "samples",
    "external",
    "googletest",
    "gtest",
    "catch2",
];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suppression {
    pub file: String,
    pub line: usize,
    pub kind: String,
    pub test_skip: bool,
    pub content: String,
    /// The day and the commit. In a shallow clone it may be older than they say.
    pub since: String,
    pub sha: String,
    /// How often this idiom was added to the file after one had been removed.
    pub resilenced: u32,
}

#[derive(Serialize, Deserialize)]
struct Audited {
    key: Key,
    /// The rows of each file, by a hash of its path, its blob and the last commit that changed it.
    files: Vec<(u64, Vec<Suppression>)>,
}

/// A directive that is yet to be dated.
struct Live {
    row: Suppression,
    hash: u64,
}

/// Every sighting, in the order of the commits.
#[derive(Default)]
struct Sightings {
    by_lineage: HashMap<LineageId, Vec<(Pos, Sighting)>>,
    /// The additions of each line, in any file.
    by_line: HashMap<u64, Vec<(Pos, LineageId, SightingKind)>>,
}

impl History {
    /// The oldest first. Without `pathspecs`, sample folders are left out unless `everywhere`.
    pub fn audit(&self, pathspecs: &[String], everywhere: bool) -> Result<Vec<Suppression>> {
        let old: Option<Audited> = self.cache.as_ref().and_then(|cache| cache.read(CACHE));
        let audited = match old {
            Some(audited) if audited.key == self.index.view.key => audited,
            old => {
                let audited = self.audit_afresh(
                    old.filter(|old| old.key.shallow == self.index.view.key.shallow),
                )?;
                self.cache
                    .as_ref()
                    .inspect(|cache| cache.write(CACHE, &audited));
                audited
            }
        };
        let mut rows: Vec<Suppression> = audited
            .files
            .into_iter()
            .flat_map(|(_, rows)| rows)
            .collect();
        if !pathspecs.is_empty() {
            let pathspecs: Vec<String> = pathspecs
                .iter()
                .map(|spec| {
                    if spec.is_empty() {
                        ".".to_owned()
                    } else {
                        spec.clone()
                    }
                })
                .collect();
            let named = self.repository.files_matching(self.head(), &pathspecs)?;
            if named.is_empty() {
                let nearest = self.nearest_path(&pathspecs[0]).unwrap_or_default();
                return Err(
                    Error::new(format!("no file matches {}", pathspecs.join(", "))).with_hint(
                        format!("paths start at the repository's top; the nearest is {nearest}"),
                    ),
                );
            }
            rows.retain(|row| named.contains(&row.file));
        } else if !everywhere {
            rows.retain(|row| {
                !row.file
                    .split('/')
                    .rev()
                    .skip(1)
                    .any(|folder| SAMPLE_FOLDERS.contains(&folder))
            });
        }
        rows.sort_by(|a, b| (&a.since, &a.file, a.line).cmp(&(&b.since, &b.file, b.line)));
        Ok(rows)
    }

    fn audit_afresh(&self, old: Option<Audited>) -> Result<Audited> {
        let (records, lineages) = (self.records(), self.lineages());
        let ids: HashMap<&str, LineageId> = lineages
            .all
            .iter()
            .zip(0..)
            .filter(|(lineage, _)| lineage.exists)
            .map(|(lineage, id)| (lineage.path.as_str(), id))
            .collect();
        let mut last_change = vec![0; lineages.all.len()];
        records.positions().for_each(|pos| {
            lineages
                .of(pos)
                .iter()
                .for_each(|&id| last_change[id as usize] = pos)
        });
        let mut known: HashMap<u64, Vec<Suppression>> =
            old.into_iter().flat_map(|old| old.files).collect();
        let (mut files, mut unread) = (Vec::new(), Vec::new());
        for (path, blob) in self.repository.files_at(self.head())? {
            let is_code = Language::of(&path).is_some()
                || !path.rsplit('/').next().unwrap_or(&path).contains('.');
            if !is_code || !FileKind::of(&path).is_scanned() {
                continue;
            }
            let last = ids
                .get(path.as_str())
                .map(|&id| records.summary(last_change[id as usize]).oid);
            let key = crate::text::fast_hash(format!("{path} {blob} {last:?}"));
            match known.remove(&key) {
                Some(rows) => files.push((key, rows)),
                None => unread.push((key, path, blob)),
            }
        }
        let read = parallel::map(
            unread.chunks(unread.len().div_ceil(parallel::threads()).max(50)),
            |files| read(&self.repository, files),
        );
        let live: Vec<(u64, Vec<Live>)> = read
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        let sightings = if live.iter().all(|(_, live)| live.is_empty()) {
            Sightings::default()
        } else {
            self.sightings()
        };
        let (index, repository) = (&self.index, &self.repository);
        let dated = parallel::map(live, |(key, live)| {
            let lineage = live
                .first()
                .and_then(|first| ids.get(first.row.file.as_str()).copied());
            Ok((key, sightings.date(live, lineage, index, repository)?))
        });
        files.extend(dated.into_iter().collect::<Result<Vec<_>>>()?);
        Ok(Audited {
            key: self.index.view.key.clone(),
            files,
        })
    }

    fn sightings(&self) -> Sightings {
        let mut all = Sightings::default();
        for pos in self.records().positions() {
            for (&lineage, change) in self
                .lineages()
                .of(pos)
                .iter()
                .zip(self.records().changes(pos))
            {
                for sighting in change.directives {
                    if sighting.kind != SightingKind::Dropped {
                        all.by_line.entry(sighting.line).or_default().push((
                            pos,
                            lineage,
                            sighting.kind,
                        ));
                    }
                    all.by_lineage
                        .entry(lineage)
                        .or_default()
                        .push((pos, sighting));
                }
            }
        }
        all
    }
}

fn read(
    repository: &crate::git::Repository,
    files: &[(u64, String, Oid)],
) -> Result<Vec<(u64, Vec<Live>)>> {
    let mut all = Vec::new();
    repository.objects(
        &files
            .iter()
            .map(|(.., blob)| blob.to_string())
            .collect::<Vec<_>>(),
        MAX_FILE,
        &mut |at, object| {
            let (key, path, _) = &files[at];
            let text = if let Object::Found(bytes) = object {
                decode::text(bytes)
            } else {
                "".into()
            };
            let found = Language::of_file(path, &text)
                .map(|language| rules::find(&text, language, FileKind::of(path) == FileKind::Test))
                .unwrap_or_default();
            let live = found.into_iter().map(|found| Live {
                hash: facts::line_hash(found.line).0,
                row: Suppression {
                    file: path.clone(),
                    line: found.index + 1,
                    kind: found.idiom.name.to_owned(),
                    test_skip: found.idiom.skips_tests(),
                    content: budget::cut(found.line.trim(), 200).into_owned(),
                    since: String::new(),
                    sha: String::new(),
                    resilenced: 0,
                },
            });
            all.push((*key, live.collect()));
        },
    )?;
    Ok(all)
}

impl Sightings {
    /// Blame is asked only where the index cannot tell: about lines that are alike, or older than the window.
    fn date(
        &self,
        live: Vec<Live>,
        lineage: Option<LineageId>,
        index: &crate::history::Index,
        repository: &crate::git::Repository,
    ) -> Result<Vec<Suppression>> {
        let records = index.records();
        let of_file = lineage
            .and_then(|lineage| self.by_lineage.get(&lineage))
            .map_or(&[][..], Vec::as_slice);
        let additions = |live: &Live| -> Vec<(Pos, SightingKind)> {
            let all = self.by_line.get(&live.hash).into_iter().flatten();
            all.filter(|(_, id, _)| Some(*id) == lineage)
                .map(|(pos, _, kind)| (*pos, *kind))
                .collect()
        };
        let is_clear = |live: &Live| {
            Some(additions(live)).is_some_and(|all| {
                all.first()
                    .is_some_and(|(first, _)| all.iter().all(|(pos, _)| pos == first))
            })
        };
        let unclear: Vec<usize> = live
            .iter()
            .filter(|live| !is_clear(live))
            .map(|live| live.row.line)
            .collect();
        let blamed = match live.first().filter(|_| !unclear.is_empty()) {
            Some(first) => repository.blame(&index.view.key.head, &first.row.file, &unclear)?,
            None => HashMap::new(),
        };
        let date = |live: Live| {
            let blamed = blamed.get(&live.row.line);
            let is_meant = |(pos, _): &(Pos, SightingKind)| {
                blamed.is_none_or(|(commit, _)| records.summary(*pos).oid == commit.as_str())
            };
            let origin = additions(&live)
                .into_iter()
                .find(is_meant)
                .map(|(pos, kind)| records.summary(self.origin(pos, kind, lineage)));
            let (sha, since) = origin
                .map(|summary| (summary.oid, summary.day))
                .or(blamed.map(|(commit, day)| (commit.as_str(), day.as_str())))
                .unwrap_or_default();
            let same = of_file
                .iter()
                .filter(|(_, sighting)| sighting.idiom == live.row.kind);
            let after_removal =
                same.skip_while(|(_, sighting)| sighting.kind != SightingKind::Dropped);
            let resilenced = after_removal
                .filter(|(_, sighting)| sighting.kind == SightingKind::New)
                .count() as u32;
            Suppression {
                since: since.to_owned(),
                sha: format!("{sha:.SHORT_ID$}"),
                resilenced,
                ..live.row
            }
        };
        Ok(live.into_iter().map(date).collect())
    }

    /// Follows a directive back through moves and edits.
    fn origin(&self, mut pos: Pos, mut kind: SightingKind, mut lineage: Option<LineageId>) -> Pos {
        while let SightingKind::Kept(line) = kind {
            let earlier = self
                .by_line
                .get(&line)
                .into_iter()
                .flatten()
                .filter(|(before, ..)| *before < pos);
            let Some(&(before, id, their_kind)) =
                earlier.max_by_key(|(before, id, _)| (Some(*id) == lineage, *before))
            else {
                break;
            };
            (pos, kind, lineage) = (before, their_kind, Some(id));
        }
        pos
    }
}

impl Suppression {
    pub fn time(&self) -> Option<Timestamp> {
        Some(Timestamp(
            chrono::NaiveDate::parse_from_str(&self.since, "%Y-%m-%d")
                .ok()?
                .and_hms_opt(0, 0, 0)?
                .and_utc()
                .timestamp(),
        ))
    }
}

/// A total, and the oldest `most` rows.
pub fn page(rows: &[Suppression], most: usize, now: Timestamp) -> String {
    let skips = rows.iter().filter(|row| row.test_skip).count();
    let mut page = format!(
        "{}, of which {skips} skip tests\n",
        text::count(rows.len() as u64, "live suppression")
    );
    let mut shown = 0;
    for row in rows.iter().take(most) {
        let age = row
            .time()
            .map(|time| rough(now.0 - time.0))
            .unwrap_or_default();
        let again = if row.resilenced > 0 {
            format!(", silenced again {}×", row.resilenced)
        } else {
            String::new()
        };
        let line = format!(
            "{}:{} {} since {} ({age}, {}{again})\n",
            budget::cut_start(&safe::one_line(&row.file), 120),
            row.line,
            row.kind,
            row.since,
            row.sha
        );
        if page.len() + line.len() + 60 > super::page::PAGE_BYTES {
            break;
        }
        (page, shown) = (page + &line, shown + 1);
    }
    if shown < rows.len() {
        format!(
            "{page}{} newer left out; `ctxlog history audit --json` prints all\n",
            rows.len() - shown
        )
    } else {
        page
    }
}
