//! Past sessions, read from the hosts' transcripts.

mod catalog;
mod commands;
mod host_records;
mod sources;
