//! Finding the commits after which behaviour that still exists is checked less.

pub mod assertions;
mod bounds;
mod commented_out;
mod commit;
mod dropped;
mod idioms;
mod lines;
mod loosened;
mod parts;
mod statements;
mod strictness;
mod subject;
mod wildcards;

use self::commit::{LostCheck, TestCommit};
use self::parts::{Part, Role};
use crate::git::FileDiff;
use crate::history::facts::{Weakening, WeakeningKind};
use crate::paths::file_kind::FileKind;
use crate::text::quote;

const MAX_REPORTED_FILES: usize = 10;
const MAX_TEXT_BYTES: usize = 160;

/// At most one weakening for each file. `kinds` has the kind of each of `files`.
pub fn find(files: &[FileDiff], kinds: &[FileKind], subject: &str) -> Vec<Weakening> {
    // The great majority of commits take no check out, and need no more work.
    if !parts::any_of_tests(files, kinds, may_lose_checks) && !subject::admits_loosening(subject) {
        return Vec::new();
    }
    let commit = TestCommit::new(&parts::divide(files, kinds));
    // The surest kind comes first, as a file keeps the first kind that is found in it.
    let mut found = Vec::new();
    let commented_out = commented_out::find(&commit, subject);
    report(&mut found, WeakeningKind::CommentedOut, commented_out);
    let loosened = loosened::find(&commit, subject);
    report(&mut found, WeakeningKind::Loosened, loosened);
    let dropped = dropped::find(&commit, subject);
    report(&mut found, WeakeningKind::Dropped, dropped);
    found
}

fn may_lose_checks(part: &Part<'_>) -> bool {
    match part.role {
        Role::Program => false,
        Role::TestData => may_gain_wildcard(part),
        Role::Test(language) => {
            idioms::may_have_any(part.removed, language)
                || may_gain_wildcard(part)
                || commented_out::opens_block(part)
        }
    }
}

fn may_gain_wildcard(part: &Part<'_>) -> bool {
    !wildcards::blurred_lines(part.removed, part.added).is_empty()
}

fn report(found: &mut Vec<Weakening>, kind: WeakeningKind, lost: Vec<LostCheck<'_>>) {
    for LostCheck { file, line } in lost {
        let has_room = found.len() < MAX_REPORTED_FILES;
        match found.iter_mut().find(|known| known.file == file.path) {
            Some(known) if known.kind == kind => known.count += 1,
            None if has_room => found.push(Weakening {
                file: file.path.clone(),
                kind,
                text: quote::excerpt(line.trim(), MAX_TEXT_BYTES),
                count: 1,
            }),
            _ => {}
        }
    }
}
