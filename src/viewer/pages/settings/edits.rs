//! What a person changed in the settings form, and saving just that.
//!
//! Beside each box, the form sends what that box had when the page was made. A box that still has
//! this is not saved, so a page that has been open for a while undoes no command's change.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::field::{Field, TICKED};
use crate::config::{Config, McpChange};
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::knowledge::provider::Preset;
use crate::knowledge::setup::SettingsChange;
use crate::ops::settings;
use crate::viewer::link::Params;

/// Before a box's name, this names what the box had at first.
pub const WAS: &str = "was.";

/// The names of the buttons that send a value.
const WATCH: &str = "watch";
const UNWATCH: &str = "unwatch";

#[derive(Default)]
pub struct Edits {
    /// The boxes that were changed, with what was typed into them.
    pub typed: BTreeMap<Field, String>,
    /// What is wrong with a box.
    pub faults: BTreeMap<Field, String>,
    unwatched: Option<PathBuf>,
}

/// Why a form was not saved, or not all of it.
pub enum Refusal {
    /// [`Edits::faults`] says which boxes are wrong, and nothing was saved.
    Boxes,
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Edits {
    /// The page sends the form `all`. The others are those of release 0.1.0, each a part of it.
    pub fn read(form: &str, sent: &Params, config: &Config) -> Result<Self> {
        let fields = match form {
            "all" => [Field::OF_NOTES, Field::OF_MCP, &[Field::Folder]].concat(),
            "notes" => Field::OF_NOTES.to_vec(),
            "mcp" => Field::OF_MCP.to_vec(),
            WATCH | UNWATCH => vec![Field::Folder],
            _ => return Err(Error::invalid("there is no such form")),
        };
        refuse_unknown_names(form, sent, &fields)?;

        let mut edits = Self::default();
        if form == UNWATCH {
            edits.unwatched = Some(sent.get(Field::Folder.name()).into());
            return Ok(edits);
        }
        edits.unwatched = sent.find(UNWATCH).map(PathBuf::from);
        for field in fields {
            let name = name_in(form, field);
            let typed = match sent.find(name) {
                Some(_) if field.is_checkbox() => TICKED,
                None if field.is_checkbox() => "",
                Some(typed) => typed,
                None => continue,
            };
            let saved = field.saved(config);
            let was = sent.find(&format!("{WAS}{name}")).unwrap_or(&saved);
            let is_wanted = match field {
                // Another provider forgets the old one's model, unless it is given again.
                Field::Model => typed != was || edits.typed.contains_key(&Field::Provider),
                Field::Folder if form == WATCH || sent.find(WATCH).is_some() => true,
                Field::Folder => typed != was && !typed.trim().is_empty(),
                // The form of release 0.1.0 writes all its boxes.
                _ => typed != was || form == "mcp",
            };
            if is_wanted {
                edits.typed.insert(field, typed.to_owned());
            }
        }
        Ok(edits)
    }

    pub fn is_empty(&self) -> bool {
        self.typed.is_empty() && self.unwatched.is_none()
    }

    /// Saves them all, or none if any box is wrong.
    pub fn save(&mut self, context: &Context<'_>) -> Result<(), Refusal> {
        let notes = self.notes_change(&context.settings()?);
        let mcp = self.mcp_change();
        let folder = self.folder_to_watch(context);
        if !self.faults.is_empty() {
            return Err(Refusal::Boxes);
        }

        // This goes first, as it is the one step that can still find a box wrong.
        if self.has_any(Field::OF_NOTES)
            && let Err(error) = settings::change_note_settings(context, notes)
        {
            if error.kind() != ErrorKind::InvalidInput {
                return Err(error.into());
            }
            self.faults.insert(Field::Provider, error.in_full("; "));
            return Err(Refusal::Boxes);
        }
        if self.has_any(Field::OF_MCP) {
            settings::change_mcp_settings(context, &mcp)?;
        }
        if let Some(listed) = &self.unwatched {
            settings::forget_watched(context, listed)?;
        }
        if let Some(folder) = folder {
            settings::watch(context, &folder)?;
        }
        Ok(())
    }

    fn has_any(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| self.typed.contains_key(field))
    }

    fn notes_change(&mut self, config: &Config) -> SettingsChange {
        let provider = self.typed.get(&Field::Provider).cloned();
        let model = self.typed.get(&Field::Model);
        let model = model.map(|model| model.trim().to_owned());
        let name = provider.as_ref().unwrap_or(&config.knowledge.provider);
        let needs_model = Preset::named(name).is_some_and(|preset| preset.needs_model);
        if needs_model && model.as_deref() == Some("") {
            let fault = format!("The provider {name} needs the name of a model.");
            self.faults.insert(Field::Model, fault);
        }
        SettingsChange {
            provider,
            model,
            max_sessions: self.number(Field::NoteSessions),
            max_prompt_chars: self.number(Field::PromptChars),
            max_output_tokens: self.number(Field::OutputTokens),
            timeout_seconds: self.number(Field::Timeout),
            ..SettingsChange::default()
        }
    }

    fn mcp_change(&mut self) -> McpChange {
        McpChange {
            max_bytes: self.number(Field::McpBytes),
            max_sessions: self.number(Field::McpSessions),
            max_turns_per_session: self.number(Field::McpTurns),
            max_chars_per_field: self.number(Field::McpChars),
            include_tool_calls: self.tick(Field::ToolCalls),
            include_tool_outputs: self.tick(Field::ToolOutputs),
        }
    }

    /// The number in a box that was changed. If it is none or out of range, the box gets a fault.
    fn number(&mut self, field: Field) -> Option<u32> {
        let min = field.smallest();
        if let Ok(number) = self.typed.get(&field)?.trim().parse::<u32>()
            && number as usize >= min
        {
            return Some(number);
        }
        let fault = format!("This must be a whole number from {min} to {}.", u32::MAX);
        self.faults.insert(field, fault);
        None
    }

    fn tick(&self, field: Field) -> Option<bool> {
        Some(self.typed.get(&field)? == TICKED)
    }

    fn folder_to_watch(&mut self, context: &Context<'_>) -> Option<PathBuf> {
        let typed = self.typed.get(&Field::Folder)?;
        if typed.trim().is_empty() {
            let fault = "Type the folder of a git repository.".to_owned();
            self.faults.insert(Field::Folder, fault);
            return None;
        }
        let folder = expand_home(typed.trim().into(), context.env);
        if let Err(error) = settings::repository_at(context, &folder) {
            self.faults.insert(Field::Folder, error.to_string());
            return None;
        }
        Some(folder)
    }
}

/// In the form `all`, two boxes cannot both be `max_sessions`.
fn name_in(form: &str, field: Field) -> &'static str {
    if form == "mcp" && field == Field::McpSessions {
        "max_sessions"
    } else {
        field.name()
    }
}

fn refuse_unknown_names(form: &str, sent: &Params, fields: &[Field]) -> Result<()> {
    for sent_name in sent.names() {
        let name = sent_name.strip_prefix(WAS).unwrap_or(sent_name);
        let is_box = fields.iter().any(|field| name_in(form, *field) == name);
        if !is_box && name != WATCH && name != UNWATCH {
            return Err(Error::invalid(format!("unknown field `{name}`"))
                .with_hint("only `ctxlog learn setup` sets keys, commands and addresses"));
        }
    }
    Ok(())
}

/// People type `~` into a box as they would at a shell, but no shell has expanded it.
fn expand_home(path: PathBuf, env: &Env) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Ok(home) = env.home()
    {
        return home.join(rest);
    }
    path
}
