//! Hooks, driven with the hosts' payloads.

mod events;
mod faults;
mod replay;
mod sessions;
