//! Installing into hosts.

mod commands;
mod opencode;
mod settings;
mod setup;
mod skill;
