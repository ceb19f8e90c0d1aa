//! Jobs: pins, the journal and waking.

mod commands;
mod legacy;
mod lost_pins;
mod nested;
mod old_sessions;
mod wake;
