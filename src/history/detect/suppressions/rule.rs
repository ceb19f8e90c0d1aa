//! What a suppression rule is, and how it is matched against a line.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::paths::language::{Language, LexedLine};

/// A spelling that begins with this mark is ordinary code outside test files.
const ONLY_IN_TESTS: char = '?';
/// After that, this mark ties a spelling to the start of a statement.
const STATEMENT_START: char = '^';

/// Where a rule's spellings count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SyntaxContext {
    /// At the start of a comment.
    Comment,
    Code,
    /// In code, where it keeps tests from running.
    TestSkip,
}

pub struct SuppressionRule {
    pub name: &'static str,
    context: SyntaxContext,
    /// They are matched against code in which the lexer has made every string `""`.
    spellings: &'static [&'static str],
    #[cfg(test)]
    pub sample: &'static str,
}

type Spellings = &'static [&'static str];

pub const fn in_comment(
    name: &'static str,
    spellings: Spellings,
    sample: &'static str,
) -> SuppressionRule {
    SuppressionRule::new(SyntaxContext::Comment, name, spellings, sample)
}

pub const fn in_code(
    name: &'static str,
    spellings: Spellings,
    sample: &'static str,
) -> SuppressionRule {
    SuppressionRule::new(SyntaxContext::Code, name, spellings, sample)
}

pub const fn test_skip(
    name: &'static str,
    spellings: Spellings,
    sample: &'static str,
) -> SuppressionRule {
    SuppressionRule::new(SyntaxContext::TestSkip, name, spellings, sample)
}

/// The rules of one language.
pub struct RuleSet {
    pub rules: &'static [SuppressionRule],
    prefilter: OnceLock<AhoCorasick>,
}

impl RuleSet {
    pub const fn new(rules: &'static [SuppressionRule]) -> Self {
        Self {
            rules,
            prefilter: OnceLock::new(),
        }
    }

    /// A quick search that rules out most text. It is built when its language is first met.
    pub fn prefilter(&self) -> &AhoCorasick {
        self.prefilter.get_or_init(|| {
            // The raw text may have any kind of quotation mark where a spelling has `"`.
            let needles = self
                .rules
                .iter()
                .flat_map(|rule| rule.spellings)
                .map(|spelling| spelling.trim_matches([ONLY_IN_TESTS, STATEMENT_START, '"']));
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(needles)
                .expect("the table is small")
        })
    }

    pub fn may_match(&self, text: &str) -> bool {
        self.prefilter().is_match(text)
    }
}

/// What the rules need to know about the file that a line is from.
#[derive(Clone, Copy)]
pub struct SourceFile {
    pub language: Language,
    pub is_test: bool,
}

impl SuppressionRule {
    const fn new(
        context: SyntaxContext,
        name: &'static str,
        spellings: Spellings,
        _sample: &'static str,
    ) -> Self {
        Self {
            name,
            context,
            spellings,
            #[cfg(test)]
            sample: _sample,
        }
    }

    pub fn skips_tests(&self) -> bool {
        self.context == SyntaxContext::TestSkip
    }

    pub fn matches(&self, line: &LexedLine<'_>, file: SourceFile) -> bool {
        self.spellings
            .iter()
            .any(|marked| match marked.strip_prefix(ONLY_IN_TESTS) {
                Some(spelling) => {
                    file.is_test && self.spelling_matches(spelling, line, file.language)
                }
                None => self.spelling_matches(marked, line, file.language),
            })
    }

    fn spelling_matches(&self, spelling: &str, line: &LexedLine<'_>, language: Language) -> bool {
        if self.context == SyntaxContext::Comment {
            return line
                .comments
                .iter()
                .any(|comment| comment_has(comment, spelling));
        }
        match spelling.strip_prefix(STATEMENT_START) {
            // Ruby's bare `skip` has to be the whole statement, or `skip = 3` would count.
            Some("skip") => line.code.trim() == "skip",
            Some(start) => starts_with_word(line.code.trim_start(), start),
            // In Rust, a spelling such as `, allow(` means something only inside `cfg_attr`.
            // Elsewhere it is an argument of a function, or of a derived trait's attribute.
            None if language == Language::Rust && spelling.starts_with(',') => {
                line.code.contains("[cfg_attr(") && code_has(&line.code, spelling)
            }
            None => code_has(&line.code, spelling),
        }
    }
}

fn comment_has(comment: &str, spelling: &str) -> bool {
    // A directive in quotation marks is only talked about.
    let unquoted = comment.split(['`', '"']).next().unwrap_or_default();
    // One comment may hold several directives, as in `# noqa # type: ignore`.
    unquoted
        .split('#')
        .map(|piece| piece.trim_start_matches([' ', '\t', '*', '/']))
        .any(|piece| starts_with_word(piece, spelling))
}

fn code_has(code: &str, spelling: &str) -> bool {
    // `Error: pass` is meant to match the end of a name, such as `KeyError`.
    let must_start_word = spelling.starts_with(is_word_char) && !spelling.ends_with(": pass");
    code.match_indices(spelling).any(|(start, _)| {
        let is_inside_word = must_start_word && code[..start].ends_with(is_word_char);
        !is_inside_word && starts_with_word(&code[start..], spelling)
    })
}

/// Like `starts_with`, but `it.skip` does not match `it.skipped`.
fn starts_with_word(text: &str, spelling: &str) -> bool {
    let Some(rest) = text.strip_prefix(spelling) else {
        return false;
    };
    let word_goes_on = spelling.ends_with(char::is_alphanumeric) && rest.starts_with(is_word_char);
    !word_goes_on
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
