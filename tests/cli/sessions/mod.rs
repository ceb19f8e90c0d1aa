//! Past sessions, read from the hosts' transcripts.

mod authors;
mod catalog;
mod commands;
mod host_records;
mod links;
mod opencode;
mod sources;
mod steps;
