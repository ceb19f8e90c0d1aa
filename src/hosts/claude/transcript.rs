//! Claude Code.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, holds};

/// What the host runs itself, and never shows the model as a request.
const LOCAL: &[&str] = &[
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<command-name>",
    "<goal>",
];

pub struct Claude;

impl Reader for Claude {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        HostId::Claude
            .host()
            .config_dir(env)
            .map(|dir| transcript_files::find(&dir.join("projects"), 6, is_jsonl))
            .unwrap_or_default()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        let mut state = State {
            session: SessionBuilder::new(transcript_files::stem(path), request.detail),
            seen: HashSet::new(),
            has_own_title: false,
            has_main: false,
            named: None,
        };
        let bad = transcript_files::lines(&mut transcript_files::open(path)?, |line| {
            let is_idle_output = || {
                holds(&line[..line.len().min(1000)], r#""type":"tool_result""#)
                    && !holds(line, r#""is_error":true"#)
                    && !holds(line, r#""gitOperation""#)
            };
            (!state.session.wants_output() && is_idle_output())
                || transcript_files::parse(line, |record| state.take(record))
        });
        let State {
            mut session,
            has_main,
            named,
            ..
        } = state;
        let around = path
            .ancestors()
            .find(|dir| transcript_files::name(dir) == "subagents")
            .and_then(Path::parent)
            .map(|dir| transcript_files::name(dir).to_owned());
        match named {
            Some(parent) if !has_main || around.is_some() => session.header.parent = Some(parent),
            Some(id) => session.header.id = id,
            None => session.header.parent = around,
        }
        (request.take)(session);
        Ok(bad)
    }
}

struct State {
    session: SessionBuilder,
    seen: HashSet<String>,
    has_own_title: bool,
    /// Whether any record is not a subagent's, and the last session that one names.
    has_main: bool,
    named: Option<String>,
}

impl State {
    fn take(&mut self, record: &Fields<'_>) {
        let (session, uuid) = (&mut self.session, record.text(&["uuid"]));
        if uuid.clone().is_some_and(|uuid| !self.seen.insert(uuid)) {
            return;
        }
        let is = |flag| record.get(&[flag]).unwrap_or(false);
        let is_side = is("isSidechain");
        if let Some(title) = record
            .text(&["customTitle"])
            .or_else(|| record.text(&["aiTitle"]).filter(|_| !self.has_own_title))
        {
            (session.header.title, self.has_own_title) =
                (Some(title), record.has(&["customTitle"]));
        }
        session.at(transcript_files::time(record, &["timestamp"]));
        session.in_folder(record.text(&["cwd", "relocatedCwd"]));
        session.on_branch(record.text(&["gitBranch"]));
        let (kind, message) = (
            record.text(&["type"]).unwrap_or_default(),
            record.object(&["message"]),
        );
        if kind == "user" || kind == "assistant" {
            self.has_main |= !is_side;
            self.named = record.text(&["sessionId"]).or(self.named.take());
        }
        let is_typed = !is_side
            && !is("isMeta")
            && !is("isCompactSummary")
            && !record.is("promptSource", "system");
        let blocks = message.objects("content");
        match kind.as_str() {
            "user" if blocks.iter().any(|block| block.is("type", "tool_result")) => {
                for (block, id) in blocks
                    .iter()
                    .filter_map(|block| Some((block, block.text(&["tool_use_id"])?)))
                {
                    session.result(Some(&id), block.get(&["is_error"]).unwrap_or(false), || {
                        transcript_files::text(block, "content")
                    });
                    let commit = record
                        .object(&["toolUseResult"])
                        .object(&["gitOperation"])
                        .object(&["commit"])
                        .text(&["sha"]);
                    commit
                        .into_iter()
                        .for_each(|commit| session.made(&id, commit));
                }
            }
            "user" if is_typed => prompt(
                session,
                &transcript_files::typed_text(&message, "content"),
                uuid,
            ),
            "attachment" if is_typed => {
                let attachment = record.object(&["attachment"]);
                if attachment.is("type", "queued_command") && attachment.is("commandMode", "prompt")
                {
                    prompt(
                        session,
                        &transcript_files::typed_text(&attachment, "prompt"),
                        uuid,
                    );
                }
            }
            "assistant" => {
                session.reply(|| {
                    if is_side {
                        String::new()
                    } else {
                        transcript_files::text(&message, "content")
                    }
                });
                for block in blocks.iter().filter(|block| block.is("type", "tool_use")) {
                    session.call(
                        block.text(&["id"]),
                        block.text(&["name"]),
                        block,
                        &["input"],
                    );
                }
            }
            _ => {}
        }
    }
}

fn prompt(session: &mut SessionBuilder, text: &str, uuid: Option<String>) {
    let inside = |tag: &str| {
        Some(
            text.split_once(&format!("<{tag}>"))?
                .1
                .split_once(&format!("</{tag}>"))?
                .0,
        )
    };
    // Made-up ids such as `u1` may recur in sessions that have nothing in common, but not at the same time.
    let identity = uuid.map(|uuid| format!("{uuid} {:?}", session.header.ended));
    if text.trim_start().starts_with("<command-message>") {
        let command = [inside("command-name"), inside("command-args")]
            .map(Option::unwrap_or_default)
            .join(" ");
        session.prompt(&command, identity.as_deref());
    } else if !LOCAL
        .iter()
        .any(|opening| text.trim_start().starts_with(opening))
    {
        session.prompt(text, identity.as_deref());
    }
}
