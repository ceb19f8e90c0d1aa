//! HTTP: letting a request in, the headers, the assets, and handing a request to its page.

use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;

use super::auth::TOKEN;
use super::link::Params;
use super::pages::{self, Answer};
use super::site::Site;
use crate::platform;

type Request = hyper::Request<Incoming>;
type Response = hyper::Response<Full<Bytes>>;

const MAX_FORM_BYTES: usize = 64 << 10;
/// Accepting fails while the process has no file descriptors left, which a moment may mend.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";
const HTML: &str = "text/html; charset=utf-8";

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
        path: "/live.js",
        content_type: "text/javascript; charset=utf-8",
        text: include_str!("assets/live.js"),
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
        tokio::spawn(accept_connections(listener, site));
        platform::stop_requested().await
    });
    // Nobody is left to wait for a page that is still being made.
    runtime.shutdown_background();
    outcome
}

async fn accept_connections(listener: tokio::net::TcpListener, site: Arc<Site>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        // One handler takes every path, so that no request can go round the check of its token.
        let site = Arc::clone(&site);
        let handler = service_fn(move |request| respond(Arc::clone(&site), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), handler));
    }
}

async fn respond(site: Arc<Site>, request: Request) -> Result<Response, Infallible> {
    let mut response = route(site, request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    Ok(response)
}

async fn route(site: Arc<Site>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let params = Params::parse(head.uri.query().unwrap_or_default().as_bytes());
    if let Some(why) = site.auth.refusal(&head.headers, params.get(TOKEN)) {
        return with_body(StatusCode::FORBIDDEN, PLAIN_TEXT, why);
    }

    let path = head.uri.path().to_owned();
    let mut form = None;
    if head.method == Method::POST && pages::takes_form(&path) {
        let Ok(received) = Limited::new(body, MAX_FORM_BYTES).collect().await else {
            let why = "A form may be 64 KiB. Nothing was changed.";
            return with_body(StatusCode::PAYLOAD_TOO_LARGE, PLAIN_TEXT, why);
        };
        form = Some(received.to_bytes());
    } else if head.method != Method::GET && head.method != Method::HEAD {
        return with_header(StatusCode::METHOD_NOT_ALLOWED, header::ALLOW, "GET, HEAD");
    }
    if let Some(asset) = ASSETS.iter().find(|asset| asset.path == path) {
        return with_body(StatusCode::OK, asset.content_type, asset.text);
    }

    // A page reads files and runs git, which must not hold up the other requests.
    let work =
        tokio::task::spawn_blocking(move || pages::answer(&site, &path, params, form.as_deref()));
    match work.await {
        Ok(Answer::Page { status, html }) => with_body(status, HTML, html),
        Ok(Answer::SeeOther(link)) => {
            with_header(StatusCode::SEE_OTHER, header::LOCATION, &link.to_string())
        }
        Err(panic) => {
            let why = format!("This is a bug in ctxlog: {panic}");
            with_body(StatusCode::INTERNAL_SERVER_ERROR, PLAIN_TEXT, why)
        }
    }
}

fn with_body(status: StatusCode, content_type: &str, body: impl Into<Bytes>) -> Response {
    let mut response = with_header(status, header::CONTENT_TYPE, content_type);
    *response.body_mut() = Full::new(body.into());
    response
}

fn with_header(status: StatusCode, name: HeaderName, value: &str) -> Response {
    let value = HeaderValue::from_str(value).expect("our headers are constants or encoded links");
    let mut response = Response::default();
    *response.status_mut() = status;
    response.headers_mut().insert(name, value);
    response
}
