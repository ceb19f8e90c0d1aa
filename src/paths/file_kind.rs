//! What kind of file a path names, judged by whole names and never by parts of them.

use serde::{Deserialize, Serialize};

use super::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Src,
    Test,
    Config,
    Doc,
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
/// Below a source folder these are ordinary names.
const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "target", "coverage"];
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
const OUR_FILES: &[&str] = &["logbook.md", "events.jsonl", "annotations.jsonl"];
const CHANGELOGS: &[&str] = &[
    "changelog",
    "changes",
    "history",
    "news",
    "releases",
    "release-notes",
];
const DOC_NAMES: &[&str] = &[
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
const SAMPLE_FOLDERS: &[&str] = &["examples", "samples", "demo", "demos"];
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

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_lockfile(path: &str) -> bool {
    let name = name_of(path).to_ascii_lowercase();
    LOCKFILES.contains(&name.as_str())
        || LOCKFILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Such a file gains lines even in a revert.
pub fn is_changelog(path: &str) -> bool {
    let stem = name_of(path).split('.').next().unwrap_or_default();
    CHANGELOGS
        .iter()
        .any(|name| stem.eq_ignore_ascii_case(name))
        && Language::of(path).is_none()
}

pub fn is_sample(path: &str) -> bool {
    path.split('/')
        .rev()
        .skip(1)
        .any(|folder| SAMPLE_FOLDERS.contains(&folder))
}

impl FileKind {
    pub fn of(path: &str) -> Self {
        let lower = path.to_ascii_lowercase();
        let (name, folders) = (name_of(&lower), || lower.split('/').rev().skip(1));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_in = |names: &[&str]| folders().any(|folder| names.contains(&folder));
        let is_output = is_in(OUTPUT_FOLDERS) && !is_in(&["src", "lib", "internal", "pkg", "cmd"]);
        let is_marked = GENERATED_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
            || [".gen", ".generated", "_generated"]
                .iter()
                .any(|ending| stem.ends_with(ending));
        if is_in(GENERATED_FOLDERS)
            || is_output
            || is_marked
            || is_lockfile(path)
            || OUR_FILES.contains(&lower.as_str())
        {
            return Self::Gen;
        }
        let is_build_text = name == "cmakelists.txt"
            || name.starts_with("requirements")
            || is_in(&["requirements"]);
        let is_prose = DOC_EXTENSIONS.contains(&extension)
            || DOC_NAMES.contains(&stem)
            || is_changelog(path)
            || is_in(&["doc", "docs"]);
        if is_prose && !is_build_text && Language::of(path).is_none() {
            return Self::Doc;
        }
        let typed_stem = &name_of(path)[..stem.len()];
        let is_test = stem.starts_with("test_")
            || ["test", "tests", "conftest"].contains(&stem)
            || [
                "_test",
                "_tests",
                "_spec",
                "_unittest",
                ".test",
                ".spec",
                "-test",
            ]
            .iter()
            .any(|ending| stem.ends_with(ending))
            || ["Test", "Tests", "Spec"]
                .iter()
                .any(|ending| typed_stem.ends_with(ending));
        if is_test || is_in(TEST_FOLDERS) || folders().any(|folder| folder.ends_with(".tests")) {
            return Self::Test;
        }
        let is_config = CONFIG_EXTENSIONS.contains(&extension)
            || CONFIG_NAMES.contains(&name)
            || stem.ends_with(".config");
        if is_config || lower.starts_with('.') || name.starts_with('.') {
            Self::Config
        } else {
            Self::Src
        }
    }

    /// Whether it is what a program runs or is built by.
    pub fn is_core(self) -> bool {
        matches!(self, Self::Src | Self::Config)
    }

    pub fn is_scanned(self) -> bool {
        !matches!(self, Self::Doc | Self::Gen)
    }
}

#[cfg(test)]
mod tests {
    use super::FileKind::{self, *};

    #[test]
    fn whole_names_decide() {
        for (class, paths) in [
            (
                Src,
                "src/history.ts src/rebuild/a.rs src/build/a.rs flask/testing.py bin/run src/latest.py src/events.jsonl",
            ),
            (
                Test,
                "testing/a.py a/b_test.go a.spec.ts FooTest.java App.Tests/A.cs",
            ),
            (Doc, "History.md LICENSE docs/a.png"),
            (
                Config,
                "Cargo.toml .github/a.sh CMakeLists.txt jest.config.js",
            ),
            (
                Gen,
                "Cargo.lock pnpm-lock.yaml dist/a.js a/vendor/b.go events.jsonl",
            ),
        ] {
            paths
                .split(' ')
                .for_each(|path| assert_eq!(FileKind::of(path), class, "{path}"));
        }
    }
}
