//! What templates say. These are methods because every template has the request at hand.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use super::request::PageRequest;
use crate::text::redact::redact;
use crate::text::time::{MINUTE, Timestamp, rough};
use crate::text::{self, budget, quote};

/// Two machines' clocks may differ by this much, so a time that is no further ahead is "just now".
const CLOCK_SKEW_SECONDS: i64 = 2 * MINUTE;

impl PageRequest<'_> {
    /// A command to suggest, which reaches the store that is being viewed.
    pub fn command(&self, arguments: &str) -> String {
        match self.context.store() {
            Ok(store) => store.command(arguments),
            Err(_) => format!("ctxlog {arguments}"),
        }
    }

    /// The store's folder, if the user named it.
    pub fn named_store(&self) -> Option<&Path> {
        let store = self.context.store().ok()?;
        if store.is_found() {
            None
        } else {
            Some(store.root())
        }
    }

    /// The name of the repository's folder, or else of the current one.
    pub fn project(&self) -> String {
        let name = self.top().and_then(Path::file_name).unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Whether a watched folder is the repository that is being viewed.
    pub fn is_own(&self, top: &Path) -> bool {
        self.repository
            .as_ref()
            .is_some_and(|own| own.main_top.as_deref() == Some(top))
    }

    pub fn ago(&self, time: &Timestamp) -> String {
        let now = self.context.now;
        let age = now.seconds_since(*time);
        if age < -CLOCK_SKEW_SECONDS {
            format!("in {}", rough(age.saturating_neg()))
        } else if age < MINUTE {
            "just now".to_owned()
        } else {
            time.ago(now)
        }
    }

    pub fn cut<'t>(&self, text: &'t str, bytes: usize) -> Cow<'t, str> {
        budget::cut(text, bytes)
    }

    /// Like [`Self::cut`], for text from a commit or a transcript, which may hold a secret.
    pub fn excerpt(&self, text: &str, bytes: usize) -> String {
        quote::excerpt(text, bytes)
    }

    pub fn redacted<'t>(&self, text: &'t str) -> Cow<'t, str> {
        redact(text)
    }

    /// `3 commits`. Templates pass numbers of every width, and by reference, so any is taken.
    pub fn count(&self, number: impl Display, singular: &str) -> String {
        text::count(number.to_string().parse().unwrap_or(0), singular)
    }
}
