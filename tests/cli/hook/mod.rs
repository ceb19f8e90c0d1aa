//! Hooks, driven with the hosts' payloads.

mod editors;
mod events;
mod faults;
mod hand_off;
mod long_sessions;
mod opencode;
mod plugins;
mod programs;
mod replay;
mod rules;
mod sessions;
mod state;
