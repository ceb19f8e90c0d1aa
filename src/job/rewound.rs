//! The pins of prompts that the user has rewound. They stay in the pin file, and are not shown.

use serde::{Deserialize, Serialize};

use super::pin::{Origin, Pin};
use super::pin_file::PinFile;
use super::{JOBS_DIR, Job, PINNED};
use crate::error::Result;
use crate::store::snapshot::Snapshot;
use crate::text;

#[derive(Serialize, Deserialize)]
struct RewoundPin {
    /// The host's id for the prompt.
    prompt: String,
    pin: u64,
    /// The hash of its text, since a recovery can give its number to another pin.
    hash: u64,
}

fn hash_of(text: &str) -> u64 {
    text::short_hash(text.trim().as_bytes())
}

impl Job<'_> {
    fn rewound_file(&self) -> String {
        format!("{JOBS_DIR}/{}/rewound", self.name)
    }

    /// Takes the last pin of this prompt out of force, unless that was done before.
    pub fn withdraw_prompt(&self, id: &str, prompt: &str) -> Result<()> {
        let known: Vec<RewoundPin> = self.store.read_state(&self.rewound_file())?;
        if known.iter().any(|rewound| rewound.prompt == id) {
            return Ok(());
        }
        let Some(file) = self.snapshot(PINNED)? else {
            return Ok(());
        };
        let mut pins = PinFile::scan(&file)?.pins;
        self.drop_rewound(&mut pins, Some(&file))?;
        for pin in pins.iter().rev() {
            if pin.origin == Origin::User && pin.read_text(Some(&file))?.trim() == prompt.trim() {
                let mut list = self.store.state::<Vec<RewoundPin>>(&self.rewound_file())?;
                list.value.push(RewoundPin {
                    prompt: id.to_owned(),
                    pin: pin.number,
                    hash: hash_of(prompt),
                });
                return list.save();
            }
        }
        Ok(())
    }

    pub(super) fn drop_rewound(&self, pins: &mut Vec<Pin>, file: Option<&Snapshot>) -> Result<()> {
        // To show a pin too many is better than to show none.
        let list: Vec<RewoundPin> = self
            .store
            .read_state(&self.rewound_file())
            .unwrap_or_default();
        for rewound in list {
            if let Some(index) = pins.iter().position(|pin| pin.number == rewound.pin)
                && hash_of(&pins[index].read_text(file)?) == rewound.hash
            {
                pins.remove(index);
            }
        }
        Ok(())
    }
}
