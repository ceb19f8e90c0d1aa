//! HTTP: letting a request in, the headers, the assets, and handing a request to its page.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::auth::TOKEN;
use super::link::Params;
use super::pages::{self, Answer};
use super::site::Site;
use crate::platform;

const MAX_FORM_BYTES: usize = 64 << 10;

/// A page loads nothing but our own assets, so even text that slipped through could run nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; \
                              img-src 'self'; connect-src 'self'; form-action 'self'; \
                              base-uri 'none'; frame-ancestors 'none'";

/// The names and values of the headers that every response has.
const HEADERS: &[(&str, &str)] = &[
    ("content-security-policy", CONTENT_POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would send our own forms with the origin `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

struct Asset {
    path: &'static str,
    content_type: &'static str,
    text: &'static str,
}

const ASSETS: &[Asset] = &[
    Asset {
        path: "/app.css",
        content_type: "text/css; charset=utf-8",
        text: include_str!("assets/app.css"),
    },
    Asset {
        path: "/app.js",
        content_type: "text/javascript; charset=utf-8",
        text: include_str!("assets/app.js"),
    },
    Asset {
        path: "/icon.svg",
        content_type: "image/svg+xml",
        text: include_str!("assets/icon.svg"),
    },
];

/// Serves until the process is told to stop.
pub fn run(listener: TcpListener, site: Arc<Site>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        // One handler takes every path, so that no request can go round the check of its token.
        let app = Router::new().fallback(respond).with_state(site);
        tokio::spawn(axum::serve(listener, app).into_future());
        platform::told_to_stop().await
    });
    // Nobody is left to wait for a page that is still being made.
    runtime.shutdown_background();
    outcome
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = route(site, request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    response
}

async fn route(site: Arc<Site>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let params = Params::parse(head.uri.query().unwrap_or_default().as_bytes());
    if let Some(why) = site.auth.refusal(&head.headers, params.get(TOKEN)) {
        return (StatusCode::FORBIDDEN, why).into_response();
    }

    let path = head.uri.path().to_owned();
    let mut form = None;
    if head.method == Method::POST && pages::takes_form(&path) {
        let Ok(bytes) = axum::body::to_bytes(body, MAX_FORM_BYTES).await else {
            let why = "A form may be 64 KiB. Nothing was changed.";
            return (StatusCode::PAYLOAD_TOO_LARGE, why).into_response();
        };
        form = Some(bytes);
    } else if head.method != Method::GET && head.method != Method::HEAD {
        let headers = [(header::ALLOW, "GET, HEAD")];
        return (StatusCode::METHOD_NOT_ALLOWED, headers).into_response();
    }
    if let Some(asset) = ASSETS.iter().find(|asset| asset.path == path) {
        return ([(header::CONTENT_TYPE, asset.content_type)], asset.text).into_response();
    }

    // A page reads files and runs git, which must not hold up the other requests.
    let work =
        tokio::task::spawn_blocking(move || pages::answer(&site, &path, params, form.as_deref()));
    match work.await {
        Ok(Answer::Page { status, html }) => (status, Html(html)).into_response(),
        Ok(Answer::SeeOther(link)) => Redirect::to(&link.to_string()).into_response(),
        Err(panic) => {
            let why = format!("This is a bug in ctxlog: {panic}");
            (StatusCode::INTERNAL_SERVER_ERROR, why).into_response()
        }
    }
}
