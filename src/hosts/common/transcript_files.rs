//! Reading hosts' files as they lie: streamed, and never changed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, NaiveDateTime};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::fields::Fields;
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const MAX_RECORD_BYTES: u64 = 64 << 20;

/// Calls `read` with a record's fields, and says whether it had any.
pub fn parse(bytes: &[u8], read: impl FnOnce(&Fields<'_>)) -> bool {
    let text = decode::text(bytes);
    let mended = json::mend_surrogates(&text);
    Fields::parse(mended.as_deref().unwrap_or(&text))
        .map(|fields| read(&fields))
        .is_ok()
}

pub fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(256 << 10, File::open(path).context("open", path)?);
    if let Some(encoding) = decode::wide_encoding(file.fill_buf().context("read", path)?) {
        return Err(Error::new(format!("{} is {encoding} text", path.display())));
    }
    if path.extension().is_some_and(|ending| ending == "zst") {
        return Ok(Box::new(BufReader::new(
            zstd::Decoder::with_buffer(file).context("read", path)?,
        )));
    }
    Ok(Box::new(file))
}

/// Hands each line to `take`, which says whether it was a record. Returns how many were not.
///
/// A last line that has no end is still being written, and does not count as bad. A broken stream does.
pub fn lines(input: &mut dyn BufRead, mut take: impl FnMut(&[u8]) -> bool) -> u32 {
    let (mut long, mut bad) = (Vec::new(), 0);
    let mut is_bad = |line: &[u8]| !line.trim_ascii().is_empty() && !take(line.trim_ascii());
    loop {
        let Ok(buffer) = input.fill_buf() else {
            return bad + 1;
        };
        let (end, is_last) = (memchr::memchr(b'\n', buffer), buffer.is_empty());
        let piece = &buffer[..end.unwrap_or(buffer.len())];
        if end.is_some() && long.is_empty() {
            bad += u32::from(is_bad(piece));
        } else {
            long.extend_from_slice(if long.len() as u64 > MAX_RECORD_BYTES {
                &[]
            } else {
                piece
            });
            if end.is_some() || is_last {
                bad +=
                    u32::from(long.len() as u64 > MAX_RECORD_BYTES || (is_bad(&long) && !is_last));
                long.clear();
            }
        }
        let taken = end.map_or(piece.len(), |end| end + 1);
        input.consume(taken);
        if is_last {
            return bad;
        }
    }
}

