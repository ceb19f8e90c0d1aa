//! Past sessions, read from the hosts' transcripts.

mod catalog;
mod commands;
mod sources;
