//! Hooks, driven with the hosts' payloads.

mod events;
mod faults;
mod programs;
mod replay;
mod sessions;
