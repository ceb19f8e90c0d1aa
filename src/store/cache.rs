//! Binary files that may be deleted at any time. One that is damaged, or of another version, counts as missing.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_64;

use super::lock::Durability;
use super::{Local, replace};

/// Adds the version and a checksum.
pub fn seal(mut sealed: Vec<u8>, version: &str) -> Vec<u8> {
    sealed.extend(version.bytes());
    sealed.extend(XxHash3_64::oneshot(&sealed).to_le_bytes());
    sealed
}

pub fn unseal<'a>(sealed: &'a [u8], version: &str) -> Option<&'a [u8]> {
    let (checked, sum) = sealed.split_last_chunk()?;
    checked
        .strip_suffix(version.as_bytes())
        .filter(|_| XxHash3_64::oneshot(checked).to_le_bytes() == *sum)
}

pub fn read<T: DeserializeOwned>(file: &Path, version: &str) -> Option<T> {
    postcard::from_bytes(unseal(&crate::platform::map_file(file).ok()?, version)?).ok()
}

/// Failing to write is no error.
pub fn write(local: &Local, file: &Path, version: &str, value: &impl Serialize) {
    let bytes = seal(
        postcard::to_allocvec(value).expect("cached values serialize"),
        version,
    );
    let _ = local
        .create()
        .and_then(|()| replace::write(file, &bytes, Durability::Cached));
}
