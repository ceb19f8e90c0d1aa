//! Registering our hooks in a host's settings, and removing them.
//!
//! Ours go last among an event's hooks, because Codex ties its approval of a hook to the hook's position.

use serde::Serialize;

use super::command::{self, Ours};
use super::jsonc::{Document, Item};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::{HookEvent, Hooks, Host};
use crate::text::json::Pairs;

const EXTENSION: &str = include_str!("../hosts/pi/extension.ts");
const EXTENSION_PROGRAM: &str = "const CTXLOG = ";
const FLAT_TIMEOUT_SECONDS: u32 = 10;

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Hook {
        r#type: &'static str,
        command: String,
        timeout: u32,
    },
    Group {
        #[serde(skip_serializing_if = "Option::is_none")]
        matcher: Option<&'static str>,
        hooks: Vec<Entry>,
    },
}

#[derive(Serialize)]
struct Settings<'a> {
    hooks: Pairs<'a, &'static str, [Entry; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u8>,
}

/// One of our hooks in a file.
struct Found<'a> {
    /// From the root down to what has to go with it: the hook, or a group that holds nothing else.
    path: Vec<Item<'a>>,
    command: Item<'a>,
    ours: Ours,
}

impl Found<'_> {
    fn event(&self) -> &str {
        self.path[2].name
    }
}

fn entry(host: &Host, program: &str, event: &HookEvent) -> Entry {
    let hook = |timeout| Entry::Hook {
        r#type: "command",
        command: command::spell(host, program, event),
        timeout,
    };
    match host.hooks {
        Hooks::Grouped { timeout, .. } => Entry::Group {
            matcher: event.matcher,
            hooks: vec![hook(timeout)],
        },
        _ => hook(FLAT_TIMEOUT_SECONDS),
    }
}

fn find<'a>(document: &'a Document<'_>, own_program: &str) -> Vec<Found<'a>> {
    let Some((root, hooks)) = document
        .root()
        .and_then(|root| Some((root, root.get("hooks")?)))
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (event, entry) in hooks
        .items()
        .into_iter()
        .flat_map(|event| event.items().into_iter().map(move |entry| (event, entry)))
    {
        let group = entry.get("hooks");
        for hook in group.map_or(vec![entry], Item::items) {
            let Some(command) = hook.get("command") else {
                continue;
            };
            let Some(ours) = command
                .as_str()
                .and_then(|text| command::recognise(text, own_program))
            else {
                continue;
            };
            let shared = group
                .filter(|group| group.items().len() > 1)
                .map(|group| [group, hook]);
            found.push(Found {
                path: [root, hooks, event, entry]
                    .into_iter()
                    .chain(shared.into_iter().flatten())
                    .collect(),
                command,
                ours,
            });
        }
    }
    found
}

/// The settings with exactly one hook of ours for each of the host's events.
pub fn add(host: &Host, program: &str, old: Option<&str>) -> Result<String> {
    let (Hooks::Grouped { events, .. } | Hooks::Flat { events }) = host.hooks else {
        let line =
            |program: &str| format!("{EXTENSION_PROGRAM}{};", serde_json::Value::from(program));
        return Ok(EXTENSION.replacen(&line("ctxlog"), &line(program), 1));
    };
    let entries: Vec<_> = events
        .iter()
        .map(|event| (event.name, [entry(host, program, event)]))
        .collect();
    let settings = Settings {
        hooks: Pairs(&entries),
        version: matches!(host.hooks, Hooks::Flat { .. }).then_some(1),
    };
    let step = |text: &str| {
        let document = Document::parse(text)?;
        match document.root() {
            None => Ok(Some(document.with_root(&settings, old.is_some()))),
            Some(root) => update(&document, host, program, events).map_or_else(
                || complete(&document, root, program, &settings),
                |text| Ok(Some(text)),
            ),
        }
    };
    let mut text = old.unwrap_or_default().to_owned();
    let by_hand = |error: Error| {
        let snippet = serde_json::to_string_pretty(&settings).expect("our settings serialize");
        error.with_hint(format!(
            "mend it and run this again, or add this by hand:\n{snippet}"
        ))
    };
    while let Some(next) = step(&text).map_err(by_hand)? {
        text = next;
    }
    Ok(text)
}

