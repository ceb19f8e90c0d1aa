//! Installing into hosts.

mod settings;
mod skill;
