//! `view`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::Reporter;
use crate::viewer::Viewer;

/// Show in a browser what the agents did, and learn the new commits of watched repositories
/// meanwhile
#[derive(Args)]
#[command(after_help = "Examples:\n  ctxlog view\n  ctxlog view --port 0 --no-open")]
pub struct View {
    /// The port on 127.0.0.1; 0 takes any free one [default: 3847, or else a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the URL
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for View {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let viewer = Viewer::listen(self.port, invocation.env, self.store.options())?;
        let ui = &mut invocation.ui;
        ui.line(viewer.url())?;
        // A script that started us waits for this line, and we do not exit soon.
        ui.flush()?;
        if !self.no_open
            && let Err(error) = viewer.open_browser()
        {
            ui.warn(error.to_string());
        }
        ui.status("ok: serving until Ctrl-C");
        viewer.serve()
    }
}
