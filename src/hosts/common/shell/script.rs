//! The programs that a script runs, seen through here-documents, wrappers and inner shells.

use std::path::{Path, PathBuf};

use super::words::end_of_words;
use crate::paths;

/// Words that may stand before a program without changing what it does.
const WRAPPERS: &[&str] = &[
    "!", "{", "if", "then", "else", "elif", "do", "while", "until", "time", "env", "sudo",
    "command", "exec", "nohup", "nice", "timeout", "xargs", "rtk", "npx", "bunx", "uvx",
];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell"];

/// No real script nests shells deeper, and each level copies it.
const MAX_SHELL_DEPTH: usize = 3;
/// A script that moves deeper than this is not followed, since each step repeats its folder.
const MAX_FOLDER_BYTES: usize = 4096;

/// One program that a script runs.
#[derive(Debug, Default)]
pub struct Step {
    /// The program's file name, and its arguments.
    pub words: Vec<String>,
    /// The files that its output goes to.
    pub outputs: Vec<String>,
    /// Where it runs, relative to where the script began.
    pub folder: PathBuf,
}

impl Step {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The script that it gives to another shell, also as in `docker exec box sh -c SCRIPT`.
    fn inner_script(&self) -> Option<String> {
        if self.program() == "eval" {
            return Some(self.arguments().join(" "));
        }
        let mut words = self.words.iter();
        let shell = words.position(|word| SHELLS.contains(&paths::file_name(word)))?;
        let mut arguments = self.words[shell + 1..].iter();
        arguments.find(|word| is_script_flag(word))?;
        arguments.next().cloned()
    }
}

fn is_script_flag(word: &str) -> bool {
    word == "-Command" || (word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'))
}

pub fn steps(script: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    add_steps(script, Path::new(""), MAX_SHELL_DEPTH, &mut steps);
    steps
}

fn add_steps(script: &str, start: &Path, depth: usize, steps: &mut Vec<Step>) {
    let script = without_here_documents(script).replace("\\\n", " ");
    let mut folder = start.to_owned();
    let mut rest = script.as_str();
    while !rest.is_empty() {
        let mut step = take_step(&mut rest);
        if step.program() == "cd"
            && let Some(target) = step.arguments().first()
            && folder.as_os_str().len() < MAX_FOLDER_BYTES
        {
            folder.push(target);
        } else if depth > 0
            && let Some(inner) = step.inner_script()
        {
            add_steps(&inner, &folder, depth - 1, steps);
        } else if !step.words.is_empty() || !step.outputs.is_empty() {
            step.folder.clone_from(&folder);
            steps.push(step);
        }
    }
}

/// Takes one simple command with its redirections off the start of `rest`.
fn take_step(rest: &mut &str) -> Step {
    let mut words = Vec::new();
    let mut outputs = Vec::new();
    let mut is_after_redirection = false;
    let mut is_to_file = false;
    loop {
        let (text, from_operator) = rest.split_at(end_of_words(rest));
        let mut more = split(text);
        if is_after_redirection && !more.is_empty() {
            let target = more.remove(0);
            if is_to_file {
                outputs.push(target);
            }
        }
        words.extend(more);
        let Some(after) = from_operator.strip_prefix('>') else {
            *rest = from_operator.get(1..).unwrap_or_default();
            break;
        };
        // The digit of `2>` belongs to the operator.
        if text.ends_with(" 2") || text.ends_with(" 1") {
            words.pop();
        }
        is_after_redirection = true;
        is_to_file = !after.starts_with('&');
        *rest = after.trim_start_matches(['>', '&', '|']);
    }
    Step {
        words: from_program(words),
        outputs,
        ..Step::default()
    }
}

/// Quotes that do not balance, as around a message with an apostrophe, still leave the first words.
fn split(text: &str) -> Vec<String> {
    let text = text.trim_start_matches([' ', '\t', '(']);
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
}

fn from_program(mut words: Vec<String>) -> Vec<String> {
    let mut start = 0;
    while let Some(word) = words.get_mut(start) {
        if let Some((_, program)) = word.split_once("=$(") {
            *word = program.to_owned();
            break;
        }
        // A wrapper's own flags and numbers, as in `timeout -k 5 60`, name no program either.
        let is_setting = word.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        if !is_setting && !word.contains('=') && !WRAPPERS.contains(&word.as_str()) {
            break;
        }
        start += 1;
    }
    words.drain(..start);
    if let Some(last) = words.last_mut()
        && !last.contains('(')
    {
        last.truncate(last.trim_end_matches(')').len());
    }
    if let Some(program) = words.first_mut() {
        *program = paths::file_name(program).to_owned();
    }
    words
}

/// The script without the bodies of its here-documents, which are contents and not commands.
fn without_here_documents(script: &str) -> String {
    let mut kept = String::new();
    let mut delimiter = None;
    let mut is_for_shell = false;
    for line in script.split_inclusive('\n') {
        if delimiter.is_none() {
            kept += line;
            delimiter = here_document_delimiter(line);
            is_for_shell = delimiter.is_some() && feeds_a_shell(line);
        } else if delimiter == Some(line.trim()) {
            delimiter = None;
        } else if is_for_shell {
            kept += line;
        }
    }
    kept
}

fn here_document_delimiter(line: &str) -> Option<&str> {
    let (_, after) = line.split_once("<<")?;
    let name = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let length = name.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let name = &name[..length.unwrap_or(name.len())];
    name.starts_with(char::is_alphabetic).then_some(name)
}

fn feeds_a_shell(line: &str) -> bool {
    let before = line.split("<<").next().unwrap_or_default();
    let mut words = before.split_whitespace().rev();
    let program = words.find(|word| !word.starts_with('-'));
    program.is_some_and(|program| SHELLS.contains(&paths::file_name(program)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_comes_apart_into_its_programs() {
        let cases: &[(&str, &[&str])] = &[
            (
                "A=b timeout 60 /bin/make all 2>&1 | tail",
                &["make all", "tail"],
            ),
            ("bash -lc 'cd a && ls'; pwd", &["a: ls", "pwd"]),
            ("cat > f <<'E'\nit's; rm x\nE\nls", &["cat <<E > f", "ls"]),
            ("bash <<E\nmake\nE", &["bash <<E", "make"]),
            (
                "if ! make; then echo no >> log; fi",
                &["make", "echo no > log", "fi"],
            ),
            ("id=$(git commit -m x)", &["git commit -m x"]),
            ("(cd a; make)", &["a: make"]),
        ];
        for (script, expected) in cases {
            let found: Vec<String> = steps(script).iter().map(describe).collect();
            assert_eq!(found, *expected, "{script}");
        }
    }

    fn describe(step: &Step) -> String {
        let mut text = step.words.join(" ");
        if step.folder != Path::new("") {
            text = format!("{}: {text}", step.folder.display());
        }
        for output in &step.outputs {
            text += &format!(" > {output}");
        }
        text
    }
}
