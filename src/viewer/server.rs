//! HTTP: the gate, the headers, the assets, and handing a request to its page.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::Site;
use super::gate::TOKEN;
use super::pages::{self, Answer};
use super::request::Params;
use crate::platform;

const MAX_FORM_BYTES: usize = 64 << 10;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: &[(&str, &str)] = &[
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would send our own forms with the origin `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

const ASSETS: &[(&str, &str, &str)] = &[
    (
        "/app.css",
        "text/css; charset=utf-8",
        include_str!("assets/app.css"),
    ),
    (
        "/app.js",
        "text/javascript; charset=utf-8",
        include_str!("assets/app.js"),
    ),
    (
        "/icon.svg",
        "image/svg+xml",
        include_str!("assets/icon.svg"),
    ),
];

pub fn run(listener: TcpListener, site: Arc<Site>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let app = Router::new().fallback(respond).with_state(site);
        tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, app).into_future());
        platform::told_to_stop().await
    });
    // Nobody is left to wait for a page that is still being made.
    runtime.shutdown_background();
    outcome
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = answer(site, request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    response
}

async fn answer(site: Arc<Site>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let params = Params(
        serde_urlencoded::from_str(head.uri.query().unwrap_or_default()).unwrap_or_default(),
    );
    if let Some(why) = site.gate.refusal(&head.headers, params.get(TOKEN)) {
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    let path = head.uri.path().to_owned();
    let form = match head.method {
        Method::GET | Method::HEAD => None,
        Method::POST if pages::takes_form(&path) => {
            match axum::body::to_bytes(body, MAX_FORM_BYTES).await {
                Ok(form) => Some(form),
                Err(_) => {
                    return (
                        StatusCode::PAYLOAD_TOO_LARGE,
                        "A form may be 64 KiB. Nothing was changed.",
                    )
                        .into_response();
                }
            }
        }
        _ => {
            return (
                StatusCode::METHOD_NOT_ALLOWED,
                [(header::ALLOW, "GET, HEAD")],
            )
                .into_response();
        }
    };
    if let Some(&(_, kind, text)) = ASSETS.iter().find(|(name, ..)| *name == path) {
        return ([(header::CONTENT_TYPE, kind)], text).into_response();
    }
    match tokio::task::spawn_blocking(move || pages::answer(&site, &path, params, form.as_deref()))
        .await
    {
        Ok(Answer::Page(status, html)) => (status, Html(html)).into_response(),
        Ok(Answer::SeeOther(link)) => Redirect::to(&link).into_response(),
        Err(panic) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("This is a bug in ctxlog: {panic}"),
        )
            .into_response(),
    }
}
