//! What hooks remember from one event to the next. All of it lies in `.local/hooks/`.

mod bounded;
pub mod deliveries;
pub mod failures;
mod last_fired;
pub mod open_workers;
mod state;
pub mod terminal;
pub mod tidy;

pub use last_fired::{LastFired, last_fired};
pub use state::{HookState, ParentSession, PendingReply, SleepState};
