//! A model that is reached by running a command of the user's, such as an agent that is logged in.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use super::failure::{Blame, Complaint, Failure};
use crate::env::Env;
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
    program: PathBuf,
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
        let mut words = split(command_line)?.into_iter();
        Some(Self {
            program: words.next()?.into(),
            arguments: words.collect(),
            timeout,
        })
    }

    /// Finds the program as a Windows shell would, by the endings in `PATHEXT`. Left to itself,
    /// Windows looks only for an `.exe`, and npm installs `codex.cmd`.
    pub fn resolve_ending(&mut self, env: &Env) {
        let Some(endings) = env.var("PATHEXT") else {
            return;
        };
        let folders = std::env::split_paths(env.var_os("PATH").unwrap_or_default());
        for folder in folders {
            if let Some(file) = file_with_ending(&folder.join(&self.program), endings) {
                self.program = file;
                return;
            }
        }
    }

    /// Gives the command the prompt on stdin, and returns its stdout.
    pub fn ask(&self, prompt: &str) -> Result<String, Failure> {
        let program = self.program.display();
        let output = self.run(prompt).map_err(|cause| {
            Error::caused_by(format_args!("cannot run {program}"), cause)
                .with_hint("`ctxlog learn setup --command` sets another command")
        })?;
        let Some(status) = output.status else {
            let message = format!("{program} gave no answer within {:?}", self.timeout);
            let hint = "`ctxlog learn setup --timeout` sets a longer wait";
            return Err(Failure::new(
                Blame::Timeout,
                Error::new(message).with_hint(hint),
            ));
        };
        if !status.success() {
            let printed = output.stdout + &output.stderr;
            let redacted = redact(&printed);
            let end = budget::cut_start(redacted.trim(), MAX_SHOWN_BYTES);
            let error = Error::new(format!("{program} failed ({status}): {end}"));
            // A command may echo the prompt, so its words alone never put the blame on a commit.
            let blame = match Complaint::in_text(&end).blame() {
                Blame::Prompt => Blame::Unclear,
                // A signal may have been ours or the user's.
                Blame::Unclear if status.code().is_none() => Blame::Timeout,
                blame => blame,
            };
            return Err(Failure::new(blame, error));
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

fn file_with_ending(path: &Path, endings: &str) -> Option<PathBuf> {
    let endings = endings.to_lowercase();
    let extensions = endings
        .split(';')
        .filter_map(|ending| ending.strip_prefix('.'));
    let mut files = extensions.map(|extension| path.with_added_extension(extension));
    // A relative folder on PATH would lead into the repository.
    files.find(|file| file.is_absolute() && file.is_file())
}

fn split(command_line: &str) -> Option<Vec<String>> {
    let program = command_line.trim_start_matches([' ', '"']);
    let starts_with_drive = program.get(1..3) == Some(":\\");
    if cfg!(windows) || starts_with_drive {
        split_keeping_backslashes(command_line)
    } else {
        shlex::split(command_line)
    }
}

/// On Windows a backslash is part of a path, and only quotes hold a word together.
fn split_keeping_backslashes(command_line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    for character in command_line.chars() {
        if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_none() && character.is_whitespace() {
            if let Some(finished) = word.take() {
                words.push(finished);
            }
        } else if open_quote.is_none() && matches!(character, '"' | '\'') {
            open_quote = Some(character);
            word.get_or_insert_default();
        } else {
            word.get_or_insert_default().push(character);
        }
    }
    if let Some(last) = word {
        words.push(last);
    }
    open_quote.is_none().then_some(words)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = split(r#""C:\My Tools\llm.exe"  -m \\host\a '' 'b c'"#).unwrap();
        assert_eq!(
            words,
            [r"C:\My Tools\llm.exe", "-m", r"\\host\a", "", "b c"]
        );
        assert_eq!(split(r#"C:\llm.exe "open"#), None);
    }
}
