//! Checks of the hosts: where hooks and the MCP server are installed, when hooks last fired, and
//! how they have failed.

use std::fs;

use super::checkup::Checkup;
use super::finding::{Finding, Report, report_failure};
use crate::error::{ErrorKind, IoContext, Result};
use crate::hook_state::failures::{self, FailureLog};
use crate::hook_state::{self, LastFired};
use crate::hosts::{self, Host};
use crate::install::{self, InstallScope, Installation, Registered, plugin};
use crate::text;
use crate::text::time::Timestamp;

pub const PART: &str = "hooks";
const MCP_PART: &str = "mcp";
const SETUP_HINT: &str = "without hooks, your prompts are not kept and agents get no \
                          warnings automatically; run `ctxlog setup`";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let mut fired: Vec<LastFired> = Vec::new();
    match hook_state::last_fired(checkup.store) {
        Ok(all) => fired = all,
        Err(error) => report(Finding::from_error(PART, &error))?,
    }
    for host in hosts::all() {
        let last_fired = fired.iter().find(|fired| fired.host.name == host.name);
        let outcome = check_host(checkup, host, last_fired.map(|fired| fired.time), report);
        report_failure(PART, outcome, report)?;
    }
    let mut all_hosts = hosts::all();
    if !all_hosts.any(|host| host.is_present(checkup.env)) {
        let finding = Finding::info(PART, "no agent host was found on this machine");
        report(
            finding.with_hint(
                "start a host such as Claude Code or Codex once, then run `ctxlog setup`",
            ),
        )?;
    }
    for log in failures::read(checkup.store, checkup.env)? {
        if log.failures.count > 0 {
            check_failures(checkup, log, report)?;
        }
    }
    Ok(())
}

fn check_host(
    checkup: &Checkup<'_>,
    host: &'static Host,
    last_fired: Option<Timestamp>,
    report: Report<'_>,
) -> Result<()> {
    let mut hook_files = Vec::new();
    let mut has_permissions = host.permissions.is_none();
    for scope in [InstallScope::User, InstallScope::Project] {
        let installation = match Installation::new(host, scope, checkup.env) {
            Err(error) if error.kind() == ErrorKind::NoHome => continue,
            other => other?,
        };
        if let Some(server) = installation.registered_server()? {
            report(describe_server(&installation, &server)?)?;
        }
        has_permissions |= installation.has_permissions();
        if let Some(hooks) = installation.registered()? {
            check_registered_hooks(&installation, &hooks, report)?;
            hook_files.push(hooks.file);
        }
    }
    // In the home folder, the project's settings are the user's.
    hook_files.dedup();
    let mut places: Vec<String> = hook_files
        .iter()
        .map(|it| it.display().to_string())
        .collect();
    let is_present = host.is_present(checkup.env);
    let top = install::project_top(checkup.env.cwd()?);
    if is_present && plugin::is_enabled(host, &top, checkup.env)? {
        places.push("our plugin".to_owned());
    }
    // A host that the user does not have is no news.
    if is_present || last_fired.is_some() || !places.is_empty() {
        report(summarise(host, &places, last_fired, checkup.now))?;
    }
    if !places.is_empty() && !has_permissions {
        let message = format!(
            "{}: has no permission rules for ctxlog's commands, so it may ask you before \
             it runs each one",
            host.name
        );
        report(Finding::info(PART, message).with_hint("`ctxlog setup` adds them"))?;
    }
    Ok(())
}

fn describe_server(installation: &Installation<'_>, server: &Registered) -> Result<Finding> {
    let subject = subject(installation, server);
    let finding = if installation.is_gone(&server.program)? {
        let message = format!("{subject} runs {}, which is gone", server.program);
        Finding::problem(MCP_PART, message).with_hint(install_again(installation, "--mcp"))
    } else {
        Finding::ok(MCP_PART, format!("{subject} has the server"))
    };
    Ok(finding.with_path(&server.file))
}

fn check_registered_hooks(
    installation: &Installation<'_>,
    hooks: &Registered,
    report: Report<'_>,
) -> Result<()> {
    let subject = subject(installation, hooks);
    let install_again = install_again(installation, "--hooks");
    let finding = if installation.is_gone(&hooks.program)? {
        let message = format!("{subject} runs {}, which is gone", hooks.program);
        Finding::problem(PART, message).with_hint(install_again)
    } else if let Some(flaw) = installation.flaw_in_hooks(hooks)? {
        let hint = format!("if you did not intend that, fix the file or {install_again}");
        Finding::info(PART, format!("{subject} {flaw}")).with_hint(hint)
    } else {
        return Ok(());
    };
    report(finding.with_path(&hooks.file))
}

/// How a finding about a host's file begins.
fn subject(installation: &Installation<'_>, registered: &Registered) -> String {
    format!("{}: {}", installation.host.name, registered.file.display())
}

fn install_again(installation: &Installation<'_>, flag: &str) -> String {
    let name = installation.host.name;
    let scope_flag = match installation.scope {
        InstallScope::User => "",
        InstallScope::Project => " --project",
    };
    format!("run `ctxlog install -type={name} {flag}{scope_flag}` again")
}

fn summarise(
    host: &Host,
    places: &[String],
    last_fired: Option<Timestamp>,
    now: Timestamp,
) -> Finding {
    let mut message = format!("{}: ", host.name);
    if places.is_empty() {
        message += "not installed";
    } else {
        message += &format!("installed in {}", places.join(" and "));
    }
    if let Some(time) = last_fired {
        message += &format!("; last fired {}", time.ago(now));
    } else if !places.is_empty() {
        message += "; never fired here";
        if let Some(approval) = &host.hooks.approval {
            return Finding::info(PART, message).with_hint(approval.never_fired_hint);
        }
    }
    if places.is_empty() {
        return Finding::info(PART, message).with_hint(SETUP_HINT);
    }
    Finding::ok(PART, message)
}

fn check_failures(checkup: &Checkup<'_>, log: FailureLog, report: Report<'_>) -> Result<()> {
    for failure in log.failures.latest {
        let message = format!(
            "`hook {}` failed {}: {}",
            failure.arguments,
            failure.time.ago(checkup.now),
            failure.message
        );
        let mut finding = Finding::info(PART, message);
        finding.hint = failure.hint;
        report(finding)?;
    }
    let count = text::count(log.failures.count, "hook failure");
    let finding = if checkup.repairs {
        fs::remove_file(&log.file).optional("remove", &log.file)?;
        Finding::repaired(PART, format!("forgot {count}"))
    } else {
        let message = format!("{count} in all, recorded in {}", log.file.display());
        let hint = format!("{} forgets them", checkup.repair_command());
        Finding::info(PART, message).with_hint(hint)
    };
    report(finding.with_path(&log.file))
}
