//! How an index stores its tracked files: each name as how it differs from the one before.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packed_paths::Continuation;
use super::tracked_files::{Split, TrackedFile};

#[derive(Serialize, Deserialize)]
struct PackedFile<'a> {
    #[serde(borrow)]
    path: Continuation<'a>,
    /// Each continues the previous former name, of this file or of an earlier one.
    former_names: Vec<Continuation<'a>>,
    exists: bool,
    split_into: Option<Split>,
}

pub fn serialize<S: Serializer>(files: &[TrackedFile], serializer: S) -> Result<S::Ok, S::Error> {
    let mut packed = Vec::with_capacity(files.len());
    let mut previous = "";
    let mut previous_former = "";
    for file in files {
        let mut former_names = Vec::new();
        for name in &file.former_names {
            former_names.push(Continuation::of(name, previous_former));
            previous_former = name;
        }
        packed.push(PackedFile {
            path: Continuation::of(&file.path, previous),
            former_names,
            exists: file.exists,
            split_into: file.split_into,
        });
        previous = &file.path;
    }
    packed.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<TrackedFile>, D::Error> {
    let packed = Vec::<PackedFile<'de>>::deserialize(deserializer)?;
    let mut files = Vec::with_capacity(packed.len());
    let mut previous = String::new();
    let mut previous_former = String::new();
    for file in packed {
        let mut former_names = Vec::new();
        for name in file.former_names {
            former_names.push(name.apply_to(&mut previous_former));
        }
        files.push(TrackedFile {
            path: file.path.apply_to(&mut previous),
            former_names,
            exists: file.exists,
            split_into: file.split_into,
        });
    }
    Ok(files)
}
