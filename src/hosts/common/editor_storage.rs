//! The folders in which VS Code, and the editors built on it, keep their state.

use std::path::{Path, PathBuf};

use super::fields::Fields;
use super::{records, transcript_files};
use crate::env::Env;

const CONFIG_VARIABLES: &[&str] = &["XDG_CONFIG_HOME", "APPDATA"];
/// Where Linux, macOS and Windows keep programs' settings, relative to the home folder.
const CONFIG_FOLDERS: &[&str] = &[".config", "Library/Application Support", "AppData/Roaming"];

/// Every path at which an editor's `User` folder may be, on any system.
pub fn user_folders(env: &Env, editor: &str) -> Vec<PathBuf> {
    let mut bases: Vec<PathBuf> = CONFIG_VARIABLES
        .iter()
        .filter_map(|name| env.var_os(name))
        .map(PathBuf::from)
        .collect();
    if let Ok(home) = env.home() {
        bases.extend(CONFIG_FOLDERS.iter().map(|folder| home.join(folder)));
    }
    bases
        .iter()
        .map(|base| base.join(editor).join("User"))
        .collect()
}

/// The `User` folders of an editor's server, which runs on the far side of SSH, in WSL or in a
/// container. `servers` has the ways in which the names of its folders in the home may begin.
pub fn server_user_folders(env: &Env, servers: &[&str]) -> Vec<PathBuf> {
    let Ok(home) = env.home() else {
        return Vec::new();
    };
    let mut folders = Vec::new();
    for child in transcript_files::children(home) {
        let name = transcript_files::name(&child);
        if servers.iter().any(|server| name.starts_with(server)) {
            folders.push(child.join("data/User"));
        }
    }
    folders
}

/// The path in one of the editor's URI objects.
pub fn path_of(uri: &Fields<'_>) -> Option<String> {
    // `fsPath` is spelled for the machine with the window, which need not be the one with the file.
    if uri.is("scheme", "vscode-remote") {
        return uri.text(&["path"]);
    }
    uri.text(&["fsPath", "path"])
}

/// The URI of the folder whose state is in `storage`, which is a `workspaceStorage/HASH`.
pub fn workspace_folder(storage: &Path) -> Option<String> {
    let mut folder = None;
    let file = storage.join("workspace.json");
    records::read_document(&file, |workspace| folder = folder_of(workspace)).ok()?;
    folder
}

fn folder_of(workspace: &Fields<'_>) -> Option<String> {
    if let Some(folder) = workspace.text(&["folder"]) {
        return Some(folder);
    }
    // A workspace of several folders is described by a file, which usually lies at their top.
    let file = workspace.text(&["workspace"])?;
    let (folder, _) = file.rsplit_once('/')?;
    Some(folder.to_owned())
}
