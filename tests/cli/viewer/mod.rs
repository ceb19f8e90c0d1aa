//! The viewer.

mod pages;
