//! Links for the commits, sessions, jobs, shards and files that a text names.
//!
//! A word becomes a link only if the thing exists, since an id of ours looks like a commit's, and
//! "and/or" like a path.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::link::Link;
use super::request::PageRequest;
use crate::ops::sessions;
use crate::platform;
use crate::text::budget;
use crate::workspace::glob::{self, Glob};

/// How many hexadecimal digits git shows of a commit's id.
const ID_DIGITS: Range<usize> = 7..65;
const UUID_BYTES: usize = 36;
const MAX_PATH_BYTES: usize = 1000;

/// At most so many words of one page are looked up, and so many answers are remembered.
const MAX_ASKED_IDS: usize = 2000;
const MAX_REMEMBERED_IDS: usize = 100_000;

/// For each word that was looked up, whether it names a commit or a session. With this, a page that
/// is loaded again every few seconds starts no git and lists no transcripts.
#[derive(Default)]
pub struct KnownIds(Mutex<HashMap<String, bool>>);

impl KnownIds {
    fn known(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A word of a text that names something.
pub struct Mention {
    pub place: Range<usize>,
    pub link: Link,
}

impl PageRequest<'_> {
    pub fn mentions_in(&self, text: &str) -> Vec<Mention> {
        let mut mentions = Vec::new();
        if self.is_about_elsewhere.get() {
            return mentions;
        }
        let mut previous = "";
        for place in words_of(text) {
            let word = &text[place.clone()];
            if let Some(link) = self.link_of_word(word, previous) {
                mentions.push(Mention { place, link });
            }
            previous = word;
        }
        mentions
    }

    fn link_of_word(&self, word: &str, previous: &str) -> Option<Link> {
        let label = previous.trim_start_matches('-');
        if label.eq_ignore_ascii_case("shard")
            && let Some(link) = self.link_if_shard(word)
        {
            return Some(link);
        }
        if (is_uuid(word) || label.eq_ignore_ascii_case("job"))
            && let Some(link) = self.link_if_job(word)
        {
            return Some(link);
        }
        if is_uuid(word) {
            return self.link_if_session(word);
        }
        if ID_DIGITS.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return self.link_if_commit(word);
        }
        if word.contains(['/', '.']) && word.contains(char::is_alphabetic) {
            // Hosts let the user attach a file as `@path`.
            let relative = self.path_in_project(word.strip_prefix('@').unwrap_or(word))?;
            if self.top()?.join(&relative).exists() {
                return Some(self.link("/brief").with("path", relative));
            }
        }
        None
    }

    pub fn link_if_shard(&self, name: &str) -> Option<Link> {
        let shard = self.context.store().ok()?.shard(name).ok()?;
        if !shard.path().is_file() {
            return None;
        }
        Some(self.link("/shard").with("name", name))
    }

    pub fn link_if_job(&self, name: &str) -> Option<Link> {
        self.context.store().ok()?.existing_job(name).ok()?;
        Some(self.link("/job").with("name", name))
    }

    /// The start of a job's title if its name is a session's id, which tells a person nothing.
    pub fn short_name_of_job(&self, name: &str) -> String {
        const MAX_BYTES: usize = 40;
        if is_uuid(name)
            && let Ok(store) = self.context.store()
            && let Ok(summary) = store.existing_job(name).and_then(|job| job.summary())
            && let Some(title) = summary.title
        {
            return format!("“{}”", budget::cut(&title, MAX_BYTES));
        }
        name.to_owned()
    }

    pub fn link_if_commit(&self, id: &str) -> Option<Link> {
        self.link_if_known("/commit", id)
    }

    pub fn link_if_session(&self, id: &str) -> Option<Link> {
        if !is_uuid(id) {
            return None;
        }
        self.link_if_known("/session", id)
    }

