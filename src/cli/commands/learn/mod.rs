//! `learn` and its subcommands, but for `setup`.

mod setup;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;

use self::setup::Setup;
use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run, Ui};
use crate::config::{Config, Knowledge};
use crate::error::{Error, Result};
use crate::git::Oid;
use crate::git::Repository;
use crate::knowledge::learn::{Learner, Mode, Outcome};
use crate::knowledge::provider::{self, Model, Preset};
use crate::knowledge::{material, watch};
use crate::text::safe;
use crate::transcript::SessionCatalog;

/// Write a note on why a commit was made, from the sessions that made it
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  ctxlog learn
  ctxlog learn --range HEAD~20..HEAD
  ctxlog learn setup --provider command --command 'claude -p'
  ctxlog learn --dry-run"
)]
pub struct Learn {
    #[command(subcommand)]
    action: Option<Action>,
    /// The commit [default: HEAD]
    #[arg(long, value_name = "REF", group = "which")]
    commit: Option<String>,
    /// Every commit of A..B that has no note yet
    #[arg(long, value_name = "A..B", group = "which")]
    range: Option<String>,
    /// The new commits of every watched repository
    #[arg(long, group = "which", conflicts_with = "dry_run")]
    watched: bool,
    /// Print what would be sent to the model, and send and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also say which sessions were linked, and why; also -v
    #[arg(long, alias = "v")]
    verbose: bool,
    /// A folder of the repository [default: the current one]
    #[arg(long, global = true, value_name = "PATH")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Choose who writes the notes; with no flag, it asks
    Setup(Box<Setup>),
    /// Show the settings and the watched repositories
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Send the model a trial prompt
    Test,
    /// Print the system prompt
    ShowPrompt,
    /// Add this repository to those that `learn --watched` looks at
    Watch,
    /// Take it off that list
    Unwatch,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
    settings: PathBuf,
    provider: &'a str,
    model: &'a str,
    /// Where the key is from.
    key: Option<&'a str>,
    max_sessions: usize,
    max_prompt_chars: usize,
    max_output_tokens: u32,
    output_dir: &'a str,
    watched: &'a [PathBuf],
}

impl Run for Learn {
    fn run(self, context: &mut Context) -> Result<()> {
        let (settings, folder) = (
            Config::load(&context.env)?.knowledge,
            context
                .env
                .absolute(self.repo.as_deref().unwrap_or(".".as_ref()))?,
        );
        match self.action {
            None if self.watched => {
                watch::learn_new(&settings, &context.env, context.now, &mut |top, outcome| {
                    let told = outcome.and_then(|(oid, outcome)| {
                        tell(
                            &format!("{}: ", top.display()),
                            &oid,
                            outcome,
                            self.verbose,
                            &mut context.ui,
                        )
                    });
                    let _ = context.ui.carry_on("learn", told);
                })
            }
            None => self.learn(&folder, &settings, context)?,
            Some(Action::Setup(setup)) => setup.run(&folder, &settings, context)?,
            Some(Action::Status { json }) => status(&settings, json, context)?,
            Some(Action::ShowPrompt) => context.ui.line(material::system_prompt(&settings))?,
            Some(Action::Test) => match Model::chosen(&settings, &context.env)? {
                None => context
                    .ui
                    .status("ok: the provider is none, which needs no model"),
                Some(model) => {
                    let reply = model.ask(
                        crate::hosts::common::prompt::LEARN_OPENING,
                        "This is a test of the connection. Answer with one word.",
                    )?;
                    context.ui.status(format_args!(
                        "ok: {} answered {}",
                        settings.provider,
                        safe::quoted(&reply, 100)
                    ));
                }
            },
            Some(action @ (Action::Watch | Action::Unwatch)) => {
                let is_watched = matches!(action, Action::Watch);
                watch::set(&Repository::open(&folder)?, is_watched, &context.env)?;
                context.ui.status(if is_watched {
                    "ok: `ctxlog learn --watched` now learns this repository's new commits"
                } else {
                    "ok: this repository is not watched"
                });
            }
        }
        Ok(())
    }
}

