//! `view`: pages rendered on the server, over the same library calls as the command line.
//!
//! Invariant: stored text reaches a page only through a template's escaping or through `markdown`.

mod gate;
mod learning;
mod markdown;
mod pages;
mod plot;
mod request;
mod server;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use self::gate::Gate;
use self::learning::Learning;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::platform;
use crate::store::Locate;

/// agent-history's ports.
const DEFAULT_PORTS: std::ops::RangeInclusive<u16> = 3847..=3851;

/// What all requests share.
struct Site {
    gate: Gate,
    env: Env,
    locate: Locate,
    learning: Learning,
}

pub struct Viewer {
    listener: TcpListener,
    site: Arc<Site>,
}

impl Viewer {
    pub fn listen(port: Option<u16>, env: &Env, locate: Locate) -> Result<Self> {
        locate(env)?;
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let bound = port.map_or_else(
            || {
                DEFAULT_PORTS
                    .map(bind)
                    .find(Result::is_ok)
                    .unwrap_or_else(|| bind(0))
            },
            bind,
        );
        let (address, listener) = bound
            .and_then(|listener| Ok((listener.local_addr()?, listener)))
            .map_err(|cause| {
                let why = if cause.kind() == ErrorKind::AddrInUse {
                    "it is in use".to_owned()
                } else {
                    cause.to_string()
                };
                Error::new(format!(
                    "cannot listen on port {}: {why}",
                    port.unwrap_or(0)
                ))
                .with_hint("--port 0 takes any free one")
            })?;
        let site = Site {
            gate: Gate::new(address.port()),
            env: env.clone(),
            locate,
            learning: Learning::default(),
        };
        Ok(Self {
            listener,
            site: Arc::new(site),
        })
    }

    pub fn url(&self) -> String {
        self.site.gate.url()
    }

    /// The browser is the user's, so it is detached and outlives us.
    pub fn open_browser(&self) -> Result<()> {
        let opened = match self.site.env.var("BROWSER") {
            Some(browser) => platform::open_with(browser, &self.url()),
            None => open::that_detached(self.url()),
        };
        opened.map_err(|cause| {
            Error::new(format!(
                "cannot start a browser ({cause}); open the URL yourself"
            ))
        })
    }

    /// Serves until it is told to stop, and then ends all that it started.
    pub fn serve(self) -> Result<()> {
        let site = Arc::clone(&self.site);
        let learner = std::thread::spawn(move || site.learning.run(&site.env));
        let served = server::run(self.listener, Arc::clone(&self.site));
        self.site.learning.stop(&learner);
        served.map_err(|cause| Error::new(format!("cannot serve: {cause}")))
    }
}
