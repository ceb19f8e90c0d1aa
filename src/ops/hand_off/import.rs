//! Making a job from the transcript of a session that no hook saw.

use std::path::Path;

use crate::error::Result;
use crate::hosts::common::payload::{ANSWER_LABEL, QUESTION_LABEL};
use crate::hosts::common::shell::{self, ReportedCommit};
use crate::hosts::common::todo::TodoChange;
use crate::hosts::common::turn::{CallKind, Step, ToolUse};
use crate::job::{
    Action, Draft, Exchange, FILES_CHANGED, Failure, Job, ListChange, ListOp, Plan, Progress,
    Report,
};
use crate::text::time::Timestamp;
use crate::text::{self, quote, safe};
use crate::transcript::{Detail, Session};

const MAX_TARGET_BYTES: usize = 200;
/// The tools whose result is a subagent's report.
const DELEGATING_TOOLS: &[&str] = &["Agent", "Task"];

struct Import<'a> {
    job: &'a Job<'a>,
    cwd: Option<&'a str>,
    draft: Draft,
    last_action: u64,
    progress: Progress,
    /// The last prompt.
    request: String,
    statement: String,
    plan: Option<Plan>,
    todo_changes: Vec<TodoChange>,
    reports: Vec<Report>,
}

pub fn make_job(job: &Job<'_>, session: &Session<'_>, now: Timestamp) -> Result<()> {
    let mut import = Import {
        job,
        cwd: session.header.cwd.as_deref(),
        draft: Draft::default(),
        last_action: 0,
        progress: Progress::default(),
        request: String::new(),
        statement: String::new(),
        plan: None,
        todo_changes: Vec::new(),
        reports: Vec::new(),
    };
    import.progress.place.host = Some(session.source.to_string());
    import
        .progress
        .place
        .branch
        .clone_from(&session.header.branch);
    import.progress.place.folder = import.cwd.map(Into::into);
    for turn in session.turns(Detail::Full)? {
        let time = turn.time.unwrap_or(now);
        if !turn.user.is_empty() {
            import.add_prompt(&turn.user, time)?;
        }
        for step in turn.steps() {
            match step {
                Step::Words(words) => {
                    words.clone_into(&mut import.statement);
                    import.progress.is_answered = false;
                }
                Step::Call(tool) => import.add_call(tool, time)?,
            }
        }
    }
    import.save()
}

/// Adds what the user has typed, and the agent has said last, since the job was made.
pub fn catch_up(job: &Job<'_>, session: &Session<'_>, now: Timestamp) -> Result<()> {
    let Some(known) = job.progress().imported_prompts else {
        return Ok(());
    };
    let mut turns = session.turns(Detail::Words)?;
    turns.retain(|turn| !turn.user.is_empty());
    for (index, turn) in turns.iter().enumerate().skip(known) {
        if let Some(number) = job.pin_typed(&turn.user, turn.time.unwrap_or(now))? {
            job.record_reply(number, &turn.user)?;
        }
        for step in turn.steps() {
            if let Step::Words(words) = step {
                job.set_statement(words)?;
            }
        }
        job.update_progress(|progress| progress.imported_prompts = Some(index + 1))?;
    }
    Ok(())
}

