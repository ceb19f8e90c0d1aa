//! The lines that a tool call wrote or removed, as hashes to compare with a commit's lines.

use rustc_hash::FxHashSet;

use super::fields::Fields;
use crate::text;

/// A shorter line, such as a closing brace, is in every change.
const MIN_LINE_BYTES: usize = 6;
/// No tool nests its arguments deeper.
const MAX_DEPTH: usize = 4;

/// A line, whatever a formatter does to its spaces, quotes and last comma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineKey(u64);

impl LineKey {
    pub fn of(line: &str) -> Option<Self> {
        let line = line.trim_end().trim_end_matches([',', ';']);
        let kept = line
            .bytes()
            .filter(|byte| !byte.is_ascii_whitespace() && !b"'\"\\".contains(byte));
        let bytes: Vec<u8> = kept.collect();
        (bytes.len() >= MIN_LINE_BYTES).then(|| Self(text::fast_hash(bytes)))
    }
}

#[derive(Default)]
pub struct WrittenLines {
    pub added: FxHashSet<LineKey>,
    pub removed: FxHashSet<LineKey>,
}

impl WrittenLines {
    /// The lines in the first of the fields `keys` that `record` has, in any host's spelling.
    pub fn in_field(record: &Fields<'_>, keys: &[&str]) -> Self {
        let mut lines = Self::default();
        match record.text(keys) {
            Some(text) => match Fields::parse(&text) {
                Ok(input) => lines.add_fields(&input, MAX_DEPTH),
                Err(_) => lines.add_text(&text),
            },
            None => lines.add_fields(&record.object(keys), MAX_DEPTH),
        }
        lines.drop_unchanged();
        lines
    }

    /// Drops the lines that are on both sides, such as those around a change.
    pub fn drop_unchanged(&mut self) {
        let unchanged: Vec<LineKey> = self.added.intersection(&self.removed).copied().collect();
        for key in unchanged {
            self.added.remove(&key);
            self.removed.remove(&key);
        }
    }

    fn add_fields(&mut self, fields: &Fields<'_>, depth: usize) {
        if depth == 0 {
            return;
        }
        for (name, value) in fields.values() {
            if let Ok(text) = serde_json::from_str::<String>(value.get()) {
                self.add_named_text(name, &text);
            } else if let Ok(words) = serde_json::from_str::<Vec<String>>(value.get()) {
                self.add_text(&words.join("\n"));
            } else if let Ok(inner) = serde_json::from_str::<Fields<'_>>(value.get()) {
                self.add_fields(&inner, depth - 1);
            } else if let Ok(list) = serde_json::from_str::<Vec<Fields<'_>>>(value.get()) {
                for inner in &list {
                    self.add_fields(inner, depth - 1);
                }
            }
        }
    }

    fn add_named_text(&mut self, name: &str, text: &str) {
        if name.starts_with("old") {
            self.removed.extend(text.lines().filter_map(LineKey::of));
        } else if !name.contains("output") && !name.starts_with("std") {
            self.add_text(text);
        }
    }

    fn add_text(&mut self, text: &str) {
        let is_patch =
            text.starts_with("@@") || text.contains("\n@@") || text.contains("*** Begin Patch");
        for line in text.lines() {
            if !is_patch {
                self.added.extend(LineKey::of(line));
            } else if let Some(added) = line.strip_prefix('+') {
                self.added.extend(LineKey::of(added));
            } else if let Some(removed) = line.strip_prefix('-') {
                self.removed.extend(LineKey::of(removed));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_gives_its_changed_lines_in_any_spelling() {
        let old = "context line\nreturn 'old';";
        let new = "context line\nreturn 'new';";
        let patch = "*** Begin Patch\n context line\n-return 'old';\n+return 'new';";
        for input in [
            json!({"old_string": old, "new_string": new}),
            json!({"edits": [{"oldText": old, "newText": new}]}),
            json!(patch),
            json!(json!({"input": patch}).to_string()),
        ] {
            let record = json!({"input": input}).to_string();
            let lines = WrittenLines::in_field(&Fields::parse(&record).unwrap(), &["input"]);
            assert_eq!(
                lines.added,
                FxHashSet::from_iter(LineKey::of("  return \"new\""))
            );
            assert_eq!(
                lines.removed,
                FxHashSet::from_iter(LineKey::of("return 'old'"))
            );
        }
    }
}
