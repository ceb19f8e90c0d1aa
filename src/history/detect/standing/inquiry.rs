//! What is to be asked of HEAD about one attempt, and in which files.

use std::cmp::Reverse;

use super::contents::Wanted;
use super::names::Name;
use super::restored::RestoredLines;
use super::versions::Requirement;
use super::{Case, subject};
use crate::git::TreeFile;
use crate::history::detect::reverts::CommitGraph;
use crate::history::facts::hashes::PackedHashes;
use crate::history::facts::tracked_files::{FileId, TrackedChange, blob_of};
use crate::paths::file_kind::FileKind;
use crate::paths::file_name;
use crate::text::fast_hash;

/// Only the files that lost most to a revert are read, and a few that later commits added most to.
const MAX_OWN_FILES: usize = 8;
const MAX_FILES_OF_LATER_COMMIT: usize = 2;

pub struct Inquiry<'a> {
    revert_id: &'a str,
    subject: &'a str,
    pub files: Vec<AskedFile<'a>>,
    pub names: &'a [Name],
    pub topic: Vec<u64>,
    introduced: Vec<&'a str>,
    /// `None` unless the attempt was about versions.
    pub requirements: Option<Vec<Requirement>>,
    edited_lines: Option<&'a RestoredLines>,
    pub is_stated: bool,
    pub has_parallel_reland: bool,
}

/// A file has more than one object if it was split, or if its name at the time is not known.
#[derive(Default)]
pub struct AskedFile<'a> {
    /// Git's names for it as the revert left it, and at HEAD.
    pub then: Vec<String>,
    pub now: Vec<String>,
    is_manifest: bool,
    removed_lines: PackedHashes<'a>,
    restored_lines: PackedHashes<'a>,
}

impl<'a> Inquiry<'a> {
    pub fn new<'records: 'a>(
        graph: &CommitGraph<'records>,
        case: &'a Case,
        head_files: &[TreeFile],
    ) -> Self {
        let subject = case.subject(graph);
        let facts = case.facts.last();
        let mut inquiry = Self {
            revert_id: graph.records.summary(case.revert()).oid,
            subject,
            files: Vec::new(),
            names: &case.sequels.names,
            topic: subject::topic(subject),
            introduced: subject::introduced_names(subject),
            requirements: case.requirements(graph),
            edited_lines: facts.map(|facts| &facts.restored),
            is_stated: case.chain().is_stated(graph.records),
            has_parallel_reland: case.linked.parallel_reland.is_some(),
        };
        inquiry.add_code(graph, case, head_files);
        if inquiry.requirements.is_some() {
            inquiry.add_manifests(graph, case, head_files);
        }
        inquiry
    }

    fn add_code<'records: 'a>(
        &mut self,
        graph: &CommitGraph<'records>,
        case: &Case,
        head_files: &[TreeFile],
    ) {
        let own_changes = own_changes(graph, case);
        for (index, id) in files_of(graph, case).into_iter().enumerate() {
            let mut file = AskedFile::default();
            if let Some(own) = own_changes.get(index) {
                file.removed_lines = own.change.removed_lines;
                file.restored_lines = own.change.added_lines;
            }
            // Git is given one object's name to a line, so a path with a break cannot be asked for.
            for name in graph.files.get(id).names().filter(|it| !it.contains('\n')) {
                file.then.push(format!("{}:{name}", self.revert_id));
                file.now
                    .extend(blob_of(head_files, name).map(ToString::to_string));
            }
            if file.now.is_empty() {
                file.then.clear();
            }
            self.files.push(file);
        }
    }

    fn add_manifests(&mut self, graph: &CommitGraph<'_>, case: &Case, head_files: &[TreeFile]) {
        let mut changes = graph.tracked_changes(case.revert());
        changes.retain(|it| !matches!(it.change.kind, FileKind::Doc | FileKind::Test));
        changes.sort_by_key(|it| (it.change.kind != FileKind::Config, it.change.kind));
        for tracked in changes.iter().take(MAX_OWN_FILES) {
            // A workspace keeps its members' versions in the file of that name at its top.
            let path = graph.files.get(tracked.file).path.as_str();
            let blobs = [path, file_name(path)].map(|name| blob_of(head_files, name));
            for blob in blobs.into_iter().flatten() {
                self.files.push(AskedFile {
                    now: vec![blob.to_string()],
                    is_manifest: true,
                    ..AskedFile::default()
                });
            }
        }
    }

    pub fn wanted_in(&self, file: usize) -> Wanted<'_> {
        let file = &self.files[file];
        let mut wanted = Wanted {
            removed_lines: file.removed_lines,
            restored_lines: file.restored_lines,
            topic: &self.topic,
            ..Wanted::default()
        };
        if file.is_manifest {
            wanted.requirements = self.requirements.as_deref().unwrap_or_default();
        } else {
            wanted.names = self.names;
            wanted.introduced = &self.introduced;
            wanted.edited_lines = self.edited_lines;
        }
        wanted
    }

    /// It is the same for as long as the answer is.
    pub fn hash(&self) -> u64 {
        let objects: Vec<_> = self.files.iter().map(|it| [&it.then, &it.now]).collect();
        let evidence = (
            self.revert_id,
            self.subject,
            objects,
            self.names,
            &self.requirements,
            self.is_stated,
            self.has_parallel_reland,
        );
        fast_hash(postcard::to_allocvec(&evidence).expect("text and numbers serialize"))
    }
}

/// The files that an inquiry begins with: the revert's own, and then those in
/// which its names may have come back.
pub fn files_of(graph: &CommitGraph<'_>, case: &Case) -> Vec<FileId> {
    let mut files: Vec<FileId> = own_changes(graph, case).iter().map(|it| it.file).collect();
    for &pos in &case.sequels.naming {
        let mut changes = graph.tracked_changes(pos);
        changes.retain(|it| it.change.kind == FileKind::Src && !files.contains(&it.file));
        changes.sort_by_key(|it| Reverse(it.change.added_lines.total_weight()));
        let largest = changes.iter().take(MAX_FILES_OF_LATER_COMMIT);
        files.extend(largest.map(|it| it.file));
    }
    files
}

fn own_changes<'a>(graph: &CommitGraph<'a>, case: &Case) -> Vec<TrackedChange<'a>> {
    let mut changes = graph.tracked_changes(case.revert());
    changes.retain(|it| it.change.has_effect());
    // Tests and docs count only if the revert changed nothing else.
    if changes.iter().any(|it| it.change.kind.is_core()) {
        changes.retain(|it| it.change.kind.is_core());
    }
    changes.sort_by_key(|it| Reverse(it.change.removed_lines.total_weight()));
    changes.truncate(MAX_OWN_FILES);
    changes
}
