//! The one error type: what failed, why, and what to do about it.
//!
//! An error is read at a shell, by the caller of an MCP tool, or in the log of a hook's failures.
//! Only the first has flags to pass, so wording that names a flag is kept apart from the rest.

use std::fmt;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The failures that a caller tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The request itself is wrong, such as a bad date or glob.
    InvalidInput,
    /// The request names something that does not exist, such as a job or a commit.
    NotFound,
    /// Another process held a lock until the timeout.
    Busy,
    /// Whoever read our output has gone, which is not a failure.
    ClosedPipe,
    /// Our output could not be written, so there is no point in going on.
    Output,
    /// There is no home folder. Go ctxlog's message for this names no command.
    NoHome,
    /// The user has something else under the name that we would take.
    NameTaken,
    /// A text is not UTF-8. The `encoding` is what it is instead, such as `UTF-16` or `not UTF-8`.
    WrongEncoding {
        encoding: &'static str,
    },
    Other,
}

/// Why an operation failed.
///
/// A failed write to one file leaves that file as it was. An operation of several steps, such as
/// installing into every host, keeps the steps that it had finished.
///
/// The message already includes the cause. [`source`](std::error::Error::source) gives that cause
/// as a value, such as an [`io::Error`].
#[derive(Debug)]
pub struct Error(Box<Details>);

/// Boxed, so that a `Result` stays small on the paths that succeed.
#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    flag_hint: Option<String>,
    tool_message: Option<String>,
    tool_hint: Option<String>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

// A boxed source would take these away, and they are part of the released interface. An error is
// never changed through a shared reference, so a panic cannot leave one half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::Other,
            message: message.into(),
            hint: None,
            flag_hint: None,
            tool_message: None,
            tool_hint: None,
            source: None,
        }))
    }

    /// The request itself is wrong.
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::InvalidInput)
    }

    /// The request names something that does not exist.
    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::NotFound)
    }

    /// A failure with a cause, which reads `what_failed: cause`.
    pub(crate) fn caused_by(
        what_failed: impl fmt::Display,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(format!("{what_failed}: {cause}")).with_source(cause)
    }

    /// A failed file operation, such as `("write", path)`.
    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::*;

        let cause_kind = cause.kind();
        let error = Self::caused_by(format_args!("cannot {action} {}", path.display()), cause);
        match cause_kind {
            StorageFull | QuotaExceeded => {
                error.with_hint("nothing was changed; free some space and try again")
            }
            FileTooLarge => {
                error.with_hint("nothing was changed; raise the file size limit (`ulimit -f`)")
            }
            PermissionDenied | ReadOnlyFilesystem => error.with_hint(
                "allow access to that path (in an agent's sandbox, add its folder as a writable \
                 root); CTXLOG_DIR chooses another store",
            ),
            InvalidFilename => error.with_hint("use a shorter name"),
            NotADirectory => {
                error.with_hint("a file stands where a folder is needed; move it away")
            }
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
        Self::caused_by("cannot write the output", cause).with_kind(kind)
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Keeps the cause of an error whose message is worded without it, or has it already.
    pub(crate) fn with_source(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Box::new(source));
        self
    }

    /// Sets the way out for every reader, in place of any earlier hint.
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self.0.flag_hint = None;
        self.0.tool_hint = None;
        self
    }

    /// Sets a way out that takes a flag. Only the command line shows it, in place of the plain one.
    pub(crate) fn with_flag_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.flag_hint = Some(hint.into());
        self
    }

    /// Sets what an MCP caller reads in place of a hint that spells a command with flags.
    pub(crate) fn with_tool_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.tool_hint = Some(hint.into());
        self
    }

    /// Sets what an MCP caller reads in place of a message that names flags.
    pub(crate) fn with_tool_message(mut self, message: impl Into<String>) -> Self {
        self.0.tool_message = Some(message.into());
        self
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn is_output(&self) -> bool {
        matches!(self.kind(), ErrorKind::ClosedPipe | ErrorKind::Output)
    }

    /// The way out, where the message does not make it plain.
    pub fn hint(&self) -> Option<&str> {
        self.0.flag_hint.as_deref().or(self.plain_hint())
    }

    /// The way out for a caller that cannot pass a flag, such as a hook.
    pub(crate) fn plain_hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The message, and after `separator` the hint if there is one.
    pub(crate) fn in_full(&self, separator: &str) -> String {
        join(&self.0.message, separator, self.hint())
    }

    /// Like [`Self::in_full`], in the words of an MCP tool, which has arguments and no flags.
    pub(crate) fn in_full_for_tool(&self, separator: &str) -> String {
        let message = self.0.tool_message.as_deref().unwrap_or(&self.0.message);
        let hint = self.0.tool_hint.as_deref().or(self.plain_hint());
        join(message, separator, hint)
    }
}

fn join(message: &str, separator: &str, hint: Option<&str>) -> String {
    match hint {
        Some(hint) => format!("{message}{separator}{hint}"),
        None => message.to_owned(),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source = self.0.source.as_deref()?;
        Some(source)
    }
}

/// Names the action and the path of a failed file operation.
pub(crate) trait IoContext<T> {
    fn context(self, action: &str, path: &Path) -> Result<T>;

    /// Like `context`, but a missing file is `None`.
    fn optional(self, action: &str, path: &Path) -> Result<Option<T>>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, cause))
    }

    fn optional(self, action: &str, path: &Path) -> Result<Option<T>> {
        match self {
            Ok(value) => Ok(Some(value)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io(action, path, cause)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn a_file_error_keeps_its_source() {
        let error = Error::io("read", Path::new("a"), io::ErrorKind::IsADirectory.into());
        let source = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::IsADirectory);
    }

    #[test]
    fn only_the_command_line_is_told_of_flags() {
        let error = Error::invalid("--since is late")
            .with_tool_message("since is late")
            .with_hint("wait")
            .with_flag_hint("wait, or pass --now");
        assert_eq!(error.in_full("; "), "--since is late; wait, or pass --now");
        assert_eq!(error.in_full_for_tool("; "), "since is late; wait");
        assert_eq!(error.plain_hint(), Some("wait"));
    }

    #[test]
    fn it_crosses_threads_and_unwinding() {
        fn send_across<T: Send + Sync + UnwindSafe + RefUnwindSafe>(value: T) -> T {
            value
        }
        assert_eq!(send_across(Error::new("no")).to_string(), "no");
    }
}
