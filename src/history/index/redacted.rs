//! The way out of the index for the text of a commit's message.
//!
//! Records keep messages as they were written, since the detectors compare them and a scan should
//! not pay for redacting text that nobody asks for. Whatever shows a message takes it from here,
//! whole and without its secrets, and may then cut it.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::Index;
use crate::history::detect::reason;
use crate::history::detect::reverts::{Chain, Role};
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

    /// Why the change was undone, from the latest revert that says. It is empty if none does.
    pub fn reason(&self, chain: &Chain) -> String {
        for revert in chain.with_role(Role::Reverted).rev() {
            let body = redact(self.records().details(revert).raw_body);
            let reason = reason::of_revert(self.subject(revert), &body);
            if !reason.is_empty() {
                return reason;
            }
        }
        String::new()
    }
}
