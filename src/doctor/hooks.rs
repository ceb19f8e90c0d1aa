//! Checks of the hooks: where they are installed, when they last fired, and how they have failed.

use std::fs;
use std::path::Path;

use super::store::guarded;
use super::{Finding, Level, Report};
use crate::env::Env;
use crate::error::{ErrorKind, IoContext, Result};
use crate::hook::{self, failures};
use crate::hosts::{HOSTS, Host, HostId};
use crate::install::{InstallScope, Installation};
use crate::store::Store;
use crate::text;
use crate::text::time::Timestamp;

pub fn check(
    store: &Store,
    env: &Env,
    now: Timestamp,
    repair: bool,
    report: Report<'_>,
) -> Result<()> {
    let mut fired = Vec::new();
    guarded("hooks", report, |_| {
        hook::last_fired(store).map(|hosts| fired = hosts)
    })?;
    for host in HOSTS {
        let last = fired
            .iter()
            .find(|(id, _)| *id == host.id)
            .map(|(_, time)| time.ago(now));
        guarded("hooks", report, |report| {
            check_host(host, last, env, report)
        })?;
    }
    guarded("hooks", report, |report| {
        check_failures(store, env, now, repair, report)
    })
}

fn check_host(
    host: &'static Host,
    last: Option<String>,
    env: &Env,
    report: Report<'_>,
) -> Result<()> {
    let mut files = Vec::new();
    for (scope, flag) in [
        (InstallScope::User, ""),
        (InstallScope::Project, " --project"),
    ] {
        let target = match Installation::new(host, scope, env) {
            Err(error) if error.kind() == ErrorKind::NoHome => continue,
            other => other?,
        };
        if let Some((file, program)) = target.registered_server()? {
            let is_gone = Path::new(&program).is_absolute() && !Path::new(&program).is_file();
            let finding = |level, what| {
                Finding::new(
                    level,
                    "mcp",
                    format!("{}: {} {what}", host.name, file.display()),
                )
                .at(&file)
            };
            let again = format!("run `ctxlog install -type={} --mcp{flag}` again", host.name);
            report(if is_gone {
                finding(Level::Problem, format!("runs {program}, which is gone")).with_hint(again)
            } else {
                finding(Level::Ok, "has the server".to_owned())
            })?;
        }
        let Some((file, program)) = target.registered()? else {
            continue;
        };
        let hint = format!(
            "run `ctxlog install -type={} --hooks{flag}` again",
            host.name
        );
        let finding = |level, what: &str| {
            Finding::new(
                level,
                "hooks",
                format!("{}: {} {what}", host.name, file.display()),
            )
            .at(&file)
        };
        if Path::new(&program).is_absolute() && !Path::new(&program).is_file() {
            report(
                finding(Level::Problem, &format!("runs {program}, which is gone")).with_hint(hint),
            )?;
        } else if let Some(flaw) = target.flaw(&program)? {
            report(
                finding(Level::Note, flaw)
                    .with_hint(format!("if that is not meant, mend it or {hint}")),
            )?;
        }
        files.push(file.display().to_string());
    }
    files.dedup();
    let installed = if files.is_empty() {
        "not installed".to_owned()
    } else {
        format!("installed in {}", files.join(" and "))
    };
    let fired = match &last {
        Some(ago) => format!("; last fired {ago}"),
        None if files.is_empty() => String::new(),
        None => "; never fired here".to_owned(),
    };
    let finding = Finding::new(
        Level::Ok,
        "hooks",
        format!("{}: {installed}{fired}", host.name),
    );
    if host.id == HostId::Codex && last.is_none() && !files.is_empty() {
        return report(
            Finding {
                level: Level::Note,
                ..finding
            }
            .with_hint("Codex skips hooks until you approve them in `codex`"),
        );
    }
    report(finding)
}

fn check_failures(
    store: &Store,
    env: &Env,
    now: Timestamp,
    repair: bool,
    report: Report<'_>,
) -> Result<()> {
    for (file, failures) in failures::read(store, env)?
        .into_iter()
        .filter(|(_, failures)| failures.count > 0)
    {
        for failure in failures.last {
            let message = format!(
                "`hook {}` failed {}: {}",
                failure.hook,
                failure.time.ago(now),
                failure.message
            );
            report(Finding {
                hint: failure.hint,
                ..Finding::new(Level::Note, "hooks", message)
            })?;
        }
        let count = text::count(failures.count, "hook failure");
        let finding = if repair {
            fs::remove_file(&file).optional("remove", &file)?;
            Finding::new(Level::Repaired, "hooks", format!("forgot {count}"))
        } else {
            let hint = format!("`{}` forgets them", store.command("doctor --repair"));
            Finding::new(
                Level::Note,
                "hooks",
                format!("{count} in all, recorded in {}", file.display()),
            )
            .with_hint(hint)
        };
        report(finding.at(file))?;
    }
    Ok(())
}
