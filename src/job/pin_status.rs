//! What later pins and folds mean for a pin.

use std::collections::HashMap;

use super::journal::FoldSpan;
use super::pin::Pin;

pub struct PinStatus {
    pub pin: Pin,
    pub replaced_by: Option<u64>,
    /// A pin that claims to replace this one, but is less trusted or was cut off.
    pub challenged_by: Option<u64>,
    /// Whether a fold came after it, so that what it asked for may be finished.
    pub is_before_fold: bool,
}

impl PinStatus {
    /// The status of each of a job's pins, which are given in the order of their file.
    pub(super) fn of_all(pins: Vec<Pin>, folds: &[FoldSpan]) -> Vec<Self> {
        let last_fold = JournalMoment::after_all(folds);
        let mut statuses: Vec<Self> = Vec::with_capacity(pins.len());
        let mut index_by_number: HashMap<u64, usize> = HashMap::new();
        for pin in pins {
            if let Some(replaced) = pin.replaces
                && let Some(&index) = index_by_number.get(&replaced)
            {
                statuses[index].record_claim_of(&pin);
            }
            // Text that was added by hand shares the number of the pin above, and only that pin
            // can be replaced.
            index_by_number.entry(pin.number).or_insert(statuses.len());
            statuses.push(Self {
                replaced_by: None,
                challenged_by: None,
                is_before_fold: JournalMoment::of(&pin) < last_fold,
                pin,
            });
        }
        statuses
    }

    pub fn is_in_force(&self) -> bool {
        self.replaced_by.is_none()
    }

    /// An agent must not be able to void what the user typed, and nor must half a pin.
    fn record_claim_of(&mut self, later: &Pin) {
        if later.origin >= self.pin.origin && !later.is_cut_off {
            self.replaced_by = Some(later.number);
        } else {
            self.challenged_by = Some(later.number);
        }
    }
}

/// Those of a job's pins that no later one has replaced.
pub fn pins_in_force(pins: &[Pin]) -> impl Iterator<Item = Pin> {
    let statuses = PinStatus::of_all(pins.to_vec(), &[]);
    statuses
        .into_iter()
        .filter(PinStatus::is_in_force)
        .map(|status| status.pin)
}

/// A point in the journal. Folds have no numbers of their own, so those that follow one action are
/// told apart by counting them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct JournalMoment {
    last_action: u64,
    folds_after: u64,
}

impl JournalMoment {
    fn of(pin: &Pin) -> Self {
        Self {
            last_action: pin.after,
            folds_after: pin.past_folds,
        }
    }

    /// Without any fold this is the journal's start, which no pin comes before.
    fn after_all(folds: &[FoldSpan]) -> Self {
        let last_action = folds.iter().map(|fold| fold.after).max().unwrap_or(0);
        let latest = folds.iter().filter(|fold| fold.after == last_action);
        Self {
            last_action,
            folds_after: latest.count() as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::pin::Origin::{self, Recorded, User};
    use crate::job::pin::PinHeading;

    fn pin(number: u64, origin: Origin) -> Pin {
        let mut pin = Pin::in_memory(PinHeading::bare(number), String::new());
        pin.origin = origin;
        pin
    }

    #[test]
    fn only_a_whole_pin_that_is_as_trusted_replaces_another() {
        // The first pin's origin, the second's, whether that is cut off, and whether it replaces.
        let cases = [
            (User, User, false, true),
            (Recorded, User, false, true),
            (Recorded, Recorded, false, true),
            (User, Recorded, false, false),
            (User, User, true, false),
        ];
        for case in cases {
            let (first_origin, second_origin, is_cut_off, is_replaced) = case;
            let mut second = pin(2, second_origin);
            second.replaces = Some(1);
            second.is_cut_off = is_cut_off;
            let statuses = PinStatus::of_all(vec![pin(1, first_origin), second], &[]);
            assert_eq!(statuses[0].replaced_by == Some(2), is_replaced, "{case:?}");
            assert_eq!(statuses[0].challenged_by.is_none(), is_replaced, "{case:?}");
            assert!(statuses[1].is_in_force());
        }
    }

    #[test]
    fn a_pin_is_before_a_fold_that_it_has_not_passed() {
        // The pin's action and the folds that it passed, the folds' actions, and the verdict.
        let cases: [(u64, u64, &[u64], bool); 7] = [
            (0, 0, &[], false),
            (0, 0, &[0], true),
            (4, 0, &[5], true),
            (5, 0, &[5], true),
            (5, 1, &[2, 5], false),
            (5, 1, &[5, 5], true),
            (6, 0, &[5], false),
        ];
        for case in cases {
            let (after, past_folds, fold_actions, is_before_fold) = case;
            let mut pin = pin(1, User);
            pin.after = after;
            pin.past_folds = past_folds;
            let folds = fold_actions.iter().map(|&after| FoldSpan {
                after,
                start: 0,
                end: 0,
            });
            let statuses = PinStatus::of_all(vec![pin], &Vec::from_iter(folds));
            assert_eq!(statuses[0].is_before_fold, is_before_fold, "{case:?}");
        }
    }
}
