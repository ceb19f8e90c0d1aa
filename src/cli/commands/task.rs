//! `task` and its subcommands.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ops::tasks::{self, AddRequest, ChangeRequest, ClaimRequest};
use crate::task::{self, Change, Claim, Status, TaskId};
use crate::text::time::{Timestamp, parse_duration};
use crate::text::{self, budget, decode, safe};

/// The exit code of a claim that finds nothing, which a loop can tell from a failure.
const NOTHING_TO_CLAIM: u8 = 3;

/// A million short tasks fit in this.
const MAX_STDIN_BYTES: usize = 64 << 20;

/// How much of a text or a result the table shows. `--json` has them whole.
const LISTED_BYTES: usize = 200;

/// Hand out pieces of work, each to one worker at a time
#[derive(Args)]
#[command(after_help = "\
A worker claims a task and holds it for a limited time, called a lease. If the worker dies, the
lease runs out and another worker can claim the task.

Examples:
  ls items | ctxlog task add -shard=port --stdin
  while task=$(ctxlog task claim -shard=port -agent=w1 --wait); do
    ctxlog task done -shard=port -agent=w1 \"${task%%\t*}\" -msg=ported
  done
  ctxlog task list -shard=port --status failed
  ctxlog task wait -shard=port --timeout 1h")]
pub struct Task {
    #[command(subcommand)]
    action: Action,
    /// The shard (a journal that agents share) that holds the tasks
    #[arg(long, global = true)]
    shard: Option<OsString>,
    /// The worker's name [env: CTXLOG_AGENT]
    #[arg(long, global = true)]
    agent: Option<OsString>,
    /// Print {id, text} for add, {id, text, expires, agent} for claim, and {id, text, status,
    /// agent, result} for list
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Add tasks, and print the id and the text of each
    Add(AddArgs),
    /// Take the oldest open task and print its id, a tab and its text; exit 3 if there is none
    Claim(ClaimArgs),
    /// Mark a task as done
    Done(ChangeArgs),
    /// Mark a task as failed, so that nobody tries it again
    Fail(ChangeArgs),
    /// Give a claimed task back for another worker to take, or reopen a failed one
    Release(ChangeArgs),
    /// Keep a claimed task for longer, by restarting its lease (the time for which you hold it)
    Renew {
        #[command(flatten)]
        task: ChangeArgs,
        /// How long to hold the task from now [default: as long as the last lease]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        lease: Option<Duration>,
    },
    /// List the tasks, and then count them by status
    List {
        /// Only tasks with this status
        #[arg(long)]
        status: Option<Status>,
    },
    /// Wait until all tasks are done; exit 1 once only failed and blocked ones remain
    Wait {
        /// Give up after this long, and exit 1 [default: never]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        timeout: Option<Duration>,
    },
}

#[derive(Args)]
struct AddArgs {
    /// What is to be done; each argument is a task
    text: Vec<OsString>,
    /// Read the tasks from stdin, one to a line
    #[arg(long)]
    stdin: bool,
    /// The id of a task that must be done first; the new tasks are blocked until then; may be
    /// repeated
    #[arg(long, value_name = "ID")]
    needs: Vec<String>,
}

#[derive(Args)]
struct ClaimArgs {
    /// Take this task and no other
    id: Option<String>,
    /// How long you hold the task. If it is not finished by then, another worker may claim it
    /// [default: 15m]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    lease: Option<Duration>,
    /// If no task is open, wait while other workers hold tasks, since one may become open
    #[arg(long)]
    wait: bool,
}

#[derive(Args)]
struct ChangeArgs {
    /// The task's id, or the whole line that `claim` printed
    id: String,
    /// A message to record, such as the result or the reason for a failure
    #[arg(long)]
    msg: Option<OsString>,
}

#[derive(Serialize)]
struct AddedRow<'a> {
    id: TaskId,
    text: &'a str,
}

#[derive(Serialize)]
struct ClaimedRow<'a> {
    id: TaskId,
    text: &'a str,
    expires: Option<Timestamp>,
    agent: Option<&'a str>,
}

/// What all subcommands are given.
struct Common<'a> {
    context: &'a Context<'a>,
    shard: &'a str,
    agent: Option<&'a str>,
    json: bool,
}

