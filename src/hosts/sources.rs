//! The hosts whose transcripts can be read, as users name them in `--source`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::common::reader::SourceSpec;

static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let specs = super::TABLE.iter().filter_map(|row| row.transcripts);
    specs.map(Source).collect()
});

/// One host's transcripts. It is compared, shown and stored as its name.
#[derive(Clone, Copy)]
pub struct Source(&'static SourceSpec);

impl Source {
    /// Every source, in the order of the table of hosts.
    pub fn all() -> &'static [Self] {
        &SOURCES
    }
}

impl Deref for Source {
    type Target = SourceSpec;

    fn deref(&self) -> &SourceSpec {
        self.0
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Source {}

impl PartialOrd for Source {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Source {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(other.name)
    }
}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl ValueEnum for Source {
    fn value_variants<'a>() -> &'a [Self] {
        Self::all()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).aliases(self.aliases))
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // serde lists the valid names in its message, and takes them only as a static slice.
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| SOURCES.iter().map(|source| source.name).collect());

        let name = String::deserialize(deserializer)?;
        match SOURCES.iter().find(|source| source.name == name) {
            Some(&source) => Ok(source),
            None => Err(de::Error::unknown_variant(&name, NAMES.as_slice())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_are_in_order_and_no_name_is_used_twice() {
        assert!(SOURCES.is_sorted_by(|first, second| first < second));
    }

    #[test]
    fn a_source_is_stored_as_its_name() {
        for source in Source::all() {
            let json = serde_json::to_string(source).unwrap();
            assert_eq!(json, format!("\"{source}\""));
            assert_eq!(serde_json::from_str::<Source>(&json).unwrap(), *source);

            let cached = postcard::to_allocvec(source).unwrap();
            assert_eq!(postcard::from_bytes::<Source>(&cached).unwrap(), *source);
        }
    }

    #[test]
    fn only_the_command_line_takes_an_alias() {
        let typed = Source::from_str("Claude", true).unwrap();
        assert_eq!(typed.name, "claude-code");

        let error = serde_json::from_str::<Source>("\"claude\"").unwrap_err();
        let start = "unknown variant `claude`, expected one of `claude-code`, `codex`, ";
        assert!(error.to_string().starts_with(start), "{error}");
    }
}
