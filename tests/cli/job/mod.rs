//! Jobs: pins, the journal and waking.

mod commands;
mod legacy;
mod wake;
