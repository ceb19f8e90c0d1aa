//! `view`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::Reporter;
use crate::viewer::Viewer;

/// Show in a browser what the agents did
#[derive(Args)]
#[command(after_help = "\
While it runs, the viewer also writes notes on the new commits of the repositories that you have
added with `ctxlog learn watch`.

Examples:
  ctxlog view
  ctxlog view --port 0 --no-open")]
pub struct View {
    /// The port to serve on at 127.0.0.1; 0 picks a free one [default: 3847, or a free one if that
    /// is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the URL, and do not open a browser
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
