//! Just enough of each language to tell code from comments and strings.
//!
//! The lexer never fails. What it does not recognise, such as a quote that is not closed, is code.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Js,
    Python,
    Go,
    Rust,
    Jvm,
    DotNet,
    C,
    Ruby,
    Php,
    Shell,
}

use Language::*;

const EXTENSIONS: &[(Language, &[&str])] = &[
    (
        Js,
        &[
            "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro",
        ],
    ),
    (Python, &["py", "pyi", "pyx"]),
    (Go, &["go"]),
    (Rust, &["rs"]),
    (Jvm, &["java", "kt", "kts", "scala", "groovy"]),
    (DotNet, &["cs", "fs", "vb"]),
    (
        C,
        &[
            "c", "h", "cc", "cpp", "cxx", "hpp", "hh", "hxx", "cu", "cuh", "m", "mm",
        ],
    ),
    (Ruby, &["rb", "rake"]),
    (Php, &["php"]),
    (Shell, &["sh", "bash", "zsh", "bats"]),
];

/// Each is looked for anywhere in a `#!` line. `sh` comes last, since many paths contain it.
const INTERPRETERS: &[(Language, &str)] = &[
    (Python, "python"),
    (Js, "node"),
    (Ruby, "ruby"),
    (Php, "php"),
    (Shell, "sh"),
];

/// After one of these a value is due, so a slash begins a regular expression and not a division.
const BEFORE_A_VALUE: &str = "(,=:[!&|?;~";

/// A shorter word after `<<` is more likely a shift, as in `1<<N`.
const MIN_HERE_DOCUMENT_WORD: usize = 2;

impl Language {
    /// By the extension of a path, in any letter case.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        for &(language, known) in EXTENSIONS {
            if known.iter().any(|it| it.eq_ignore_ascii_case(extension)) {
                return Some(language);
            }
        }
        None
    }

    /// By the file's name, or else by its `#!` line.
    pub fn of_file(path: &str, contents: &str) -> Option<Self> {
        Self::of(path).or_else(|| Self::of_script(contents))
    }

    fn of_script(contents: &str) -> Option<Self> {
        let line = contents.strip_prefix("#!")?.lines().next()?;
        let (language, _) = INTERPRETERS.iter().find(|(_, name)| line.contains(name))?;
        Some(*language)
    }

    fn has_hash_comments(self) -> bool {
        matches!(self, Python | Ruby | Shell | Php)
    }

    fn has_slash_comments(self) -> bool {
        !matches!(self, Python | Ruby | Shell)
    }

    fn has_here_documents(self) -> bool {
        matches!(self, Shell | Ruby | Php)
    }
}

/// One line, taken apart.
#[derive(Default)]
pub struct LexedLine<'a> {
    /// The line without its comments, and with each string as `""`.
    pub code: String,
    /// The comments that begin on it, without their opening marks.
    pub comments: Vec<&'a str>,
}

/// Something that has begun, and may go on over several lines.
enum Unclosed {
    Comment,
    String {
        closing: String,
        escapes: Escapes,
    },
    /// It ends at a line that begins with this word.
    HereDocument(String),
}

#[derive(Clone, Copy)]
enum Escapes {
    Backslash,
    /// A raw string, in which a backslash is an ordinary character.
    None,
}

/// Takes a file apart line by line, and remembers what each line leaves unclosed.
pub struct Lexer {
    language: Language,
    unclosed: Option<Unclosed>,
}

