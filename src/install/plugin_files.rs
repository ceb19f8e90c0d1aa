//! Making the marketplace and the plugins from the tables that `install` uses.
//!
//! Hosts read these files straight from the repository, so they are committed. One test here fails
//! if they differ from what the tables give, and an ignored one writes them anew.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::SKILL;
use super::plugin::NAME;
use crate::hook_state::deliveries::PLUGIN_VAR;
use crate::hosts::common::host::Registration;
use crate::hosts::common::server;
use crate::hosts::{self, SKILL_FILE};
use crate::text::json::{self, Pairs};

const TOP: &str = env!("CARGO_MANIFEST_DIR");
const REGENERATE: &str = "cargo test --lib write_the_plugins -- --ignored";

/// All that lies in this folder is made here.
const PLUGINS_DIR: &str = "plugins";
/// The plugin of Claude Code and Codex.
const SHARED_DIR: &str = "plugins/ctxlog";
/// Gemini CLI looks for hooks where the other two do, so it cannot share their folder.
const GEMINI_DIR: &str = "plugins/gemini";

const AUTHOR: Author = Author {
    name: "The ctxlog contributors",
};
const START_EVENT: &str = "SessionStart";
/// It stands between single quotes in a command, so it must have none.
const MISSING_BINARY: &str = "The ctxlog plugin does nothing until a current ctxlog is on PATH. \
                              In a checkout of ctxlog, run: cargo install --locked --path .";

/// A file's path from the repository's top, and its text.
struct File {
    path: String,
    text: String,
}

impl File {
    fn json(path: String, value: &impl Serialize) -> Self {
        let text = serde_json::to_string_pretty(value).unwrap() + "\n";
        Self { path, text }
    }
}

#[derive(Serialize)]
struct Author {
    name: &'static str,
}

#[derive(Serialize)]
struct Marketplace {
    name: &'static str,
    description: &'static str,
    owner: Author,
    plugins: [ListedPlugin; 1],
}

#[derive(Serialize)]
struct ListedPlugin {
    name: &'static str,
    description: &'static str,
    source: String,
}

#[derive(Serialize)]
struct PluginManifest {
    name: &'static str,
    version: &'static str,
    description: &'static str,
    author: Author,
    license: &'static str,
    hooks: String,
}

#[derive(Serialize)]
struct ExtensionManifest {
    name: &'static str,
    version: &'static str,
    description: &'static str,
    #[serde(flatten)]
    servers: ServersFile,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServersFile {
    mcp_servers: Pairs<'static, &'static str, Server>,
}

#[derive(Serialize)]
struct Server {
    command: &'static str,
    args: &'static [&'static str],
}

const SERVERS: ServersFile = ServersFile {
    mcp_servers: Pairs(&[(
        server::NAME,
        Server {
            command: "ctxlog",
            args: server::Tools::Core.arguments(),
        },
    )]),
};

#[derive(Serialize)]
struct HooksFile<'a> {
    hooks: Pairs<'a, &'static str, Vec<Group>>,
}

#[derive(Serialize)]
struct Group {
    #[serde(skip_serializing_if = "Option::is_none")]
    matcher: Option<&'static str>,
    hooks: [Hook; 1],
}

#[derive(Serialize)]
struct Hook {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'static str>,
    r#type: &'static str,
    command: String,
    timeout: u32,
}

impl Group {
    fn new(matcher: Option<&'static str>, hook: Hook) -> Self {
        Self {
            matcher,
            hooks: [hook],
        }
    }
}

/// A reply that hosts show to the user, and not to the model.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    system_message: &'static str,
}

fn all_files() -> Vec<File> {
    let mut files = vec![marketplace()];
    files.extend(shared_plugin());
    files.extend(gemini_extension());
    files
}

/// Codex reads Claude Code's marketplace too.
fn marketplace() -> File {
    let plugin = ListedPlugin {
        name: NAME,
        description: env!("CARGO_PKG_DESCRIPTION"),
        source: format!("./{SHARED_DIR}"),
    };
    let marketplace = Marketplace {
        name: NAME,
        description: "The plugin of ctxlog",
        owner: AUTHOR,
        plugins: [plugin],
    };
    File::json(".claude-plugin/marketplace.json".to_owned(), &marketplace)
}

