//! The viewer.

mod client;
mod pages;
mod responses;
mod settings;
