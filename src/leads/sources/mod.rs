//! The sources of leads. A new one is a file here, a row in `SOURCES`, and its scores in `rank`.

mod commit_notes;
mod decisions;
mod files;
pub mod reverts;
mod sessions;
mod shards;
mod suppressions;
mod worklog;

use super::brief_context::BriefContext;
use super::lead::Gathered;
use crate::error::Result;

struct Source {
    /// What the page calls it if it fails.
    name: &'static str,
    gather: fn(&BriefContext<'_>, &mut Gathered) -> Result<()>,
}

/// Notices appear in this order, and of two leads with one score the earlier source's wins.
const SOURCES: &[Source] = &[
    Source {
        name: "worklog",
        gather: worklog::gather,
    },
    Source {
        name: "shards",
        gather: shards::gather,
    },
    Source {
        name: "history",
        gather: files::gather,
    },
    Source {
        name: "history",
        gather: reverts::gather,
    },
    Source {
        name: "history",
        gather: decisions::gather,
    },
    Source {
        name: "suppressions",
        gather: suppressions::gather,
    },
    Source {
        name: "knowledge",
        gather: commit_notes::gather,
    },
    Source {
        name: "sessions",
        gather: sessions::gather,
    },
];

pub fn gather_all(brief: &BriefContext<'_>, gathered: &mut Gathered) {
    for source in SOURCES {
        let outcome = (source.gather)(brief, gathered);
        gathered.carry_on(source.name, outcome);
    }
}