/// The text with one of our hooks brought up to date, if one is not.
fn update(
    document: &Document<'_>,
    host: &Host,
    program: &str,
    events: &[HookEvent],
) -> Option<String> {
    let found = find(document, program);
    found.iter().enumerate().find_map(|(at, hook)| {
        let event = events.iter().find(|event| event.name == hook.event())?;
        if found[..at]
            .iter()
            .any(|earlier| earlier.event() == hook.event())
        {
            return document.without(&hook.path);
        }
        let wanted = command::spell(host, program, event);
        (!hook.ours.is_customised && hook.command.as_str() != Some(&wanted))
            .then(|| document.with_string(hook.command, &wanted))
    })
}

/// The text with one more of `settings` in it, if any is missing.
fn complete(
    document: &Document<'_>,
    root: Item<'_>,
    program: &str,
    settings: &Settings<'_>,
) -> Result<Option<String>> {
    let wrong = |what: &str, kind: &str| Error::new(format!("{what} is not {kind}"));
    root.value
        .as_object()
        .ok_or_else(|| wrong("it", "a JSON object"))?;
    let Some(hooks) = root.get("hooks") else {
        let text = document.with(root, "hooks", &settings.hooks);
        let Some(version) = settings.version.filter(|_| root.get("version").is_none()) else {
            return Ok(Some(text));
        };
        let document = Document::parse(&text)?;
        return Ok(document
            .root()
            .map(|root| document.with(root, "version", &version)));
    };
    hooks
        .value
        .as_object()
        .ok_or_else(|| wrong("\"hooks\"", "an object"))?;
    let found = find(document, program);
    let Some((name, entries)) = settings
        .hooks
        .0
        .iter()
        .find(|(name, _)| found.iter().all(|hook| hook.event() != *name))
    else {
        return Ok(None);
    };
    match hooks.get(name) {
        None => Ok(Some(document.with(hooks, name, entries))),
        Some(event) if event.value.as_array().is_some() => {
            Ok(Some(document.with(event, "", &entries[0])))
        }
        Some(_) => Err(wrong(&format!("\"hooks.{name}\""), "an array")),
    }
}

/// The settings without any hook of ours. `None` is no file.
pub fn remove(host: &Host, env: &Env, old: Option<&str>) -> Result<Option<String>> {
    let Some(old) = old.filter(|_| !matches!(host.hooks, Hooks::Extension)) else {
        return Ok(None);
    };
    let (mut text, program) = (old.to_owned(), env.program()?);
    // A file that never names us is none of our business, even if it is broken.
    while text.contains(" hook ") {
        let by_hand = |error: Error| {
            error.with_hint(
                "mend it and run this again, or delete the `ctxlog hook` entries by hand",
            )
        };
        let document = Document::parse(&text).map_err(by_hand)?;
        let Some(hook) = find(&document, &program).pop() else {
            break;
        };
        let (root, hooks) = (hook.path[0], hook.path[1]);
        let without_hook = document.without(&hook.path);
        let takes_all_hooks = without_hook.as_deref().is_none_or(|text| {
            Document::parse(text)
                .is_ok_and(|after| after.root().and_then(|root| root.get("hooks")).is_none())
        });
        // Hosts' own files have the version first. One right after our hooks came with them.
        let version = root
            .items()
            .windows(2)
            .find(|pair| pair[0].is(hooks) && pair[1].name == "version")
            .map(|pair| pair[1]);
        let version =
            version.filter(|_| takes_all_hooks && matches!(host.hooks, Hooks::Flat { .. }));
        let Some(next) = version.map_or(without_hook, |version| document.without(&[root, version]))
        else {
            return Ok(None);
        };
        text = next;
    }
    Ok(Some(text))
}

/// The program that our hooks in these settings start, if there are any.
pub fn program(host: &Host, env: &Env, text: &str) -> Result<Option<String>> {
    if matches!(host.hooks, Hooks::Extension) {
        let literal = text
            .lines()
            .find_map(|line| line.strip_prefix(EXTENSION_PROGRAM)?.strip_suffix(';'));
        return Ok(literal.and_then(|literal| serde_json::from_str(literal).ok()));
    }
    if !text.contains(" hook ") {
        return Ok(None);
    }
    Ok(find(&Document::parse(text)?, &env.program()?)
        .pop()
        .map(|hook| hook.ours.program))
}
