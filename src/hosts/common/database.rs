//! Reading a host's SQLite database in place, while the host may be writing to it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::transcript_files;
use crate::error::{Error, Result};
use crate::text::decode;

/// How long to wait for a host that has the database locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// This byte of a database's header is [`WAL_VERSION`] if it uses a write-ahead log.
const WRITE_VERSION_OFFSET: usize = 18;
const WAL_VERSION: u8 = 2;

pub struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = connect(path).map_err(|cause| cannot_read(path, cause))?;
        Ok(Self {
            connection,
            path: path.to_owned(),
        })
    }

    /// Calls `read` with each row of a query.
    ///
    /// A query that names a table or a column which this version of the host lacks has no rows.
    pub fn query(
        &self,
        sql: &str,
        parameters: &[&str],
        mut read: impl FnMut(&DatabaseRow<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = match self.connection.prepare(sql) {
            Ok(statement) => statement,
            Err(cause) if cause.to_string().starts_with("no such ") => return Ok(()),
            Err(cause) => return Err(cannot_read(&self.path, cause)),
        };
        let mut rows = statement
            .query(rusqlite::params_from_iter(parameters))
            .map_err(|cause| cannot_read(&self.path, cause))?;
        loop {
            match rows.next() {
                Ok(Some(row)) => read(&DatabaseRow(row))?,
                Ok(None) => return Ok(()),
                Err(cause) => return Err(cannot_read(&self.path, cause)),
            }
        }
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let encoded = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let mut uri = format!("file:{encoded}?mode=ro");
    // Even a reader would create a missing log, and we leave nothing in a host's folder. If the
    // log is missing then nobody is writing, so the database can be opened as immutable.
    if uses_write_ahead_log(path) && !write_ahead_log(path).exists() {
        uri += "&immutable=1";
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(uri, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

fn uses_write_ahead_log(path: &Path) -> bool {
    let mut header = [0; WRITE_VERSION_OFFSET + 1];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && header[WRITE_VERSION_OFFSET] == WAL_VERSION
}

/// The file that has a database's latest changes, if it uses one.
pub fn write_ahead_log(database: &Path) -> PathBuf {
    database.with_file_name(format!("{}-wal", transcript_files::name(database)))
}

fn cannot_read(path: &Path, cause: rusqlite::Error) -> Error {
    Error::caused_by(format_args!("cannot read {}", path.display()), cause)
}

/// Columns come and go between a host's versions, so they are asked for by name. One that is
/// missing, null or of another type is `None`.
pub struct DatabaseRow<'a>(&'a rusqlite::Row<'a>);

impl DatabaseRow<'_> {
    pub fn bytes(&self, column: &str) -> Option<&[u8]> {
        self.0.get_ref(column).ok()?.as_bytes().ok()
    }

    /// A column's text, unless it is empty.
    pub fn text(&self, column: &str) -> Option<String> {
        let bytes = self.bytes(column).filter(|bytes| !bytes.is_empty())?;
        Some(decode::lossy(bytes).into_owned())
    }

    pub fn number(&self, column: &str) -> Option<i64> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(number) => Some(number),
            ValueRef::Real(number) => Some(number as i64),
            _ => None,
        }
    }
}
