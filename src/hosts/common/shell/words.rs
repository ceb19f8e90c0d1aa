//! Splitting a script into simple commands, and those into words.

use std::path::PathBuf;

/// The characters that end a simple command's words, unless they are quoted.
const OPERATORS: [char; 5] = ['>', ';', '&', '|', '\n'];

/// The offset of the first operator outside quotes, or the text's length if it has none.
pub fn end_of_words(text: &str) -> usize {
    let mut open_quote = None;
    let mut is_escaped = false;
    for (offset, character) in text.char_indices() {
        if is_escaped {
            is_escaped = false;
        } else if character == '\\' && open_quote != Some('\'') {
            is_escaped = true;
        } else if let Some(quote) = open_quote {
            if character == quote {
                open_quote = None;
            }
        } else if character == '\'' || character == '"' {
            open_quote = Some(character);
        } else if OPERATORS.contains(&character) {
            return offset;
        }
    }
    text.len()
}

/// The words of each simple command, from its program on.
pub fn commands(script: &str) -> Commands<'_> {
    Commands { rest: script }
}

pub struct Commands<'a> {
    rest: &'a str,
}

impl Iterator for Commands<'_> {
    type Item = Vec<String>;

    /// A command may have no words: its quotes may be unbalanced, or it lies between the two
    /// halves of `&&`.
    fn next(&mut self) -> Option<Vec<String>> {
        if self.rest.is_empty() {
            return None;
        }
        let (command, from_operator) = self.rest.split_at(end_of_words(self.rest));
        self.rest = from_operator.get(1..).unwrap_or("");
        let words = shlex::split(command.trim_start_matches([' ', '('])).unwrap_or_default();
        let from_program = words
            .into_iter()
            .skip_while(|word| word.contains('=') || word == "env");
        Some(from_program.collect())
    }
}

/// The folder that a script has changed to by its end, relative to where it began.
pub fn final_folder(script: &str) -> PathBuf {
    let mut folder = PathBuf::new();
    for words in commands(script) {
        if let [program, target, ..] = words.as_slice()
            && program == "cd"
        {
            folder.push(target);
        }
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_operator_outside_quotes_ends_the_words() {
        let cases = [
            ("a b; c", "a b"),
            ("a 'b; c' | d", "a 'b; c' "),
            (r#"a "b\"; c" > d"#, r#"a "b\"; c" "#),
            (r"a 'b\' & c", r"a 'b\' "),
            (r"a \; b", r"a \; b"),
            ("a 'never closed; b", "a 'never closed; b"),
        ];
        for (script, words) in cases {
            assert_eq!(&script[..end_of_words(script)], words);
        }
    }

    #[test]
    fn a_command_begins_at_its_program() {
        let found: Vec<Vec<String>> = commands("env A=b make c=d; (ls 'x y'").collect();
        assert_eq!(found, [["make", "c=d"], ["ls", "x y"]]);
    }

    #[test]
    fn each_cd_moves_on_from_the_last() {
        let cases = [
            ("ls", ""),
            ("cd a && cd b", "a/b"),
            ("cd a; cd /b; cd", "/b"),
        ];
        for (script, folder) in cases {
            assert_eq!(final_folder(script), PathBuf::from(folder), "{script}");
        }
    }
}
