//! Just enough of each language to tell code from comments and strings.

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
const INTERPRETERS: &[(Language, &str)] = &[
    (Python, "python"),
    (Js, "node"),
    (Ruby, "ruby"),
    (Php, "php"),
    (Shell, "sh"),
];

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        EXTENSIONS
            .iter()
            .find(|(_, known)| {
                known
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(extension))
            })
            .map(|(language, _)| *language)
    }

    /// By its name, or else by its `#!` line.
    pub fn of_file(path: &str, contents: &str) -> Option<Self> {
        let by_interpreter = |line: &str| {
            INTERPRETERS
                .iter()
                .find(|(_, name)| line.contains(name))
                .map(|(language, _)| *language)
        };
        Self::of(path).or_else(|| by_interpreter(contents.strip_prefix("#!")?.lines().next()?))
    }

    fn has_hash_comments(self) -> bool {
        matches!(self, Python | Ruby | Shell | Php)
    }

    fn has_slash_comments(self) -> bool {
        !matches!(self, Python | Ruby | Shell)
    }
}

/// One line, taken apart.
#[derive(Default)]
pub struct Parts<'a> {
    /// With each string as `""`.
    pub code: String,
    /// The comments that begin on it, without their opening marks.
    pub comments: Vec<&'a str>,
}

/// What is open at the end of a line.
enum Open {
    Comment,
    Text { closing: String, has_escapes: bool },
    HereDocument(String),
}

pub struct Lexer {
    language: Language,
    open: Option<Open>,
}

impl Lexer {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            open: None,
        }
    }

    pub fn line<'a>(&mut self, line: &'a str) -> Parts<'a> {
        let (mut parts, mut rest, mut here_document) = (Parts::default(), line, None);
        while let Some(code) = self.past_open(rest) {
            let at = code
                .bytes()
                .position(|byte| matches!(byte, b'"' | b'\'' | b'`' | b'/' | b'#' | b'<'))
                .unwrap_or(code.len());
            parts.code.push_str(&code[..at]);
            rest = &code[at..];
            if rest.is_empty() {
                break;
            }
            if let Some(comment) = self.line_comment(rest, &parts.code) {
                parts.comments.push(comment);
                break;
            }
            here_document = here_document.or_else(|| self.here_document(rest));
            let taken = if self.language.has_slash_comments() && rest.starts_with("/*") {
                parts
                    .comments
                    .push(rest[2..].split("*/").next().unwrap_or_default());
                self.open = Some(Open::Comment);
                2
            } else if let Some(length) = self.string(rest, &parts.code) {
                parts.code.push_str("\"\"");
                length
            } else {
                parts.code.push_str(&rest[..1]);
                1
            };
            rest = &rest[taken..];
        }
        self.open = self.open.take().or(here_document);
        parts
    }

    /// What follows the end of the open comment or string, if it ends on this line.
    fn past_open<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let end = match &self.open {
            None => 0,
            Some(Open::Comment) => text.find("*/")? + 2,
            Some(Open::Text {
                closing,
                has_escapes,
            }) => find_closing(text, closing, *has_escapes)?,
            Some(Open::HereDocument(word)) => text
                .trim_start()
                .strip_prefix(word)
                .filter(|rest| !rest.starts_with(char::is_alphanumeric))
                .map(|_| text.len())?,
        };
        self.open = None;
        Some(&text[end..])
    }

    fn line_comment<'a>(&self, rest: &'a str, before: &str) -> Option<&'a str> {
        let is_code = match self.language {
            Shell => before.ends_with(|c: char| !c.is_whitespace()),
            Php => rest.starts_with("#["),
            _ => false,
        };
        let by_hash = rest
            .strip_prefix('#')
            .filter(|_| self.language.has_hash_comments() && !is_code);
        by_hash.or(rest
            .strip_prefix("//")
            .filter(|_| self.language.has_slash_comments()))
    }

    fn here_document(&self, rest: &str) -> Option<Open> {
        let word = rest
            .strip_prefix("<<")
            .filter(|_| matches!(self.language, Shell | Ruby | Php))?;
        let word = word.trim_start_matches(['<', '-', '~', '\'', '"']);
        let word = &word[..word
            .find(|c: char| !c.is_ascii_uppercase() && c != '_')
            .unwrap_or(word.len())];
        (word.len() > 1).then(|| Open::HereDocument(word.to_owned()))
    }

    /// If a string or a pattern begins here: how much to skip. One that may span lines is left open.
    fn string(&mut self, rest: &str, before: &str) -> Option<usize> {
        let (language, quote) = (self.language, &rest[..1]);
        let mut open = |closing: String, has_escapes, length| {
            self.open = Some(Open::Text {
                closing,
                has_escapes,
            });
            Some(length)
        };
        let is_triple =
            rest.starts_with("\"\"\"") || (language == Python && rest.starts_with("'''"));
        match (language, quote) {
            (Python | Jvm | DotNet, _) if is_triple => open(quote.repeat(3), language == Python, 3),
            (Js | Go, "`") => open("`".to_owned(), language == Js, 1),
            (Rust, "\"") => {
                let prefix = before.trim_end_matches('#');
                let hashes = &before[prefix.len()..];
                if prefix.ends_with('r') {
                    open(format!("\"{hashes}"), false, 1)
                } else {
                    open("\"".to_owned(), true, 1)
                }
            }
            (DotNet, "\"") if before.ends_with('@') => open("\"".to_owned(), false, 1),
            (C, "\"") if before.ends_with('R') => {
                open(format!("){}\"", rest[1..].split_once('(')?.0), false, 1)
            }
            // A lifetime has no closing quote.
            (Rust, "'") => find_closing(&rest[1..], quote, true)
                .filter(|&end| rest[1..].starts_with('\\') || rest[1..=end].chars().count() == 2)
                .map(|end| end + 1),
            (Js | Ruby, "/")
                if before
                    .trim_end()
                    .chars()
                    .next_back()
                    .is_some_and(|c| !"(,=:[!&|?;~".contains(c)) =>
            {
                None
            }
            (Js | Ruby, "/") | (_, "\"" | "'") => Some(find_closing(&rest[1..], quote, true)? + 1),
            _ => None,
        }
    }
}

/// Where `closing` ends.
fn find_closing(text: &str, closing: &str, has_escapes: bool) -> Option<usize> {
    let is_escaped = |at: usize| {
        has_escapes
            && text[..at]
                .bytes()
                .rev()
                .take_while(|&byte| byte == b'\\')
                .count()
                % 2
                == 1
    };
    text.match_indices(closing)
        .find(|&(at, _)| !is_escaped(at))
        .map(|(at, _)| at + closing.len())
}
