//! The database that holds the chunks.
//!
//! One process uses it at a time, under a lock of ours. So a damaged file can simply be removed,
//! and of several first queries only one builds it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};

use super::chunk::{self, Sealed};
use super::document::Document;
use crate::error::{Error, Result};
use crate::store::lock::WriteLock;
use crate::store::{Store, cache};
use crate::{paths, text};

const FOLDER: &str = "cache/recall";

/// The holder may be building the first index, and waiting for that beats building another.
const MIN_LOCK_WAIT: Duration = Duration::from_secs(60);

/// A kill leaves a journal that the next process rolls back. Nothing waits for the disk, because
/// what a power cut damages is built anew. What is deleted is overwritten.
const SETTINGS: &str = "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;";

const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    CREATE TABLE units (key TEXT PRIMARY KEY, stamp INTEGER NOT NULL, place BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, unit TEXT NOT NULL, hash INTEGER NOT NULL, terms BLOB NOT NULL);
    CREATE INDEX chunks_by_unit ON chunks (unit, hash);
    CREATE TABLE documents (chunk INTEGER PRIMARY KEY, documents BLOB NOT NULL);
    CREATE TABLE fixes (signature INTEGER NOT NULL, unit TEXT NOT NULL, time INTEGER NOT NULL, text TEXT NOT NULL);
    CREATE INDEX fixes_by_signature ON fixes (signature);
    CREATE INDEX fixes_by_unit ON fixes (unit);";

pub struct Index {
    connection: Connection,
}

/// What a source holds of one session, shard or job, or of all commits, notes or notables.
pub struct Unit {
    /// It changes whenever the unit does.
    pub stamp: u64,
    /// What its source needs to go on from where it stopped.
    pub place: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChunkId(i64);

pub struct StoredFix {
    pub signature: u64,
    pub time: i64,
    pub text: String,
}

fn failed(cause: rusqlite::Error) -> Error {
    Error::caused_by("cannot use recall's index", cause)
}

/// A number for this release and this layout. SQLite keeps 32 bits of it.
fn version() -> i32 {
    text::fast_hash(cache::seal(Vec::new(), chunk::VERSION)) as i32
}

fn file_in(folder: &Path) -> PathBuf {
    folder.join("index.db")
}

impl Index {
    /// Gives `work` the store's index. If that fails, it gets a new one, and at last one that is
    /// only in memory, as where the store cannot be written.
    pub fn with<T>(store: &Store, work: impl Fn(&Self) -> Result<T>) -> Result<T> {
        if store.may_hold_caches()
            && let Ok(folder) = store.local().path(FOLDER)
            && store.local().create().is_ok()
            && let Ok(_lock) = WriteLock::create(
                &folder.join("lock"),
                store.lock_timeout().max(MIN_LOCK_WAIT),
            )
        {
            let file = file_in(&folder);
            for _ in 0..2 {
                if let Ok(result) = Self::open(&file).and_then(|index| work(&index)) {
                    return Ok(result);
                }
                let _ = paths::remove_all(&file);
                let _ = paths::remove_all(&file.with_extension("db-journal"));
            }
        }
        let connection = Connection::open_in_memory().map_err(failed)?;
        work(&Self::prepared(connection)?)
    }

    /// The index as it is, for a hook, which neither waits nor builds.
    pub fn peek(store: &Store) -> Option<Self> {
        let file = file_in(&store.local().path(FOLDER).ok()?);
        let connection =
            Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
        connection.busy_timeout(Duration::ZERO).ok()?;
        let index = Self { connection };
        (index.stored_version().ok()? == version()).then_some(index)
    }

    fn open(file: &Path) -> Result<Self> {
        let flags = OpenFlags::default() | OpenFlags::SQLITE_OPEN_NOFOLLOW;
        let file = paths::resolve(file.parent().unwrap_or(file))?.join("index.db");
        Self::prepared(Connection::open_with_flags(file, flags).map_err(failed)?)
    }

    fn prepared(connection: Connection) -> Result<Self> {
        let index = Self { connection };
        index.run(SETTINGS)?;
        match index.stored_version()? {
            0 => index.run(&format!(
                "{SCHEMA} PRAGMA user_version = {}; COMMIT;",
                version()
            ))?,
            stored if stored == version() => {}
            _ => return Err(chunk::damaged()),
        }
        Ok(index)
    }

