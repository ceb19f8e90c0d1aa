//! The only place that reads `.git` or starts `git`.
//!
//! A hook has no time to start a program, so the repository's layout (`layout`, `config_file`) and
//! its refs (`refs`, `packed_refs`, `reftable`) are read from the files. Everything else asks git,
//! through `run`.

mod blame;
mod changes;
mod checked_out;
mod commit;
mod commit_graph;
mod committed;
mod config_file;
mod copies;
#[cfg(test)]
pub mod damage;
mod diff;
mod diff_parser;
mod fast_import;
mod layout;
mod merged;
mod objects;
mod oid;
mod packed_refs;
mod patch;
mod patch_id;
mod recent_history;
mod ref_value;
mod reflog;
mod refs;
mod reftable;
mod remote;
mod rev_list;
mod run;
mod settings;
mod standing;
mod tracked;
mod tree;
mod worktree;

pub use commit::Commit;
pub use committed::Reach;
pub use diff::BinaryFiles;
pub use fast_import::FileUpdate;
pub use layout::{BrokenWorktree, Discovery, Repository};
pub use merged::WatchedBranch;
pub use objects::Object;
pub use oid::{MIN_ID_DIGITS, Oid};
pub use packed_refs::{RefAnswers, RefCache};
pub use patch::{FileDiff, Hunk, Patch};
pub use recent_history::{DatedCommit, RecentHistory, TipHistory};
pub use reflog::{Amendments, Renames};
pub use refs::{DefaultBranch, Head, Refs, is_branch_name};
pub use remote::{Prompts, Push, Remote};
pub use rev_list::ListLimits;
pub use settings::{Identity, Setting, user_name};
pub use standing::{ChangedPath, MAX_LISTED_COMMITS, TitledCommit};
pub use tracked::{index_may_name, is_any_tracked, is_foreign_link, is_tracked};
pub use tree::{TreeChange, TreeFile};
