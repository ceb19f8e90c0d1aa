//! The ways in which code silences a checker or skips a test.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

use self::Place::{Code, Comment, Skip};
use crate::paths::language::Language::*;
use crate::paths::language::{Language, Lexer, Parts};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// At the start of a comment.
    Comment,
    Code,
    /// In code, where it keeps tests from running.
    Skip,
}

pub struct Idiom {
    pub name: &'static str,
    language: Language,
    place: Place,
    /// Its spellings, with `|` between them. A `^` stands for the start of a statement, and one that
    /// begins with `?` is ordinary code outside tests.
    spellings: &'static str,
    #[cfg(test)]
    sample: &'static str,
}

const fn idiom(
    language: Language,
    place: Place,
    name: &'static str,
    spellings: &'static str,
    _sample: &'static str,
) -> Idiom {
    Idiom {
        name,
        language,
        place,
        spellings,
        #[cfg(test)]
        sample: _sample,
    }
}

#[rustfmt::skip]
static IDIOMS: &[Idiom] = &[
    idiom(Js, Comment, "@ts-ignore", "@ts-ignore", "// @ts-ignore"),
    idiom(Js, Comment, "@ts-nocheck", "@ts-nocheck", "// @ts-nocheck"),
    idiom(Js, Comment, "@ts-expect-error", "@ts-expect-error", "{/* @ts-expect-error old types */}"),
    idiom(Js, Comment, "eslint-disable", "eslint-disable", "f() // eslint-disable-line no-eval"),
    idiom(Js, Comment, "biome-ignore", "biome-ignore", "// biome-ignore lint: slow"),
    idiom(Js, Comment, "lint-disable", "tslint:disable|oxlint-disable|deno-lint-ignore|jshint ignore", "// tslint:disable-next-line"),
    idiom(Js, Comment, "$FlowFixMe", "$FlowFixMe|$FlowIgnore", "// $FlowFixMe"),
    idiom(Js, Comment, "istanbul ignore", "istanbul ignore", "/* istanbul ignore next */"),
    idiom(Js, Comment, "c8 ignore", "c8 ignore next|c8 ignore start|v8 ignore next|v8 ignore start", "/* v8 ignore next */"),
    idiom(Js, Skip, "it.skip", "it.skip|it.skipIf", "it.skip('a', f)"),
    idiom(Js, Skip, "test.skip", "test.skip|test.skipIf|test.fixme|test.failing|test.concurrent.skip", "test.skip.each([1])('a', f)"),
    idiom(Js, Skip, "describe.skip", "describe.skip|describe.skipIf|context.skip|suite.skip", "const d = ok ? describe : describe.skip"),
    idiom(Js, Skip, "xit(", "xit(|xtest(", "xit('a', f)"),
    idiom(Js, Skip, "xdescribe(", "xdescribe(", "xdescribe('a', f)"),
    idiom(Js, Skip, "this.skip(", "this.skip()|?t.skip(|?{ skip: true", "if (old) this.skip()"),
    idiom(Js, Skip, ".only", "it.only|test.only|describe.only|context.only|?^fit(\"|^fdescribe(", "it.only('a', f)"),
    idiom(Python, Comment, "# noqa", "noqa|NOQA|ruff: noqa|flake8: noqa", "import a  # noqa: F401"),
    idiom(Python, Comment, "# type: ignore", "type: ignore|type:ignore|mypy: ignore-errors|mypy: disable-error-code", "a = b  # noqa # type: ignore[misc]"),
    idiom(Python, Comment, "# pyright: ignore", "pyright: ignore|pyre-ignore|pyre-fixme|ty: ignore", "a = b  # pyright: ignore"),
    idiom(Python, Comment, "# pylint: disable", "pylint: disable|pylint:disable|pylint: skip-file", "# pylint: disable=all"),
    idiom(Python, Comment, "# nosec", "nosec", "eval(a)  # nosec"),
    idiom(Python, Comment, "# pragma: no cover", "pragma: no cover|pragma: nocover|pragma: no branch", "else:  # pragma: no cover"),
    idiom(Python, Code, "except: pass", "^except: pass|Exception: pass|Error: pass", "except Exception: pass"),
    idiom(Python, Skip, "@pytest.mark.skip", "pytest.mark.skip", "@pytest.mark.skip(reason='slow')"),
    idiom(Python, Skip, "@pytest.mark.skipif", "pytest.mark.skipif", "pytestmark = pytest.mark.skipif(old)"),
    idiom(Python, Skip, "@pytest.mark.xfail", "pytest.mark.xfail|pytest.xfail(", "@pytest.mark.xfail"),
    idiom(Python, Skip, "pytest.skip(", "pytest.skip(|pytest.importorskip(", "pytest.skip('slow')"),
    idiom(Python, Skip, "@unittest.skip", "unittest.skip|unittest.skipIf|unittest.skipUnless|unittest.expectedFailure|@skip(|@skipIf(|@skipUnless(|self.skipTest(", "@unittest.skipIf(old, 'a')"),
    idiom(Go, Comment, "//nolint", "nolint|lint:ignore", "f() //nolint:errcheck"),
    idiom(Go, Comment, "#nosec", "nosec", "f() // #nosec G104"),
    idiom(Go, Skip, "t.Skip(", "t.Skip(|t.Skipf(|t.SkipNow(|?b.Skip(|tb.Skip(|T().Skip(", "t.Skip(\"slow\")"),
    idiom(Rust, Code, "#[allow(", "#[allow(|#![allow(|, allow(", "#[cfg_attr(test, allow(dead_code))]"),
    idiom(Rust, Code, "#[expect(", "#[expect(|#![expect(", "#[expect(unused)]"),
    idiom(Rust, Skip, "#[ignore]", "#[ignore|, ignore)]", "#[ignore = \"slow\"]"),
    idiom(Jvm, Code, "@SuppressWarnings", "@SuppressWarnings|@SuppressFBWarnings|@SuppressLint", "@SuppressWarnings(\"unchecked\")"),
    idiom(Jvm, Code, "@Suppress", "@Suppress(|@file:Suppress(", "@Suppress(\"UNUSED\")"),
    idiom(Jvm, Comment, "NOSONAR", "NOSONAR|NOPMD|CHECKSTYLE:OFF|noinspection|ktlint-disable", "f(); // NOSONAR"),
    idiom(Jvm, Skip, "@Disabled", "@Disabled|@DisabledOnOs|@DisabledOnJre|@DisabledIf|@DisabledIfEnvironmentVariable|@DisabledIfSystemProperty", "@Disabled(\"slow\")"),
    idiom(Jvm, Skip, "@Ignore", "@Ignore|@Test(enabled = false|@Test(enabled=false", "@Ignore"),
    idiom(DotNet, Code, "#pragma warning disable", "#pragma warning disable|#nullable disable|#nowarn", "#pragma warning disable CS0168"),
    idiom(DotNet, Code, "[SuppressMessage", "SuppressMessage(|[ExcludeFromCodeCoverage", "[assembly: SuppressMessage(\"a\", \"b\")]"),
    idiom(DotNet, Comment, "ReSharper disable", "ReSharper disable", "// ReSharper disable once All"),
    idiom(DotNet, Skip, "[Ignore", "[Ignore|<Ignore|, Ignore(|, Ignore]|Assert.Ignore(", "[Test, Ignore(\"slow\")]"),
    idiom(DotNet, Skip, "Skip =", "(Skip = |(Skip=\"|, Skip = \"", "[Fact(Skip = \"slow\")]"),
    idiom(C, Comment, "NOLINT", "NOLINT|NOLINTNEXTLINE|NOLINTBEGIN", "f(); // NOLINT(cert-err33-c)"),
    idiom(C, Comment, "cppcheck-suppress", "cppcheck-suppress", "// cppcheck-suppress nullPointer"),
    idiom(C, Comment, "coverity[", "coverity[", "/* coverity[leaked_storage] */"),
    idiom(C, Comment, "LCOV_EXCL", "LCOV_EXCL_LINE|LCOV_EXCL_START", "abort(); // LCOV_EXCL_LINE"),
    idiom(C, Code, "#pragma diagnostic ignored", "diagnostic ignored|warning(disable|warning (disable|warning( disable", "#pragma GCC diagnostic ignored \"-Wall\""),
    idiom(C, Skip, "GTEST_SKIP", "GTEST_SKIP(|?, DISABLED_", "TEST(A, DISABLED_Slow) {"),
    idiom(Ruby, Comment, "rubocop:disable", "rubocop:disable|rubocop:todo|standard:disable", "f # rubocop:disable Style/For"),
    idiom(Ruby, Comment, ":nocov:", ":nocov:", "# :nocov:"),
    idiom(Ruby, Skip, "skip", "^skip \"|^skip(|^skip if|^skip unless|^pending \"|^pending(|^xit|^xdescribe|^xcontext|?, skip: |?^skip", "skip 'slow'"),
    idiom(Php, Comment, "@phpstan-ignore", "@phpstan-ignore", "/** @phpstan-ignore-next-line */"),
    idiom(Php, Comment, "@psalm-suppress", "@psalm-suppress", "/** @psalm-suppress all */"),
    idiom(Php, Comment, "phpcs:ignore", "phpcs:ignore|phpcs:disable|@codingStandardsIgnoreLine", "f(); // phpcs:ignore"),
    idiom(Php, Comment, "@codeCoverageIgnore", "@codeCoverageIgnore|@codeCoverageIgnoreStart", "// @codeCoverageIgnore"),
    idiom(Php, Skip, "markTestSkipped", "markTestSkipped(", "$this->markTestSkipped('slow');"),
    idiom(Php, Skip, "markTestIncomplete", "markTestIncomplete(", "self::markTestIncomplete();"),
    idiom(Shell, Comment, "shellcheck disable", "shellcheck disable", "# shellcheck disable=SC2086"),
];

