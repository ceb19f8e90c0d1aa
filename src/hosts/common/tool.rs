//! What a tool call's arguments say, in any host's spelling.

use crate::text::redact;
use std::path::Path;

use super::fields::Fields;
use super::{patch, shell, todo};
use crate::workspace::MAX_PATH_BYTES;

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
const SEARCH_KEYS: &[&str] = &["pattern", "query", "url"];
const LABEL_KEYS: &[&str] = &["description", "task_name", "skill", "agent_name"];
const PATCH_KEYS: &[&str] = &["command", "input", "patch", "patchText"];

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
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
];
/// The tools that show the file at their path, in any letter case.
const READERS: &[&str] = &[
    "read",
    "view",
    "read_file",
    "notebookread",
    "str_replace_editor",
];

/// The tools that run a command.
const SHELLS: &[&str] = &[
    "bash",
    "shell",
    "powershell",
    "exec_command",
    "shell_command",
    "run_shell_command",
    "run_in_terminal",
];
/// The tools that change nothing, beside [`READERS`].
const LOOKERS: &[&str] = &[
    "grep",
    "glob",
    "ls",
    "find",
    "rg",
    "grep_search",
    "file_search",
    "semantic_search",
    "search_file_content",
    "list_directory",
    "list_dir",
    "read_many_files",
    "webfetch",
    "websearch",
    "web_fetch",
    "web_search",
    "toolsearch",
    "taskoutput",
    "taskget",
    "bashoutput",
    "write_stdin",
    "view_image",
    "lsp",
    "wait_agent",
    "report_intent",
    "askuserquestion",
    "enterplanmode",
];
const OTHER_TOOLS: &[&str] = &["Agent", "Task", "Skill", "spawn_agent", "SendMessage"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    Looks,
    Acts,
    /// It changes the todos or the plan, which a job keeps apart.
    Reports,
}

/// The kind of call that a journal's line is for, or `None` if it looks like someone's note.
pub fn kind_in_journal(line: &str) -> Option<ToolKind> {
    let (tool, target) = line.split_once(' ').unwrap_or((line, ""));
    if is_among(SHELLS, tool) {
        let only_looks = shell::gists(target.trim_end_matches(" - FAILED")).is_empty();
        return Some(if only_looks {
            ToolKind::Looks
        } else {
            ToolKind::Acts
        });
    }
    // A note may begin with "read" or "edit" too, but goes on in words.
    let is_sentence = target
        .split(' ')
        .take(3)
        .filter(|word| is_word(word))
        .count()
        == 3;
    let is_lookup =
        is_among(LOOKERS, tool) && (!is_sentence || tool.len() > "find".len() || tool == "Grep");
    let is_workers_end = tool == "subagent" && target.ends_with(" finished");
    let is_bare_name = target.is_empty() && tool.contains('_');
    if todo::TOOLS.contains(&tool) || tool == "ExitPlanMode" {
        Some(ToolKind::Reports)
    } else if is_lookup || is_bare_name || is_workers_end {
        Some(ToolKind::Looks)
    } else if tool.starts_with("mcp__") || OTHER_TOOLS.contains(&tool) {
        Some(ToolKind::Acts)
    } else if is_sentence {
        None
    } else if is_among(READERS, tool) {
        Some(ToolKind::Looks)
    } else {
        is_among(EDITORS, tool).then_some(ToolKind::Acts)
    }
}

fn is_word(text: &str) -> bool {
    text.chars().all(char::is_alphabetic)
}

#[derive(Default)]
pub struct Arguments {
    /// A shell command.
    pub command: Option<String>,
    pub paths: Vec<String>,
    /// Whether the call changes those paths.
    pub edits: bool,
    /// Where the command starts, if the call says.
    pub workdir: Option<String>,
}

pub fn reads_files(tool: &str) -> bool {
    is_among(READERS, tool)
}

/// What a call searches for, or else what it says that it is for.
pub fn subject(arguments: &Arguments, input: &Fields<'_>) -> Option<String> {
    let searched = input.text(SEARCH_KEYS);
    // A label is the model's own account of the call, so it serves only as a last resort.
    if searched.is_none() && arguments.names_nothing() {
        return input.text(LABEL_KEYS);
    }
    searched
}

/// The [`subject`], or else for a tool that we do not know, the first text that it was given.
///
/// That may be anything, so it is for showing a transcript, and never for storing.
pub fn main_argument(arguments: &Arguments, input: &Fields<'_>) -> Option<String> {
    let subject = subject(arguments, input);
    if subject.is_some() || !arguments.names_nothing() {
        return subject;
    }
    first_text(input).or_else(|| {
        let mut lists = input.names().map(|name| input.objects(name));
        lists.find_map(|list| first_text(list.first()?))
    })
}

fn first_text(fields: &Fields<'_>) -> Option<String> {
    let preferred = fields.text(&["question", "subject", "title", "message", "prompt"]);
    // Shown without its name, a password could no longer be told from any other word.
    let mut names = fields.names().filter(|name| !redact::may_name_secret(name));
    preferred.or_else(|| names.find_map(|name| fields.text(&[name])))
}

fn is_among(names: &[&str], tool: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(tool))
}

