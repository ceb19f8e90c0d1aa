//! Notes on why commits were made.

mod failures;
mod learn;
mod model_server;
mod network;
mod providers;
mod watching;