impl Lexer {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            unclosed: None,
        }
    }

    pub fn line<'a>(&mut self, line: &'a str) -> LexedLine<'a> {
        let mut lexed = LexedLine::default();
        let mut rest = line;
        let mut here_document = None;
        while let Some(text) = self.skip_unclosed(rest) {
            let plain_length = text.bytes().position(may_open).unwrap_or(text.len());
            lexed.code.push_str(&text[..plain_length]);
            rest = &text[plain_length..];
            if rest.is_empty() {
                break;
            }
            if let Some(comment) = line_comment(self.language, rest, &lexed.code) {
                lexed.comments.push(comment);
                break;
            }
            if here_document.is_none() {
                here_document = here_document_word(self.language, rest);
            }
            rest = self.take_token(rest, &mut lexed);
        }
        // A here document begins on the next line, and the rest of this one is still code.
        if self.unclosed.is_none()
            && let Some(word) = here_document
        {
            self.unclosed = Some(Unclosed::HereDocument(word.to_owned()));
        }
        lexed
    }

    /// What follows the end of the unclosed comment or string, or `None` if it does not end here.
    fn skip_unclosed<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let rest = match &self.unclosed {
            None => text,
            Some(Unclosed::Comment) => text.split_once("*/")?.1,
            Some(Unclosed::String { closing, escapes }) => {
                &text[end_of_closing(text, closing, *escapes)?..]
            }
            Some(Unclosed::HereDocument(word)) => {
                let after_word = text.trim_start().strip_prefix(word)?;
                if after_word.starts_with(char::is_alphanumeric) {
                    return None;
                }
                ""
            }
        };
        self.unclosed = None;
        Some(rest)
    }

    /// Takes what the first character of `text` opens, or else that character. Returns the rest.
    fn take_token<'a>(&mut self, text: &'a str, lexed: &mut LexedLine<'a>) -> &'a str {
        if self.language.has_slash_comments()
            && let Some(rest) = text.strip_prefix("/*")
        {
            let comment = rest.split("*/").next().unwrap_or_default();
            lexed.comments.push(comment);
            self.unclosed = Some(Unclosed::Comment);
            return rest;
        }
        if let Some(length) = self.take_literal(text, &lexed.code) {
            lexed.code.push_str("\"\"");
            return &text[length..];
        }
        lexed.code.push_str(&text[..1]);
        &text[1..]
    }

    /// If a string or a regular expression begins `text`, how many bytes to skip. Of a string that
    /// may span lines, only the opening is skipped, and it is left unclosed.
    fn take_literal(&mut self, text: &str, code_before: &str) -> Option<usize> {
        let quote = &text[..1];
        let is_triple =
            text.starts_with("\"\"\"") || (self.language == Python && text.starts_with("'''"));
        let (closing, escapes) = match (self.language, quote) {
            (Python, _) if is_triple => (quote.repeat(3), Escapes::Backslash),
            (Jvm | DotNet, _) if is_triple => (quote.repeat(3), Escapes::None),
            (Js, "`") => (quote.to_owned(), Escapes::Backslash),
            (Go, "`") => (quote.to_owned(), Escapes::None),
            (Rust, "\"") => match raw_string_hashes(code_before) {
                Some(hashes) => (format!("\"{hashes}"), Escapes::None),
                None => (quote.to_owned(), Escapes::Backslash),
            },
            (DotNet, "\"") if code_before.ends_with('@') => (quote.to_owned(), Escapes::None),
            // C++ writes a raw string as `R"word(...)word"`.
            (C, "\"") if code_before.ends_with('R') => {
                let (word, _) = text[1..].split_once('(')?;
                (format!("){word}\""), Escapes::None)
            }
            _ => return one_line_literal_length(self.language, text, code_before),
        };
        self.unclosed = Some(Unclosed::String { closing, escapes });
        let opens_with_three = is_triple && matches!(self.language, Python | Jvm | DotNet);
        Some(if opens_with_three { 3 } else { 1 })
    }
}

/// Whether a comment, a string or a here document may begin with this byte, in any language.
fn may_open(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | b'/' | b'#' | b'<')
}

fn line_comment<'a>(language: Language, text: &'a str, code_before: &str) -> Option<&'a str> {
    if language.has_slash_comments() && text.starts_with("//") {
        return Some(&text[2..]);
    }
    let is_hash_in_code = match language {
        // Within a word, as in `$#` or `${name#prefix}`.
        Shell => code_before.ends_with(|last: char| !last.is_whitespace()),
        // An attribute.
        Php => text.starts_with("#["),
        _ => false,
    };
    if !language.has_hash_comments() || is_hash_in_code {
        return None;
    }
    text.strip_prefix('#')
}

/// The word of `<<EOF`, `<<-'EOF'` and the like. Only one in capitals counts, as is the custom.
fn here_document_word(language: Language, text: &str) -> Option<&str> {
    if !language.has_here_documents() {
        return None;
    }
    let rest = text.strip_prefix("<<")?;
    let rest = rest.trim_start_matches(['<', '-', '~', '\'', '"']);
    let word = rest
        .split(|next: char| !next.is_ascii_uppercase() && next != '_')
        .next()?;
    (word.len() >= MIN_HERE_DOCUMENT_WORD).then_some(word)
}

/// The `#`s of Rust's `r##"`, if the code before the quote opens a raw string.
fn raw_string_hashes(code_before: &str) -> Option<&str> {
    let without_hashes = code_before.trim_end_matches('#');
    let hashes = &code_before[without_hashes.len()..];
    without_hashes.ends_with('r').then_some(hashes)
}

/// The length of the literal that begins `text`, of a kind that must end on its line.
fn one_line_literal_length(language: Language, text: &str, code_before: &str) -> Option<usize> {
    let (quote, rest) = text.split_at(1);
    let is_opening = match quote {
        "\"" | "'" => true,
        "/" => matches!(language, Js | Ruby) && is_value_due(code_before),
        _ => false,
    };
    if !is_opening {
        return None;
    }
    let end = end_of_closing(rest, quote, Escapes::Backslash)?;
    // In Rust this quote also begins a lifetime, and then the next one may begin another.
    if language == Rust && quote == "'" {
        let contents = &rest[..end - 1];
        let is_character = contents.starts_with('\\') || contents.chars().count() == 1;
        if !is_character {
            return None;
        }
    }
    Some(quote.len() + end)
}

