//! A line of the worklog's files: how an item is stored, and how a newer version's record is told
//! from damage.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::agent_paths::AgentPaths;
use super::item::{
    ARCHIVE_LIFE, ArchiveReason, Archived, ItemKind, Level, MergeTracking, Status, WorklogItem,
};
use super::unknown_fields::WithUnknown;
use crate::text::time::Timestamp;

/// The order of the fields is part of the format: `partial_load` relies on it.
#[derive(Serialize, Deserialize)]
struct Record<'a> {
    id: Cow<'a, str>,
    kind: ItemKind,
    text: Cow<'a, str>,
    level: Level,
    created: Timestamp,
    updated: Timestamp,
    expires: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    archived: Option<WithUnknown<Archived>>,
    #[serde(default, skip_serializing_if = "is_default")]
    area: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "is_default")]
    branch: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "is_default")]
    status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    automatic: bool,
    #[serde(rename = "watch", default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "read_merge_tracking")]
    merge_tracking: Cow<'a, MergeTracking>,
    #[serde(default, skip_serializing_if = "is_default")]
    origin: Option<Cow<'a, str>>,
    #[serde(rename = "claims", default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "read_agent_paths")]
    agent_paths: Cow<'a, [AgentPaths]>,
}

fn read_merge_tracking<'de, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Cow<'a, MergeTracking>, D::Error> {
    let WithUnknown { known, unknown } = WithUnknown::deserialize(deserializer)?;
    Ok(Cow::Owned(MergeTracking { unknown, ..known }))
}

fn read_agent_paths<'de, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Cow<'a, [AgentPaths]>, D::Error> {
    let stored = Vec::<WithUnknown<AgentPaths>>::deserialize(deserializer)?;
    let groups = stored
        .into_iter()
        .map(|WithUnknown { known, unknown }| AgentPaths { unknown, ..known });
    Ok(groups.collect())
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Serialize for WorklogItem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let archived = self.archived.map(|archived| WithUnknown {
            known: archived,
            unknown: self.unknown_in_archived.clone(),
        });
        let record = Record {
            id: Cow::Borrowed(&self.id),
            kind: self.kind,
            text: Cow::Borrowed(&self.text),
            level: self.level,
            created: self.created,
            updated: self.updated,
            expires: self.expires,
            archived,
            area: Cow::Borrowed(&self.area),
            branch: Cow::Borrowed(&self.branch),
            status: self.status,
            automatic: self.automatic,
            merge_tracking: Cow::Borrowed(&self.merge_tracking),
            origin: self.origin.as_deref().map(Cow::Borrowed),
            agent_paths: Cow::Borrowed(&self.agent_paths),
        };
        let stored = WithUnknown {
            known: record,
            unknown: self.unknown.clone(),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for WorklogItem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = WithUnknown::<Record<'_>>::deserialize(deserializer)?;
        let record = stored.known;
        let archived = record.archived.as_ref().map(|archived| archived.known);
        let unknown_in_archived = record.archived.map(|archived| archived.unknown);
        Ok(Self {
            id: record.id.into_owned(),
            kind: record.kind,
            text: record.text.into_owned(),
            level: record.level,
            created: record.created,
            updated: record.updated,
            expires: record.expires,
            archived,
            area: record.area.into_owned(),
            branch: record.branch.into_owned(),
            status: record.status,
            automatic: record.automatic,
            merge_tracking: record.merge_tracking.into_owned(),
            origin: record.origin.map(Cow::into_owned),
            agent_paths: record.agent_paths.into_owned(),
            unknown: stored.unknown,
            unknown_in_archived: unknown_in_archived.unwrap_or_default(),
        })
    }
}

/// Why a line could not be read as an item.
#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is a record of a kind that a newer version has. Its other fields may be anything.
    UnknownKind,
    /// It is a record of the activity or notable with this id, with a level, a status, a reason
    /// or a sort of path that a newer version has.
    UnknownValue {
        id: String,
    },
    Damaged,
}

pub fn parse(line: &[u8]) -> Result<WorklogItem, Unreadable> {
    serde_json::from_slice(line).map_err(|_| why_unreadable(line))
}

/// Whether a newer version's record expired so long ago that even the archive would be rid of it.
/// One that does not say when it expires never has.
pub fn is_purged(line: &[u8], now: Timestamp) -> bool {
    #[derive(Deserialize)]
    struct Expiry {
        expires: Timestamp,
    }

    serde_json::from_slice::<Expiry>(line)
        .is_ok_and(|record| record.expires <= now.minus(ARCHIVE_LIFE))
}

