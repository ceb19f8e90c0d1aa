//! The ways in which each language silences a checker or skips a test.
//!
//! A rule has a name, its spellings and a sample that the tests check. The name is shown to users
//! and stored in `events.jsonl`. After changing a rule, raise `facts::CACHE_VERSION`.
//!
//! Programs have their own `skip`, `only` and `Ignore`. So a way to skip a test counts outside test
//! files only if it is written there as nothing but a test would be.

use super::rule::{RuleSet, in_code, in_comment, test_skip};
use crate::paths::language::Language;

pub fn for_language(language: Language) -> &'static RuleSet {
    match language {
        Language::Js => &JS,
        Language::Python => &PYTHON,
        Language::Go => &GO,
        Language::Rust => &RUST,
        Language::Jvm => &JVM,
        Language::DotNet => &DOT_NET,
        Language::C => &C,
        Language::Ruby => &RUBY,
        Language::Php => &PHP,
        Language::Shell => &SHELL,
    }
}

static JS: RuleSet = RuleSet::new(&[
    in_comment("@ts-ignore", &["@ts-ignore"], "// @ts-ignore"),
    in_comment("@ts-nocheck", &["@ts-nocheck"], "// @ts-nocheck"),
    in_comment(
        "@ts-expect-error",
        &["@ts-expect-error"],
        "{/* @ts-expect-error old types */}",
    ),
    in_comment(
        "eslint-disable",
        &["eslint-disable"],
        "f() // eslint-disable-line no-eval",
    ),
    in_comment(
        "biome-ignore",
        &["biome-ignore"],
        "// biome-ignore lint: slow",
    ),
    in_comment(
        "lint-disable",
        &[
            "tslint:disable",
            "oxlint-disable",
            "deno-lint-ignore",
            "jshint ignore",
        ],
        "// tslint:disable-next-line",
    ),
    in_comment(
        "$FlowFixMe",
        &["$FlowFixMe", "$FlowIgnore"],
        "// $FlowFixMe",
    ),
    in_comment(
        "istanbul ignore",
        &["istanbul ignore"],
        "/* istanbul ignore next */",
    ),
    in_comment(
        "c8 ignore",
        &[
            "c8 ignore next",
            "c8 ignore start",
            "v8 ignore next",
            "v8 ignore start",
        ],
        "/* v8 ignore next */",
    ),
    test_skip(
        "it.skip",
        &["?it.skip", "it.skip(\"", "it.skipIf"],
        "it.skip('a', f)",
    ),
    test_skip(
        "test.skip",
        &[
            "?test.skip",
            "^test.skip(",
            "test.skipIf",
            "?test.fixme",
            "?test.failing",
            "test.concurrent.skip",
        ],
        "test.skip.each([1])('a', f)",
    ),
    test_skip(
        "describe.skip",
        &[
            "describe.skip",
            "describe.skipIf",
            "?context.skip",
            "?suite.skip",
        ],
        "const d = ok ? describe : describe.skip",
    ),
    test_skip(
        "xit(",
        &["?xit(", "?xtest(", "^xit(\"", "^xtest(\""],
        "xit('a', f)",
    ),
    test_skip("xdescribe(", &["xdescribe("], "xdescribe('a', f)"),
    test_skip(
        "this.skip(",
        &["?this.skip()", "?t.skip(", "?{ skip: true"],
        "if (old) this.skip()",
    ),
    test_skip(
        ".only",
        &[
            "?it.only",
            "^it.only(",
            "?test.only",
            "^test.only(",
            "describe.only",
            "?context.only",
            "?^fit(\"",
            "^fdescribe(",
        ],
        "it.only('a', f)",
    ),
]);