    /// For a word that has not been looked up, this is `None` until [`Self::look_up_ids`].
    fn link_if_known(&self, path: &'static str, id: &str) -> Option<Link> {
        match self.site.ids.known().get(id) {
            Some(true) => return Some(self.link(path).with("id", id)),
            Some(false) => {}
            None => {
                let mut unknown = self.unknown_ids.borrow_mut();
                if unknown.len() < MAX_ASKED_IDS {
                    unknown.insert(id.to_owned());
                }
            }
        }
        None
    }

    /// Looks up all the new words that may be ids. Returns whether any is one.
    pub fn look_up_ids(&self) -> bool {
        let unknown: BTreeSet<String> = self.unknown_ids.take();
        let words = unknown.iter().map(String::as_str);
        let (of_sessions, of_commits): (Vec<&str>, Vec<&str>) = words.partition(|id| is_uuid(id));
        // Without an answer, the page only lacks some links.
        let mut verdicts = Vec::new();
        if !of_commits.is_empty()
            && let Some(repository) = &self.repository
            && let Ok(are_commits) = repository.are_commits(&of_commits)
        {
            verdicts.extend(of_commits.into_iter().zip(are_commits));
        }
        if !of_sessions.is_empty()
            && let Ok(catalog) = sessions::open_quietly(&self.context)
        {
            let sessions = catalog.sessions();
            let ids: HashSet<&str> = sessions.iter().map(|one| one.header.id.as_str()).collect();
            verdicts.extend(of_sessions.into_iter().map(|id| (id, ids.contains(id))));
        }

        let mut known = self.site.ids.known();
        if known.len() > MAX_REMEMBERED_IDS {
            known.clear();
        }
        let mut has_any = false;
        for (id, exists) in verdicts {
            known.insert(id.to_owned(), exists);
            has_any |= exists;
        }
        has_any
    }

    /// The link for a text that is known to be a path or a glob, even if no such file is left.
    pub fn link_of_file(&self, path: &str) -> Option<Link> {
        let relative = self.path_in_project(path)?;
        let is_bad_glob = glob::has_syntax(&relative) && Glob::parse(&relative).is_err();
        if is_bad_glob && !self.top()?.join(&relative).exists() {
            return None;
        }
        Some(self.link("/brief").with("path", relative))
    }

    /// A path from the project's top, unless it leads elsewhere.
    fn path_in_project(&self, text: &str) -> Option<String> {
        let mut path = Path::new(text);
        if path.has_root() {
            path = path.strip_prefix(self.top()?).ok()?;
        }
        let leaves = path.components().any(|part| part == Component::ParentDir);
        let relative = platform::slashed(path);
        if leaves || relative.trim().is_empty() || relative.len() > MAX_PATH_BYTES {
            return None;
        }
        Some(relative)
    }
}

fn is_uuid(word: &str) -> bool {
    word.len() == UUID_BYTES && word.matches('-').count() == 4
}

/// The places of the words that could be a name or a path, without a sentence's full stop.
fn words_of(text: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let mut start = 0;
    for stretch in text.split_inclusive(ends_word) {
        // Brackets may be part of a path, as in `app/[id]/page.tsx`, but not at its ends.
        let opened = stretch.trim_start_matches('[');
        let word = opened
            .trim_end_matches(ends_word)
            .trim_end_matches(['.', ']']);
        if !word.is_empty() {
            let word_start = start + stretch.len() - opened.len();
            places.push(word_start..word_start + word.len());
        }
        start += stretch.len();
    }
    places
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && !"_-./@+~[]".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_leave_the_punctuation_around_them() {
        let text = "See `src/é.rs:12` (since 1a2b3c4), or -shard=tasks/1... [app/[id]/a.ts] .env.";
        let words: Vec<&str> = words_of(text)
            .into_iter()
            .map(|place| &text[place])
            .collect();
        let expected = "See src/é.rs 12 since 1a2b3c4 or -shard tasks/1 app/[id]/a.ts .env";
        assert_eq!(words.join(" "), expected);
    }
}
