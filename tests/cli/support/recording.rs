//! A record of commands and what they printed, to compare with a snapshot.

use std::process::Command;

use crate::support::sandbox::{BINARY, Finish, Output, Sandbox};

/// What differs from run to run, as patterns and their replacements.
///
/// Fixtures are dated in 2004 or five hours back, so that their dates and ages stay in the
/// snapshots. `(?-u)` spares an unoptimised build the cost of Unicode's classes.
pub const FILTERS: &[(&str, &str)] = &[
    (r"(?-u)\[TODAY\]T\d\d:\d\d:\d\dZ", "[NOW]"),
    // Seconds since 1970, from the end of 2023 on.
    (
        r#"(?-u)"(ts|created|expires|since|last|time|at)":(1[7-9]|[2-9]\d)\d{8}\b"#,
        r#""$1":[NOW]"#,
    ),
    (r"(?-u)\b\d+[sm] ago", "[MOMENTS] ago"),
    (r"(?-u)\b[2-9]\dy\b", "[YEARS]"),
    // These hash the repository's path, or the day of an annotation.
    (r"(?-u)\bquery [0-9a-f]{12}\b", "query [HASH]"),
    (r"(?-u)\b(\d+)-[0-9a-f]{24}\b", "$1-[HASH]"),
    (
        r"(?-u)ctxlog:notes:0*[1-9a-f][0-9a-f]*",
        "ctxlog:notes:[HASH]",
    ),
];

/// Replaces what belongs to this run: its folder, the binary's path, the version and the date.
pub fn without_particulars(sandbox: &Sandbox, text: &str) -> String {
    let today = chrono::Utc::now().date_naive();
    // A test may have begun before midnight.
    let yesterday = today.pred_opt().unwrap();
    text.replace(sandbox.root.to_str().unwrap(), "[ROOT]")
        .replace(BINARY, "[BINARY]")
        .replace(env!("CARGO_PKG_VERSION"), "[VERSION]")
        .replace(&today.to_string(), "[TODAY]")
        .replace(&yesterday.to_string(), "[TODAY]")
}

pub struct Recording<'a> {
    sandbox: &'a Sandbox,
    text: String,
    filters: Vec<(&'a str, &'a str)>,
}

impl<'a> Recording<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            text: String::new(),
            filters: FILTERS.to_vec(),
        }
    }

    /// Replaces one more pattern, such as a random id.
    pub fn filter(&mut self, pattern: &'a str, replacement: &'a str) {
        self.filters.push((pattern, replacement));
    }

    /// ctxlog, as one who has it on PATH runs it. The commands that it suggests then have no path.
    pub fn command(&self, args: &[&str]) -> Command {
        let folder = self.sandbox.root.join("bin");
        if !folder.exists() {
            std::fs::create_dir(&folder).unwrap();
            std::os::unix::fs::symlink(BINARY, folder.join("ctxlog")).unwrap();
        }
        let mut path = folder.into_os_string();
        path.push(":");
        let (_, inherited) = std::env::vars_os()
            .find(|(name, _)| name == "PATH")
            .unwrap();
        path.push(inherited);
        let mut command = self.sandbox.command(args);
        command.env("PATH", path);
        command
    }

    /// Runs ctxlog, records the outcome, and returns its stdout.
    pub fn run(&mut self, args: &[&str]) -> String {
        let output = self.command(args).finish();
        let mut title = "$ ctxlog".to_owned();
        for arg in args {
            if arg.is_empty() || arg.contains([' ', '*']) {
                title += &format!(" '{arg}'");
            } else {
                title += &format!(" {arg}");
            }
        }
        self.output(&title, &output);
        output.stdout
    }

    pub fn output(&mut self, title: &str, output: &Output) {
        self.heading(title);
        self.text += &format!("exit: {}\n", output.code.expect("a signal ended it"));
        self.section("stdout", &output.stdout);
        self.section("stderr", &output.stderr);
    }

    /// Records a file of the project.
    pub fn file(&mut self, path: &str) {
        self.heading(&format!("$ cat {path}"));
        self.section("contents", &self.sandbox.read(path));
    }

    pub fn heading(&mut self, title: &str) {
        self.text += &format!("\n======== {title}\n");
    }

    /// Records `text` under a name, unless it is empty.
    pub fn section(&mut self, name: &str, text: &str) {
        if text.is_empty() {
            return;
        }
        self.text += &format!("---- {name}\n{text}");
        if !text.ends_with('\n') {
            self.text += "[no newline]\n";
        }
    }

    /// Compares the record with `tests/cli/snapshots/NAME.snap`.
    pub fn assert_snapshot(self, name: &str) {
        let text = without_particulars(self.sandbox, &self.text);
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("../snapshots");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(self.filters);
        // insta ignores blank space at either end, which the last line therefore guards.
        settings
            .bind(|| insta::assert_snapshot!(name, format!("{}======== end", text.trim_start())));
    }
}

/// The names under `Commands:` in a page of help.
pub fn subcommands(help: &str) -> Vec<&str> {
    // The program's own help has its commands in groups, and a command's has one list.
    let is_grouped = help.contains("\nGet started:\n");
    let first_heading = if is_grouped {
        "Get started:"
    } else {
        "Commands:"
    };
    let end = if is_grouped { "Options:" } else { "" };
    help.lines()
        .skip_while(|line| *line != first_heading)
        .take_while(|line| *line != end)
        .filter_map(|line| line.strip_prefix("  ")?.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}
