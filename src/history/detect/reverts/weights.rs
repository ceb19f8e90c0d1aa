//! Measuring changes by the weights of their lines, so that a bracket counts less than a statement.

use crate::history::facts::FileChange;

#[derive(Clone, Copy, Default)]
pub struct LineWeights {
    pub removed: u32,
    pub added: u32,
}

impl LineWeights {
    pub fn sum<'a>(changes: impl IntoIterator<Item = &'a FileChange<'a>>) -> Self {
        let mut weights = Self::default();
        for change in changes {
            weights.removed += change.removed_lines.total_weight();
            weights.added += change.added_lines.total_weight();
        }
        weights
    }

    pub fn total(self) -> u32 {
        self.removed + self.added
    }
}

pub fn total_weight(changes: &[FileChange<'_>]) -> u32 {
    LineWeights::sum(changes).total()
}

/// `part` as a percentage of `whole`, rounded down.
pub fn percent(part: u32, whole: u32) -> u64 {
    u64::from(part) * 100 / u64::from(whole.max(1))
}
