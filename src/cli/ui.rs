//! Output: data to stdout, status to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use serde::Serialize;

use crate::context::Progress;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::Reporter;
use crate::text::{json, safe};

/// The size of a pipe's buffer on Linux, so that a long read takes few system calls.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Ui {
    /// The command's name, with which its errors begin.
    command: &'static str,
    /// It is made on first use, because most writing commands print no data.
    out: Option<BufWriter<StdoutLock<'static>>>,
    exit_code: u8,
}

impl Ui {
    pub fn for_command(command: &'static str) -> Self {
        Self {
            command,
            ..Self::default()
        }
    }

    pub fn out(&mut self) -> &mut BufWriter<StdoutLock<'static>> {
        self.out
            .get_or_insert_with(|| BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock()))
    }

    /// Prints text that has its own line endings.
    pub fn write(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.out().write_all(text.as_ref()).map_err(Error::output)
    }

    pub fn line(&mut self, line: impl Display) -> Result<()> {
        writeln!(self.out(), "{line}").map_err(Error::output)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        json::write(self.out(), value).map_err(Error::output)?;
        self.write("\n")
    }

    /// Prints the result of a write that is done.
    ///
    /// A failure to print it is not reported, as the caller would then repeat that write.
    pub fn acknowledge(&mut self, value: &impl Serialize) {
        self.acknowledge_with(|ui| ui.json(value));
    }

    /// Like [`Self::acknowledge`], for whatever `print` prints.
    pub fn acknowledge_with(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) {
        let _ = self.print_now(print);
    }

    /// Has `print` print, and makes sure that it has left the process. If not, it never will.
    pub fn print_now(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let printed = print(self).and_then(|()| self.flush());
        if printed.is_err()
            && let Some(out) = self.out.take()
        {
            // Dropping the writer whole would try the buffered bytes again.
            let _ = out.into_parts();
        }
        printed
    }

    /// Prints rows in columns. The last column is not padded, so it is free to be long.
    pub fn table(&mut self, rows: &[Vec<String>]) -> Result<()> {
        let widths = column_widths(rows);
        for row in rows {
            let cells: Vec<String> = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect();
            self.line(cells.join("  ").trim_end())?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        match &mut self.out {
            Some(out) => out.flush().map_err(Error::output),
            None => Ok(()),
        }
    }

    /// Prints a line on stderr. If that is closed, there is nowhere to complain of it.
    pub fn status(&mut self, message: impl Display) {
        // On a terminal, the status must follow the data that was printed before it.
        let _ = self.flush();
        // It is one write, so that the lines of parallel processes do not mix.
        let line = format!("{}\n", safe::lines(message.to_string().trim_end()));
        let _ = io::stderr().write_all(line.as_bytes());
    }

    /// Reports an error. The command may go on, and will exit 1.
    pub fn error(&mut self, error: &Error) {
        let message = error.in_full("\nhint: ");
        if error.kind() == ErrorKind::NoHome {
            self.status(message);
        } else {
            let command = self.command;
            self.status(format_args!("{command}: {message}"));
        }
        self.set_failed();
    }

    pub fn set_failed(&mut self) {
        self.set_exit_code(1);
    }

    pub fn set_exit_code(&mut self, code: u8) {
        self.exit_code = code;
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code != 0
    }

    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }
}

impl Reporter for Ui {
    fn warn(&mut self, warning: String) {
        self.status(format_args!("warning: {warning}"));
    }

    fn fail(&mut self, error: Error) {
        self.error(&error);
    }
}

fn column_widths(rows: &[Vec<String>]) -> Vec<usize> {
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    widths
}

/// Shows `12/340 commits scanned` if stderr is a terminal, and takes it away at the end.
pub fn scan_progress() -> Progress<'static> {
    if io::stderr().is_terminal() {
        &|done, total| draw_progress(done, total, "commits scanned")
    } else {
        &|_, _| {}
    }
}

/// The same with `12/340 sessions indexed`.
pub fn indexing_progress() -> Progress<'static> {
    if io::stderr().is_terminal() {
        &|done, total| draw_progress(done, total, "sessions indexed")
    } else {
        &|_, _| {}
    }
}

fn draw_progress(done: usize, total: usize, what: &str) {
    const CLEAR_LINE: &str = "\r\x1b[K";
    let mut line = CLEAR_LINE.to_owned();
    if done < total {
        line += &format!("{done}/{total} {what}");
    }
    let _ = io::stderr().write_all(line.as_bytes());
}
