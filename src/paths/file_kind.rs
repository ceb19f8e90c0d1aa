//! What kind of file a path names. Whole names decide, so `rebuild/` is no build folder.

use serde::{Deserialize, Serialize};

use super::language::Language;
use super::{file_name, folder_names};

/// From the kind that says most about a change to the one that says least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Src,
    Test,
    Config,
    Doc,
    /// Generated or vendored: nobody in this project wrote it.
    Gen,
}

const GENERATED_FOLDERS: &[&str] = &[
    "node_modules",
    "vendor",
    "vendored",
    "third_party",
    "third-party",
    "generated",
    "__generated__",
    "__snapshots__",
    ".ctxlog",
    ".logbook",
    ".yarn",
];
/// These hold a build's output, unless the path also has one of the source folders.
const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "target", "coverage"];
const SOURCE_FOLDERS: &[&str] = &["src", "lib", "internal", "pkg", "cmd"];
const LOCKFILES: &[&str] = &[
    "go.sum",
    "npm-shrinkwrap.json",
    "package.resolved",
    "gradle.lockfile",
];
const LOCKFILE_ENDINGS: &[&str] = &[".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json"];
const GENERATED_ENDINGS: &[&str] = &[
    ".map",
    ".snap",
    ".min.js",
    ".min.css",
    ".pb.go",
    "_pb2.py",
    ".designer.cs",
    "snapshot.json",
];
const GENERATED_STEM_ENDINGS: &[&str] = &[".gen", ".generated", "_generated"];
/// What `ctxlog history` writes. These count only at the repository's top.
const OUR_FILES: &[&str] = &["logbook.md", "events.jsonl", "annotations.jsonl"];

const CHANGELOG_STEMS: &[&str] = &[
    "changelog",
    "changes",
    "history",
    "news",
    "releases",
    "release-notes",
];
/// Folders in which each change leaves a note for the next release.
const CHANGELOG_FOLDERS: &[&str] = &[
    ".changes",
    ".changeset",
    "changelog",
    "changelog.d",
    "changelog_unreleased",
    "changelogs",
    "newsfragments",
    "release-notes",
    "releasenotes",
    "relnotes",
];
/// Lists of people, and of the words that a spelling checker allows.
const LIST_STEMS: &[&str] = &[
    "authors",
    "contributors",
    "credits",
    "cspell",
    "mailmap",
    "spelling_wordlist",
    "thanks",
    "wordlist",
];
const DOC_STEMS: &[&str] = &[
    "readme",
    "license",
    "licence",
    "copying",
    "authors",
    "contributors",
    "notice",
    "todo",
];
const DOC_EXTENSIONS: &[&str] = &["md", "mdx", "markdown", "rst", "adoc", "rdoc", "txt", "1"];
const DOC_FOLDERS: &[&str] = &["doc", "docs"];

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testing",
    "testsuite",
    "testdata",
    "spec",
    "specs",
    "__tests__",
    "e2e",
    "fixtures",
];
const TEST_STEMS: &[&str] = &["test", "tests", "conftest"];
const TEST_STEM_ENDINGS: &[&str] = &[
    "_test",
    "_tests",
    "_spec",
    "_unittest",
    ".test",
    ".spec",
    "-test",
];
/// These need their capital, or `latest.py` would be a test.
const TEST_CLASS_ENDINGS: &[&str] = &["Test", "Tests", "Spec"];

/// Examples, and the copies of other projects that C and C++ projects keep.
const SAMPLE_FOLDERS: &[&str] = &[
    "examples",
    "samples",
    "demo",
    "demos",
    "googletest",
    "gtest",
    "catch2",
];
/// Below a source folder these are ordinary names, as in `src/main/java/com/example`.
const OUTER_SAMPLE_FOLDERS: &[&str] = &["example", "sample", "external"];

const CONFIG_EXTENSIONS: &[&str] = &[
    "json",
    "yml",
    "yaml",
    "toml",
    "ini",
    "cfg",
    "conf",
    "xml",
    "properties",
    "gradle",
    "csproj",
    "gemspec",
    "mod",
    "in",
    "cmake",
    "txt",
];
const CONFIG_NAMES: &[&str] = &["makefile", "dockerfile", "gemfile", "rakefile", "justfile"];

impl FileKind {
    pub fn of(path: &str) -> Self {
        let lowercase = path.to_ascii_lowercase();
        let path = SplitPath::new(path, &lowercase);
        if path.is_generated() {
            Self::Gen
        } else if path.is_doc() {
            Self::Doc
        } else if path.is_test() {
            Self::Test
        } else if path.is_config() {
            Self::Config
        } else {
            Self::Src
        }
    }

    /// Whether it is what a program runs or is built by.
    pub fn is_core(self) -> bool {
        matches!(self, Self::Src | Self::Config)
    }

    /// Whether it is searched for suppressions and assertions.
    pub fn is_scanned(self) -> bool {
        !matches!(self, Self::Doc | Self::Gen)
    }
}

/// `History.md` is one, but `history.ts` is code.
pub fn is_changelog(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    is_among(stem, CHANGELOG_STEMS) && Language::of(path).is_none()
}

