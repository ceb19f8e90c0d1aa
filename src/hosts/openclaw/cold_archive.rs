//! A session in OpenClaw's cold storage, where each line is one of the rows that the session had
//! in the database.

use std::collections::HashSet;

use crate::hosts::common::fields::Fields;
use crate::hosts::common::records;
use crate::hosts::pi::transcript::RecordTree;

/// The rows that say which records are on the current branch come last, so the records wait here.
#[derive(Default)]
pub struct ColdArchive {
    /// The archive's file is named for its hash, so the id is known only from its first line.
    pub session_id: Option<String>,
    events: Vec<StoredEvent>,
    active_numbers: HashSet<i64>,
}

struct StoredEvent {
    number: Option<i64>,
    json: String,
}

impl ColdArchive {
    /// Whether a line is an archive's, rather than a transcript's.
    pub fn owns(line: &Fields<'_>) -> bool {
        line.has(&["kind"]) && !line.has(&["type"])
    }

    pub fn add(&mut self, line: &Fields<'_>) {
        let row = line.object(&["row"]);
        match line.text(&["kind"]).as_deref() {
            Some("header") => self.session_id = line.text(&["sessionId"]),
            Some("event") => self.events.push(StoredEvent {
                number: row.get(&["seq"]),
                json: row.text(&["event_json"]).unwrap_or_default(),
            }),
            Some("active") => {
                if let Some(number) = row.get(&["event_seq"]) {
                    self.active_numbers.insert(number);
                }
            }
            _ => {}
        }
    }

    /// Hands the records on the current branch to `tree`, and returns how many records were bad.
    pub fn replay(&self, tree: &mut RecordTree) -> u32 {
        let mut bad_records = 0;
        for event in &self.events {
            let is_active = self.is_active(event);
            let is_record = records::parse(event.json.as_bytes(), |record| {
                // The header is on no branch, and is needed for the session's folder.
                if is_active || record.is("type", "session") {
                    tree.read_record(record);
                }
            });
            if !is_record {
                bad_records += 1;
            }
        }
        bad_records
    }

    fn is_active(&self, event: &StoredEvent) -> bool {
        let active = &self.active_numbers;
        active.is_empty() || event.number.is_some_and(|number| active.contains(&number))
    }
}
