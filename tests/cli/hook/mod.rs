//! Hooks, driven with the hosts' payloads.

mod editors;
mod events;
mod faults;
mod programs;
mod replay;
mod sessions;
