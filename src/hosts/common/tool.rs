//! What a tool call's arguments say, in any host's spelling.

use std::path::Path;

use super::fields::Fields;
use super::{patch, shell};

const COMMAND_KEYS: &[&str] = &["command", "cmd"];
const PATH_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "notebook_path",
    "path",
    "absolute_path",
    "target_file",
    "dir_path",
    "relativeWorkspacePath",
];
const PATCH_KEYS: &[&str] = &["command", "input", "patch"];

/// The tools that change the file at their path, in any letter case.
const EDITORS: &[&str] = &[
    "edit",
    "multiedit",
    "notebookedit",
    "write",
    "create",
    "delete",
    "replace",
    "write_file",
    "strreplace",
    "str_replace",
    "str_replace_editor",
    "edit_file",
    "edit_file_v2",
    "search_replace",
    "delete_file",
    "patch",
    "apply_patch",
    "applypatch",
];
const READERS: &[&str] = &[
    "read",
    "view",
    "read_file",
    "notebookread",
    "str_replace_editor",
];

#[derive(Default)]
pub struct Arguments {
    /// A shell command.
    pub command: Option<String>,
    pub paths: Vec<String>,
    /// Whether it changes those paths.
    pub edits: bool,
    /// Where the command starts, if the call says.
    pub workdir: Option<String>,
}

fn is_among(names: &[&str], tool: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(tool))
}

pub fn reads_files(tool: &str) -> bool {
    is_among(READERS, tool)
}

impl Arguments {
    /// The arguments in one of `record`'s fields. Some hosts send them as JSON inside a string, and a patch as a bare string.
    pub fn in_field<T>(
        tool: &str,
        record: &Fields<'_>,
        keys: &[&str],
        and: impl FnOnce(Self, &Fields<'_>) -> T,
    ) -> T {
        let text = record.text(keys);
        let input = text.as_deref().map_or_else(
            || Some(record.object(keys)),
            |text| Fields::parse(text).ok(),
        );
        match input {
            Some(input) => and(Self::of(tool, &input), &input),
            None => and(
                Self::patch(&text.unwrap_or_default(), Path::new("")),
                &Fields::default(),
            ),
        }
    }

    fn of(tool: &str, input: &Fields<'_>) -> Self {
        if is_among(EDITORS, tool) {
            return match input.text(PATH_KEYS) {
                Some(path) => Self {
                    paths: vec![path],
                    edits: !input.is("command", "view"),
                    ..Self::default()
                },
                None => Self::patch(&input.text(PATCH_KEYS).unwrap_or_default(), Path::new("")),
            };
        }
        let argv = || match input.get::<Vec<String>>(COMMAND_KEYS)?.as_slice() {
            [_, flag, script] if flag == "-c" || flag == "-lc" => Some(script.clone()),
            words => Some(words.join(" ")),
        };
        let Some(command) = input.text(COMMAND_KEYS).or_else(argv) else {
            return Self {
                paths: Vec::from_iter(input.text(PATH_KEYS)),
                ..Self::default()
            };
        };
        match patch::in_command(&command).filter(|(_, files)| !files.is_empty()) {
            Some((before, files)) => Self::editing(
                &files,
                &Path::new(&input.text(&["workdir"]).unwrap_or_default())
                    .join(shell::folder(before)),
            ),
            None => Self {
                command: Some(command),
                workdir: input.text(&["workdir", "cwd"]),
                ..Self::default()
            },
        }
    }

    fn patch(text: &str, folder: &Path) -> Self {
        Self::editing(&patch::files(text), folder)
    }

    pub fn editing(files: &[impl AsRef<Path>], folder: &Path) -> Self {
        Self {
            paths: files
                .iter()
                .map(|file| folder.join(file).to_string_lossy().into_owned())
                .collect(),
            edits: true,
            ..Self::default()
        }
    }
}
