//! Changing who writes the notes, and within which limits.

use toml_edit::Value;

use super::provider;
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::Result;

/// What is `None` stays as it is.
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
    /// Saves it, unless the settings could then not work.
    pub fn apply(self, env: &Env) -> Result<()> {
        Config::change(env, |old| self.values(old), provider::check)
    }

    fn values(self, old: &Knowledge) -> Vec<(&'static str, Value)> {
        // One provider's key must not go to another's address.
        let is_other = self
            .provider
            .as_ref()
            .is_some_and(|provider| provider::name(provider) != provider::name(&old.provider));
        let anew = |value: Option<String>| value.or(is_other.then(String::new));
        let texts = [
            ("provider", self.provider),
            ("model", anew(self.model)),
            ("base_url", anew(self.base_url)),
            ("command", self.command),
            ("output_dir", self.output_dir),
        ];
        let numbers = [
            ("max_sessions", self.max_sessions),
            ("max_prompt_chars", self.max_prompt_chars),
            ("max_output_tokens", self.max_output_tokens),
            ("timeout_seconds", self.timeout_seconds),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(name, text)| Some((name, Value::from(text?))));
        texts
            .chain(
                numbers
                    .into_iter()
                    .filter_map(|(name, number)| Some((name, i64::from(number?).into()))),
            )
            .collect()
    }
}
