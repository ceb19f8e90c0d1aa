//! One request, as pages and templates see it: its parameters, its context, links and wording.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use clap::ValueEnum;

use super::auth::TOKEN;
use super::http_error::PageResult;
use super::link::{Link, Paged, Pager, Params};
use super::marks::Marks;
use super::site::Site;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::text::redact::redact;
use crate::text::time::{MINUTE, Timestamp, rough};
use crate::text::{self, budget, phrase, quote, safe};

/// The parameters that say which part of a list is shown: a page's number, or a line.
const PAGE: &str = "page";
const BEFORE: &str = "before";

/// The parameters that ask for the part of a list that has one certain row.
const PLACES: [&str; 6] = ["line", "entry", "turn", "edit", "commit", "pin"];

/// The parameter with the query of a search that led to this page, whose words are marked in it.
pub const MARK: &str = "mark";

/// The pages whose search box `q` ranks by words. In the others it is a literal filter.
const RANKING_PAGES: [&str; 2] = ["/search", "/reverts"];

/// An error quotes this much of a parameter that it refuses.
const QUOTED_PARAM_BYTES: usize = 100;

/// Two machines' clocks may differ by this much, so a time that is no further ahead is "just now".
const CLOCK_SKEW_SECONDS: i64 = 2 * MINUTE;

pub struct PageRequest<'a> {
    pub site: &'a Site,
    pub context: Context<'a>,
    pub path: &'static str,
    /// The path of the main menu's entry that the page is under.
    pub section: &'static str,
    pub params: Params,
    pub repository: Option<Repository>,
    marks: OnceCell<Marks>,
    /// The name of the box whose text was refused.
    invalid_box: Cell<Option<&'static str>>,
    /// Whether the page's texts are about another project, so that their paths are not ours.
    pub(super) is_about_elsewhere: Cell<bool>,
    /// The words of the page that may be ids, and that have not been looked up.
    pub(super) unknown_ids: RefCell<BTreeSet<String>>,
}

impl<'a> PageRequest<'a> {
    pub fn new(site: &'a Site, path: &'static str, section: &'static str, params: Params) -> Self {
        Self {
            site,
            context: site.new_context(),
            path,
            section,
            params,
            repository: site.env.cwd().ok().and_then(Repository::discover),
            marks: OnceCell::new(),
            invalid_box: Cell::new(None),
            is_about_elsewhere: Cell::new(false),
            unknown_ids: RefCell::default(),
        }
    }

    /// The folder that the paths on a page start from.
    pub fn top(&self) -> Option<&Path> {
        match &self.repository {
            Some(repository) => Some(&repository.top),
            None => self.context.env.cwd().ok(),
        }
    }

    /// Runs an operation that takes paths. Those on pages start from the top, wherever we started.
    pub fn at_top<T>(&self, operation: impl FnOnce(&Context<'_>) -> T) -> Result<T> {
        let mut env = self.site.env.clone();
        if let Some(repository) = &self.repository {
            env = env.in_folder(repository.top.clone());
        }
        // The store is found first, since it depends on the folder that we started in.
        let mut context = self.site.new_context();
        context.store()?;
        context.env = &env;
        Ok(operation(&context))
    }
}

/// Reading the parameters.
impl PageRequest<'_> {
    pub fn get(&self, name: &str) -> &str {
        self.params.get(name)
    }

    /// What was typed into a box, unless that is nothing.
    pub fn typed(&self, name: &str) -> Option<&str> {
        let text = self.get(name).trim();
        if text.is_empty() { None } else { Some(text) }
    }

    /// What a row must have, in any order, to match the search box `q`.
    pub fn search_parts(&self) -> Vec<&str> {
        phrase::parts_of_search(self.get("q"))
    }

