//! The MCP server.

mod server;
mod twins;
