//! What a shell command shows about itself, without running a shell.
//!
//! These are heuristics over the command's words. Nothing is expanded, so what a variable or a
//! function would do goes unseen.

mod checks;
mod commits;
mod gist;
mod passes;
mod reads;
mod resume;
mod runs;
mod script;
mod shards;
mod summary;
mod words;
mod writes;

pub use checks::checks;
pub use commits::{
    ReportedCommit, commit_count, commit_folder, makes_commits, may_have_subject,
    may_report_commits, reported_commits, states_message,
};
pub use gist::{covers, gists, runs_ctxlog};
pub use passes::shows_pass;
pub use reads::read_files;
pub use resume::{Resumption, resumed_job};
pub use runs::{Run, runs};
pub use shards::named_shards;
pub use summary::{FirstLine, inline_script, on_one_line, without_contents};
pub use words::final_folder;
pub use writes::written_files;
