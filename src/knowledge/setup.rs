//! Changing who writes commit notes, and within which limits.

use toml_edit::Value;

use super::provider;
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::Result;

/// A setting that is `None` here stays as it is.
#[derive(Default)]
pub struct SettingsChange {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub command: Option<String>,
    pub output_dir: Option<String>,
    pub max_sessions: Option<u32>,
    pub max_prompt_chars: Option<u32>,
    pub max_output_tokens: Option<u32>,
    pub timeout_seconds: Option<u32>,
}

impl SettingsChange {
    /// Saves the change, unless the settings could then not work.
    pub fn apply(self, env: &Env) -> Result<()> {
        Config::change(env, |old| self.into_values(old), provider::check)
    }

    fn switches_provider(&self, old: &Knowledge) -> bool {
        let old_name = provider::name(&old.provider);
        let new = self.provider.as_deref();
        new.is_some_and(|new| provider::name(new) != old_name)
    }

    /// The name and the new value of each setting that changes.
    fn into_values(mut self, old: &Knowledge) -> Vec<(&'static str, Value)> {
        // The old model and address are cleared, so that the new provider's key is never sent to
        // the old provider's address.
        if self.switches_provider(old) {
            self.model.get_or_insert_default();
            self.base_url.get_or_insert_default();
        }
        let texts = [
            ("provider", self.provider),
            ("model", self.model),
            ("base_url", self.base_url),
            ("command", self.command),
            ("output_dir", self.output_dir),
        ];
        let numbers = [
            ("max_sessions", self.max_sessions),
            ("max_prompt_chars", self.max_prompt_chars),
            ("max_output_tokens", self.max_output_tokens),
            ("timeout_seconds", self.timeout_seconds),
        ];
        let mut values = Vec::new();
        for (name, text) in texts {
            if let Some(text) = text {
                values.push((name, Value::from(text)));
            }
        }
        for (name, number) in numbers {
            if let Some(number) = number {
                values.push((name, Value::from(i64::from(number))));
            }
        }
        values
    }
}