/// Whether a file only keeps track of changes that are made elsewhere, and so says nothing of them.
pub fn is_bookkeeping(path: &str) -> bool {
    let name = file_name(path).trim_start_matches('.');
    let stem = name.split('.').next().unwrap_or_default();
    let is_listed = is_among(stem, LIST_STEMS)
        || folder_names(path).any(|folder| is_among(folder, CHANGELOG_FOLDERS));
    is_changelog(path) || (is_listed && Language::of(path).is_none())
}

fn is_among(name: &str, known: &[&str]) -> bool {
    known.iter().any(|other| name.eq_ignore_ascii_case(other))
}

/// Whether a file lies beside the project's own code, and says little about it.
pub fn is_sample(path: &str) -> bool {
    let mut is_in_outer_sample = false;
    // The nearest folder comes first, so a source folder overrules the names seen before it.
    for folder in folder_names(path) {
        if SAMPLE_FOLDERS.contains(&folder) {
            return true;
        }
        if OUTER_SAMPLE_FOLDERS.contains(&folder) {
            is_in_outer_sample = true;
        } else if SOURCE_FOLDERS.contains(&folder) {
            is_in_outer_sample = false;
        }
    }
    is_in_outer_sample
}

fn ends_with_any(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}

/// A path, and its parts in lower case.
struct SplitPath<'a> {
    as_written: &'a str,
    lowercase: &'a str,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> SplitPath<'a> {
    fn new(as_written: &'a str, lowercase: &'a str) -> Self {
        let name = file_name(lowercase);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self {
            as_written,
            lowercase,
            name,
            stem,
            extension,
        }
    }

    fn is_in(&self, folders: &[&str]) -> bool {
        folder_names(self.lowercase).any(|folder| folders.contains(&folder))
    }

    fn is_generated(&self) -> bool {
        self.is_in(GENERATED_FOLDERS)
            || (self.is_in(OUTPUT_FOLDERS) && !self.is_in(SOURCE_FOLDERS))
            || ends_with_any(self.name, GENERATED_ENDINGS)
            || ends_with_any(self.stem, GENERATED_STEM_ENDINGS)
            || LOCKFILES.contains(&self.name)
            || ends_with_any(self.name, LOCKFILE_ENDINGS)
            || OUR_FILES.contains(&self.lowercase)
    }

    fn is_doc(&self) -> bool {
        let looks_like_prose = DOC_EXTENSIONS.contains(&self.extension)
            || DOC_STEMS.contains(&self.stem)
            || is_changelog(self.as_written)
            || self.is_in(DOC_FOLDERS);
        looks_like_prose && !self.is_build_text() && Language::of(self.as_written).is_none()
    }

    /// These end in `.txt`, but a build reads them.
    fn is_build_text(&self) -> bool {
        self.name == "cmakelists.txt"
            || self.name.starts_with("requirements")
            || self.is_in(&["requirements"])
    }

    fn is_test(&self) -> bool {
        let stem_as_written = &file_name(self.as_written)[..self.stem.len()];
        self.stem.starts_with("test_")
            || TEST_STEMS.contains(&self.stem)
            || ends_with_any(self.stem, TEST_STEM_ENDINGS)
            || ends_with_any(stem_as_written, TEST_CLASS_ENDINGS)
            || self.is_in(TEST_FOLDERS)
            || folder_names(self.lowercase).any(|folder| folder.ends_with(".tests"))
    }

    fn is_config(&self) -> bool {
        let is_hidden = self.lowercase.starts_with('.') || self.name.starts_with('.');
        is_hidden
            || CONFIG_EXTENSIONS.contains(&self.extension)
            || CONFIG_NAMES.contains(&self.name)
            || self.stem.ends_with(".config")
    }
}

#[cfg(test)]
mod tests {
    use super::FileKind::{Config, Doc, Gen, Src, Test};
    use super::*;

    #[test]
    fn whole_names_decide() {
        let cases = [
            (
                Src,
                "src/history.ts src/rebuild/a.rs src/build/a.rs flask/testing.py",
            ),
            (Src, "bin/run src/latest.py src/events.jsonl docs/conf.py"),
            (
                Test,
                "testing/a.py a/b_test.go a.spec.ts FooTest.java App.Tests/A.cs",
            ),
            (
                Doc,
                "History.md LICENSE docs/a.png tests/README.md notes.txt",
            ),
            (
                Config,
                "Cargo.toml .github/a.sh CMakeLists.txt jest.config.js",
            ),
            (Config, "Makefile requirements/dev.txt"),
            (
                Gen,
                "Cargo.lock pnpm-lock.yaml dist/a.js a/vendor/b.go events.jsonl",
            ),
            (Gen, "api.pb.go schema.generated.ts"),
        ];
        for (kind, paths) in cases {
            for path in paths.split(' ') {
                assert_eq!(FileKind::of(path), kind, "{path}");
            }
        }
    }

    #[test]
    fn samples_are_known_by_their_folders() {
        let cases = [
            ("example/a.py", true),
            ("sample/src/a.kt", true),
            ("packages/ui/example/a.js", true),
            ("a/samples/b/c.js", true),
            ("src/examples/a.rs", true),
            ("external/zlib/a.c", true),
            ("src/main/java/com/example/App.java", false),
            ("app/src/sample/a.kt", false),
            ("src/external/x.c", false),
            ("example.py", false),
            ("src/demo", false),
            ("sampler/a.py", false),
        ];
        for (path, expected) in cases {
            assert_eq!(is_sample(path), expected, "{path}");
        }
    }
}