impl Arguments {
    /// Reads the arguments in one of `record`'s fields, and gives them to `use_them` with the
    /// object that they came from, which may not outlive this call.
    ///
    /// Some hosts send that object as JSON inside a string, and a patch as a bare string.
    pub fn in_field<T>(
        tool: &str,
        record: &Fields<'_>,
        keys: &[&str],
        use_them: impl FnOnce(Self, &Fields<'_>) -> T,
    ) -> T {
        let Some(text) = record.text(keys) else {
            let input = record.object(keys);
            return use_them(Self::of(tool, &input), &input);
        };
        match Fields::parse(&text) {
            Ok(input) => use_them(Self::of(tool, &input), &input),
            Err(_) => use_them(Self::of_patch(&text), &Fields::default()),
        }
    }

    /// The arguments of a call that changes `files`, which are relative to `folder`.
    pub fn editing(files: &[impl AsRef<Path>], folder: &Path) -> Self {
        let paths = files
            .iter()
            .map(|file| folder.join(file).to_string_lossy().into_owned());
        Self {
            paths: paths.collect(),
            edits: true,
            ..Self::default()
        }
    }

    fn names_nothing(&self) -> bool {
        self.command.is_none() && self.paths.is_empty()
    }

    fn of(tool: &str, input: &Fields<'_>) -> Self {
        if is_among(EDITORS, tool) {
            return Self::of_editor(input);
        }
        match shell_command(input) {
            Some(command) => Self::of_command(command, input),
            None => Self {
                paths: Vec::from_iter(input.text(PATH_KEYS)),
                ..Self::default()
            },
        }
    }

    fn of_editor(input: &Fields<'_>) -> Self {
        let replacements = input.objects("replacements");
        let mut paths: Vec<String> = replacements
            .iter()
            .filter_map(|one| one.text(PATH_KEYS))
            .collect();
        paths.dedup();
        if !paths.is_empty() {
            return Self::editing(&paths, Path::new(""));
        }
        let Some(path) = input.text(PATH_KEYS) else {
            return Self::of_patch(&input.text(PATCH_KEYS).unwrap_or_default());
        };
        Self {
            paths: vec![path],
            // `str_replace_editor` has subcommands, of which this one only reads.
            edits: !input.is("command", "view"),
            ..Self::default()
        }
    }

    fn of_command(command: String, input: &Fields<'_>) -> Self {
        // A command that applies a patch counts as the edit that it makes.
        if let Some(patch) = patch::in_command(&command)
            && !patch.files.is_empty()
        {
            let workdir = input.text(&["workdir"]).unwrap_or_default();
            let folder = Path::new(&workdir).join(shell::final_folder(patch.before_patch));
            // The folder is repeated for each file, and no shell can enter one this long.
            if folder.as_os_str().len() <= MAX_PATH_BYTES {
                return Self::editing(&patch.files, &folder);
            }
        }
        Self {
            command: Some(command),
            workdir: input.text(&["workdir", "cwd"]),
            ..Self::default()
        }
    }

    fn of_patch(text: &str) -> Self {
        Self::editing(&patch::files(text), Path::new(""))
    }
}

/// The command in a call's input, which is either a string or a list of words.
fn shell_command(input: &Fields<'_>) -> Option<String> {
    if let Some(command) = input.text(COMMAND_KEYS) {
        return Some(command);
    }
    let words: Vec<String> = input.get(COMMAND_KEYS)?;
    match words.as_slice() {
        [_shell, flag, script] if flag == "-c" || flag == "-lc" => Some(script.clone()),
        _ => Some(words.join(" ")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a.rs\n*** End Patch";

    fn read(tool: &str, input: &Value) -> Arguments {
        let record = json!({"input": input}).to_string();
        let record = Fields::parse(&record).unwrap();
        Arguments::in_field(tool, &record, &["input"], |arguments, _| arguments)
    }

    #[test]
    fn an_edit_names_its_file_in_any_spelling() {
        let cases = [
            ("Edit", json!({"file_path": "a.rs"})),
            (
                "multi_replace_string_in_file",
                json!({"replacements": [{"filePath": "a.rs"}]}),
            ),
            ("WRITE", json!({"path": "a.rs"})),
            ("create", json!(r#"{"filePath": "a.rs"}"#)),
            ("apply_patch", json!({"command": PATCH})),
            ("anything", json!(PATCH)),
            ("Bash", json!({"command": format!("apply_patch '{PATCH}'")})),
        ];
        for (tool, input) in cases {
            let arguments = read(tool, &input);
            assert_eq!(arguments.paths, ["a.rs"], "{input}");
            assert!(arguments.edits && arguments.command.is_none(), "{input}");
        }
    }

    #[test]
    fn other_calls_name_a_path_without_editing_it() {
        let cases = [
            ("Read", json!({"file_path": "a.rs"})),
            ("Grep", json!({"path": "a.rs", "pattern": "x"})),
            (
                "str_replace_editor",
                json!({"path": "a.rs", "command": "view"}),
            ),
        ];
        for (tool, input) in cases {
            let arguments = read(tool, &input);
            assert_eq!(arguments.paths, ["a.rs"], "{input}");
            assert!(!arguments.edits, "{input}");
        }
    }

    #[test]
    fn a_command_is_a_string_or_a_list_of_words() {
        let cases = [
            (json!({"command": "ls -l"}), None),
            (json!({"cmd": "ls -l", "workdir": "src"}), Some("src")),
            (json!({"command": ["ls", "-l"], "cwd": "src"}), Some("src")),
            (json!({"command": ["bash", "-lc", "ls -l"]}), None),
        ];
        for (input, workdir) in cases {
            let arguments = read("shell", &input);
            assert_eq!(arguments.command.as_deref(), Some("ls -l"), "{input}");
            assert_eq!(arguments.workdir.as_deref(), workdir, "{input}");
        }
    }

    #[test]
    fn a_patch_in_a_command_is_relative_to_where_the_command_has_moved() {
        let command = format!("cd inner && apply_patch <<E\n{PATCH}\nE");
        let arguments = read("shell", &json!({"command": command, "workdir": "outer"}));
        assert_eq!(
            Path::new(&arguments.paths[0]),
            Path::new("outer/inner/a.rs")
        );
    }
}
