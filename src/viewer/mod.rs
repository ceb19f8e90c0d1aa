//! `view`: pages rendered on the server, over the same operations as the command line.
//!
//! Invariant: stored text reaches a page only through a template's escaping or through `markdown`.

mod auth;
mod http_error;
mod link;
mod markdown;
mod marks;
mod mentions;
mod pages;
mod paging;
mod places;
mod plot;
mod request;
mod server;
mod site;
mod spans;
mod wording;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::RangeInclusive;
use std::sync::Arc;

use self::auth::RequestAuth;
use self::mentions::KnownIds;
use self::site::Site;
use crate::context::{Context, StoreOptions};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::ops::background_learner::BackgroundLearner;
use crate::ops::learn_attempts::AttemptLog;
use crate::platform;
use crate::text::time::Timestamp;

/// agent-history's ports, which its users have in their bookmarks.
const DEFAULT_PORTS: RangeInclusive<u16> = 3847..=3851;

/// Asks the system for a port that is free.
const ANY_PORT: u16 = 0;

pub struct Viewer {
    listener: TcpListener,
    site: Arc<Site>,
}

impl Viewer {
    pub fn listen(port: Option<u16>, env: &Env, store_options: StoreOptions) -> Result<Self> {
        // A store that cannot be opened is an error at the shell, rather than on every page.
        let context = Context::new(env, Timestamp::now(), store_options.clone());
        context.store()?;

        let listener = match port {
            Some(port) => bind(port),
            None => bind_default_port(),
        };
        let listener = listener.map_err(|cause| cannot_listen(port, cause))?;
        let address = listener
            .local_addr()
            .map_err(|cause| cannot_listen(port, cause))?;
        let site = Site {
            auth: RequestAuth::new(address.port()),
            env: env.clone(),
            store_options,
            learn_attempts: AttemptLog::new(&context),
            ids: KnownIds::default(),
        };
        Ok(Self {
            listener,
            site: Arc::new(site),
        })
    }

    pub fn url(&self) -> String {
        self.site.auth.url()
    }

    /// The browser is the user's, so it is detached and outlives us.
    pub fn open_browser(&self) -> Result<()> {
        let opened = match self.site.env.var("BROWSER") {
            Some(browser) => platform::open_with(browser, &self.url()),
            None => open::that_detached(self.url()),
        };
        opened.map_err(|cause| {
            let message = format!("cannot start a browser ({cause}); open the URL yourself");
            Error::new(message).with_source(cause)
        })
    }

    /// Serves until it is told to stop, and then ends all that it started.
    pub fn serve(self) -> Result<()> {
        let attempts = self.site.learn_attempts.clone();
        let learner = BackgroundLearner::start(self.site.env.clone(), attempts);
        let served = server::run(self.listener, self.site);
        learner.stop();
        served.map_err(|cause| Error::caused_by("cannot serve", cause))
    }
}

fn bind(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

fn bind_default_port() -> io::Result<TcpListener> {
    for port in DEFAULT_PORTS {
        if let Ok(listener) = bind(port) {
            return Ok(listener);
        }
    }
    bind(ANY_PORT)
}

fn cannot_listen(port: Option<u16>, cause: io::Error) -> Error {
    let port = port.unwrap_or(ANY_PORT);
    let why = if cause.kind() == io::ErrorKind::AddrInUse {
        "it is in use".to_owned()
    } else {
        cause.to_string()
    };
    Error::new(format!("cannot listen on port {port}: {why}"))
        .with_flag_hint("--port 0 takes any free one")
        .with_source(cause)
}
