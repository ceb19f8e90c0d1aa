//! `pin`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, JobArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::{Error, Result};
use crate::ops::jobs::{self, PinRequest};

/// Keep an instruction word for word, as a pin of the current job
#[derive(Args)]
#[command(after_help = "\
`ctxlog wake` prints the pins again, so an agent that has lost its context gets back the user's
exact words. With hooks installed, every prompt that the user types is pinned automatically.

Examples:
  ctxlog pin 'Never edit files under vendor/'
  ctxlog pin --replaces 1 'Never edit files under vendor/, except vendor/patches/'
  ctxlog pin --stdin < task.md")]
pub struct Pin {
    /// The instruction, up to 1 MiB
    text: Option<OsString>,
    /// Read the instruction from stdin
    #[arg(long)]
    stdin: bool,
    /// The number of an earlier pin that this one replaces
    #[arg(long, value_name = "N")]
    replaces: Option<u64>,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Pin {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let text = self.instruction()?;
        let request = PinRequest {
            job: self.job.name(),
            text: &text,
            replaces: self.replaces,
        };
        let context = invocation.context(&self.job.store);
        let status = jobs::pin(&context, &request, &mut invocation.ui)?;
        invocation.ui.status(status);
        Ok(())
    }
}

impl Pin {
    fn instruction(&self) -> Result<String> {
        let bytes = match &self.text {
            Some(_) if self.stdin => {
                return Err(Error::invalid(
                    "give the text as an argument or with --stdin, not both",
                ));
            }
            Some(text) => text.as_encoded_bytes().to_vec(),
            None if self.stdin => args::read_stdin("pin")?,
            None => Vec::new(),
        };
        let text = String::from_utf8(bytes).map_err(|cause| {
            Error::invalid("the text is not UTF-8, so it cannot be kept word for word")
                .with_hint("convert it with iconv")
                .with_source(cause)
        })?;
        if text.trim().is_empty() {
            return Err(Error::invalid("the text is required")
                .with_flag_hint("run `ctxlog pin 'TEXT'`, or pipe it to --stdin"));
        }
        Ok(text)
    }
}
