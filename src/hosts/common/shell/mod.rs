//! What a shell command shows about itself, without running a shell.

use std::borrow::Cow;
use std::path::PathBuf;

/// A line longer than this is not joined with the next.
const JOINED_BYTES: usize = 4096;
const READERS: &[&str] = &["cat", "head", "tail", "sed", "nl", "bat", "less", "more"];

/// A command up to the end of its first line of substance, and whether more follows.
///
/// What follows is often a here-document or a script, which is a file's contents.
pub fn first_line(command: &str) -> (Cow<'_, str>, bool) {
    let is_noise = |line: &str| {
        ["# ", "#!", "set -"]
            .iter()
            .any(|start| line.starts_with(start))
            && !line.contains([';', '&'])
    };
    let mut lines = command
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_noise(line));
    let mut last = lines.next().unwrap_or("");
    let mut line = Cow::Borrowed(last);
    while line.len() < JOINED_BYTES {
        let only_prepares = ["cd ", "export ", "source "]
            .iter()
            .any(|start| last.starts_with(start))
            && !last.contains(['<', '\'', '"']);
        let start = match line.strip_suffix('\\') {
            Some(start) => format!("{} ", start.trim_end()),
            None if only_prepares => {
                format!(
                    "{line}{} ",
                    if line.ends_with(['&', ';', '|']) {
                        ""
                    } else {
                        ";"
                    }
                )
            }
            None => break,
        };
        let Some(next) = lines.next() else { break };
        (line, last) = (Cow::Owned(start + next), next);
    }
    (line, lines.next().is_some())
}

/// The line with `…` for what an `echo` or `printf` writes to a file.
pub fn without_contents(line: &str) -> Cow<'_, str> {
    let starts_command = |&at: &usize| {
        line[..at]
            .trim_end()
            .chars()
            .next_back()
            .is_none_or(|c| ";&|({".contains(c))
    };
    let starts = ["echo ", "printf "]
        .into_iter()
        .flat_map(|name| line.match_indices(name))
        .filter(|(at, _)| starts_command(at));
    let mut starts: Vec<usize> = starts.map(|(at, name)| at + name.len()).collect();
    starts.sort_unstable();
    let (mut short, mut copied) = (String::new(), 0);
    for start in starts {
        let end = start + words_end(&line[start..]);
        let (rest, is_other_stream) = (&line[end..], line[..end].ends_with(" 2"));
        let writes = (rest.starts_with('>') && !rest.starts_with(">&") && !is_other_stream)
            || rest.starts_with("| tee");
        if writes && start >= copied {
            short.extend([&line[copied..start], "… "]);
            copied = end;
        }
    }
    if copied == 0 {
        Cow::Borrowed(line)
    } else {
        Cow::Owned(short + &line[copied..])
    }
}

/// Where the first operator outside quotes is.
fn words_end(text: &str) -> usize {
    let (mut quote, mut is_escaped) = (None, false);
    let ends = |c: char| {
        match (std::mem::take(&mut is_escaped), quote, c) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => is_escaped = true,
            (_, None, '\'' | '"') => quote = Some(c),
            (_, None, _) => return ">;&|\n".contains(c),
            (_, Some(open), _) => quote = quote.filter(|_| c != open),
        }
        false
    };
    text.find(ends).unwrap_or(text.len())
}

/// The words of each simple command, from the program on.
pub fn commands(mut text: &str) -> impl Iterator<Item = Vec<String>> {
    std::iter::from_fn(move || {
        let (command, rest) = Some(text)
            .filter(|text| !text.is_empty())?
            .split_at(words_end(text));
        text = rest.get(1..).unwrap_or("");
        let words = shlex::split(command.trim_start_matches([' ', '('])).unwrap_or_default();
        Some(
            words
                .into_iter()
                .skip_while(|word| word.contains('=') || word == "env")
                .collect(),
        )
    })
}

/// The folder that the command has changed to by its end, relative to where it began.
pub fn folder(command: &str) -> PathBuf {
    commands(command)
        .filter_map(|words| words.get(1).filter(|_| words[0] == "cd").cloned())
        .collect()
}

/// The words that may be files which the command prints. Some hosts have no other tool for reading.
pub fn read_files(script: &str) -> Vec<String> {
    if !READERS.iter().any(|name| script.contains(name)) {
        return Vec::new();
    }
    // After the line that opens a here-document comes a file's contents.
    let end = script
        .find("<<")
        .and_then(|at| Some(at + script[at..].find('\n')?))
        .unwrap_or(script.len());
    let (mut folder, mut files) = (PathBuf::new(), Vec::new());
    for words in commands(&script[..end].replace("\\\n", " ")) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let found = match (program.rsplit('/').next().unwrap_or_default(), arguments) {
            ("cd", [to, ..]) => {
                folder.push(to);
                continue;
            }
            ("sh" | "bash" | "zsh", [flag, inner, ..]) if flag.ends_with('c') => read_files(inner),
            (name, _) if READERS.contains(&name) => arguments.to_vec(),
            _ => continue,
        };
        let found = found
            .iter()
            .filter(|word| !word.starts_with(['-', '<']))
            .map(|word| word.trim_end_matches(')'));
        files.extend(found.map(|word| crate::platform::slashed(&folder.join(word))));
    }
    files
}

