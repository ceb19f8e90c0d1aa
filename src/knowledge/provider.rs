//! Who writes a commit note: nobody, a model behind an API, or a command.

use super::api::{Api, Protocol};
use super::command::ModelCommand;
use super::failure::{Blame, Failure};
use super::limits::Limits;
use super::thinking::without_thinking;
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::common::prompt::LEARN_OPENING;
use crate::text::redact::redact;

/// With this provider a note is extracted, and nothing leaves the machine.
pub const NONE: &str = "none";
pub const COMMAND: &str = "command";

/// A smaller prompt would have no room beside the instructions.
pub const MIN_PROMPT_CHARS: usize = 1000;

/// A provider that has an API.
pub struct Preset {
    pub name: &'static str,
    alias: Option<&'static str>,
    protocol: Protocol,
    /// The API's address. It is empty if the user must give one.
    pub url: &'static str,
    /// The environment variables that may hold its key.
    pub variables: &'static [&'static str],
    pub needs_key: bool,
    pub needs_model: bool,
}

static PRESETS: &[Preset] = &[
    Preset {
        protocol: Protocol::Messages,
        variables: &["ANTHROPIC_API_KEY"],
        ..Preset::hosted("anthropic", "https://api.anthropic.com/v1")
    },
    Preset {
        protocol: Protocol::OpenAi,
        variables: &["OPENAI_API_KEY"],
        ..Preset::hosted("openai", "https://api.openai.com/v1")
    },
    Preset {
        variables: &["OPENROUTER_API_KEY"],
        ..Preset::hosted("openrouter", "https://openrouter.ai/api/v1")
    },
    Preset {
        // This is agent-history's name for it.
        alias: Some("google"),
        variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        ..Preset::hosted(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
        )
    },
    Preset {
        protocol: Protocol::OpenCode,
        variables: &["OPENCODE_GO_API_KEY", "OPENCODE_API_KEY"],
        ..Preset::hosted("opencode-go", "https://opencode.ai/zen/go/v1")
    },
    Preset {
        protocol: Protocol::Ollama,
        ..Preset::self_hosted("ollama", "http://127.0.0.1:11434/v1")
    },
    Preset {
        // Its server has only the model that it was started with.
        needs_model: false,
        ..Preset::self_hosted("llama.cpp", "http://127.0.0.1:8080/v1")
    },
    Preset {
        variables: &["CTXLOG_API_KEY"],
        ..Preset::self_hosted("openai-compatible", "")
    },
];

/// The names of all providers, in the order in which they are offered.
pub fn names() -> Vec<&'static str> {
    let mut names = vec![NONE];
    names.extend(PRESETS.iter().map(|preset| preset.name));
    names.push(COMMAND);
    names
}

/// The name that [`names`] has for a provider, which may have been typed as an alias.
pub fn name(typed: &str) -> &str {
    match Preset::named(typed) {
        Some(preset) => preset.name,
        None => typed,
    }
}

pub struct ApiKey {
    secret: String,
    /// The name of the variable or file that it is from.
    pub origin: &'static str,
}

impl Preset {
    const fn self_hosted(name: &'static str, url: &'static str) -> Self {
        Self {
            name,
            alias: None,
            protocol: Protocol::Chat,
            url,
            variables: &[],
            needs_key: false,
            needs_model: true,
        }
    }

