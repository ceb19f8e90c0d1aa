//! The copy's housekeeping, for the files that no command has looked at.
//!
//! There is no daemon, so a sweep rides on the first link of a file, at most once a day. It links
//! the files that an earlier release wrote, notices those that are gone, and removes what has
//! expired.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::{CURRENT_DIR, FORMER_DIR, KEPT_LOCAL_DIRS, KeptFile, SafetyCopy};
use crate::error::Result;
use crate::paths;
use crate::platform;
use crate::store::durability::Durability;
use crate::store::replace;
use crate::text::time::{self, Timestamp};

/// The file whose time says when the last sweep began.
const STAMP: &str = "swept";
const INTERVAL: Duration = time::days(1);

/// How long each step may go on. That covers some thousands of files; of more, each sweep takes
/// another part.
const STEP_TIME: Duration = Duration::from_millis(40);

/// A step does this many files however slow the machine is, so that a small store is always done.
const MIN_FILES: usize = 200;

impl SafetyCopy {
    /// Sweeps, unless that was done within the last day.
    pub fn sweep_if_due(&self) -> Result<()> {
        let stamp = self.dir.join(STAMP);
        let last_sweep = fs::metadata(&stamp).and_then(|metadata| metadata.modified());
        if last_sweep.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < INTERVAL)) {
            return Ok(());
        }
        // The stamp goes first, so that of many writers only the first few do the work.
        replace::write(&stamp, b"", Durability::Cached)?;

        self.link_unlinked_files();
        let now = Timestamp::from(SystemTime::now());
        self.walk_tree(FORMER_DIR, &|file| {
            file.former().expire(now)?;
            Ok(())
        });
        // A version's time starts to run only once it has been retired.
        self.walk_tree(CURRENT_DIR, &|file| {
            if file.is_only_in_copy() {
                file.retire_link()?;
            }
            Ok(())
        });
        Ok(())
    }

    fn walk_tree(&self, tree: &'static str, visit: Visit<'_>) {
        let mut walk = Walk::new(self, Some(tree));
        let _ = walk.visit_all(&self.dir.join(tree), visit);
    }

    /// Visits the shards that are in the store, as far as the time allows.
    pub fn walk_shards(&self, visit: Visit<'_>) {
        let _ = Walk::new(self, None).visit_all(&self.shards_dir, visit);
    }

    /// Links the files that the copy has nothing of, as far as the time allows.
    pub fn link_unlinked_files(&self) {
        let mut folders = vec![self.shards_dir.clone()];
        folders.extend(KEPT_LOCAL_DIRS.iter().map(|dir| self.local_dir.join(dir)));
        let mut walk = Walk::new(self, None);
        for folder in folders {
            if walk.visit_all(&folder, &link_if_unknown).is_break() {
                break;
            }
        }
    }
}

/// A file that the copy has some version of is left to its next command, which locks it.
fn link_if_unknown(file: &KeptFile) -> Result<()> {
    // An empty file has nothing to keep, and may be one that git is about to fill.
    let metadata = file.path().symlink_metadata();
    let has_contents = metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    if has_contents && !file.link().exists() && !file.former().dir().exists() {
        file.add_link()?;
    }
    Ok(())
}

type Visit<'a> = &'a dyn Fn(&KeptFile) -> Result<()>;

/// A walk through the store or one of the copy's trees, which ends when its time is up.
struct Walk<'a> {
    copy: &'a SafetyCopy,
    /// The name of the tree, or `None` for the store.
    tree: Option<&'static str>,
    deadline: Instant,
    visited: usize,
}

impl<'a> Walk<'a> {
    fn new(copy: &'a SafetyCopy, tree: Option<&'static str>) -> Self {
        Self {
            copy,
            tree,
            deadline: Instant::now() + STEP_TIME,
            visited: 0,
        }
    }

    /// A file or folder that fails is passed over, and is tried again by the next sweep.
    fn visit_all(&mut self, dir: &Path, visit: Visit<'_>) -> ControlFlow<()> {
        let mut entries = paths::entries(dir).unwrap_or_default();
        // Starting anywhere gives each file its turn, also where no sweep gets through all.
        let first = platform::random() as usize % entries.len().max(1);
        entries.rotate_left(first);
        for entry in entries {
            self.visited += 1;
            if self.visited > MIN_FILES && Instant::now() > self.deadline {
                return ControlFlow::Break(());
            }
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if let Some(file) = self.kept_file(&path) {
                    let _ = visit(&file);
                }
            } else if path != self.copy.local_dir && !path.ends_with(".git") {
                self.visit_all(&path, visit)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The file of the store that `path` is, or is a version of.
    fn kept_file(&self, path: &Path) -> Option<KeptFile> {
        let Some(tree) = self.tree else {
            return self.copy.file(path);
        };
        let mut relative = PathBuf::from(path.strip_prefix(self.copy.dir.join(tree)).ok()?);
        if tree == FORMER_DIR {
            relative.pop();
        }
        self.copy.file(&self.copy.top.join(relative))
    }
}
