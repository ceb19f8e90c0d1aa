//! Binary files that may be deleted at any time.
//!
//! A cache that is damaged, or of another version, counts as missing. Its version has two parts.
//! The crate's own is added here, so that no release trusts what another one worked out. The
//! caller's is raised by hand when a layout or a rule changes between releases.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::durability::Durability;
use super::local::Local;
use super::replace;
use crate::platform;
use crate::text::fast_hash;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Adds the version and a checksum to the end of `contents`.
pub fn seal(contents: Vec<u8>, version: &str) -> Vec<u8> {
    seal_with_stamp(contents, &stamp(RELEASE, version))
}

/// What was sealed, if it is whole and of this version.
pub fn unseal<'a>(sealed: &'a [u8], version: &str) -> Option<&'a [u8]> {
    let (stamped, checksum) = sealed.split_last_chunk()?;
    let contents = stamped.strip_suffix(stamp(RELEASE, version).as_bytes())?;
    if fast_hash(stamped).to_le_bytes() != *checksum {
        return None;
    }
    Some(contents)
}

/// A stamp is matched as a suffix, so its parts are fenced: version 11 must not pass for 1.
fn stamp(release: &str, version: &str) -> String {
    format!("\0{release}\0{version}\0")
}

fn seal_with_stamp(mut bytes: Vec<u8>, stamp: &str) -> Vec<u8> {
    bytes.extend_from_slice(stamp.as_bytes());
    let checksum = fast_hash(&bytes);
    bytes.extend_from_slice(&checksum.to_le_bytes());
    bytes
}

pub fn read<T: DeserializeOwned>(file: &Path, version: &str) -> Option<T> {
    let sealed = platform::map_file(file).ok()?;
    let contents = unseal(&sealed, version)?;
    postcard::from_bytes(contents).ok()
}

/// Failing to write is no error, since the next reader works the value out again.
pub fn write(local: &Local, file: &Path, version: &str, value: &impl Serialize) {
    let contents = postcard::to_allocvec(value).expect("cached values serialize");
    let sealed = seal(contents, version);
    if local.create().is_ok() {
        let _ = replace::write(file, &sealed, Durability::Cached);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cache_of_this_release_and_version_is_trusted() {
        let cases = [
            (stamp(RELEASE, "1"), true),
            (stamp(RELEASE, "2"), false),
            (stamp(RELEASE, "11"), false),
            (stamp("0.0.1", "1"), false),
            // Release 0.1.0 wrote the caller's version alone.
            ("1".to_owned(), false),
        ];
        for (stamp, is_trusted) in cases {
            let sealed = seal_with_stamp(b"contents".to_vec(), &stamp);
            assert_eq!(unseal(&sealed, "1").is_some(), is_trusted, "{stamp:?}");
        }
    }

    #[test]
    fn a_changed_or_shortened_cache_counts_as_missing() {
        let sealed = seal(b"contents".to_vec(), "1");
        assert_eq!(unseal(&sealed, "1").unwrap(), b"contents");
        for index in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[index] ^= 1;
            assert_eq!(unseal(&changed, "1"), None);
            assert_eq!(unseal(&sealed[..index], "1"), None);
        }
    }
}
