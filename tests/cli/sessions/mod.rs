//! Past sessions, read from the hosts' transcripts.

mod commands;
mod sources;
