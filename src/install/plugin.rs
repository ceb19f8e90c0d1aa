//! Our plugins, which a host installs by its own commands: their names, and whether one is enabled.

use std::path::Path;

use toml_edit::DocumentMut;

use super::settings_file;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::Host;
use crate::text::jsonc::Document;

/// The name of the marketplace, of the plugin in it, and of the extension.
pub const NAME: &str = "ctxlog";

/// Whether the host loads our plugin or extension in the project at `top`.
///
/// Settings that cannot be parsed enable nothing.
pub fn is_enabled(host: &Host, top: &Path, env: &Env) -> Result<bool> {
    let user_dir = host.config_dir(env)?;
    let project_dir = top.join(host.project_dir);
    match host.name {
        "claude" => is_enabled_in_claude(&user_dir, &project_dir),
        "codex" => is_enabled_in_codex(&user_dir),
        "gemini" => is_enabled_in_gemini(&user_dir, top),
        _ => Ok(false),
    }
}

/// Whether `PLUGIN@MARKETPLACE` is ours. Another marketplace may list the plugin too.
fn is_our_id(id: &str) -> bool {
    id.split_once('@').is_some_and(|(plugin, _)| plugin == NAME)
}

fn is_enabled_in_claude(user_dir: &Path, project_dir: &Path) -> Result<bool> {
    let strongest_first = [
        project_dir.join("settings.local.json"),
        project_dir.join("settings.json"),
        user_dir.join("settings.json"),
    ];
    for file in strongest_first {
        let text = settings_file::read(&file)?.unwrap_or_default();
        if let Some(is_enabled) = choice_in_claude(&text) {
            return Ok(is_enabled);
        }
    }
    Ok(false)
}

/// What one file says of our plugin, if it names it.
fn choice_in_claude(text: &str) -> Option<bool> {
    let document = Document::parse(text).ok()?;
    let mut plugins = document.root()?.get("enabledPlugins")?.children();
    plugins.retain(|plugin| is_our_id(plugin.name));
    if plugins.is_empty() {
        return None;
    }
    Some(plugins.iter().any(|plugin| plugin.is_true()))
}

fn is_enabled_in_codex(user_dir: &Path) -> Result<bool> {
    let text = settings_file::read(&user_dir.join("config.toml"))?.unwrap_or_default();
    let Ok(document) = text.parse::<DocumentMut>() else {
        return Ok(false);
    };
    let Some(plugins) = document.get("plugins").and_then(|all| all.as_table_like()) else {
        return Ok(false);
    };
    for (id, settings) in plugins.iter() {
        let choice = settings.get("enabled").and_then(|value| value.as_bool());
        if is_our_id(id) && choice != Some(false) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_enabled_in_gemini(user_dir: &Path, top: &Path) -> Result<bool> {
    let extensions = user_dir.join("extensions");
    if !extensions.join(NAME).is_dir() {
        return Ok(false);
    }
    let file = extensions.join("extension-enablement.json");
    let text = settings_file::read(&file)?.unwrap_or_default();
    Ok(choice_in_gemini(&text, top).unwrap_or(true))
}

/// What the last rule that covers `top` says. A rule is a folder, with `!` in front if it disables
/// the extension, and `*` at its end if it covers the folders below.
fn choice_in_gemini(text: &str, top: &Path) -> Option<bool> {
    let document = Document::parse(text).ok()?;
    let rules = document.root()?.get(NAME)?.get("overrides")?.children();
    let mut choice = None;
    for rule in rules {
        let rule = rule.as_str()?;
        let pattern = rule.trim_start_matches('!');
        let covers_top = match pattern.strip_suffix('*') {
            Some(folder) => top.starts_with(folder),
            None => top == Path::new(pattern),
        };
        if covers_top {
            choice = Some(!rule.starts_with('!'));
        }
    }
    choice
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn in_claude_code_a_project_overrules_the_user() {
        let user = tempfile::tempdir().unwrap();
        let project = tempfile::tempdir().unwrap();
        let steps = [
            (&user, "settings.json", r#"{"other@ctxlog": true}"#, false),
            (&user, "settings.json", r#"{"ctxlog@ctxlog": true}"#, true),
            (&project, "settings.json", "{broken", true),
            (&project, "settings.json", r#"{"ctxlog@a": false}"#, false),
            (
                &project,
                "settings.local.json",
                r#"{"ctxlog@a": true}"#,
                true,
            ),
        ];
        for (folder, file, plugins, expected) in steps {
            let text = format!(r#"{{"enabledPlugins": {plugins}}}"#);
            fs::write(folder.path().join(file), &text).unwrap();
            let is_enabled = is_enabled_in_claude(user.path(), project.path()).unwrap();
            assert_eq!(is_enabled, expected, "{text}");
        }
    }

    #[test]
    fn in_codex_a_listed_plugin_may_be_turned_off() {
        let user = tempfile::tempdir().unwrap();
        assert!(!is_enabled_in_codex(user.path()).unwrap());
        for (text, expected) in [
            ("[plugins.'ctxlog@ctxlog']\nenabled = true", true),
            ("[plugins.'ctxlog@ctxlog']\nenabled = false", false),
            ("[plugins.'other@ctxlog']\nenabled = true", false),
            ("[plugins", false),
        ] {
            fs::write(user.path().join("config.toml"), text).unwrap();
            assert_eq!(
                is_enabled_in_codex(user.path()).unwrap(),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn in_gemini_cli_the_last_rule_that_covers_the_project_decides() {
        for (rules, expected) in [
            (r#"["/home/dev/*"]"#, Some(true)),
            (r#"["/home/dev/*", "!/home/dev/app/*"]"#, Some(false)),
            (r#"["!/home/dev/*", "/home/dev/app/"]"#, Some(true)),
            (r#"["!/home/dev/", "!/home/dev/ap/*"]"#, None),
        ] {
            let text = format!(r#"{{"ctxlog": {{"overrides": {rules}}}}}"#);
            let choice = choice_in_gemini(&text, Path::new("/home/dev/app"));
            assert_eq!(choice, expected, "{rules}");
        }
    }
}
