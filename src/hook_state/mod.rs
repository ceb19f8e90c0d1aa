//! What hooks remember from one event to the next. All of it lies in `.local/hooks/`.

mod bounded;
pub mod failures;
mod state;
pub mod terminal;

pub use state::{HookState, LastFired, ParentSession, PendingReply, SleepState, last_fired};
