//! `learn test`.

use crate::cli::ui::Ui;
use crate::config::Knowledge;
use crate::context::Context;
use crate::error::Result;
use crate::ops::learn;
use crate::text::safe;

/// The model was asked for one word, so this is enough to see whether it understood.
const ANSWER_BYTES: usize = 100;

pub fn run(context: &Context<'_>, settings: &Knowledge, ui: &mut Ui) -> Result<()> {
    match learn::test_model(context, settings)? {
        Some(answer) => ui.status(format_args!(
            "ok: {} answered {}",
            settings.provider,
            safe::quoted(&answer, ANSWER_BYTES)
        )),
        None => ui.status("ok: the provider is none, which needs no model"),
    }
    Ok(())
}
