//! The MCP server.

mod errors;
mod left_out;
mod server;
mod store;
mod twins;
mod warnings;
