//! `history doctor`.

use super::args::RepositoryArgs;
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::history::logbook::doctor::Verdict;
use crate::ops::history;

pub fn run(args: &RepositoryArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let context = invocation.default_context();
    let repository = args.open(&context)?;
    let ui = &mut invocation.ui;
    for check in history::check_logbook(&context, &repository)? {
        let verdict = match check.verdict {
            Verdict::Pass if args.quiet => continue,
            Verdict::Pass => "PASS",
            Verdict::Warn => "WARN",
            Verdict::Fail => "FAIL",
        };
        if matches!(check.verdict, Verdict::Fail) {
            ui.set_failed();
        }
        ui.line(format_args!("{verdict} {}: {}", check.name, check.message))?;
    }
    Ok(())
}
