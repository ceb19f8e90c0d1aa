//! A reader for each source of transcripts.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::session_builder::{Detail, SessionBuilder};
use crate::env::Env;
use crate::error::Result;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Hermes,
    Openclaw,
    Pi,
}

crate::text::display_by_name!(Source);

/// What a reader is asked for, and where its sessions go.
pub struct Request<'a> {
    pub detail: Detail,
    /// Of a database's sessions, only these are needed.
    pub only: Option<&'a [&'a str]>,
    pub take: &'a mut dyn FnMut(SessionBuilder),
}

impl Request<'_> {
    pub fn wants(&self, id: &str) -> bool {
        self.only.is_none_or(|ids| ids.contains(&id))
    }
}

pub trait Reader: Sync {
    /// The files that hold sessions. A tool that is not installed has none.
    fn discover(&self, env: &Env) -> Vec<PathBuf>;

    /// Hands over each session in a file, and returns how many records were skipped as bad.
    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32>;

    /// The stores that are there, but whose layout is unknown.
    fn unreadable(&self, _: &Env) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Source {
    pub fn reader(self) -> &'static dyn Reader {
        match self {
            Self::ClaudeCode => &crate::hosts::claude::transcript::Claude,
            Self::Codex => &crate::hosts::codex::transcript::Codex,
            Self::Copilot => &crate::hosts::copilot::transcript::Copilot,
            Self::Cursor => &crate::hosts::cursor::transcript::Cursor,
            Self::Gemini => &crate::hosts::gemini::transcript::Gemini,
            Self::Hermes => &crate::hosts::hermes::transcript::Hermes,
            Self::Openclaw => &crate::hosts::openclaw::transcript::Openclaw,
            Self::Pi => &crate::hosts::pi::transcript::Pi,
        }
    }
}

pub fn is_jsonl(name: &str) -> bool {
    name.ends_with(".jsonl")
}
