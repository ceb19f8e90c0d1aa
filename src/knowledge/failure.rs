//! Why a commit got no note, and what that means for the commits after it.

use crate::error::Error;

/// A failure with one of these in its text is the account's, whichever commit is sent. Some come
/// with a status that would point elsewhere: Google's bad key and Anthropic's empty account are
/// 400, and OpenAI's empty account is 429.
const ACCOUNT_WORDS: &[&str] = &[
    "api key",
    "api_key",
    "api-key",
    "unauthorized",
    "authenticat",
    "logged in",
    "/login",
    "credit",
    "billing_",
    "insufficient_quota",
    "insufficient balance",
    "usage limit",
    "model_not_found",
];
const TOO_LONG_WORDS: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "request too large",
    "request_too_large",
    "exceeds the maximum number of tokens",
];
const FILTER_WORDS: &[&str] = &[
    "content_filter",
    "content_policy",
    "content management policy",
    "content filtering",
    "usage policy",
    "flagged",
    "prohibited_content",
];
const PASSING_WORDS: &[&str] = &[
    "rate limit",
    "rate_limit",
    "too many requests",
    "overloaded",
    "temporar",
    "try again",
    "connection",
    "network",
];

pub const SHORTER_PROMPT_HINT: &str =
    "give the model a larger context, or lower `ctxlog learn setup --max-prompt-chars`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Every commit would fail alike, as with a bad key or a server that is not running.
    Setup,
    /// This prompt will fail again, as one that is too long or is refused does.
    Prompt,
    /// It is the prompt's fault if the model answers another.
    Unclear,
    /// The time ran out or the command was killed, which may be chance, and may have been paid for.
    Timeout,
    /// The server had a fault of its own, for which it does not charge.
    Passing,
    /// The commit or one of its sessions could not be read, so no model was asked.
    Reading,
}

pub struct Failure {
    pub error: Error,
    pub blame: Blame,
}

impl Failure {
    pub fn new(blame: Blame, error: Error) -> Self {
        Self { error, blame }
    }

    pub fn reading(error: Error) -> Self {
        Self::new(Blame::Reading, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Blame::Setup, error)
    }
}

/// What the text of a server's or a command's error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    Account,
    TooLong,
    Filtered,
    Passing,
    Other,
}

impl Complaint {
    pub fn in_text(text: &str) -> Self {
        let text = text.to_lowercase();
        let kinds = [
            (TOO_LONG_WORDS, Self::TooLong),
            (FILTER_WORDS, Self::Filtered),
            (ACCOUNT_WORDS, Self::Account),
            (PASSING_WORDS, Self::Passing),
        ];
        for (words, complaint) in kinds {
            if words.iter().any(|word| text.contains(word)) {
                return complaint;
            }
        }
        Self::Other
    }

    pub fn blame(self) -> Blame {
        match self {
            Self::Account => Blame::Setup,
            Self::TooLong | Self::Filtered => Blame::Prompt,
            Self::Passing => Blame::Passing,
            Self::Other => Blame::Unclear,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_s_words_say_whose_fault_it_is() {
        let cases = [
            ("Invalid API key · Please run /login", Blame::Setup),
            ("Your credit balance is too low", Blame::Setup),
            ("Prompt is too long", Blame::Prompt),
            ("Your input was flagged; try again", Blame::Prompt),
            ("API Error: 529 Overloaded", Blame::Passing),
            ("Segmentation fault", Blame::Unclear),
        ];
        for (text, expected) in cases {
            assert_eq!(Complaint::in_text(text).blame(), expected, "{text}");
        }
    }
}
