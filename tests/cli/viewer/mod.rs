//! The viewer.

mod pages;
mod responses;
