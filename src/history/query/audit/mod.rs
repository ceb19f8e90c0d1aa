//! The suppressions that a commit's files hold, each with the commit that first put it there.
//!
//! The result is cached by file, so that after a commit only the files that it changed are read.

mod origins;
mod suppression;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use self::origins::{Origins, UndatedSuppression};
pub use self::suppression::{Suppression, page};
use crate::error::{Error, Result};
use crate::git::{Object, Oid, Repository, TreeFile};
use crate::history::detect::suppressions::directives::{self, Directive};
use crate::history::facts::hashes::line_hash;
use crate::history::facts::tracked_files::FileId;
use crate::history::index::IndexKey;
use crate::history::index::cache::CacheFile;
use crate::history::{CommitRange, History};
use crate::parallel;
use crate::paths::file_kind::{self, FileKind};
use crate::paths::language::Language;
use crate::text::{decode, fast_hash, quote};

const MAX_CONTENT_BYTES: usize = 200;
/// Fewer files than these are not worth another run of git.
const MIN_BATCH_FILES: usize = 50;

#[derive(Serialize, Deserialize)]
struct Audit {
    key: IndexKey,
    files: Vec<AuditedFile>,
}

#[derive(Serialize, Deserialize)]
struct AuditedFile {
    version: u64,
    suppressions: Vec<Suppression>,
}

/// A file at HEAD that may have suppressions.
struct CodeFile {
    path: String,
    blob: Oid,
    id: Option<FileId>,
    /// A hash of its path, its blob and the last commit that changed it. The commit is there
    /// because a file that returns to earlier contents has a new history.
    version: u64,
}

struct ScannedFile<'a> {
    file: &'a CodeFile,
    undated: Vec<UndatedSuppression>,
}

impl History {
    /// The oldest first. Without `pathspecs`, sample folders are left out unless `with_samples`.
    pub fn audit(&self, pathspecs: &[String], with_samples: bool) -> Result<Vec<Suppression>> {
        let files = self.current_audit()?.files;
        let mut found: Vec<Suppression> = files
            .into_iter()
            .flat_map(|file| file.suppressions)
            .collect();
        if !pathspecs.is_empty() {
            let paths = self.paths_matching(pathspecs)?;
            found.retain(|suppression| paths.contains(&suppression.file));
        } else if !with_samples {
            found.retain(|suppression| !file_kind::is_sample(&suppression.file));
        }
        found.sort_by(|a, b| (&a.since, &a.file, a.line).cmp(&(&b.since, &b.file, b.line)));
        Ok(found)
    }

    fn paths_matching(&self, pathspecs: &[String]) -> Result<HashSet<String>> {
        // The top's own path is empty, and git takes no empty pathspec.
        let pathspecs: Vec<String> = pathspecs
            .iter()
            .map(|spec| if spec.is_empty() { "." } else { spec })
            .map(str::to_owned)
            .collect();
        let paths = self.repository.files_matching(self.head(), &pathspecs)?;
        if paths.is_empty() {
            let nearest = self.nearest_path(&pathspecs[0]).unwrap_or_default();
            let hint = format!("paths start at the repository's top; the nearest is {nearest}");
            return Err(
                Error::not_found(format!("no file matches {}", pathspecs.join(", ")))
                    .with_hint(hint),
            );
        }
        Ok(paths)
    }

    fn current_audit(&self) -> Result<Audit> {
        let key = self.index.key();
        let file = if key.range == CommitRange::whole() {
            CacheFile::WholeAudit
        } else {
            CacheFile::Audit
        };
        let cached: Option<Audit> = self.cache.as_ref().and_then(|cache| cache.read(file));
        let reusable = match cached {
            Some(audit) if audit.key == *key => return Ok(audit),
            // Deepening a shallow clone may change the date of any suppression.
            Some(audit) if audit.key.shallow_hash == key.shallow_hash => audit.files,
            _ => Vec::new(),
        };
        let audit = Audit {
            key: key.clone(),
            files: self.audit_files(reusable)?,
        };
        // Older commits may still change the dates.
        if let Some(cache) = &self.cache
            && !self.is_unfinished()
        {
            cache.write(file, &audit);
        }
        Ok(audit)
    }

