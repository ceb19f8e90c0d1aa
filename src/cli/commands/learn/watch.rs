//! `learn watch` and `learn unwatch`.

use std::path::Path;

use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::ops::settings;

pub fn watch(context: &Context<'_>, folder: &Path, ui: &mut Ui) -> Result<()> {
    settings::watch(context, folder)?;
    ui.status("ok: `ctxlog learn --watched` now learns this repository's new commits");
    Ok(())
}

pub fn unwatch(context: &Context<'_>, folder: &Path, ui: &mut Ui) -> Result<()> {
    settings::unwatch(context, folder)?;
    ui.status("ok: this repository is not watched");
    Ok(())
}
