//! Registering our hooks in a host's settings, and removing them.
//!
//! Ours go last among an event's hooks, because a host may tie its approval of a hook to the hook's
//! position. Each edit moves the offsets after it, so the text is parsed anew after every one.

use serde::Serialize;

use super::command::{self, OurCommand};
use super::launcher::{Launcher, NAME};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::common::host::{HookLayout, JsonHooks, Registration, Subscription};
use crate::text::json::Pairs;
use crate::text::jsonc::{Document, Node};

const HOOKS_KEY: &str = "hooks";
const VERSION_KEY: &str = "version";
/// The version that a file in the flat layout has to state.
const FLAT_VERSION: u8 = 1;

/// The settings with exactly one hook of ours for each of the host's events.
pub fn add(host: &Host, launcher: &Launcher, old: Option<&str>) -> Result<String> {
    let hooks = match &host.hooks.registration {
        Registration::Json(hooks) => hooks,
        Registration::Script { text, program } => {
            let installed = old.and_then(program);
            let kept = installed.filter(|installed| launcher.keeps_program(installed));
            return Ok(text(kept.as_deref().unwrap_or(launcher.direct_program())));
        }
    };
    let wanted = WantedHooks {
        host_name: host.name,
        hooks,
        launcher,
    };
    wanted.add_to(old).map_err(|error| {
        let snippet = serde_json::to_string_pretty(&wanted.as_file());
        error.with_hint(format!(
            "fix the file and run this again, or add this by hand:\n{}",
            snippet.expect("our settings serialize")
        ))
    })
}

/// The settings without any hook of ours. `None` is no file.
pub fn remove(host: &Host, env: &Env, old: Option<&str>) -> Result<Option<String>> {
    let Registration::Json(hooks) = &host.hooks.registration else {
        return Ok(None);
    };
    let Some(old) = old else {
        return Ok(None);
    };
    let program = env.program()?;
    let mut text = old.to_owned();
    while may_have_ours(&text) {
        let document = Document::parse(&text).map_err(|error| {
            error.with_hint(
                "fix the file and run this again, or delete the `ctxlog hook` entries by hand",
            )
        })?;
        let Some(hook) = find_ours(&document, &program).pop() else {
            break;
        };
        let Some(shorter) = remove_step(&document, &hook, hooks.layout) else {
            return Ok(None);
        };
        text = shorter;
    }
    Ok(Some(text))
}

/// The text without `hook`, or first without the version if that has to go with it.
fn remove_step(document: &Document<'_>, hook: &OurHook<'_>, layout: HookLayout) -> Option<String> {
    let without_hook = document.without(&hook.path);
    if layout == HookLayout::Flat
        && !without_hook.as_deref().is_some_and(has_hooks_key)
        && let Some(root) = document.root()
        && let Some(version) = version_added_by_us(root)
    {
        return document.without(&[root, version]);
    }
    without_hook
}

fn has_hooks_key(text: &str) -> bool {
    match Document::parse(text) {
        Ok(document) => document.root().is_some_and(|root| root.has(HOOKS_KEY)),
        // What cannot be checked is taken to have them still, so that the version stays.
        Err(_) => true,
    }
}

/// Hosts' own files have the version first. One right after the hooks came with ours.
fn version_added_by_us(root: Node<'_>) -> Option<Node<'_>> {
    let hooks = root.get(HOOKS_KEY)?;
    let properties = root.children();
    let index = properties.iter().position(|node| node.is(hooks))?;
    let next = *properties.get(index + 1)?;
    (next.name == VERSION_KEY).then_some(next)
}

/// The program that our hooks in these settings start, if there are any.
pub fn registered_program(host: &Host, env: &Env, text: &str) -> Result<Option<String>> {
    let hooks = match &host.hooks.registration {
        Registration::Json(hooks) => hooks,
        Registration::Script { program, .. } => return Ok(program(text)),
    };
    if !may_have_ours(text) {
        return Ok(None);
    }
    let document = Document::parse(text)?;
    if let Some(hook) = find_ours(&document, &env.program()?).pop() {
        return Ok(Some(hook.command.program));
    }
    // Which ctxlog a wrapper of the user's starts cannot be told, so it counts as the bare name.
    let mut events = hooks.events.iter();
    let is_wrapped = events.any(|wanted| is_covered(&document, &[], host.name, wanted.event));
    Ok(is_wrapped.then(|| NAME.to_owned()))
}

/// The events for which these settings have no hook of ours.
pub fn missing_events(host: &Host, program: &str, text: &str) -> Result<Vec<&'static str>> {
    let Registration::Json(hooks) = &host.hooks.registration else {
        return Ok(Vec::new());
    };
    let document = Document::parse(text)?;
    let ours = find_ours(&document, program);
    let mut events: Vec<&str> = hooks.events.iter().map(|wanted| wanted.event).collect();
    events.retain(|event| !is_covered(&document, &ours, host.name, event));
    Ok(events)
}

