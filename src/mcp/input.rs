//! The client's lines on their way to the protocol library, which drops one that is no JSON
//! without the answer that JSON-RPC asks for.

use std::io::Write;

use serde::de::IgnoredAny;
use tokio::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

const PARSE_ERROR: &str =
    "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32700,\"message\":\"Parse error\"}}\n";
const BUFFER_BYTES: usize = 64 << 10;

/// Standard input without the lines that are no JSON, which have been answered.
pub fn json_lines() -> DuplexStream {
    let (reader, writer) = io::duplex(BUFFER_BYTES);
    // Whatever ends the task closes the stream, and with it the server.
    tokio::spawn(pass_on(writer));
    reader
}

async fn pass_on(mut server: DuplexStream) -> io::Result<()> {
    let mut stdin = BufReader::new(io::stdin());
    let mut line = Vec::new();
    while stdin.read_until(b'\n', &mut line).await? > 0 {
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if text.trim_ascii().is_empty() || serde_json::from_slice::<IgnoredAny>(text).is_ok() {
            server.write_all(&line).await?;
        } else {
            std::io::stdout().write_all(PARSE_ERROR.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}
