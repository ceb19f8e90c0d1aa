//! The files that a command changes, as far as its words show.

use std::path::PathBuf;

use super::script::{Step, steps};

/// Most commands have none of these, and are spared the splitting into words.
const SIGNS: &[&str] = &[
    "> ",
    ">>",
    "<<",
    " -i",
    "pi ",
    " -pi",
    " -Ei",
    "--in-place",
    "tee ",
    "mv ",
    "cp ",
    "rm ",
];

/// The programs that change each file that they are given.
const FILE_PROGRAMS: &[&str] = &["tee", "mv", "rm"];
const STREAM_EDITORS: &[&str] = &["sed", "gsed", "perl"];
const INTERPRETERS: &[&str] = &["python", "python3", "node", "bun", "ruby", "deno"];

/// What a script for an interpreter calls in order to write a file.
const WRITING_CALLS: &[&str] = &[".write(", "write_text(", "writeFile", "json.dump("];

/// The paths that a script writes, relative to where it began. Some may be no files at all.
pub fn written_files(script: &str) -> Vec<PathBuf> {
    let has_writing_call = WRITING_CALLS.iter().any(|call| script.contains(call));
    if !has_writing_call
        && !SIGNS.iter().any(|sign| script.contains(sign))
        && !has_tight_output(script)
    {
        return Vec::new();
    }
    let mut files = Vec::new();
    let mut has_read_strings = false;
    for step in steps(script) {
        let mut names = changed_arguments(&step);
        names.extend(step.outputs.iter().map(String::as_str));
        // Which of its strings it writes to, only running it would show.
        if has_writing_call && !has_read_strings && runs_interpreter(&step) {
            names.extend(quoted_paths(script));
            has_read_strings = true;
        }
        for name in names {
            if is_plain_path(name) {
                files.push(step.folder.join(name));
            }
        }
    }
    files
}

/// Whether it has an output such as `>file`, with no space.
fn has_tight_output(script: &str) -> bool {
    let mut outputs = script.split('>').skip(1);
    outputs.any(|target| !target.starts_with('&') && !target.starts_with("/dev/"))
}

fn runs_interpreter(step: &Step) -> bool {
    let mut words = step.words.iter();
    words.any(|word| INTERPRETERS.contains(&word.as_str()))
}

fn changed_arguments(step: &Step) -> Vec<&str> {
    let arguments = step.arguments().iter().map(String::as_str);
    let mut plain: Vec<&str> = arguments
        .filter(|word| !word.is_empty() && !word.starts_with(['-', '<']))
        .collect();
    let program = step.program();
    if program == "git"
        && plain
            .first()
            .is_some_and(|verb| FILE_PROGRAMS.contains(verb))
    {
        return plain.split_off(1);
    }
    if program == "cp" {
        return Vec::from_iter(plain.pop());
    }
    let is_in_place = step.arguments().iter().any(|word| is_in_place_flag(word));
    if STREAM_EDITORS.contains(&program) && is_in_place && !plain.is_empty() {
        // The first is the editor's script.
        return plain.split_off(1);
    }
    if FILE_PROGRAMS.contains(&program) {
        return plain;
    }
    Vec::new()
}

fn is_in_place_flag(word: &str) -> bool {
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    let after_others = letters.trim_start_matches(['0', 'E', 'n', 'p', 'r']);
    after_others.starts_with('i') || letters.starts_with("-in-place")
}

/// The strings of a script that look like the names of files.
fn quoted_paths(script: &str) -> impl Iterator<Item = &str> {
    script.split(['\'', '"']).filter(|text| {
        let is_one_word = text
            .chars()
            .all(|letter| letter.is_alphanumeric() || "/._-@".contains(letter));
        let ending = text.rsplit_once('.').map_or("", |(_, ending)| ending);
        is_one_word && ending.starts_with(char::is_alphabetic)
    })
}

fn is_plain_path(name: &str) -> bool {
    const MAX_PATH_BYTES: usize = 1000;
    !name.is_empty()
        && name.len() <= MAX_PATH_BYTES
        && !name.starts_with("/dev/")
        && !name.contains(['$', '`', '*', '~', '\n', '{', '|', '\\'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_that_a_script_changes_are_found() {
        let cases: &[(&str, &[&str])] = &[
            ("cat > a.rs <<'E'\nx > y\nE", &["a.rs"]),
            (
                "cd src && sed -i '' 's/a/b/' a.rs b.rs",
                &["src/a.rs", "src/b.rs"],
            ),
            ("perl -0pi -e 's/a/b/' a.rs", &["a.rs"]),
            ("sh -c 'echo x >>a; echo y | tee -a b'", &["a", "b"]),
            ("git mv a b && cp c d", &["a", "b", "d"]),
            (
                "python3 - <<E\np = 's/a.py'\nopen(p, 'w').write('x y')\nE",
                &["s/a.py"],
            ),
            ("sed -n 1,5p a.rs 2>/dev/null", &[]),
            ("make 2>&1 | grep -i 'a > b'", &[]),
            ("python3 -c \"print(open('a.py').read())\"", &[]),
        ];
        for (script, expected) in cases {
            let expected: Vec<PathBuf> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(written_files(script), expected, "{script}");
        }
    }
}
