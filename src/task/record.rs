//! What is known of one task without reading its entries, and how an index stores that.
//!
//! A record has a fixed size, so that one of 100,000 is read without decoding the others.

use super::{Moment, TaskId};

/// Five numbers of eight bytes, one of four, and three of one.
pub const RECORD_BYTES: usize = 47;

/// Stands for an offset that there is none of.
const NO_OFFSET: u64 = u64::MAX;

/// What a task's latest change has made of it. Time and its needs decide the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Unclaimed,
    Claimed,
    Done,
    Failed,
}

const PHASES: [Phase; 4] = [Phase::Unclaimed, Phase::Claimed, Phase::Done, Phase::Failed];

/// The first of the tasks that must be done before this one. Most tasks need no more than that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    None,
    One(TaskId),
    Several { first: TaskId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub id: TaskId,
    /// The offset of the entry that added it. That may have been deleted, or not have arrived yet.
    pub added_at: Option<u64>,
    /// The offset of the change that counts.
    pub changed_at: Option<u64>,
    pub phase: Phase,
    pub step: u32,
    pub until: Moment,
    pub lost: u8,
    pub needs: Needs,
}

impl Record {
    pub fn new(id: TaskId) -> Self {
        Self {
            id,
            added_at: None,
            changed_at: None,
            phase: Phase::Unclaimed,
            step: 0,
            until: Moment::default(),
            lost: 0,
            needs: Needs::None,
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let (need_count, first_need) = match self.needs {
            Needs::None => (0, 0),
            Needs::One(first) => (1, first.0),
            Needs::Several { first } => (2, first.0),
        };
        let words = [
            self.id.0,
            self.added_at.unwrap_or(NO_OFFSET),
            self.changed_at.unwrap_or(NO_OFFSET),
            self.until.0.cast_unsigned(),
            first_need,
        ];
        out.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
        out.extend_from_slice(&self.step.to_le_bytes());
        out.extend_from_slice(&[self.phase as u8, self.lost, need_count]);
    }

    pub fn decode(bytes: &[u8; RECORD_BYTES]) -> Self {
        let (words, _) = bytes.as_chunks();
        let [.., step_0, step_1, step_2, step_3, phase, lost, need_count] = *bytes;
        let first = TaskId(u64::from_le_bytes(words[4]));
        Self {
            id: TaskId(u64::from_le_bytes(words[0])),
            added_at: decode_offset(words[1]),
            changed_at: decode_offset(words[2]),
            until: Moment(i64::from_le_bytes(words[3])),
            step: u32::from_le_bytes([step_0, step_1, step_2, step_3]),
            phase: PHASES[usize::from(phase) % PHASES.len()],
            lost,
            needs: match need_count {
                0 => Needs::None,
                1 => Needs::One(first),
                _ => Needs::Several { first },
            },
        }
    }
}

fn decode_offset(bytes: [u8; 8]) -> Option<u64> {
    let offset = u64::from_le_bytes(bytes);
    (offset != NO_OFFSET).then_some(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back() {
        let first = TaskId(9);
        let all_needs = [Needs::None, Needs::One(first), Needs::Several { first }];
        for (phase, needs) in PHASES.into_iter().zip(all_needs.into_iter().cycle()) {
            let record = Record {
                changed_at: Some(0),
                phase,
                step: 70_000,
                until: Moment(-5),
                lost: 2,
                needs,
                ..Record::new(TaskId(1 << 39))
            };
            let mut bytes = Vec::new();
            record.encode(&mut bytes);
            assert_eq!(Record::decode(&bytes.try_into().unwrap()), record);
        }
    }
}