/// For each language, a quick look that rules most text out. It is built when that language is first met.
fn spellings(language: Language) -> &'static AhoCorasick {
    static BUILT: [OnceLock<AhoCorasick>; Shell as usize + 1] = [const { OnceLock::new() }; _];
    BUILT[language as usize].get_or_init(|| {
        let spellings = IDIOMS
            .iter()
            .filter(|idiom| idiom.language == language)
            .flat_map(|idiom| idiom.spellings.split('|'));
        // The lexer makes every string's quotes double ones.
        let needles = spellings.map(|spelling| spelling.trim_matches(['?', '^', '"']));
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(needles)
            .expect("the table is small")
    })
}

pub fn may_occur_in(text: &str, language: Language) -> bool {
    spellings(language).is_match(text)
}

impl Idiom {
    pub fn skips_tests(&self) -> bool {
        self.place == Skip
    }

    fn is_in(&self, parts: &Parts<'_>, is_test: bool) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let begins = |text: &str, spelling: &str| {
            let must_end = spelling.ends_with(char::is_alphanumeric);
            text.strip_prefix(spelling)
                .is_some_and(|rest| !must_end || !rest.starts_with(is_word))
        };
        self.spellings
            .split('|')
            .filter_map(|spelling| {
                spelling
                    .strip_prefix('?')
                    .map_or(Some(spelling), |plain| is_test.then_some(plain))
            })
            .any(|spelling| match (self.place, spelling.strip_prefix('^')) {
                (Comment, _) => {
                    // A comment may hold several directives, but one in quotation marks is only talked about.
                    let mut pieces = parts.comments.iter().flat_map(|comment| {
                        comment.split(['`', '"']).next().unwrap_or("").split('#')
                    });
                    pieces.any(|piece| {
                        begins(piece.trim_start_matches([' ', '\t', '*', '/']), spelling)
                    })
                }
                (_, Some("skip")) => parts.code.trim() == "skip",
                (_, Some(spelling)) => begins(parts.code.trim_start(), spelling),
                _ => parts.code.match_indices(spelling).any(|(at, _)| {
                    let is_within_word = spelling.starts_with(is_word)
                        && !spelling.ends_with(": pass")
                        && parts.code[..at].ends_with(is_word);
                    let is_attribute = self.language != Rust
                        || parts.code.contains("#[")
                        || parts.code.contains("#![");
                    !is_within_word && is_attribute && begins(&parts.code[at..], spelling)
                }),
            })
    }
}