    fn audit_files(&self, reusable: Vec<AuditedFile>) -> Result<Vec<AuditedFile>> {
        let mut reusable: HashMap<u64, AuditedFile> = reusable
            .into_iter()
            .map(|file| (file.version, file))
            .collect();
        let mut audited = Vec::new();
        let mut unread = Vec::new();
        for file in self.code_files()? {
            match reusable.remove(&file.version) {
                Some(known) => audited.push(known),
                None => unread.push(file),
            }
        }

        let batch_size = parallel::share_of(unread.len(), MIN_BATCH_FILES);
        let mut to_date = Vec::new();
        for batch in parallel::map(unread.chunks(batch_size), |files| {
            scan_files(&self.repository, files)
        }) {
            for scanned in batch? {
                if scanned.undated.is_empty() {
                    let version = scanned.file.version;
                    audited.push(AuditedFile {
                        version,
                        suppressions: Vec::new(),
                    });
                } else {
                    to_date.push(scanned);
                }
            }
        }
        audited.extend(self.date_files(to_date)?);
        Ok(audited)
    }

    fn date_files(&self, files: Vec<ScannedFile<'_>>) -> Result<Vec<AuditedFile>> {
        // Gathering the origins goes through every commit.
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let origins = Origins::new(self);
        let dated = parallel::map(files, |ScannedFile { file, undated }| {
            let suppressions = origins.date(&file.path, file.id, &undated)?;
            Ok(AuditedFile {
                version: file.version,
                suppressions,
            })
        });
        dated.into_iter().collect()
    }

    fn code_files(&self) -> Result<Vec<CodeFile>> {
        let tracked = self.tracked_files();
        let commits_by_file = tracked.commits_by_file();
        let ids: HashMap<&str, FileId> = (0..)
            .zip(&tracked.all)
            .filter(|(_, file)| file.exists)
            .map(|(id, file)| (file.path.as_str(), id))
            .collect();
        let mut files = Vec::new();
        for TreeFile { path, blob } in self.repository.tree_files(self.head())? {
            let may_be_code = Language::of(&path).is_some() || directives::may_be_script(&path);
            if !may_be_code || !FileKind::of(&path).is_scanned() {
                continue;
            }
            let id = ids.get(path.as_str()).copied();
            let last_commit = id
                .and_then(|id| commits_by_file[id as usize].last())
                .map(|&pos| self.records().summary(pos).oid);
            let version = fast_hash(format!("{path} {blob} {last_commit:?}"));
            files.push(CodeFile {
                path,
                blob,
                id,
                version,
            });
        }
        Ok(files)
    }
}

fn scan_files<'a>(repository: &Repository, files: &'a [CodeFile]) -> Result<Vec<ScannedFile<'a>>> {
    let blobs: Vec<String> = files.iter().map(|file| file.blob.to_string()).collect();
    let mut scanned = Vec::with_capacity(files.len());
    repository.objects(&blobs, directives::MAX_FILE_BYTES, &mut |index, object| {
        let file = &files[index];
        let mut undated = Vec::new();
        if let Object::Found(bytes) = object {
            for directive in directives::in_file(&file.path, &decode::text(bytes)) {
                undated.push(to_undated(&file.path, &directive));
            }
        }
        scanned.push(ScannedFile { file, undated });
    })?;
    Ok(scanned)
}

fn to_undated(path: &str, directive: &Directive<'_>) -> UndatedSuppression {
    UndatedSuppression {
        line_hash: line_hash(directive.line),
        suppression: Suppression {
            file: path.to_owned(),
            line: directive.line_number,
            kind: directive.rule.name.to_owned(),
            test_skip: directive.rule.skips_tests(),
            content: quote::excerpt(directive.line.trim(), MAX_CONTENT_BYTES),
            since: String::new(),
            sha: String::new(),
            resilenced: 0,
        },
    }
}
