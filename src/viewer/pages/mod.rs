//! The table of pages. Each asks the library, and fills the template of its name.

mod commits;
mod history;
mod jobs;
mod now;
mod sessions;
mod settings;
mod shards;

use askama::Template;
use axum::http::StatusCode;

use super::Site;
use super::request::{Fault, Params, Shown, Visit, render};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::text::time::Timestamp;

const SETTINGS: &str = "/settings";

/// The main menu.
const SECTIONS: &[(&str, &str)] = &[
    ("/", "Now"),
    ("/shards", "Shards"),
    ("/jobs", "Jobs"),
    ("/sessions", "Sessions"),
    ("/history", "History"),
    (SETTINGS, "Settings"),
];

type Show = fn(&Visit<'_>) -> Shown;

/// Each page's path, and that of its section.
const PAGES: &[(&str, &str, Show)] = &[
    ("/", "/", now::show),
    ("/shards", "/shards", shards::list),
    ("/shard", "/shards", shards::one),
    ("/jobs", "/jobs", jobs::list),
    ("/job", "/jobs", jobs::one),
    ("/pins", "/jobs", jobs::pins),
    ("/sessions", "/sessions", sessions::list),
    ("/session", "/sessions", sessions::one),
    ("/commits", "/sessions", commits::list),
    ("/commit", "/sessions", commits::one),
    ("/history", "/history", history::overview),
    ("/reverts", "/history", history::reverts),
    ("/suppressions", "/history", history::suppressions),
    ("/brief", "/history", history::brief),
    (SETTINGS, SETTINGS, settings::show),
];

pub enum Answer {
    Page(StatusCode, String),
    SeeOther(String),
}

#[derive(Template)]
#[template(path = "fault.html")]
struct FaultPage<'a> {
    v: &'a Visit<'a>,
    title: &'a str,
    error: &'a Error,
}

pub fn takes_form(path: &str) -> bool {
    path == SETTINGS
}

pub fn answer(site: &Site, path: &str, params: Params, form: Option<&[u8]>) -> Answer {
    let missing: Show = |_| Err(Fault::missing(Error::new("there is no such page")));
    let (path, section, show) = PAGES
        .iter()
        .copied()
        .find(|page| page.0 == path)
        .unwrap_or(("/", "", missing));
    let repository = site.env.cwd().ok().and_then(Repository::discover);
    let v = &Visit {
        site,
        path,
        section,
        params,
        now: Timestamp::now(),
        repository,
        store: (site.locate)(&site.env).ok(),
    };
    let answer = match form {
        Some(form) => settings::change(v, form),
        None => show(v).map(|html| Answer::Page(StatusCode::OK, html)),
    };
    answer.unwrap_or_else(|Fault(status, error)| {
        let title = match status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::BAD_REQUEST => "That cannot be used",
            _ => "This page failed",
        };
        Answer::Page(
            status,
            render(&FaultPage {
                v,
                title,
                error: &error,
            })
            .unwrap_or_default(),
        )
    })
}

/// What went wrong in parts of a page, while the others still show.
#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn attempt<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome
            .map_err(|error| self.0.push(error.in_full("; ")))
            .ok()
    }
}
