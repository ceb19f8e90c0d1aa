//! Output: data to stdout, status to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::text::{json, safe};

pub struct Ui {
    /// Made on first use: most writing commands print no data.
    out: Option<BufWriter<StdoutLock<'static>>>,
    failed: bool,
}

impl Ui {
    pub fn new() -> Self {
        Self {
            out: None,
            failed: false,
        }
    }

    pub fn out(&mut self) -> &mut BufWriter<StdoutLock<'static>> {
        self.out
            .get_or_insert_with(|| BufWriter::with_capacity(64 << 10, io::stdout().lock()))
    }

    pub fn line(&mut self, line: impl Display) -> Result<()> {
        writeln!(self.out(), "{line}").map_err(Error::output)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        json::write(self.out(), value)
            .and_then(|()| self.out().write_all(b"\n"))
            .map_err(Error::output)
    }

    /// Prints the result of a write that is done. Failing to must not make the caller repeat that write.
    pub fn acknowledge(&mut self, value: &impl Serialize) {
        if self.json(value).and_then(|()| self.flush()).is_err() {
            self.out.take().map(BufWriter::into_parts);
        }
    }

    /// Prints rows in columns, with the last one free to be long.
    pub fn table(&mut self, rows: &[Vec<String>]) -> Result<()> {
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        rows.iter().try_for_each(|row| {
            let cells: Vec<String> = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect();
            self.line(cells.join("  ").trim_end())
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out
            .as_mut()
            .map_or(Ok(()), |out| out.flush().map_err(Error::output))
    }

    /// One write, so that lines of parallel processes do not mix. A closed stderr is nobody's problem.
    pub fn status(&mut self, message: impl Display) {
        let _ = self.flush();
        let _ = io::stderr()
            .write_all(format!("{}\n", safe::lines(message.to_string().trim_end())).as_bytes());
    }

    pub fn warn(&mut self, message: impl Display) {
        self.status(format_args!("warning: {message}"));
    }

    /// Reports an error. The command may go on, and will exit 1.
    pub fn fail(&mut self, command: &str, error: &Error) {
        let prefix = if error.kind() == ErrorKind::NoHome {
            String::new()
        } else {
            format!("{command}: ")
        };
        self.status(prefix + &error.in_full("\nhint: "));
        self.set_failed();
    }

    /// For a command over many files: one that fails is reported, and the others still count.
    pub fn carry_on<T>(&mut self, command: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !error.is_output() => {
                self.fail(command, &error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn set_failed(&mut self) {
        self.failed = true;
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }
}

/// Shows `12/340 what` on a terminal, and takes it away at the end.
pub fn progress(what: &'static str, is_wanted: bool) -> impl Fn(usize, usize) + Sync {
    let is_shown = is_wanted && io::stderr().is_terminal();
    move |done, total| {
        let line = if done < total {
            format!("{done}/{total} {what}")
        } else {
            String::new()
        };
        if is_shown {
            let _ = io::stderr().write_all(format!("\r\x1b[K{line}").as_bytes());
        }
    }
}
