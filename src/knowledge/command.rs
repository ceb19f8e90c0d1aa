//! A model that is reached by running a command of the user's, such as an agent that is logged in.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::platform;
use crate::text::redact::redact;
use crate::text::{budget, decode};

/// A note is a few hundred words, so the rest of a larger output is not read.
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
/// Of a failed command's output the end is shown, which is where it says what went wrong.
const MAX_SHOWN_BYTES: usize = 500;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct ModelCommand {
    program: String,
    arguments: Vec<String>,
    timeout: Duration,
}

struct CommandOutput {
    /// It is `None` if the command was killed for taking too long.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl ModelCommand {
    /// Splits a command line as a shell would. It is `None` if that fails or gives no words.
    pub fn parse(command_line: &str, timeout: Duration) -> Option<Self> {
        let mut words = shlex::split(command_line)?.into_iter();
        Some(Self {
            program: words.next()?,
            arguments: words.collect(),
            timeout,
        })
    }

    /// Gives the command the prompt on stdin, and returns its stdout.
    pub fn ask(&self, prompt: &str) -> Result<String> {
        let program = &self.program;
        let output = self.run(prompt).map_err(|cause| {
            Error::caused_by(format_args!("cannot run {program}"), cause)
                .with_hint("`ctxlog learn setup --command` sets another")
        })?;
        let Some(status) = output.status else {
            let message = format!("{program} gave no answer within {:?}", self.timeout);
            let hint = "`ctxlog learn setup --timeout` allows longer";
            return Err(Error::new(message).with_hint(hint));
        };
        if !status.success() {
            let printed = output.stdout + &output.stderr;
            let redacted = redact(&printed);
            let end = budget::cut_start(redacted.trim(), MAX_SHOWN_BYTES);
            return Err(Error::new(format!("{program} failed ({status}): {end}")));
        }
        Ok(output.stdout)
    }

    fn run(&self, prompt: &str) -> io::Result<CommandOutput> {
        // It runs in an empty folder with our hooks off, so that its own session does not become
        // part of the repository's memory.
        let empty_folder = tempfile::tempdir()?;
        // Its streams are files rather than pipes, so that neither side can block the other.
        let mut stdin = tempfile::tempfile()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        stdin.write_all(prompt.as_bytes())?;
        stdin.rewind()?;

        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .current_dir(empty_folder.path())
            .env("CTXLOG_DISABLE", "1")
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let status = wait_or_kill(&mut child, self.timeout)?;
        Ok(CommandOutput {
            status,
            stdout: read_back(stdout)?,
            stderr: read_back(stderr)?,
        })
    }
}

fn wait_or_kill(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        if started.elapsed() >= timeout {
            // The command is often a wrapper, and the agent that it started would live on.
            platform::kill_with_descendants(child.id());
            child.wait()?;
            return Ok(None);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn read_back(mut file: File) -> io::Result<String> {
    file.rewind()?;
    let mut bytes = Vec::new();
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(decode::lossy(&bytes).into_owned())
}
