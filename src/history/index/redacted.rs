//! The way out of the index for a commit's subject.
//!
//! Records keep subjects as they were written, since the detectors compare them and a scan should
//! not pay for redacting text that nobody asks for. Whatever shows a subject takes it from here,
//! whole and without its secrets, and may then cut it.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::Index;
use crate::history::facts::records::Pos;
use crate::text::redact::redact;

impl Index {
    pub fn subject(&self, pos: Pos) -> &str {
        let records = self.records();
        match redact(records.summary(pos).raw_subject) {
            Cow::Borrowed(subject) => subject,
            // The index keeps the new text, so that callers can borrow every subject alike.
            Cow::Owned(subject) => {
                let all = self
                    .redacted_subjects
                    .get_or_init(|| vec![OnceLock::new(); records.positions().len()]);
                all[pos as usize].get_or_init(|| subject)
            }
        }
    }
}
