//! One request, as pages and templates see it: its parameters, the store, and links.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use askama::Template;
use axum::http::StatusCode;

use super::Site;
use super::gate::TOKEN;
use crate::error::Error;
use crate::git::Repository;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{self, budget, safe};

/// The parameters that say which part of a list is shown.
const PLACE: [&str; 2] = ["page", "before"];

#[derive(Clone, Default)]
pub struct Params(pub Vec<(String, String)>);

impl Params {
    /// Empty if it is not given.
    pub fn get(&self, name: &str) -> &str {
        self.0
            .iter()
            .rev()
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }
}

/// Why there is no page.
pub struct Fault(pub StatusCode, pub Error);

pub type Shown<T = String> = Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl Fault {
    pub fn bad(error: Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error)
    }

    pub fn missing(error: Error) -> Self {
        Self(StatusCode::NOT_FOUND, error)
    }
}

#[derive(Clone)]
pub struct Link {
    path: &'static str,
    params: Params,
}

impl Link {
    /// An empty value takes the parameter away.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.params.0.retain(|(key, _)| key != name);
        self.params.0.extend(
            Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()),
        );
        self
    }

    pub fn at(self, path: &'static str) -> Self {
        Self { path, ..self }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}?{}",
            self.path,
            serde_urlencoded::to_string(&self.params.0).map_err(|_| fmt::Error)?
        )
    }
}

/// The ways from one page of a list to its neighbours.
#[derive(Default)]
pub struct Pager {
    pub back: Option<Link>,
    pub next: Option<Link>,
}

pub struct Visit<'a> {
    pub site: &'a Site,
    pub path: &'static str,
    /// The entry of the main menu that it is under.
    pub section: &'static str,
    pub params: Params,
    pub now: Timestamp,
    pub repository: Option<Repository>,
    /// `None` if it cannot be opened, which asking for it then explains.
    pub store: Option<Store>,
}

impl Visit<'_> {
    pub fn store(&self) -> Shown<Store> {
        Ok(self
            .store
            .clone()
            .map_or_else(|| (self.site.locate)(&self.site.env), Ok)?)
    }

    pub fn get(&self, name: &str) -> &str {
        self.params.get(name)
    }

    /// What was typed into a box, unless that is nothing.
    pub fn typed(&self, name: &str) -> Option<&str> {
        Some(self.get(name).trim()).filter(|text| !text.is_empty())
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Shown<Option<T>> {
        let invalid = |why| {
            Fault::bad(Error::new(format!(
                "invalid {name} {}: {why}",
                safe::quoted(self.get(name), 100)
            )))
        };
        self.typed(name)
            .map(|text| text.parse().map_err(invalid))
            .transpose()
    }

    pub fn link(&self, path: &'static str) -> Link {
        Link {
            path,
            params: Params::default(),
        }
        .with(TOKEN, self.token())
    }

    /// The first page of this list, with its filters.
    pub fn here(&self) -> Link {
        let kept = self
            .params
            .0
            .iter()
            .filter(|(key, value)| !value.is_empty() && !PLACE.contains(&key.as_str()));
        Link {
            path: self.path,
            params: Params(kept.cloned().collect()),
        }
    }

    /// How many items lie before this page, if each has `size`.
    pub fn skipped(&self, size: usize) -> Shown<usize> {
        Ok(self.parsed::<u32>("page")?.unwrap_or(1).saturating_sub(1) as usize * size)
    }

    pub fn is_later_page(&self) -> bool {
        self.skipped(1).is_ok_and(|pages| pages > 0)
    }

    /// This page's share of `items`.
    pub fn paged<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> Shown<(Vec<T>, Pager)> {
        self.first_of(items.into_iter().skip(self.skipped(size)?), size)
    }

    /// The same, of items that begin with this page's.
    pub fn first_of<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> Shown<(Vec<T>, Pager)> {
        let (mut items, before): (Vec<T>, _) =
            (items.into_iter().take(size + 1).collect(), self.skipped(1)?);
        let next = (items.len() > size).then(|| self.here().with("page", before + 2));
        items.truncate(size);
        Ok((
            items,
            Pager {
                back: (before > 0).then(|| self.here().with("page", before)),
                next,
            },
        ))
    }

    /// For a list that grows at its front, where a page's number would not keep its meaning.
    pub fn pager_before(&self, next: Option<u64>) -> Pager {
        Pager {
            back: self.typed("before").map(|_| self.here()),
            next: next.map(|next| self.here().with("before", next)),
        }
    }

    pub fn token(&self) -> &str {
        &self.site.gate.token
    }

    /// A command to suggest, which reaches the store that is being viewed.
    pub fn command(&self, arguments: &str) -> String {
        self.store.as_ref().map_or_else(
            || format!("ctxlog {arguments}"),
            |store| store.command(arguments),
        )
    }

    /// The store, if the user named it.
    pub fn named_store(&self) -> Option<&Path> {
        self.store
            .as_ref()
            .filter(|store| !store.is_found())
            .map(Store::root)
    }

    pub fn project(&self) -> String {
        let top = self
            .repository
            .as_ref()
            .map(|repository| repository.top.as_path())
            .or(self.site.env.cwd().ok());
        top.and_then(|top| top.file_name())
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Whether a watched folder is the repository that is being viewed.
    pub fn is_own(&self, top: &Path) -> bool {
        self.repository
            .as_ref()
            .is_some_and(|own| own.main_top.as_deref() == Some(top))
    }

    pub fn ago(&self, time: &Timestamp) -> String {
        match self.now.0.saturating_sub(time.0) {
            ahead @ ..-120 => format!("in {}", text::time::rough(ahead.saturating_neg())),
            -120..60 => "just now".to_owned(),
            _ => time.ago(self.now),
        }
    }

    pub fn cut<'t>(&self, text: &'t str, bytes: usize) -> Cow<'t, str> {
        budget::cut(text, bytes)
    }

    pub fn count(&self, n: impl Display, singular: &str) -> String {
        text::count(n.to_string().parse().unwrap_or(0), singular)
    }
}

/// Characters that would reorder or hide what is displayed are spelled out, wherever they came from.
pub fn render(page: &impl Template) -> Shown {
    let html = page
        .render()
        .map_err(|cause| Error::new(format!("cannot make the page: {cause}")))?;
    Ok(safe::lines(&html.replace("\r\n", "\n")).into_owned())
}