impl Learn {
    fn learn(
        &self,
        folder: &std::path::Path,
        settings: &Knowledge,
        context: &mut Context,
    ) -> Result<()> {
        let repository = Repository::open(folder)?;
        let commits = match &self.range {
            Some(range) => repository.range(range)?,
            None => vec![repository.commit_named(self.commit.as_deref().unwrap_or("HEAD"))?],
        };
        if commits.is_empty() {
            context.ui.status("the range has no commits");
        }
        let store = self.store.open_around(&repository.top, context)?;
        let library = SessionCatalog::open(&store, &context.env);
        library
            .warnings()
            .iter()
            .for_each(|warning| context.ui.warn(warning));
        let sessions = library.sessions();
        let mut learner = Learner::new(&store, &repository, settings, &sessions, &context.env)?;
        let mode = if self.dry_run {
            Mode::DryRun
        } else if self.range.is_some() {
            Mode::Resume
        } else {
            Mode::Rewrite
        };
        for (oid, number) in commits.iter().zip(1..) {
            let progress = self
                .range
                .as_ref()
                .map(|_| format!("[{number}/{}] ", commits.len()))
                .unwrap_or_default();
            let stopped = |error: Error| match self.range {
                Some(_) => Error::new(format!("{progress}{:.12}: {error}", oid.as_str()))
                    .with_hint(format!(
                        "{}; the same command then goes on from here",
                        error.hint().unwrap_or("mend that")
                    )),
                None => error,
            };
            tell(
                &progress,
                oid,
                learner.learn(oid, mode, context.now).map_err(stopped)?,
                self.verbose,
                &mut context.ui,
            )?;
        }
        Ok(())
    }
}

fn tell(prefix: &str, oid: &Oid, outcome: Outcome, is_verbose: bool, ui: &mut Ui) -> Result<()> {
    match outcome {
        Outcome::Preview(text) => ui.line(safe::lines(&text))?,
        Outcome::Skipped(why) => {
            ui.status(format_args!("{prefix}skipped {:.12}: {why}", oid.as_str()))
        }
        Outcome::Written {
            file,
            links,
            warning,
        } => {
            ui.status(format_args!(
                "{prefix}ok: the note on {:.12} is {}",
                oid.as_str(),
                file.display()
            ));
            links.iter().filter(|_| is_verbose).for_each(|link| {
                ui.status(format_args!(
                    "  {:.2} {}: {}",
                    link.score,
                    safe::one_line(&link.id),
                    link.reason
                ))
            });
            warning.inspect(|warning| ui.warn(warning));
        }
    }
    Ok(())
}

fn status(settings: &Knowledge, json: bool, context: &mut Context) -> Result<()> {
    provider::check(settings).unwrap_or_else(|error| context.ui.warn(error));
    let key = Preset::named(&settings.provider)
        .map(|preset| preset.key(&context.env))
        .transpose()?
        .flatten()
        .map(|(_, from)| from);
    let Knowledge {
        provider,
        model,
        max_sessions,
        max_prompt_chars,
        max_output_tokens,
        output_dir,
        watched,
        ..
    } = settings;
    let path = Config::path(&context.env)?;
    if json {
        let (max_sessions, max_prompt_chars, max_output_tokens) =
            (*max_sessions, *max_prompt_chars, *max_output_tokens);
        return context.ui.json(&Status {
            settings: path,
            provider,
            model,
            key,
            max_sessions,
            max_prompt_chars,
            max_output_tokens,
            output_dir,
            watched,
        });
    }
    let rows = [
        ("settings", path.display().to_string()),
        ("provider", provider.clone()),
        ("model", model.clone()),
        (
            "url",
            crate::text::redact::redact(&settings.base_url).into_owned(),
        ),
        (
            "key",
            key.map(|from| format!("from {from}")).unwrap_or_default(),
        ),
        (
            "limits",
            format!(
                "{max_sessions} sessions, {max_prompt_chars} characters in, {max_output_tokens} tokens out, {} s",
                settings.timeout_seconds
            ),
        ),
        ("notes in", output_dir.clone()),
    ];
    let rows = rows
        .into_iter()
        .chain(
            watched
                .iter()
                .map(|top| ("watched", top.display().to_string())),
        )
        .filter(|(_, value)| !value.is_empty());
    context.ui.table(
        &rows
            .map(|(name, value)| vec![name.to_owned(), safe::one_line(&value).into_owned()])
            .collect::<Vec<_>>(),
    )
}
