//! Which store is synced.
//!
//! Invariant: only the repository's own store goes to the repository's remote. A global store may
//! hold other projects' entries, which the readers of this repository must not get.

use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::paths;
use crate::store::Store;

pub struct OwnStore {
    pub store: Store,
    pub repository: Repository,
}

/// The repository around the current folder, and its own store. `chosen` is the store that other
/// commands would use here, and it is an error if that is another.
pub fn store_for(chosen: &Store, env: &Env) -> Result<OwnStore> {
    let Some(repository) = Repository::discover(env.cwd()?) else {
        return Err(Error::not_found("there is no git repository here")
            .with_hint("sync works in a clone that has a remote"));
    };
    let own = Store::around(&repository.top, None)?;
    if paths::resolve(chosen.local().store_dir())? != paths::resolve(own.root())? {
        let other = chosen.root().display();
        let message = format!("only the repository's own store is synced, and {other} is another");
        return Err(Error::invalid(message)
            .with_flag_hint("leave out -global and --dir, and unset CTXLOG_DIR"));
    }
    Ok(OwnStore {
        store: own,
        repository,
    })
}
