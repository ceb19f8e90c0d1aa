//! The table of pages. Each calls operations, and fills the template of its name.

mod brief;
mod commits;
mod history;
mod jobs;
mod now;
mod recovery;
mod render;
mod rules;
mod search;
mod sessions;
mod settings;
mod shards;
mod tasks;
mod transcript;

use askama::Template;
use hyper::StatusCode;

use self::settings::FormOutcome;
use super::http_error::{HttpError, PageResult};
use super::link::{Link, Params};
use super::request::PageRequest;
use super::site::Site;
use crate::error::Error;

/// The one page that takes forms.
const SETTINGS: &str = "/settings";

/// An entry of the main menu.
struct Section {
    path: &'static str,
    name: &'static str,
    /// The key that leads there.
    key: char,
}

const fn section(path: &'static str, name: &'static str, key: char) -> Section {
    Section { path, name, key }
}

const SECTIONS: &[Section] = &[
    section("/", "Now", '1'),
    section("/shards", "Shards", '2'),
    section("/jobs", "Jobs", '3'),
    section("/rules", "Rules", 'r'),
    section("/sessions", "Sessions", '4'),
    section("/history", "History", '5'),
    section(SETTINGS, "Settings", '6'),
];

type ShowPage = fn(&PageRequest<'_>) -> PageResult;

struct Route {
    path: &'static str,
    /// The path of the main menu's entry that the page is under.
    section: &'static str,
    show: ShowPage,
}

const fn route(path: &'static str, section: &'static str, show: ShowPage) -> Route {
    Route {
        path,
        section,
        show,
    }
}

static PAGES: &[Route] = &[
    route("/", "/", now::show),
    route("/search", "", search::show),
    route("/work", "/", now::work),
    route("/shards", "/shards", shards::list),
    route("/shard", "/shards", shards::one),
    route("/tasks", "/shards", tasks::list),
    route("/jobs", "/jobs", jobs::list),
    route("/job", "/jobs", jobs::one),
    route("/pins", "/jobs", jobs::pins),
    route("/wake-up", "/jobs", jobs::wake_up),
    route("/list", "/jobs", jobs::one_list),
    route("/rules", "/rules", rules::show),
    route("/recovery", "/", recovery::show),
    route("/sessions", "/sessions", sessions::list),
    route("/session", "/sessions", transcript::show),
    route("/commits", "/sessions", commits::list),
    route("/commit", "/sessions", commits::one),
    route("/history", "/history", history::overview),
    route("/reverts", "/history", history::reverts),
    route("/suppressions", "/history", history::suppressions),
    route("/brief", "/history", brief::show),
    route(SETTINGS, SETTINGS, settings::show),
];

static NO_SUCH_PAGE: Route = route("/", "", no_such_page);

fn no_such_page(_: &PageRequest<'_>) -> PageResult {
    Err(Error::not_found("there is no such page").into())
}

pub enum Answer {
    Page { status: StatusCode, html: String },
    SeeOther(Link),
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    request: &'a PageRequest<'a>,
    title: &'a str,
    error: &'a Error,
    /// Whether the page's search form is shown with the error, as it was filled in.
    has_form: bool,
}

pub fn takes_form(path: &str) -> bool {
    path == SETTINGS
}

pub fn answer(site: &Site, path: &str, params: Params, form: Option<&[u8]>) -> Answer {
    let route = PAGES
        .iter()
        .find(|route| route.path == path)
        .unwrap_or(&NO_SUCH_PAGE);
    let request = PageRequest::new(site, route.path, route.section, params);
    let answer = match form {
        Some(form) => submit(&request, form),
        None => show(&request, route),
    };
    answer.unwrap_or_else(|failure| error_page(&request, &failure))
}

fn show(request: &PageRequest<'_>, route: &Route) -> PageResult<Answer> {
    Ok(Answer::Page {
        status: StatusCode::OK,
        html: (route.show)(request)?,
    })
}

fn submit(request: &PageRequest<'_>, form: &[u8]) -> PageResult<Answer> {
    match settings::submit(request, form)? {
        // After a redirect, reloading the page does not send the form again.
        FormOutcome::Saved(link) => Ok(Answer::SeeOther(link)),
        FormOutcome::Refused { html } => Ok(Answer::Page {
            status: StatusCode::BAD_REQUEST,
            html,
        }),
    }
}

fn error_page(request: &PageRequest<'_>, failure: &HttpError) -> Answer {
    let html = request.render(&ErrorPage {
        request,
        title: failure.title(),
        error: &failure.error,
        has_form: failure.status == StatusCode::BAD_REQUEST,
    });
    Answer::Page {
        status: failure.status,
        html: html.unwrap_or_default(),
    }
}
