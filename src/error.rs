//! The one error type: what failed, and what to do about it.

use std::fmt;
use std::io;
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The failures that a caller tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// Another process held a lock until the timeout.
    Busy,
    /// Whoever read our output has gone, which is not a failure.
    ClosedPipe,
    /// Our output could not be written, so there is no point in going on.
    Output,
    /// There is no home folder. Go ctxlog's message for this names no command.
    NoHome,
    Other,
}

/// Why an operation failed. A failed operation has changed nothing.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Other,
            message: message.into(),
            hint: None,
        }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// A failed file operation, such as `("write", path)`.
    pub(crate) fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let error = Self::new(format!("cannot {action} {}: {cause}", path.display()));
        match cause.kind() {
            StorageFull | QuotaExceeded => {
                error.with_hint("nothing was changed; free some space and try again")
            }
            FileTooLarge => error.with_hint("nothing was changed; raise the file size limit (`ulimit -f`)"),
            PermissionDenied | ReadOnlyFilesystem => error.with_hint(
                "allow access to that path (in an agent's sandbox, add its folder as a writable root); \
                 CTXLOG_DIR chooses another store",
            ),
            InvalidFilename => error.with_hint("use a shorter name"),
            NotADirectory => error.with_hint("a file stands where a folder is needed; move it away"),
            _ => error,
        }
    }

    /// A failed write to the caller's output.
    pub(crate) fn output(cause: io::Error) -> Self {
        let kind = if cause.kind() == io::ErrorKind::BrokenPipe {
            ErrorKind::ClosedPipe
        } else {
            ErrorKind::Output
        };
        Self::new(format!("cannot write the output: {cause}")).with_kind(kind)
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn is_output(&self) -> bool {
        matches!(self.kind, ErrorKind::ClosedPipe | ErrorKind::Output)
    }

    /// The message, and after `separator` the hint if there is one.
    pub(crate) fn in_full(&self, separator: &str) -> String {
        self.hint.as_ref().map_or_else(
            || self.message.clone(),
            |hint| format!("{}{separator}{hint}", self.message),
        )
    }

    /// The way out, where the message does not make it plain.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the path of a failed file operation.
pub(crate) trait IoContext<T> {
    fn context(self, action: &str, path: &Path) -> Result<T>;

    /// Like `context`, but a missing file is `None`.
    fn optional(self, action: &str, path: &Path) -> Result<Option<T>>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, &cause))
    }

    fn optional(self, action: &str, path: &Path) -> Result<Option<T>> {
        match self {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some).context(action, path),
        }
    }
}
