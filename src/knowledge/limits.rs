//! How much is sent to a model and asked of it, where the settings leave that to the provider.

use crate::config::Knowledge;

const PROMPT_CHARS: usize = 100_000;
/// Ollama often has only a CPU, on which a longer prompt is not read within the timeout.
const OLLAMA_PROMPT_CHARS: usize = 12_000;

/// A model's thinking counts against the limit, and OpenAI advises this much room for it.
const OUTPUT_TOKENS: u32 = 25_000;
/// On this machine the room for a reply takes memory, whether or not it is used.
const LOCAL_OUTPUT_TOKENS: u32 = 8192;

#[derive(Clone, Copy)]
pub struct Limits {
    pub prompt_chars: usize,
    pub output_tokens: u32,
}

impl Limits {
    /// The limits that are in force.
    pub fn of(settings: &Knowledge) -> Self {
        let mut limits = Self::default_for(&settings.provider);
        if let Some(chosen) = settings.max_prompt_chars {
            limits.prompt_chars = chosen;
        }
        if let Some(chosen) = settings.max_output_tokens {
            limits.output_tokens = chosen;
        }
        limits
    }

    fn default_for(provider: &str) -> Self {
        match provider {
            "ollama" => Self {
                prompt_chars: OLLAMA_PROMPT_CHARS,
                output_tokens: LOCAL_OUTPUT_TOKENS,
            },
            "llama.cpp" => Self {
                prompt_chars: PROMPT_CHARS,
                output_tokens: LOCAL_OUTPUT_TOKENS,
            },
            _ => Self {
                prompt_chars: PROMPT_CHARS,
                output_tokens: OUTPUT_TOKENS,
            },
        }
    }
}
