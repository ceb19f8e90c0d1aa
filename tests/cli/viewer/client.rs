//! A running viewer, and requests to it.

use regex::Regex;

use crate::support::http::{HttpClient, VIEW};
use crate::support::sandbox::Sandbox;

pub struct Viewer {
    pub client: HttpClient,
}

impl Viewer {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_in(sandbox, ".")
    }

    pub fn start_in(sandbox: &Sandbox, folder: &str) -> Self {
        let mut command = sandbox.command(VIEW);
        command.current_dir(sandbox.path(folder));
        Self {
            client: HttpClient::start(command),
        }
    }

    /// Gets a page with the right token and host. The response must have this status.
    #[track_caller]
    pub fn get(&self, path: &str, query: &str, status: u16) -> String {
        let response = self.client.get(&format!("{path}?{query}"));
        assert_eq!(response.status, status, "{}", response.body);
        response.body
    }

    /// Gets the page behind the first link that has these words, in its text or in its address.
    #[track_caller]
    pub fn follow(&self, page: &str, words: &str) -> String {
        let link = Regex::new(r#"(?s)<a [^>]*?href="(/[\w-]*)\?([^"]*)"[^>]*>.*?</a>"#).unwrap();
        let mut links = link.captures_iter(page);
        let found =
            links.find(|found| found[0].contains(words) || text_of(&found[0]).contains(words));
        let found = found.unwrap_or_else(|| panic!("no link has {words:?} in:\n{page}"));
        let query = found[2].replace("&#38;", "&").replace("&amp;", "&");
        self.get(&found[1], query.split('#').next().unwrap(), 200)
    }

    /// Sends a form of Settings, and returns the whole response.
    pub fn post(&self, form: &str, body: &str) -> String {
        let HttpClient { host, token, .. } = &self.client;
        let request = format!("POST /settings?token={token}&form={form}");
        self.client
            .send(&request, &format!("Host: {host}\r\n"), body)
    }
}

/// What a person reads of some HTML, with single spaces.
pub fn text_of(html: &str) -> String {
    let inline_tag = Regex::new("</?(?:a|mark|code|time)\\b[^>]*>").unwrap();
    let other_tag = Regex::new("<[^>]*>").unwrap();
    let text = inline_tag.replace_all(html, "");
    let text = other_tag.replace_all(&text, " ");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let entities = [
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&#60;", "<"),
        ("&#62;", ">"),
        ("&#38;", "&"),
    ];
    entities.iter().fold(text, |text, (entity, character)| {
        text.replace(entity, character)
    })
}

/// The start of the row that a page was opened at.
#[track_caller]
pub fn found_row(page: &str) -> String {
    assert_eq!(page.matches(r#"id="found""#).count(), 1, "{page}");
    let (_, rest) = page.split_once(r#"id="found""#).unwrap();
    let (_, row) = rest.split_once('>').unwrap();
    text_of(row.split("</li>").next().unwrap())
}

/// Checks that a text has all of these, in this order.
#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let found = rest.split_once(part);
        rest = found
            .unwrap_or_else(|| panic!("{part:?} is not next in:\n{text}"))
            .1;
    }
}
