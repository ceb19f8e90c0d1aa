//! The viewer.

mod client;
mod jobs;
mod pages;
mod responses;
mod search;
mod settings;
mod shards;