    fn stored_version(&self) -> Result<i32> {
        let query = self
            .connection
            .query_row("PRAGMA user_version", [], |row| row.get(0));
        query.map_err(failed)
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(failed)
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.connection.execute(sql, parameters).map_err(failed)?;
        Ok(())
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl Fn(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare(sql).map_err(failed)?;
        let rows = statement.query_map(parameters, read).map_err(failed)?;
        rows.collect::<rusqlite::Result<_>>().map_err(failed)
    }

    /// Makes all of `changes` or none, even if the process is killed.
    pub fn change(&self, changes: impl FnOnce() -> Result<()>) -> Result<()> {
        let transaction = self.connection.unchecked_transaction().map_err(failed)?;
        changes()?;
        transaction.commit().map_err(failed)
    }

    pub fn units(&self) -> Result<HashMap<String, Unit>> {
        let units = self.rows("SELECT key, stamp, place FROM units", [], |row| {
            let unit = Unit {
                stamp: row.get::<_, i64>(1)?.cast_unsigned(),
                place: row.get(2)?,
            };
            Ok((row.get(0)?, unit))
        })?;
        Ok(units.into_iter().collect())
    }

    pub fn set_unit(&self, key: &str, unit: &Unit) -> Result<()> {
        let values = params![key, unit.stamp.cast_signed(), unit.place];
        self.execute("INSERT OR REPLACE INTO units VALUES (?, ?, ?)", values)
    }

    pub fn remove_unit(&self, key: &str) -> Result<()> {
        for hash in self.chunk_hashes(key)? {
            self.remove_chunks(key, hash)?;
        }
        self.execute("DELETE FROM fixes WHERE unit = ?", [key])?;
        self.execute("DELETE FROM units WHERE key = ?", [key])
    }

    pub fn chunk_hashes(&self, key: &str) -> Result<Vec<u64>> {
        self.rows(
            "SELECT DISTINCT hash FROM chunks WHERE unit = ?",
            [key],
            |row| Ok(row.get::<_, i64>(0)?.cast_unsigned()),
        )
    }

    pub fn add_chunks(&self, key: &str, chunks: &[Sealed]) -> Result<()> {
        for chunk in chunks {
            let values = params![key, chunk.hash.cast_signed(), chunk.terms];
            self.execute(
                "INSERT INTO chunks (unit, hash, terms) VALUES (?, ?, ?)",
                values,
            )?;
            self.execute(
                "INSERT INTO documents VALUES (last_insert_rowid(), ?)",
                [&chunk.documents],
            )?;
        }
        Ok(())
    }

    pub fn remove_chunks(&self, key: &str, hash: u64) -> Result<()> {
        let values = params![key, hash.cast_signed()];
        let chunks = "FROM chunks WHERE unit = ? AND hash = ?";
        self.execute(
            &format!("DELETE FROM documents WHERE chunk IN (SELECT id {chunks})"),
            values,
        )?;
        self.execute(&format!("DELETE {chunks}"), values)
    }

    /// Gives `visit` the sealed terms of each chunk whose unit has a value in `units`, with that.
    pub fn scan<V>(
        &self,
        units: &HashMap<String, V>,
        mut visit: impl FnMut(ChunkId, &V, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT id, unit, terms FROM chunks";
        let mut statement = self.connection.prepare(sql).map_err(failed)?;
        let mut rows = statement.query([]).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            let key: String = row.get(1).map_err(failed)?;
            if let Some(value) = units.get(&key) {
                let terms = row.get_ref(2).map_err(failed)?.as_blob();
                let terms = terms.map_err(|cause| chunk::damaged().with_source(cause))?;
                visit(ChunkId(row.get(0).map_err(failed)?), value, terms)?;
            }
        }
        Ok(())
    }

    pub fn documents(&self, chunk: ChunkId) -> Result<Vec<Document>> {
        let sql = "SELECT documents FROM documents WHERE chunk = ?";
        let sealed: Vec<u8> = self
            .connection
            .query_row(sql, [chunk.0], |row| row.get(0))
            .map_err(failed)?;
        chunk::unseal_documents(&sealed)
    }

    pub fn add_fix(&self, key: &str, fix: &StoredFix) -> Result<()> {
        let values = params![fix.signature.cast_signed(), key, fix.time, fix.text];
        self.execute("INSERT INTO fixes VALUES (?, ?, ?, ?)", values)
    }

    /// The units that have got past an error, each with how, the latest first.
    pub fn fixes(&self, signature: u64) -> Result<Vec<(String, StoredFix)>> {
        let sql =
            "SELECT unit, time, text FROM fixes WHERE signature = ? ORDER BY time DESC LIMIT 20";
        self.rows(sql, [signature.cast_signed()], |row| {
            let fix = StoredFix {
                signature,
                time: row.get(1)?,
                text: row.get(2)?,
            };
            Ok((row.get(0)?, fix))
        })
    }
}
