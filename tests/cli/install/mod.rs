//! Installing into hosts.

mod opencode;
mod settings;
mod skill;
