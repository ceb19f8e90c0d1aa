//! Installing into hosts.

mod commands;
mod settings;
mod setup;
mod skill;