/// Whether an event runs our hook, by a command of ours or through one of the user's.
fn is_covered(document: &Document<'_>, ours: &[OurHook<'_>], host_name: &str, event: &str) -> bool {
    if ours.iter().any(|hook| hook.event == event) {
        return true;
    }
    let events = document.root().and_then(|root| root.get(HOOKS_KEY));
    let listed = events.and_then(|events| events.get(event));
    for listed in listed.map(Node::children).unwrap_or_default() {
        for hook in listed.get(HOOKS_KEY).map_or(vec![listed], Node::children) {
            let command = hook.get("command").and_then(Node::as_str);
            if command.is_some_and(|command| command::wraps_ours(command, host_name)) {
                return true;
            }
        }
    }
    false
}

/// A file that never names us is none of our business, even if it is broken.
fn may_have_ours(text: &str) -> bool {
    text.contains(" hook ")
}

/// One of our hooks in a file.
struct OurHook<'a> {
    event: &'a str,
    /// From the root down to what has to go with it: the hook, or a group that holds nothing else.
    path: Vec<Node<'a>>,
    command_node: Node<'a>,
    command: OurCommand,
}

/// Our hooks in either layout, in the order of the file.
fn find_ours<'a>(document: &'a Document<'_>, own_program: &str) -> Vec<OurHook<'a>> {
    let mut found = Vec::new();
    if let Some(root) = document.root()
        && let Some(events) = root.get(HOOKS_KEY)
    {
        for event in events.children() {
            for listed in event.children() {
                let path = [root, events, event, listed];
                found.extend(ours_in_listed(listed, event.name, &path, own_program));
            }
        }
    }
    found
}

/// Our hooks in what an event lists, which is one hook or a group of them. `path` leads to it.
fn ours_in_listed<'a>(
    listed: Node<'a>,
    event: &'a str,
    path: &[Node<'a>],
    own_program: &str,
) -> Vec<OurHook<'a>> {
    let group = listed.get(HOOKS_KEY);
    let hooks = group.map_or(vec![listed], Node::children);
    let mut found = Vec::new();
    for &hook in &hooks {
        if let Some(command_node) = hook.get("command")
            && let Some(text) = command_node.as_str()
            && let Some(command) = command::recognise(text, own_program)
        {
            let mut path = path.to_vec();
            // The user may have put hooks of their own into our group, and those stay.
            if let Some(group) = group
                && hooks.len() > 1
            {
                path.extend([group, hook]);
            }
            found.push(OurHook {
                event,
                path,
                command_node,
                command,
            });
        }
    }
    found
}

/// What an event lists for us.
#[derive(Serialize)]
#[serde(untagged)]
enum Listed {
    Hook {
        r#type: &'static str,
        command: String,
        timeout: u32,
    },
    Group {
        #[serde(skip_serializing_if = "Option::is_none")]
        matcher: Option<&'static str>,
        hooks: Vec<Listed>,
    },
}

/// A file with our hooks and nothing else.
#[derive(Serialize)]
struct HooksFile<'a> {
    hooks: &'a WantedHooks<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u8>,
}

/// The hooks that a file should have. They serialize as the value of its key `hooks`.
struct WantedHooks<'a> {
    host_name: &'a str,
    hooks: &'a JsonHooks,
    launcher: &'a Launcher,
}

impl Serialize for WantedHooks<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let subscriptions = self.hooks.events.iter();
        let by_event: Vec<_> = subscriptions
            .map(|subscription| (subscription.event, [self.listed(subscription)]))
            .collect();
        Pairs(&by_event).serialize(serializer)
    }
}