/// The job of a `ctxlog jobs resume JOB`, however its flags are placed.
pub fn resumed_job(command: &str) -> Option<String> {
    command.contains("resume").then_some(())?;
    commands(command)
        .filter(|words| {
            words
                .first()
                .is_some_and(|program| program.ends_with("ctxlog"))
        })
        .find_map(|words| {
            let takes_value = |word: &String| {
                word.starts_with('-')
                    && ["dir", "lock-timeout"].contains(&word.trim_start_matches('-'))
            };
            let values = words
                .windows(2)
                .filter(|pair| !pair[1].starts_with('-') && !takes_value(&pair[0]));
            match values.map(|pair| pair[1].as_str()).collect::<Vec<_>>()[..] {
                ["jobs", "resume", job, ..] => Some(job.to_owned()),
                _ => None,
            }
        })
}

/// Whether a command runs `git commit`, or another of git's commands that makes one and says so.
pub fn makes_commits(command: &str) -> bool {
    let verb = |words: Vec<String>| {
        let mut rest = words.iter().skip_while(|word| {
            *word != "git"
                && !word.ends_with("/git")
                && !["echo", "printf", "grep", "rg"].contains(&word.as_str())
        });
        rest.next().filter(|program| program.ends_with("git"))?;
        while let Some(word) = rest.next() {
            match word.as_str() {
                "-C" | "-c" | "--git-dir" | "--work-tree" => drop(rest.next()),
                flag if flag.starts_with('-') => {}
                verb => {
                    return Some(
                        ["commit", "cherry-pick", "revert"].contains(&verb)
                            && !words.iter().any(|word| word == "--dry-run"),
                    );
                }
            }
        }
        None
    };
    // A message with unbalanced quotes, as in a here-document, hides the words around it.
    let plain = |line: &str| {
        line.split_inclusive(" commit ")
            .next()
            .unwrap_or(line)
            .to_owned()
    };
    command.contains("git")
        && (commands(command).filter_map(verb).any(|makes| makes)
            || command
                .lines()
                .take(1)
                .any(|line| commands(&plain(line)).filter_map(verb).any(|makes| makes)))
}

/// The folder that a command commits in, relative to where it began. `None` if only a shell could tell.
pub fn commit_folder(command: &str) -> Option<PathBuf> {
    let before = [" commit", " cherry-pick", " revert"]
        .iter()
        .filter_map(|verb| command.find(verb))
        .min()?;
    let words = commands(&command[..before]).last()?;
    let mut folder = folder(&command[..before]);
    folder.extend(
        words
            .windows(2)
            .filter(|pair| pair[0] == "-C")
            .map(|pair| &pair[1]),
    );
    (!folder.to_string_lossy().contains(['$', '~', '`'])).then_some(folder)
}

/// Whether a `git commit` has its message on the command line.
pub fn states_message(command: &str) -> bool {
    let mut flags = command
        .split_once(" commit")
        .map_or("", |(_, rest)| rest)
        .split(' ');
    flags.any(|flag| {
        flag.starts_with("--message")
            || flag.strip_prefix('-').is_some_and(|rest| {
                rest.trim_start_matches(['a', 'q', 's', 'n', 'v'])
                    .starts_with('m')
            })
    })
}

/// The ids in git's lines such as `[main (root-commit) 1a2b3c4] subject`.
pub fn reported_commits(output: &str) -> impl Iterator<Item = &str> {
    let brackets = output.lines().filter_map(|line| {
        line.trim_start_matches("Output: ")
            .trim_start()
            .strip_prefix('[')?
            .split_once("] ")
    });
    brackets
        .filter_map(|(inside, _)| Some(inside.rsplit_once(' ')?.1))
        .filter(|id| id.len() >= 4 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// After a command's output, Gemini CLI adds `Exit Code: 3` if it was not 0, and then a line or two more.
pub fn states_failure(output: &str) -> bool {
    output.lines().rev().take(5).any(|line| {
        line.strip_prefix("Exit Code: ")
            .is_some_and(|code| code.parse::<i64>().is_ok_and(|code| code != 0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_of_substance() {
        assert_eq!(
            first_line("#!/bin/sh\nset -e\ncd a\nmake \\\n all\nrm b"),
            ("cd a; make all".into(), true)
        );
        assert_eq!(
            first_line("cd a && cat > b <<E\ncontents\nE"),
            ("cd a && cat > b <<E".into(), true)
        );
    }

    #[test]
    fn what_is_written_to_a_file_is_left_out() {
        assert_eq!(
            without_contents("echo 'a > b' > f && printf x | tee g; echo ok"),
            "echo … > f && printf … | tee g; echo ok"
        );
        assert_eq!(
            without_contents("echo a >&2; grep echo b > c"),
            "echo a >&2; grep echo b > c"
        );
    }

    #[test]
    fn reads_and_resumes_are_found() {
        assert_eq!(
            read_files("cd src && nl -ba 'a b.rs' | grep x; cat /c"),
            ["src/a b.rs", "/c"]
        );
        for script in [
            "ls\ncat s/a",
            "cd s && cat a && cd ..",
            "(cd s && /bin/cat a)",
            "bash -lc 'cat s/a'",
        ] {
            assert_eq!(read_files(script), ["s/a"], "{script}");
        }
        assert_eq!(read_files("tee b <<E\ncat a\nE"), [""; 0]);
        for command in [
            "A=b /x/ctxlog jobs resume --json j | head",
            "ls; ctxlog jobs --dir d resume -dir=e j",
        ] {
            assert_eq!(resumed_job(command).as_deref(), Some("j"), "{command}");
        }
        assert_eq!(resumed_job("echo ctxlog jobs resume j"), None);
    }
}