static PYTHON: RuleSet = RuleSet::new(&[
    in_comment(
        "# noqa",
        &["noqa", "NOQA", "ruff: noqa", "flake8: noqa"],
        "import a  # noqa: F401",
    ),
    in_comment(
        "# type: ignore",
        &[
            "type: ignore",
            "type:ignore",
            "mypy: ignore-errors",
            "mypy: disable-error-code",
        ],
        "a = b  # noqa # type: ignore[misc]",
    ),
    in_comment(
        "# pyright: ignore",
        &["pyright: ignore", "pyre-ignore", "pyre-fixme", "ty: ignore"],
        "a = b  # pyright: ignore",
    ),
    in_comment(
        "# pylint: disable",
        &["pylint: disable", "pylint:disable", "pylint: skip-file"],
        "# pylint: disable=all",
    ),
    in_comment("# nosec", &["nosec"], "eval(a)  # nosec"),
    in_comment(
        "# pragma: no cover",
        &["pragma: no cover", "pragma: nocover", "pragma: no branch"],
        "else:  # pragma: no cover",
    ),
    in_code(
        "except: pass",
        &["^except: pass", "Exception: pass", "Error: pass"],
        "except Exception: pass",
    ),
    test_skip(
        "@pytest.mark.skip",
        &["pytest.mark.skip"],
        "@pytest.mark.skip(reason='slow')",
    ),
    test_skip(
        "@pytest.mark.skipif",
        &["pytest.mark.skipif"],
        "pytestmark = pytest.mark.skipif(old)",
    ),
    test_skip(
        "@pytest.mark.xfail",
        &["pytest.mark.xfail", "pytest.xfail("],
        "@pytest.mark.xfail",
    ),
    test_skip(
        "pytest.skip(",
        &["pytest.skip(", "pytest.importorskip("],
        "pytest.skip('slow')",
    ),
    test_skip(
        "@unittest.skip",
        &[
            "unittest.skip",
            "unittest.skipIf",
            "unittest.skipUnless",
            "unittest.expectedFailure",
            "?@skip(",
            "@skipIf(",
            "@skipUnless(",
            "self.skipTest(",
        ],
        "@unittest.skipIf(old, 'a')",
    ),
]);

static GO: RuleSet = RuleSet::new(&[
    in_comment(
        "//nolint",
        &["nolint", "lint:ignore"],
        "f() //nolint:errcheck",
    ),
    in_comment("#nosec", &["nosec"], "f() // #nosec G104"),
    test_skip(
        "t.Skip(",
        &[
            "?t.Skip(",
            "t.Skipf(",
            "t.SkipNow(",
            "?b.Skip(",
            "?tb.Skip(",
            "T().Skip(",
        ],
        "t.Skip(\"slow\")",
    ),
]);

static RUST: RuleSet = RuleSet::new(&[
    in_code(
        "#[allow(",
        &["#[allow(", "#![allow(", ", allow("],
        "#[cfg_attr(test, allow(dead_code))]",
    ),
    in_code(
        "#[expect(",
        &["#[expect(", "#![expect("],
        "#[expect(unused)]",
    ),
    test_skip(
        "#[ignore]",
        &[
            "#[ignore]",
            "#[ignore =",
            "#[ignore=",
            ", ignore)]",
            ", ignore =",
        ],
        "#[ignore = \"slow\"]",
    ),
]);

static JVM: RuleSet = RuleSet::new(&[
    in_code(
        "@SuppressWarnings",
        &["@SuppressWarnings", "@SuppressFBWarnings", "@SuppressLint"],
        "@SuppressWarnings(\"unchecked\")",
    ),
    in_code(
        "@Suppress",
        &["@Suppress(", "@file:Suppress("],
        "@Suppress(\"UNUSED\")",
    ),
    in_comment(
        "NOSONAR",
        &[
            "NOSONAR",
            "NOPMD",
            "CHECKSTYLE:OFF",
            "noinspection",
            "ktlint-disable",
        ],
        "f(); // NOSONAR",
    ),
    test_skip(
        "@Disabled",
        &[
            "?@Disabled",
            "@DisabledOnOs",
            "@DisabledOnJre",
            "@DisabledIf",
            "@DisabledIfEnvironmentVariable",
            "@DisabledIfSystemProperty",
        ],
        "@Disabled(\"slow\")",
    ),
    test_skip(
        "@Ignore",
        &["?@Ignore", "@Test(enabled = false", "@Test(enabled=false"],
        "@Ignore",
    ),
]);