impl WantedHooks<'_> {
    fn command(&self, subscription: &Subscription) -> String {
        self.launcher
            .hook_command(self.host_name, self.hooks, subscription)
    }

    fn listed(&self, subscription: &Subscription) -> Listed {
        let hook = Listed::Hook {
            r#type: "command",
            command: self.command(subscription),
            timeout: subscription.max_seconds.unwrap_or(self.hooks.timeout),
        };
        match self.hooks.layout {
            HookLayout::Flat => hook,
            HookLayout::Grouped => Listed::Group {
                matcher: subscription.matcher,
                hooks: vec![hook],
            },
        }
    }

    fn version(&self) -> Option<u8> {
        (self.hooks.layout == HookLayout::Flat).then_some(FLAT_VERSION)
    }

    fn as_file(&self) -> HooksFile<'_> {
        HooksFile {
            hooks: self,
            version: self.version(),
        }
    }

    fn add_to(&self, old: Option<&str>) -> Result<String> {
        let mut text = match old {
            Some(old) => old.to_owned(),
            None => Document::new_file(&self.as_file()),
        };
        while let Some(edited) = self.next_edit(&text)? {
            text = edited;
        }
        Ok(text)
    }

    /// The text after one more edit, or `None` if it needs no more.
    fn next_edit(&self, text: &str) -> Result<Option<String>> {
        let document = Document::parse(text)?;
        let Some(root) = document.root() else {
            return Ok(Some(document.with_root(&self.as_file())));
        };
        let found = find_ours(&document, &self.launcher.program);
        match self.update_one(&document, &found) {
            Some(updated) => Ok(Some(updated)),
            None => self.add_one(&document, root, &found),
        }
    }

    /// The text without a hook that is there twice, or with an old command brought up to date.
    fn update_one(&self, document: &Document<'_>, found: &[OurHook<'_>]) -> Option<String> {
        for (index, hook) in found.iter().enumerate() {
            let mut subscriptions = self.hooks.events.iter();
            // The user may have registered our command for another event, and that stays.
            let Some(subscription) = subscriptions.find(|wanted| wanted.event == hook.event) else {
                continue;
            };
            if found[..index].iter().any(|other| other.event == hook.event) {
                return document.without(&hook.path);
            }
            let command = self.command(subscription);
            if !self.launcher.keeps_command(&hook.command)
                && hook.command_node.as_str() != Some(&command)
            {
                return Some(document.with_string(hook.command_node, &command));
            }
        }
        None
    }

    /// The text with the first of our hooks that it lacks, or with all if it has no key for them.
    fn add_one(
        &self,
        document: &Document<'_>,
        root: Node<'_>,
        found: &[OurHook<'_>],
    ) -> Result<Option<String>> {
        if !root.is_object() {
            return Err(Error::new("it is not a JSON object"));
        }
        let Some(events) = root.get(HOOKS_KEY) else {
            let text = document.with_property(root, HOOKS_KEY, self);
            return self.with_version(text).map(Some);
        };
        if !events.is_object() {
            return Err(Error::new(format!("{HOOKS_KEY:?} is not an object")));
        }
        let mut subscriptions = self.hooks.events.iter();
        let missing =
            subscriptions.find(|wanted| !is_covered(document, found, self.host_name, wanted.event));
        let Some(subscription) = missing else {
            return Ok(None);
        };
        let name = subscription.event;
        let listed = self.listed(subscription);
        match events.get(name) {
            None => Ok(Some(document.with_property(events, name, &[listed]))),
            Some(event) if event.is_array() => Ok(Some(document.with_element(event, &listed))),
            Some(_) => Err(Error::new(format!(
                "\"{HOOKS_KEY}.{name}\" is not an array"
            ))),
        }
    }

    /// The text with the version at its end, if the layout needs one and the text has none.
    fn with_version(&self, text: String) -> Result<String> {
        let Some(version) = self.version() else {
            return Ok(text);
        };
        let document = Document::parse(&text)?;
        match document.root() {
            Some(root) if !root.has(VERSION_KEY) => {
                Ok(document.with_property(root, VERSION_KEY, &version))
            }
            _ => Ok(text.clone()),
        }
    }
}