/// Each host reads a manifest of its own, which names its own hooks. Nothing may lie at
/// `hooks/hooks.json`, which Claude Code would load as well.
fn shared_plugin() -> Vec<File> {
    let mut files = Vec::new();
    for host_name in ["claude", "codex"] {
        let hooks_path = format!("hooks/{host_name}.json");
        let manifest = PluginManifest {
            name: NAME,
            version: env!("CARGO_PKG_VERSION"),
            description: env!("CARGO_PKG_DESCRIPTION"),
            author: AUTHOR,
            license: env!("CARGO_PKG_LICENSE"),
            hooks: format!("./{hooks_path}"),
        };
        let manifest_path = format!("{SHARED_DIR}/.{host_name}-plugin/plugin.json");
        files.push(File::json(manifest_path, &manifest));
        files.push(hooks(host_name, format!("{SHARED_DIR}/{hooks_path}")));
    }
    files.push(File::json(format!("{SHARED_DIR}/.mcp.json"), &SERVERS));
    files.push(skill(SHARED_DIR));
    files
}

fn gemini_extension() -> Vec<File> {
    let manifest = ExtensionManifest {
        name: NAME,
        version: env!("CARGO_PKG_VERSION"),
        description: env!("CARGO_PKG_DESCRIPTION"),
        servers: SERVERS,
    };
    vec![
        File::json(format!("{GEMINI_DIR}/gemini-extension.json"), &manifest),
        hooks("gemini", format!("{GEMINI_DIR}/hooks/hooks.json")),
        skill(GEMINI_DIR),
    ]
}

/// A link would not do, because hosts copy the plugin's folder.
fn skill(dir: &str) -> File {
    File {
        path: format!("{dir}/{SKILL_FILE}"),
        text: SKILL.to_owned(),
    }
}

fn hooks(host_name: &str, path: String) -> File {
    let host = hosts::named(host_name).unwrap();
    let Registration::Json(table) = &host.hooks.registration else {
        panic!("{host_name} has no table of events");
    };
    // Gemini CLI shows the user the whole command of a hook that has no name.
    let name = (host_name == "gemini").then_some(NAME);
    let mut events = Vec::new();
    for subscription in table.events {
        let hook = Hook {
            name,
            r#type: "command",
            command: hook_command(host_name),
            timeout: subscription.max_seconds.unwrap_or(table.timeout),
        };
        let notice = Hook {
            command: notice_command(),
            ..hook
        };
        let mut groups = vec![Group::new(subscription.matcher, hook)];
        if subscription.event == START_EVENT {
            // The event also follows each compaction, and once a session is enough.
            groups.push(Group::new(Some("startup"), notice));
        }
        events.push((subscription.event, groups));
    }
    let hooks = Pairs(&events);
    File::json(path, &HooksFile { hooks })
}

/// Without ctxlog it succeeds in silence. It still reads the payload, because a host that is
/// writing would take a closed pipe for a failure.
///
/// Codex withdraws its approval of a hook whose command changes, so this must stay as it is.
fn hook_command(host_name: &str) -> String {
    format!("{PLUGIN_VAR}=1 ctxlog hook {host_name} 2>/dev/null || cat >/dev/null")
}

/// It asks for the help of `hook`, because Go ctxlog has our name but not that command.
fn notice_command() -> String {
    let notice = json::to_string(&Notice {
        system_message: MISSING_BINARY,
    });
    format!("cat >/dev/null; ctxlog hook --help >/dev/null 2>&1 || echo '{notice}'")
}

fn files_below(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

#[test]
fn the_plugins_match_the_tables() {
    let top = Path::new(TOP);
    let mut others = files_below(&top.join(PLUGINS_DIR));
    for file in all_files() {
        let path = top.join(&file.path);
        let committed = fs::read_to_string(&path).unwrap_or_default();
        assert!(
            committed == file.text,
            "{} is out of date; run `{REGENERATE}`",
            file.path
        );
        others.retain(|other| *other != path);
    }
    assert!(
        others.is_empty(),
        "no table gives {others:?}, so remove them"
    );
}

#[test]
#[ignore = "it writes into the repository"]
fn write_the_plugins() {
    for file in all_files() {
        let path = Path::new(TOP).join(file.path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file.text).unwrap();
    }
}

#[test]
fn claude_codes_hook_hears_of_calls_to_the_plugins_server() {
    let file = hooks("claude", String::new());
    let pattern = format!("|mcp__plugin_{NAME}_{}__.*", server::NAME);
    assert!(file.text.contains(&pattern));
}