    const fn hosted(name: &'static str, url: &'static str) -> Self {
        Self {
            needs_key: true,
            ..Self::self_hosted(name, url)
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let mut presets = PRESETS.iter();
        presets.find(|preset| preset.name == name || preset.alias == Some(name))
    }

    /// A key in the environment wins over a saved one.
    pub fn key(&self, env: &Env) -> Result<Option<ApiKey>> {
        for &variable in self.variables {
            if let Some(key) = env.var(variable) {
                return Ok(Some(ApiKey {
                    secret: key.trim().to_owned(),
                    origin: variable,
                }));
            }
        }
        let saved = Config::key(env, self.name)?;
        Ok(saved.map(|secret| ApiKey {
            secret,
            origin: "keys.toml",
        }))
    }

    fn check(&self, settings: &Knowledge) -> Result<()> {
        if self.needs_model && settings.model.is_empty() {
            return Err(missing_setting(settings, "--model"));
        }
        let base_url = &settings.base_url;
        if base_url.is_empty() {
            if self.url.is_empty() {
                return Err(missing_setting(settings, "--base-url"));
            }
        } else if !base_url.starts_with("http://") && !base_url.starts_with("https://") {
            return Err(missing_setting(settings, "--base-url https://…"));
        }
        Ok(())
    }

    fn api(&self, settings: &Knowledge, env: &Env) -> Result<Api> {
        let key = self.key(env)?.map(|key| key.secret);
        if key.is_none() && self.needs_key {
            let variables = self.variables.join(" or ");
            return Err(Error::new(format!("there is no key for {}", self.name))
                .with_hint(format!("set {variables}, or run `ctxlog learn setup`")));
        }
        let base_url = match settings.base_url.as_str() {
            "" => self.url,
            chosen => chosen,
        };
        Api::new(self.protocol, base_url, key, settings, env)
    }
}

/// Refuses settings that could not work, whatever the key.
pub fn check(settings: &Knowledge) -> Result<()> {
    check_limits(settings)?;
    match settings.provider.as_str() {
        NONE => Ok(()),
        COMMAND => {
            command(settings)?;
            Ok(())
        }
        name => match Preset::named(name) {
            Some(preset) => preset.check(settings),
            None => Err(Error::invalid(format!("unknown provider {name:?}"))
                .with_hint(format!("use one of: {}", names().join(", ")))),
        },
    }
}

fn check_limits(settings: &Knowledge) -> Result<()> {
    let limits = Limits::of(settings);
    if settings.max_sessions == 0
        || limits.output_tokens == 0
        || settings.timeout_seconds == 0
        || limits.prompt_chars < MIN_PROMPT_CHARS
    {
        return Err(Error::invalid(format!(
            "the limits must be at least 1, and max_prompt_chars at least {MIN_PROMPT_CHARS}"
        )));
    }
    Ok(())
}

fn command(settings: &Knowledge) -> Result<ModelCommand> {
    ModelCommand::parse(&settings.command, settings.timeout())
        .ok_or_else(|| missing_setting(settings, "--command"))
}

fn missing_setting(settings: &Knowledge, flag: &str) -> Error {
    Error::invalid(format!("the provider {} needs {flag}", settings.provider))
        .with_hint(format!("run `ctxlog learn setup` with {flag}"))
}

pub enum Model {
    Api(Box<Api>),
    Command(ModelCommand),
}

impl Model {
    /// The model that the settings name, or `None` if the provider is [`NONE`].
    pub fn chosen(settings: &Knowledge, env: &Env) -> Result<Option<Self>> {
        check(settings)?;
        if settings.provider == COMMAND {
            let mut command = command(settings)?;
            command.resolve_ending(env);
            return Ok(Some(Self::Command(command)));
        }
        let Some(preset) = Preset::named(&settings.provider) else {
            return Ok(None);
        };
        let api = preset.api(settings, env)?;
        Ok(Some(Self::Api(Box::new(api))))
    }

    /// Returns the model's reply, redacted, since it is saved and may be shared.
    pub fn ask(&self, system: &str, user: &str) -> Result<String, Failure> {
        let reply = match self {
            Self::Api(api) => api.ask(system, user)?,
            Self::Command(command) => command.ask(&format!("{system}\n\n{user}"))?,
        };
        let answer = without_thinking(&reply);
        if answer.is_empty() {
            let mut message = "the model's reply is empty".to_owned();
            if !reply.trim().is_empty() {
                message += " but for its thinking";
            }
            return Err(Failure::new(Blame::Unclear, Error::new(message)));
        }
        Ok(redact(&answer).into_owned())
    }

    /// The answer to a short prompt, which shows whether the model works at all.
    pub fn trial(&self) -> Result<String> {
        // If the model is an agent host, this opening keeps its session out of our own lists.
        let answer = self.ask(
            LEARN_OPENING,
            "This is a test of the connection. Answer with one word.",
        );
        answer.map_err(|failure| failure.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_provider_needs_its_own_settings() {
        let cases = [
            ("none", "", "", None),
            ("llama.cpp", "", "", None),
            ("google", "m", "", None),
            ("ollama", "", "", Some("needs --model")),
            ("command", "", "", Some("needs --command")),
            ("openai-compatible", "m", "", Some("needs --base-url")),
            ("openai", "m", "example.test", Some("--base-url https://…")),
            ("other", "m", "", Some("unknown provider \"other\"")),
        ];
        for (provider, model, base_url, expected) in cases {
            let settings = Knowledge {
                provider: provider.to_owned(),
                model: model.to_owned(),
                base_url: base_url.to_owned(),
                ..Knowledge::default()
            };
            match expected {
                None => check(&settings).unwrap(),
                Some(ending) => {
                    let message = check(&settings).unwrap_err().to_string();
                    assert!(message.ends_with(ending), "{message}");
                }
            }
        }
    }
}
