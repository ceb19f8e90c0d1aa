//! The only place that reads `.git` or starts `git`.

mod commit;
mod diff;
mod layout;
mod merged;
mod objects;
mod oid;
mod refs;
mod reftable;
mod remote;
mod rev_list;
mod run;
mod tracked;
mod worktree;

pub use commit::{Amendments, Commit};
pub use diff::{FileDiff, Hunk, Patch};
pub use layout::Repository;
pub use objects::Object;
pub use oid::Oid;
pub use refs::{DefaultBranch, Head, Refs, is_branch_name};
pub use remote::{Identity, NewFile, Push, Remote, TreeChange};
pub use rev_list::ListLimits;
use run::Git;
pub use run::user_name;
pub use tracked::{index_may_name, is_foreign_link, is_tracked};