pub fn records(path: &Path, mut read: impl FnMut(&Fields<'_>)) -> Result<u32> {
    Ok(lines(&mut open(path)?, |line| parse(line, &mut read)))
}

/// A file that is one JSON object.
pub fn document(path: &Path, read: impl FnOnce(&Fields<'_>)) -> Result<u32> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_RECORD_BYTES)
        .read_to_end(&mut bytes)
        .context("read", path)?;
    Ok(u32::from(!parse(&bytes, read)))
}

pub fn holds(line: &[u8], words: &str) -> bool {
    memchr::memmem::find(line, words.as_bytes()).is_some()
}

/// An ISO time, or seconds or milliseconds.
pub fn time(record: &Fields<'_>, names: &[&str]) -> Option<Timestamp> {
    let of_number = |number: f64| {
        Timestamp(if number > 1e11 {
            number / 1000.0
        } else {
            number
        } as i64)
    };
    let of_text = |text: String| {
        let unzoned = || {
            Some(
                text.parse::<NaiveDateTime>()
                    .ok()?
                    .and_local_timezone(chrono::Local)
                    .earliest()?
                    .timestamp(),
            )
        };
        DateTime::parse_from_rfc3339(&text)
            .or_else(|_| text.parse::<DateTime<chrono::FixedOffset>>())
            .ok()
            .map(|time| time.timestamp())
            .or_else(unzoned)
            .map(Timestamp)
            .or_else(|| text.parse().ok().map(of_number))
    };
    record
        .text(names)
        .and_then(of_text)
        .or_else(|| record.get(names).map(of_number))
        .filter(|time| (1..1 << 36).contains(&time.0))
}

/// A field that is a string, or blocks of which some have text.
pub fn texts(record: &Fields<'_>, name: &str) -> Vec<String> {
    let is_said = |block: &&Fields<'_>| !block.has(&["thought"]) && !block.is("type", "thinking");
    let blocks = || {
        record
            .objects(name)
            .iter()
            .filter(is_said)
            .filter_map(|block| block.text(&["text"]))
            .collect()
    };
    record.text(&[name]).map_or_else(blocks, |text| vec![text])
}

pub fn text(record: &Fields<'_>, name: &str) -> String {
    texts(record, name).join("\n")
}

/// Hosts add blocks of their own to a prompt.
pub fn typed_text(record: &Fields<'_>, name: &str) -> String {
    texts(record, name)
        .iter()
        .filter_map(|block| super::prompt::typed(block))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn path_of_uri(text: &str) -> String {
    let Some(path) = text.strip_prefix("file://") else {
        return text.to_owned();
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    // `/c:/x` is a Windows path.
    path.strip_prefix('/')
        .filter(|rest| rest.get(1..2) == Some(":"))
        .unwrap_or(&path)
        .to_owned()
}

pub fn name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub fn stem(path: &Path) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub fn children(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

/// The plain files at most `depth` folders below `dir` whose names are `wanted`.
pub fn find(dir: &Path, depth: usize, wanted: fn(&str) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        match entry.file_type().and_then(|kind| {
            if kind.is_symlink() {
                Ok(path.metadata()?.file_type())
            } else {
                Ok(kind)
            }
        }) {
            Ok(kind) if kind.is_dir() && depth > 0 => found.extend(find(&path, depth - 1, wanted)),
            Ok(kind) if kind.is_file() && wanted(name(&path)) => found.push(path),
            _ => {}
        }
    }
    found
}

/// An editor's `User` folder, as on Linux, macOS and Windows.
pub fn editor_folders(env: &Env, editor: &str) -> Vec<PathBuf> {
    let in_home = env.home().into_iter().flat_map(|home| {
        [".config", "Library/Application Support", "AppData/Roaming"].map(|dir| home.join(dir))
    });
    let named = ["XDG_CONFIG_HOME", "APPDATA"]
        .into_iter()
        .filter_map(|name| env.var_os(name))
        .map(PathBuf::from);
    named
        .chain(in_home)
        .map(|base| base.join(editor).join("User"))
        .collect()
}

/// The folder that a `workspaceStorage/HASH` folder is for.
pub fn workspace_folder(storage: &Path) -> Option<String> {
    let mut folder = None;
    document(&storage.join("workspace.json"), |workspace| {
        let of_file = || {
            Some(
                workspace
                    .text(&["workspace"])?
                    .rsplit_once('/')?
                    .0
                    .to_owned(),
            )
        };
        folder = workspace.text(&["folder"]).or_else(of_file);
    })
    .ok()?;
    folder
}

pub fn wal_of(database: &Path) -> PathBuf {
    database.with_file_name(format!("{}-wal", name(database)))
}

/// A host's SQLite database, opened in place.
pub struct Database {
    connection: Connection,
    path: PathBuf,
}

/// A row. Columns come and go between versions, so they are asked for by name.
pub struct Row<'a>(&'a rusqlite::Row<'a>);

impl Row<'_> {
    pub fn bytes(&self, column: &str) -> Option<&[u8]> {
        self.0.get_ref(column).ok()?.as_bytes().ok()
    }

    pub fn text(&self, column: &str) -> Option<String> {
        self.bytes(column)
            .filter(|bytes| !bytes.is_empty())
            .map(|bytes| decode::lossy(bytes).into_owned())
    }

    pub fn number(&self, column: &str) -> Option<i64> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(number) => Some(number),
            ValueRef::Real(number) => Some(number as i64),
            _ => None,
        }
    }
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        // Even a reader would create the log of a database that has none. With none, nobody is writing.
        let mut header = [0; 19];
        let is_idle = File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok()
            && header[18] == 2
            && !wal_of(path).exists();
        let uri = format!(
            "file:{}?mode=ro{}",
            percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC),
            if is_idle { "&immutable=1" } else { "" }
        );
        let connection = Connection::open_with_flags(
            uri,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        );
        let connection = connection.and_then(|connection| {
            connection
                .busy_timeout(Duration::from_secs(2))
                .map(|()| connection)
        });
        Ok(Self {
            connection: connection.map_err(|cause| failure(path, &cause))?,
            path: path.to_owned(),
        })
    }

    /// A table or a column that this version of the host lacks has no rows.
    pub fn each(
        &self,
        query: &str,
        values: &[&str],
        mut take: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let failed = |cause| failure(&self.path, &cause);
        let mut statement = match self.connection.prepare(query) {
            Err(cause) if cause.to_string().starts_with("no such ") => return Ok(()),
            other => other.map_err(failed)?,
        };
        let mut rows = statement
            .query(rusqlite::params_from_iter(values))
            .map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            take(&Row(row))?;
        }
        Ok(())
    }
}

fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    Error::new(format!("cannot read {}: {cause}", path.display()))
}
