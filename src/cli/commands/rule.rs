//! `rule` and its subcommands.

use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::{Context, StoreOptions};
use crate::error::Result;
use crate::ops::rules::{self, AddRequest, RuleText};
use crate::rule::Reach;
use crate::text::{self, safe};

/// Keep an instruction for every later session and subagent, in any host
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog rule add 'Always use pnpm'
  ctxlog rule add 'Never edit a migration that has been merged' --path db/migrations
  ctxlog rule add --from-pin 3 -global
  ctxlog rule list
  ctxlog rule suggest

A rule holds in this repository, or with -global in all of them. It stays on this machine.
With hooks installed, a prompt that begins with `rule:` adds one too.")]
pub struct Rule {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON: {id} for add and remove, {id, text, origin, paths, global} for each rule, and
    /// {text, sessions} for each suggestion
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Add a rule, and print its id
    Add(Add),
    /// Remove a rule
    Remove {
        /// The rule's id, as `rule list` prints it
        id: String,
    },
    /// List the rules that apply in this repository
    List,
    /// List the instructions that you have typed in several sessions, and that are not yet rules
    Suggest,
}

#[derive(Args)]
struct Add {
    /// The instruction, up to 4 KiB
    #[arg(required_unless_present = "from_pin", conflicts_with = "from_pin")]
    text: Option<String>,
    /// Use the text of the pin with this number, as `wake` shows it
    #[arg(long, value_name = "N")]
    from_pin: Option<u64>,
    /// The job that has the pin [default: CTXLOG_JOB, else the current agent session's job]
    #[arg(long, requires = "from_pin")]
    job: Option<String>,
    /// Give an agent the rule only when it touches this file, folder or glob; may be repeated
    #[arg(long)]
    path: Vec<String>,
}

#[derive(Serialize)]
struct IdRow<'a> {
    id: &'a str,
}

impl Run for Rule {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let options = self.store.options();
        let reach = if options.global {
            Reach::Global
        } else {
            Reach::Repository
        };
        // Here the flag says where a rule holds. Its pin and its paths are still those of this store.
        let context = invocation.context_with(StoreOptions {
            global: false,
            ..options
        });
        let ui = &mut invocation.ui;
        match &self.action {
            Some(Action::Add(add)) => self.add(&context, add, reach, ui),
            Some(Action::Remove { id }) => {
                rules::remove(&context, id)?;
                if self.json {
                    ui.acknowledge(&IdRow { id });
                }
                ui.status(format_args!("ok: removed rule {id}"));
                Ok(())
            }
            Some(Action::List) | None => self.list(&context, reach, ui),
            Some(Action::Suggest) => self.suggest(&context, ui),
        }
    }
}

impl Rule {
    fn add(&self, context: &Context<'_>, add: &Add, reach: Reach, ui: &mut Ui) -> Result<()> {
        let text = match add.from_pin {
            Some(number) => RuleText::OfPin {
                job: add.job.as_deref(),
                number,
            },
            None => RuleText::Given(add.text.as_deref().unwrap_or_default()),
        };
        let request = AddRequest {
            text,
            paths: &add.path,
            reach,
        };
        let id = rules::add(context, &request, ui)?;
        if self.json {
            ui.acknowledge(&IdRow { id: &id });
        } else {
            ui.acknowledge_with(|ui| ui.line(&id));
        }
        let place = match reach {
            Reach::Global => "everywhere",
            Reach::Repository => "here",
        };
        ui.status(format_args!(
            "ok: rule {id} holds {place} until you remove it"
        ));
        Ok(())
    }

    fn list(&self, context: &Context<'_>, reach: Reach, ui: &mut Ui) -> Result<()> {
        let mut all = rules::list(context, ui)?;
        all.retain(|rule| rule.is_global || reach == Reach::Repository);
        for rule in &all {
            if self.json {
                ui.json(&rule.row())?;
                continue;
            }
            let mut details = rule.origin.to_string();
            if rule.is_global {
                details += ", global";
            }
            for path in &rule.paths {
                details += &format!(", for {}", path.text());
            }
            let line = format!("{} ({details}) {}", rule.id, rule.text);
            ui.line(safe::lines(&line).replace('\n', "\n    "))?;
        }
        if all.is_empty() {
            let command = context.store()?.command("rule add 'TEXT'");
            ui.status(format_args!("there are no rules; `{command}` adds one"));
        }
        Ok(())
    }

    fn suggest(&self, context: &Context<'_>, ui: &mut Ui) -> Result<()> {
        let suggestions = rules::suggest(context, ui)?;
        for suggestion in &suggestions {
            if self.json {
                ui.json(suggestion)?;
            } else {
                let sessions = text::count(suggestion.sessions as u64, "session");
                ui.line(format_args!(
                    "{sessions}: {}",
                    safe::one_line(&suggestion.text)
                ))?;
            }
        }
        if suggestions.is_empty() {
            ui.status(
                "nothing to suggest: found no instruction that you typed in several sessions and \
                 that is not yet a rule",
            );
        } else {
            let command = context.store()?.command("rule add 'TEXT'");
            ui.status(format_args!("to make one of these a rule, run `{command}`"));
        }
        Ok(())
    }
}