impl Run for Task {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let shard = args::shard_name(self.shard.as_deref())?;
        let agent = args::non_empty(self.agent.as_deref());
        let common = Common {
            context: &invocation.context(&self.store),
            shard: &shard,
            agent: agent.as_deref(),
            json: self.json,
        };
        let ui = &mut invocation.ui;
        match &self.action {
            Action::Add(add) => common.add(add, ui),
            Action::Claim(claim) => common.claim(claim, ui),
            Action::Done(task) => common.change(task, Change::Done, ui),
            Action::Fail(task) => common.change(task, Change::Fail, ui),
            Action::Release(task) => common.change(task, Change::Release, ui),
            Action::Renew { task, lease } => common.change(task, Change::Renew(*lease), ui),
            Action::List { status } => common.list(*status, ui),
            Action::Wait { timeout } => common.wait(*timeout, ui),
        }
    }
}

impl AddArgs {
    fn texts(&self) -> Result<Vec<String>> {
        if !self.stdin {
            return Ok(self.text.iter().map(|text| args::text(text)).collect());
        }
        if !self.text.is_empty() {
            return Err(Error::invalid(
                "give the tasks as arguments or with --stdin, not both",
            ));
        }
        let bytes = args::read_stdin_up_to(MAX_STDIN_BYTES)?;
        if bytes.len() > MAX_STDIN_BYTES {
            return Err(Error::invalid("stdin is longer than the limit of 64 MiB")
                .with_hint("nothing was added; add the tasks in several parts"));
        }
        Ok(task::one_to_a_line(&decode::lossy(&bytes)))
    }
}

impl Common<'_> {
    fn add(&self, add: &AddArgs, ui: &mut Ui) -> Result<()> {
        let texts = add.texts()?;
        let request = AddRequest {
            shard: self.shard,
            texts: &texts,
            needs: &add.needs,
            agent: self.agent,
        };
        let ids = tasks::add(self.context, &request, ui)?;
        let count = text::count(ids.len() as u64, "task");
        ui.status(format_args!("ok: added {count}"));
        ui.acknowledge_with(|ui| {
            for (&id, text) in ids.iter().zip(&texts) {
                if self.json {
                    ui.json(&AddedRow { id, text })?;
                } else {
                    ui.line(id_and_text(id, text))?;
                }
            }
            Ok(())
        });
        Ok(())
    }

    fn claim(&self, claim: &ClaimArgs, ui: &mut Ui) -> Result<()> {
        let request = ClaimRequest {
            shard: self.shard,
            id: claim.id.as_deref(),
            agent: self.agent,
            lease: claim.lease,
            waits: claim.wait,
        };
        match tasks::claim(self.context, &request, ui)? {
            Claim::Taken(task) if self.json => ui.json(&ClaimedRow {
                id: task.id,
                text: &task.text,
                expires: task.expires,
                agent: task.agent.as_deref(),
            }),
            Claim::Taken(task) => ui.line(id_and_text(task.id, &task.text)),
            Claim::Refused { reason, .. } => {
                ui.status(format_args!("nothing to claim: {reason}"));
                ui.set_exit_code(NOTHING_TO_CLAIM);
                Ok(())
            }
        }
    }

    fn change(&self, task: &ChangeArgs, change: Change, ui: &mut Ui) -> Result<()> {
        let request = ChangeRequest {
            shard: self.shard,
            id: &task.id,
            change,
            agent: self.agent,
            msg: &args::text(task.msg.as_deref().unwrap_or_default()),
        };
        let status = tasks::change(self.context, &request, ui)?;
        ui.status(status);
        Ok(())
    }

    fn list(&self, status: Option<Status>, ui: &mut Ui) -> Result<()> {
        let tally = tasks::list(self.context, self.shard, status, ui, |ui, task| {
            if self.json {
                ui.json(&task)
            } else {
                ui.line(listed(&task))
            }
        })?;
        if self.json {
            return Ok(());
        }
        ui.line(tally)
    }

    fn wait(&self, timeout: Option<Duration>, ui: &mut Ui) -> Result<()> {
        let tally = tasks::wait(self.context, self.shard, timeout, ui)?;
        if self.json {
            ui.json(&tally)
        } else {
            ui.line(tally)
        }
    }
}

/// A script reads this as one line. A text's own tabs stay, since only the first one divides it.
fn id_and_text(id: TaskId, text: &str) -> String {
    format!("{id}\t{}", safe::lines(text).replace('\n', "\\n"))
}

fn listed(task: &task::Task) -> String {
    const STATUS_WIDTH: usize = "blocked".len();
    let status = task.status.to_string();
    let mut line = format!("{}  {status:STATUS_WIDTH$}  {}", task.id, short(&task.text));
    let details = task.details();
    if !details.is_empty() {
        line += &format!("  ({})", short(&details));
    }
    line
}

fn short(text: &str) -> String {
    safe::one_line(&budget::cut(text, LISTED_BYTES)).into_owned()
}
