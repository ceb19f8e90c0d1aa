//! `addresses.txt`: requests to the viewer, each with what must be true of the response.
//!
//! A request is `GET ADDRESS` or `POST ADDRESS FORM`. Below it stand `status NUMBER`, and any of:
//!
//! - `has WORDS` and `lacks WORDS`, of the page. They are the project's data, and never our prose.
//! - `saves WORDS` and `drops WORDS`, of the user's settings.

use crate::promises::surface::{Surface, assert_none_broken};
use crate::support::fixtures::USER_SETTINGS;
use crate::support::http::{HttpClient, Response, VIEW};
use crate::support::sandbox::{Sandbox, split_words};

fn ask(viewer: &HttpClient, request: &str) -> Response {
    match split_words(request)[..] {
        ["GET", address] => viewer.get(address),
        ["POST", address, form] => viewer.post(address, form),
        _ => panic!("{request:?} is no request"),
    }
}

fn holds(claim: &str, response: &Response, sandbox: &Sandbox) -> bool {
    match claim.split_once(' ') {
        Some(("status", number)) => response.status.to_string() == number,
        Some(("has", words)) => response.body.contains(words),
        Some(("lacks", words)) => !response.body.contains(words),
        Some(("saves", words)) => sandbox.read(USER_SETTINGS).contains(words),
        Some(("drops", words)) => !sandbox.read(USER_SETTINGS).contains(words),
        _ => panic!("{claim:?} is no claim"),
    }
}

#[test]
fn every_released_address_and_form_still_works() {
    let mut broken = Vec::new();
    for surface in Surface::all() {
        let sandbox = surface.project();
        let viewer = HttpClient::start(sandbox.command(VIEW));
        for block in surface.blocks("addresses.txt") {
            let project = sandbox.project.to_str().unwrap();
            let response = ask(&viewer, &block.head.replace("PROJECT", project));
            assert!(!block.lines.is_empty(), "{} has no claim", block.head);
            for claim in &block.lines {
                if !holds(claim, &response, &sandbox) {
                    broken.push(format!("{}: {}: {claim}", surface.name, block.head));
                }
            }
        }
    }
    assert_none_broken(&broken);
}
