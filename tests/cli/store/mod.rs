//! The store as a whole.

mod doctor;
mod formats;
mod location;