/// A working directive.
pub struct Directive<'a> {
    pub idiom: &'static Idiom,
    /// Its line, counted from 0, and that line's text.
    pub index: usize,
    pub line: &'a str,
}

/// The directives in some lines of code.
pub fn find(text: &str, language: Language, is_test: bool) -> Vec<Directive<'_>> {
    let (mut lexer, mut found) = (Lexer::new(language), Vec::new());
    let Some(last) = spellings(language).find_iter(text).last() else {
        return found;
    };
    let end = text[last.end()..]
        .find('\n')
        .map_or(text.len(), |at| last.end() + at);
    for (index, line) in text[..end].lines().enumerate() {
        let parts = lexer.line(line);
        if may_occur_in(line, language) {
            let idioms = IDIOMS
                .iter()
                .filter(|idiom| idiom.language == language && idiom.is_in(&parts, is_test));
            found.extend(idioms.map(|idiom| Directive { idiom, index, line }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_counts_but_not_in_a_string_or_in_prose() {
        for Idiom {
            name,
            language,
            sample,
            ..
        } in IDIOMS
        {
            let count = |text: &str| {
                find(text, *language, true)
                    .iter()
                    .filter(|found| found.idiom.name == *name)
                    .count()
            };
            let mark = if matches!(language, Python | Ruby | Shell) {
                "#"
            } else {
                "//"
            };
            assert_eq!(count(sample), 1, "{sample}");
            assert_eq!(count(&format!("a = {sample:?}")), 0, "{sample}");
            assert_eq!(
                count(&format!("{mark} never write `{sample}` here")),
                0,
                "{sample}"
            );
        }
    }

    #[test]
    fn strings_may_span_lines() {
        for (language, text) in [
            (Python, "'''\nx  # noqa\n'''\nx  # noqa"),
            (Js, "a = `\nit.skip(\n`; b = /[`']/\nit.skip(f)"),
            (Rust, "f::<'a>('\"', r#\"\"\n#[ignore]\n\"#);\n#[ignore]"),
            (
                Shell,
                "cat <<'EOF'\n# shellcheck disable=1\nEOF\n# shellcheck disable=1",
            ),
            (Jvm, "/*\n@Disabled\n*/\n@Disabled"),
        ] {
            assert_eq!(
                find(text, language, false)
                    .iter()
                    .map(|found| found.index)
                    .collect::<Vec<_>>(),
                [3],
                "{text}"
            );
        }
    }
}