    pub(super) fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| match self.typed("q") {
            Some(query) if RANKING_PAGES.contains(&self.path) => Marks::ranked(query),
            Some(_) => Marks::literal(&self.search_parts()),
            None => Marks::ranked(self.get(MARK)),
        })
    }

    /// If the outcome is that some input was refused, the error page marks this box.
    pub fn blame<T>(&self, name: &'static str, outcome: Result<T>) -> PageResult<T> {
        if let Err(error) = &outcome
            && error.kind() == ErrorKind::InvalidInput
        {
            self.invalid_box.set(Some(name));
        }
        Ok(outcome?)
    }

    /// What was chosen from a list, if anything.
    pub fn chosen<T: ValueEnum>(&self, name: &'static str) -> PageResult<Option<T>> {
        let Some(text) = self.typed(name) else {
            return Ok(None);
        };
        let ignore_case = true;
        let Ok(choice) = T::from_str(text, ignore_case) else {
            let quoted = safe::quoted(text, QUOTED_PARAM_BYTES);
            return self.blame(
                name,
                Err(Error::invalid(format!("there is no {name} {quoted}"))),
            );
        };
        Ok(Some(choice))
    }

    pub fn is_invalid(&self, name: &str) -> bool {
        self.invalid_box.get() == Some(name)
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &'static str) -> PageResult<Option<T>> {
        let Some(text) = self.typed(name) else {
            return Ok(None);
        };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(why) => {
                let quoted = safe::quoted(self.get(name), QUOTED_PARAM_BYTES);
                let error = Error::invalid(format!("invalid {name} {quoted}: {why}"));
                self.blame(name, Err(error))
            }
        }
    }
}

/// Links, and paging through lists.
impl PageRequest<'_> {
    pub fn token(&self) -> &str {
        self.site.auth.token()
    }

    pub fn link(&self, path: &'static str) -> Link {
        Link::new(path, Params::default()).with(TOKEN, self.token())
    }

    /// The first page of this list, with its filters.
    pub fn here(&self) -> Link {
        let filters = self.params.without(&[PAGE, BEFORE]).without(&PLACES);
        Link::new(self.path, filters)
    }

    /// How many pages lie before this one.
    fn page_index(&self) -> PageResult<usize> {
        let number = self.parsed::<u32>(PAGE)?.unwrap_or(1);
        Ok(number.saturating_sub(1) as usize)
    }

    /// How many items lie before this page, if each page has `size`.
    pub fn skipped(&self, size: usize) -> PageResult<usize> {
        Ok(self.page_index()? * size)
    }

    pub fn is_later_page(&self) -> bool {
        self.page_index().is_ok_and(|index| index > 0)
    }

    /// This page's share of `items`.
    pub fn paged<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        let skipped = self.skipped(size)?;
        self.paged_from_here(items.into_iter().skip(skipped), size)
    }

    /// The same, of items that begin with this page's. One more than `size` shows that some follow.
    pub fn paged_from_here<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        Ok(self.paged_at(self.page_index()?, items, size))
    }

    /// The page that has the item at `position`, or without one the page that was asked for.
    pub fn paged_around<T>(
        &self,
        position: Option<usize>,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> PageResult<Paged<T>> {
        let Some(position) = position else {
            return self.paged(items, size);
        };
        let index = position / size;
        Ok(self.paged_at(index, items.into_iter().skip(index * size), size))
    }

    fn paged_at<T>(
        &self,
        index: usize,
        items: impl IntoIterator<Item = T>,
        size: usize,
    ) -> Paged<T> {
        let number = index + 1;
        let mut items: Vec<T> = items.into_iter().take(size + 1).collect();
        let mut pager = Pager::default();
        if number > 1 {
            pager.back = Some(self.here().with(PAGE, number - 1));
        }
        if items.len() > size {
            pager.next = Some(self.here().with(PAGE, number + 1));
            items.truncate(size);
        }
        Paged { items, pager }
    }

    /// Where this page ends, in a list that grows at its front. A page's number would not keep its
    /// meaning there.
    pub fn before(&self) -> PageResult<Option<u64>> {
        self.parsed(BEFORE)
    }

    /// The pager of such a list. `next` is where the page of older items ends.
    pub fn pager_before(&self, next: Option<u64>) -> Pager {
        let mut pager = Pager::default();
        if self.typed(BEFORE).is_some() {
            pager.back = Some(self.here());
        }
        if let Some(next) = next {
            pager.next = Some(self.here().with(BEFORE, next));
        }
        pager
    }
}

/// What templates say. These are methods because every template has the request at hand.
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
