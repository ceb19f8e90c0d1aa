//! What a ref holds, whichever way git has stored it.

use std::path::Path;

use super::Oid;
use crate::error::Error;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum RefValue {
    Object(Oid),
    /// The whole name of another ref.
    Symbolic(String),
}

pub(super) fn damaged_refs(path: &Path) -> Error {
    let path = path.display();
    Error::new(format!("{path} does not hold refs as git writes them"))
        .with_hint("`git fsck` says more")
}
