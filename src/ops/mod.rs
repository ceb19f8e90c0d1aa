//! One function for each thing that a user can do. Every front end calls these.

pub mod host_session;
pub mod jobs;
