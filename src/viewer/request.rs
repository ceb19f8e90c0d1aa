//! One request, as pages and templates see it: its parameters and its context.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use clap::ValueEnum;

use super::auth::TOKEN;
use super::http_error::PageResult;
use super::link::{Link, Params};
use super::marks::Marks;
use super::site::Site;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::text::{phrase, safe};

/// The parameter with the query of a search that led to this page, whose words are marked in it.
pub const MARK: &str = "mark";

/// The pages whose search box `q` ranks by words. In the others it is a literal filter.
const RANKING_PAGES: [&str; 2] = ["/search", "/reverts"];

/// An error quotes this much of a parameter that it refuses.
const QUOTED_PARAM_BYTES: usize = 100;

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

/// Links.
impl PageRequest<'_> {
    pub fn token(&self) -> &str {
        self.site.auth.token()
    }

    pub fn link(&self, path: &'static str) -> Link {
        Link::new(path, Params::default()).with(TOKEN, self.token())
    }
}