fn is_value_due(code_before: &str) -> bool {
    let last = code_before.trim_end().chars().next_back();
    last.is_none_or(|last| BEFORE_A_VALUE.contains(last))
}

/// The offset just past the first `closing` that is not escaped.
fn end_of_closing(text: &str, closing: &str, escapes: Escapes) -> Option<usize> {
    for (offset, _) in text.match_indices(closing) {
        let is_escaped = match escapes {
            Escapes::Backslash => ends_in_escape(&text[..offset]),
            Escapes::None => false,
        };
        if !is_escaped {
            return Some(offset + closing.len());
        }
    }
    None
}

/// Backslashes escape each other in pairs, so only an odd number escapes what follows.
fn ends_in_escape(text: &str) -> bool {
    let backslashes = text.len() - text.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line as its code, followed by each of its comments in angle quotes.
    fn lex(language: Language, source: &str) -> String {
        let mut lexer = Lexer::new(language);
        let mut lines = Vec::new();
        for line in source.lines() {
            let mut lexed = lexer.line(line);
            for comment in lexed.comments {
                lexed.code += &format!("«{comment}»");
            }
            lines.push(lexed.code);
        }
        lines.join("\n")
    }

    fn check(cases: &[(Language, &str, &str)]) {
        for &(language, source, expected) in cases {
            assert_eq!(lex(language, source), expected, "{language:?}: {source}");
        }
    }

    #[test]
    fn a_file_is_known_by_its_extension_or_its_interpreter() {
        let cases = [
            ("a/b.TSX", "", Some(Js)),
            ("a.py", "#!/bin/sh", Some(Python)),
            ("tool", "#!/usr/share/bin/python3\n", Some(Python)),
            ("tool", "#!/usr/bin/env bash\nnode x", Some(Shell)),
            ("a.rs/README", "python", None),
        ];
        for (path, contents, expected) in cases {
            assert_eq!(Language::of_file(path, contents), expected, "{path}");
        }
    }

    #[test]
    fn comments_are_set_apart() {
        check(&[
            (Go, "a // b /* c", "a « b /* c»"),
            (C, "a /* b */ c /* d\ne\nf */ g", "a  c « b »« d»\n\n g"),
            (C, "#include <a>", "#include <a>"),
            (Python, "a // b # c", "a // b « c»"),
            (Shell, "echo $# ${a#b} # c", "echo $# ${a#b} « c»"),
            (Php, "#[Test] # a", "#[Test] « a»"),
        ]);
    }

    #[test]
    fn strings_hide_what_is_in_them() {
        check(&[
            (Js, r#"a("//", '\'') // b"#, r#"a("", "") « b»"#),
            (Js, r#"a("\\") // b"#, r#"a("") « b»"#),
            (Js, "don't // a", "don't « a»"),
            (Js, "a(`b\n// c\\`\n`) // d", "a(\"\"\n\n) « d»"),
            (Go, r"`a\` // b", r#""" « b»"#),
            (Python, "'''a\n# b\n''' # c", "\"\"\n\n « c»"),
            (Jvm, "\"\"\"\n// a\n\\\"\"\";", "\"\"\n\n;"),
            (DotNet, r#"@"a\" // b"#, r#"@"" « b»"#),
            (C, r#"R"x(")" // a)x"; // b"#, r#"R""; « b»"#),
            (Rust, r##"r#"a" // b"#; // c"##, r#"r#""; « c»"#),
            (Rust, "\"a\n// b\"; // c", "\"\"\n; « c»"),
        ]);
    }

    #[test]
    fn a_lifetime_or_a_division_opens_nothing() {
        check(&[
            (Rust, "f<'a, 'b>() // c", "f<'a, 'b>() « c»"),
            (Rust, r#"['"', '\n', 'é']"#, r#"["", "", ""]"#),
            (Js, "a / b / c", "a / b / c"),
            (Js, r"a = /'\//; // b", r#"a = ""; « b»"#),
            (Ruby, "/#/ # a", r#""" « a»"#),
        ]);
    }

    #[test]
    fn a_here_document_runs_to_its_word() {
        check(&[
            (
                Shell,
                "a <<EOF # b\n# c\nEOFX\n  EOF\n# d",
                "a <<EOF « b»\n\n\n\n« d»",
            ),
            (Ruby, "a(<<~'SQL')\n# b\nSQL\nc", "a(<<~\"\")\n\n\nc"),
            (Ruby, "1<<N\n# a", "1<<N\n« a»"),
            (C, "1<<BITS\n// a", "1<<BITS\n« a»"),
        ]);
    }
}
