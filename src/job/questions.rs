//! The agent's questions that pins answer. The pin file holds the user's words alone.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Job;
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::text::question::Question;
use crate::text::{self, json};

/// A line of the file.
#[derive(Serialize, Deserialize)]
struct Asked {
    pin: u64,
    /// The hash of the pin's text, since a recovery can give its number to another pin.
    hash: u64,
    question: Question,
}

#[derive(Default)]
pub struct Questions {
    by_pin: HashMap<u64, Asked>,
}

impl Questions {
    pub fn has_any_for(&self, pin: u64) -> bool {
        self.by_pin.contains_key(&pin)
    }

    pub fn answered_by(&self, pin: u64, reply: &str) -> Option<&Question> {
        let asked = self.by_pin.get(&pin)?;
        (asked.hash == hash_of(reply)).then_some(&asked.question)
    }
}

fn hash_of(reply: &str) -> u64 {
    text::short_hash(reply.trim().as_bytes())
}

impl Job<'_> {
    /// Records that pin number `pin`, whose text is `reply`, answers a question.
    pub fn add_question(&self, pin: u64, reply: &str, question: Question) -> Result<()> {
        let hash = hash_of(reply);
        let line = json::to_vec(&Asked {
            pin,
            hash,
            question,
        });
        let mut lock = self.store.lock_local(self.state_file("questions"))?;
        lock.append_line(&line, Durability::Cached)
    }

    pub fn questions(&self) -> Result<Questions> {
        let mut questions = Questions::default();
        let path = self.store.local().path(self.state_file("questions"))?;
        let Some(file) = Snapshot::unlocked(&path)? else {
            return Ok(questions);
        };
        let mut lines = Lines::from_offset(&file, 0);
        while let Some((_, line)) = lines.next()? {
            // A line that a kill has cut off costs its pin the question, and nothing else.
            if let Ok(asked) = serde_json::from_slice::<Asked>(line.text().unwrap_or_default()) {
                questions.by_pin.insert(asked.pin, asked);
            }
        }
        Ok(questions)
    }
}