impl Import<'_> {
    fn add_prompt(&mut self, prompt: &str, time: Timestamp) -> Result<()> {
        let number = self.draft.add_typed_pin(self.job, prompt, time)?;
        let exchange = Exchange {
            request: &self.request,
            message: if self.progress.is_answered {
                ""
            } else {
                &self.statement
            },
            reply: prompt,
            pin: number,
            after: self.last_action,
        };
        exchange.revise(&mut self.plan);
        self.job.record_question(number, prompt, exchange.message)?;
        *self.progress.imported_prompts.get_or_insert(0) += 1;
        self.progress.is_answered = true;
        prompt.clone_into(&mut self.request);
        Ok(())
    }

    fn add_call(&mut self, tool: &ToolUse, time: Timestamp) -> Result<()> {
        let target = self.target_of(tool);
        let mut action = Action {
            text: format!("{} {target}", tool.name)
                .trim_end()
                .to_owned()
                .into(),
            changes: Vec::new(),
            worker: tool.by_subagent.then(|| "subagent".into()),
        };
        if tool.went_wrong() {
            action.text += " - FAILED";
        } else if !tool.edits.is_empty() {
            action.changes = self.changed_files(tool);
        }
        self.last_action = self.draft.add_action(&action);
        if let Some(command) = &tool.command {
            self.add_command(tool, command, target);
        } else if let Some(answer) = &tool.answer {
            // A transcript has each question with its answer, in the host's words.
            let question = safe::one_line(&target);
            let pin = format!("{QUESTION_LABEL}{question}{ANSWER_LABEL}{answer}");
            self.draft.add_typed_pin(self.job, &pin, time)?;
        }
        if !tool.failed && !tool.by_subagent && !tool.awaits_result() {
            self.add_results(tool);
        }
        Ok(())
    }

    fn target_of(&self, tool: &ToolUse) -> String {
        shell::on_one_line(&tool.target(self.cwd), MAX_TARGET_BYTES)
    }

    fn changed_files(&self, tool: &ToolUse) -> Vec<ListChange<'static>> {
        /// A journal's line has a limit, and git knows the rest.
        const MAX_FILES: usize = 100;
        let mut changes = Vec::new();
        for path in tool.edits.iter().take(MAX_FILES).map(Path::new) {
            let relative = path
                .strip_prefix(self.cwd.unwrap_or_default())
                .unwrap_or(path);
            changes.push(ListChange {
                op: ListOp::Add,
                list: FILES_CHANGED.into(),
                item: quote::excerpt(&relative.to_string_lossy(), MAX_TARGET_BYTES).into(),
            });
        }
        changes
    }

    fn add_command(&mut self, tool: &ToolUse, command: &str, shown: String) {
        if tool.makes_commits() && !tool.is_commit_doubtful {
            for commit in tool.output.lines().filter_map(ReportedCommit::parse) {
                self.progress.add_commit(&commit.id, &commit.subject);
                self.progress.last_commit_action = self.last_action;
            }
        }
        let runs = shell::runs(command, Path::new(self.cwd.unwrap_or_default()));
        if runs.is_empty() || tool.awaits_result() {
            return;
        }
        if !tool.went_wrong() {
            if shell::shows_pass(command, &tool.output) {
                self.progress.forget_failures_of(&runs);
            }
            return;
        }
        self.progress.add_failure(Failure {
            command: shown,
            error: tool.error.clone().unwrap_or_default(),
            action: self.last_action,
            is_check: tool.kind == CallKind::Check,
            runs,
        });
    }

    fn add_results(&mut self, tool: &ToolUse) {
        if let Some(plan) = &tool.plan {
            self.plan = Some(Plan::new(plan, self.last_action));
        }
        for change in &tool.todo_changes {
            let mut change = change.clone();
            // The id of a new task is only in the result, as in "Task #3 created".
            if let TodoChange::Put { id: id @ None, .. } = &mut change
                && let Some((_, rest)) = tool.output.split_once("Task #")
                && let Some((number, _)) = text::leading_number(rest)
            {
                *id = Some(number.to_string());
            }
            self.todo_changes.push(change);
        }
        // One that runs in the background has only been started.
        let is_report = DELEGATING_TOOLS.contains(&tool.name.as_str())
            && !tool.output.starts_with("Async agent launched");
        if is_report {
            let report = tool.output.split("\nagentId: ").next().unwrap_or_default();
            self.reports
                .extend(Report::new("subagent ", report, self.last_action));
        }
    }

    /// The job exists once its pins do, so they come last. A kill then leaves nothing half made.
    fn save(self) -> Result<()> {
        let job = self.job;
        job.set_statement(&self.statement)?;
        job.update_progress(|progress| *progress = self.progress)?;
        if let Some(plan) = self.plan {
            job.set_plan(plan)?;
        }
        job.change_todos(&self.todo_changes)?;
        job.add_reports(self.reports)?;
        job.create_from(&self.draft)
    }
}