static DOT_NET: RuleSet = RuleSet::new(&[
    in_code(
        "#pragma warning disable",
        &["#pragma warning disable", "#nullable disable", "#nowarn"],
        "#pragma warning disable CS0168",
    ),
    in_code(
        "[SuppressMessage",
        &["SuppressMessage(", "[ExcludeFromCodeCoverage"],
        "[assembly: SuppressMessage(\"a\", \"b\")]",
    ),
    in_comment(
        "ReSharper disable",
        &["ReSharper disable"],
        "// ReSharper disable once All",
    ),
    test_skip(
        "[Ignore",
        &[
            "?[Ignore",
            "?<Ignore",
            "?, Ignore(",
            "?, Ignore]",
            "Assert.Ignore(",
        ],
        "[Test, Ignore(\"slow\")]",
    ),
    test_skip(
        "Skip =",
        &[
            "?(Skip = ",
            "?(Skip=\"",
            "?, Skip = \"",
            "[Fact(Skip",
            "[Theory(Skip",
        ],
        "[Fact(Skip = \"slow\")]",
    ),
]);

static C: RuleSet = RuleSet::new(&[
    in_comment(
        "NOLINT",
        &["NOLINT", "NOLINTNEXTLINE", "NOLINTBEGIN"],
        "f(); // NOLINT(cert-err33-c)",
    ),
    in_comment(
        "cppcheck-suppress",
        &["cppcheck-suppress"],
        "// cppcheck-suppress nullPointer",
    ),
    in_comment(
        "coverity[",
        &["coverity["],
        "/* coverity[leaked_storage] */",
    ),
    in_comment(
        "LCOV_EXCL",
        &["LCOV_EXCL_LINE", "LCOV_EXCL_START"],
        "abort(); // LCOV_EXCL_LINE",
    ),
    in_code(
        "#pragma diagnostic ignored",
        &[
            "diagnostic ignored",
            "warning(disable",
            "warning (disable",
            "warning( disable",
        ],
        "#pragma GCC diagnostic ignored \"-Wall\"",
    ),
    test_skip(
        "GTEST_SKIP",
        &["GTEST_SKIP(", "?, DISABLED_"],
        "TEST(A, DISABLED_Slow) {",
    ),
]);

static RUBY: RuleSet = RuleSet::new(&[
    in_comment(
        "rubocop:disable",
        &["rubocop:disable", "rubocop:todo", "standard:disable"],
        "f # rubocop:disable Style/For",
    ),
    in_comment(":nocov:", &[":nocov:"], "# :nocov:"),
    test_skip(
        "skip",
        &[
            "?^skip \"",
            "?^skip(",
            "?^skip if",
            "?^skip unless",
            "?^pending \"",
            "?^pending(",
            "?^xit",
            "^xdescribe",
            "^xcontext",
            "?, skip: ",
            "?^skip",
        ],
        "skip 'slow'",
    ),
]);

static PHP: RuleSet = RuleSet::new(&[
    in_comment(
        "@phpstan-ignore",
        &["@phpstan-ignore"],
        "/** @phpstan-ignore-next-line */",
    ),
    in_comment(
        "@psalm-suppress",
        &["@psalm-suppress"],
        "/** @psalm-suppress all */",
    ),
    in_comment(
        "phpcs:ignore",
        &[
            "phpcs:ignore",
            "phpcs:disable",
            "@codingStandardsIgnoreLine",
        ],
        "f(); // phpcs:ignore",
    ),
    in_comment(
        "@codeCoverageIgnore",
        &["@codeCoverageIgnore", "@codeCoverageIgnoreStart"],
        "// @codeCoverageIgnore",
    ),
    test_skip(
        "markTestSkipped",
        &["markTestSkipped("],
        "$this->markTestSkipped('slow');",
    ),
    test_skip(
        "markTestIncomplete",
        &["markTestIncomplete("],
        "self::markTestIncomplete();",
    ),
]);

static SHELL: RuleSet = RuleSet::new(&[in_comment(
    "shellcheck disable",
    &["shellcheck disable"],
    "# shellcheck disable=SC2086",
)]);
