//! The files that a command prints. Some hosts have no other tool for reading.

use std::path::PathBuf;

use super::words::commands;
use crate::{paths, platform};

const READERS: &[&str] = &["cat", "head", "tail", "sed", "nl", "bat", "less", "more"];

/// The words that may be files which the script prints, relative to where it began.
///
/// A flag's value or a `sed` script is among them too, so the caller checks which are files.
pub fn read_files(script: &str) -> Vec<String> {
    // Most commands read nothing, and this spares them the splitting into words.
    if !READERS.iter().any(|name| script.contains(name)) {
        return Vec::new();
    }
    let script = before_here_document(script).replace("\\\n", " ");
    let mut folder = PathBuf::new();
    let mut files = Vec::new();
    for words in commands(&script) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let program = paths::file_name(program);
        if program == "cd"
            && let Some(target) = arguments.first()
        {
            folder.push(target);
        }
        for word in arguments_of_readers(program, arguments) {
            if !word.starts_with(['-', '<']) {
                // The last word of a subshell has its parenthesis attached.
                let path = folder.join(word.trim_end_matches(')'));
                files.push(platform::slashed(&path));
            }
        }
    }
    files
}

/// The script through the line that opens a here-document, after which come a file's contents.
fn before_here_document(script: &str) -> &str {
    if let Some(opening) = script.find("<<")
        && let Some(rest_of_line) = script[opening..].find('\n')
    {
        return &script[..opening + rest_of_line];
    }
    script
}

fn arguments_of_readers(program: &str, arguments: &[String]) -> Vec<String> {
    match (program, arguments) {
        ("sh" | "bash" | "zsh", [flag, script, ..]) if flag.ends_with('c') => read_files(script),
        _ if READERS.contains(&program) => arguments.to_vec(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_that_a_script_prints_are_found() {
        let cases: &[(&str, &[&str])] = &[
            (
                "cd src && nl -ba 'a b.rs' | grep x; cat /c",
                &["src/a b.rs", "/c"],
            ),
            ("ls\ncat s/a", &["s/a"]),
            ("cd s && cat a && cd ..", &["s/a"]),
            ("(cd s && /bin/cat a)", &["s/a"]),
            ("bash -lc 'cat s/a'", &["s/a"]),
            ("head -5 \\\n a b", &["a", "b"]),
            ("tee b <<E\ncat a\nE", &[]),
            ("echo cat a", &[]),
        ];
        for (script, files) in cases {
            assert_eq!(read_files(script), *files, "{script}");
        }
    }
}