/// Nearly every line is readable, so this second look costs them nothing.
fn why_unreadable(line: &[u8]) -> Unreadable {
    let Some(record) = parsable_fields(line) else {
        return Unreadable::Damaged;
    };
    if is_unknown_variant::<ItemKind>(&record["kind"]) {
        return Unreadable::UnknownKind;
    }
    match record["id"].as_str() {
        Some(id) if record["kind"].is_string() && has_unknown_value(&record) => {
            Unreadable::UnknownValue { id: id.to_owned() }
        }
        _ => Unreadable::Damaged,
    }
}

/// The line's object, without the fields that are valid JSON but fit no `Value`, such as `1e400`.
fn parsable_fields(line: &[u8]) -> Option<Value> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
    let parsable = fields.into_iter().filter_map(|(name, raw)| {
        let value: Value = serde_json::from_str(raw.get()).ok()?;
        Some((name, value))
    });
    Some(parsable.collect())
}

fn has_unknown_value(record: &Value) -> bool {
    let mut paths = members(&record["claims"]).flat_map(|group| members(&group["paths"]));
    is_unknown_variant::<Level>(&record["level"])
        || is_unknown_variant::<Status>(&record["status"])
        || is_unknown_variant::<ArchiveReason>(&record["archived"]["reason"])
        || paths.any(|path| path.is_object() && path.get("glob").is_none())
}

/// A new name is a newer version's. A value of another type altogether is damage.
fn is_unknown_variant<T: DeserializeOwned>(value: &Value) -> bool {
    value.is_string() && T::deserialize(value).is_err()
}

fn members(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::json;

    const FULL_RECORD: &str = concat!(
        r#"{"id":"0123456789","kind":"activity","text":"t","level":"low","created":1,"#,
        r#""updated":2,"expires":3,"archived":{"at":4,"reason":"ended","a":1},"area":"x","#,
        r#""branch":"b","status":"done","automatic":true,"#,
        r#""watch":{"seen":true,"before":[],"checked":5,"b":null},"origin":"o","#,
        r#""claims":[{"agent":"w","session":"s","since":6,"edited":7,"by_worker":true,"#,
        r#""paths":["p",{"glob":"*","c":[1.5]}],"d":{"e":"f"}}],"g":18446744073709551615}"#,
    );

    #[test]
    fn a_record_is_written_back_with_the_unknown_fields_of_every_level() {
        let item = parse(FULL_RECORD.as_bytes()).unwrap();
        assert_eq!(json::to_string(&item), FULL_RECORD);
    }

    #[test]
    fn an_unknown_value_keeps_its_spelling_at_every_level() {
        let long_number = "123456789012345678901234567890";
        for value in [long_number, "1e400", r#""\ud83d""#, r#"{"z": 1.50,"a":0}"#] {
            for name in ["a", "b", "c", "d", "g"] {
                let field = format!(r#""{name}":"#);
                let fields = format!(r#""{name}":{value},"{name}2":"#);
                let line = FULL_RECORD.replace(&field, &fields);
                let item = parse(line.as_bytes()).unwrap();
                assert_eq!(json::to_string(&item), line);
            }
        }
    }

    #[test]
    fn a_new_name_is_not_damage() {
        let id = "0123456789".to_owned();
        let unknown_value = Unreadable::UnknownValue { id };
        let cases = [
            (r#""activity""#, r#""lease""#, &Unreadable::UnknownKind),
            (FULL_RECORD, r#"{"kind":"lease"}"#, &Unreadable::UnknownKind),
            (r#""low""#, r#""dire""#, &unknown_value),
            (r#""low""#, r#""dire","size":1e400"#, &unknown_value),
            (r#""done""#, r#""paused""#, &unknown_value),
            (r#""ended""#, r#""superseded""#, &unknown_value),
            (r#""glob""#, r#""regex""#, &unknown_value),
            (r#""activity""#, "7", &Unreadable::Damaged),
            (r#""low""#, "7", &Unreadable::Damaged),
            (r#""text":"t","#, "", &Unreadable::Damaged),
            (FULL_RECORD, r#"{"kind":"lease""#, &Unreadable::Damaged),
            (FULL_RECORD, r#"["lease"]"#, &Unreadable::Damaged),
        ];
        for (old, new, expected) in cases {
            let line = FULL_RECORD.replace(old, new);
            assert_eq!(&parse(line.as_bytes()).unwrap_err(), expected, "{line}");
        }
    }
}
