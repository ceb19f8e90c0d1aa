//! Follows `docs/guide.md`, and checks that it and the README show what ctxlog prints.
//!
//! The language of a fenced block says what the block is:
//!
//! - `text` is a prompt, which goes to the hook.
//! - `console` has commands, which are run, each followed by its output.
//! - `markdown` is what a hook tells the agent.
//!
//! Other blocks are passed over. Ids, dates and ages may differ from the page's.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{BINARY, Finish, Sandbox};
use crate::support::transcript::{START, Transcript};

/// A line of a page that stands for any number of lines.
const TRIMMED: &str = "[…]";

const CLAUDE_SESSION: &str = "5b1e7c52-9d40-4f6a-8c13-2e7ab90d64f1";
const CODEX_SESSION: &str = "0199c3d4-71be-7a02-b5e8-c40f3d8a1967";

const TEST_COMMAND: &str = "SHOP_DB=:memory: pytest tests/";
const TEST_OUTPUT: &str = "14 passed";

/// The guide's made-up shop, in which rounding with floats was tried and reverted.
const SHOP: &str = r#"
    for name in cart orders refunds; do
        write src/$name.py 'def total(items):' '    return sum(item.price for item in items)'
    done
    commit Start

    write src/cart.py 'def total(items):' '    return round(sum(float(i.price) for i in items), 2)'
    commit 'Round totals as floats'

    git revert -n HEAD
    commit 'Revert "Round totals as floats"' "This reverts commit $(git rev-parse HEAD).

Large carts were off by a cent."
"#;

/// The ids of tasks and commits.
static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b[0-9a-f]{10,40}\b").unwrap());
/// Dates, ages and the times of entries.
static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)\b\d{4}-\d\d-\d\d\b|\b\d+[a-z]+ ago\b|"ts":\d+"#).unwrap());

struct Block {
    language: String,
    text: String,
}

/// The blocks of a page that are still to be checked.
struct Page {
    path: &'static str,
    blocks: VecDeque<Block>,
    /// For each id that the page has shown so far, the one that ctxlog printed in its place.
    real_ids: BTreeMap<String, String>,
}

impl Page {
    fn read(path: &'static str) -> Self {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
        let markdown = std::fs::read_to_string(file).unwrap();
        let mut blocks = VecDeque::new();
        let mut lines = markdown.lines();
        while let Some(opening) = lines.find(|line| line.starts_with("```")) {
            let language = opening.trim_start_matches('`');
            let fence = opening.strip_suffix(language).unwrap();
            let inside: Vec<&str> = lines.by_ref().take_while(|line| *line != fence).collect();
            if ["text", "console", "markdown"].contains(&language) {
                blocks.push_back(Block {
                    language: language.to_owned(),
                    text: inside.join("\n"),
                });
            }
        }
        Self {
            path,
            blocks,
            real_ids: BTreeMap::new(),
        }
    }

    #[track_caller]
    fn next_block(&mut self, language: &str) -> String {
        let block = self.blocks.pop_front().expect("a block is missing");
        assert_eq!(block.language, language, "{}: {}", self.path, block.text);
        block.text
    }

    /// Checks that the next block shows what a hook told the agent.
    #[track_caller]
    fn shows(&mut self, told: &str) {
        let shown = self.next_block("markdown");
        self.compare(&shown, told);
    }

    /// Runs the commands of the next block in the session's shell, and returns them as they ran.
    #[track_caller]
    fn run(&mut self, session: &Session<'_>) -> Vec<String> {
        let block = format!("\n{}", self.next_block("console"));
        let mut commands = Vec::new();
        for exchange in block.split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let mut command = command.to_owned();
            for (shown_id, real_id) in &self.real_ids {
                command = command.replace(shown_id, real_id);
            }
            let mut shell = session.sandbox.program("bash");
            shell.envs(session.env.iter().cloned());
            shell.args(["-c", &format!("{command} 2>&1")]);
            let printed = shell.finish().success().stdout;
            let home = session.sandbox.home.to_str().unwrap();
            self.compare(shown, &printed.replace(home, "~"));
            commands.push(command);
        }
        commands
    }

    #[track_caller]
    fn compare(&mut self, shown: &str, printed: &str) {
        let shown = TIME.replace_all(shown.trim_end(), "TIME");
        let mut pattern = "^".to_owned();
        for line in shown.lines() {
            if line == TRIMMED {
                pattern += r"(?:.*\n)+?";
            } else {
                pattern += &ID.replace_all(&regex::escape(line), "([0-9a-f]+)");
                pattern += r"\n";
            }
        }
        let timeless = format!("{}\n", TIME.replace_all(printed.trim_end(), "TIME"));
        let Some(found) = Regex::new(&(pattern + "$")).unwrap().captures(&timeless) else {
            panic!("{} shows:\n{shown}\n\nctxlog prints:\n{printed}", self.path);
        };
        for (shown_id, real_id) in ID.find_iter(&shown).zip(found.iter().skip(1).flatten()) {
            self.real_ids
                .insert(shown_id.as_str().to_owned(), real_id.as_str().to_owned());
        }
    }
}

/// A PATH on which the binary is found by its name, as after installing it.
fn path_with_ctxlog() -> String {
    let folder = Path::new(BINARY).parent().unwrap();
    let (_, inherited) = std::env::vars_os()
        .find(|(name, _)| name == "PATH")
        .unwrap();
    format!("{}:{}", folder.display(), inherited.display())
}

/// An event's `fields`, as they come from a subagent.
fn from_worker(id: &str, mut fields: Value) -> Value {
    fields["agent_id"] = id.into();
    fields["agent_type"] = "general-purpose".into();
    fields
}

/// Lets a subagent run the next block's commands, and end.
fn work(guide: &mut Page, session: &Session<'_>, id: &str) {
    for command in guide.run(session) {
        let input = json!({"command": command});
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": fresh_id()});
        session.send("PostToolUse", from_worker(id, call));
    }
    session.send("SubagentStop", from_worker(id, json!({})));
}

#[test]
fn the_guide_and_the_readme_show_what_ctxlog_prints() {
    let mut guide = Page::read("docs/guide.md");
    let mut readme = Page::read("README.md");
    let sandbox = Sandbox::with_history(SHOP);
    for folder in [".claude", ".codex"] {
        std::fs::create_dir(sandbox.home.join(folder)).unwrap();
    }
    let session = |host, id| Session::new(&sandbox, host, id).with_var("PATH", path_with_ctxlog());
    let terminal = session("", "");
    let claude =
        session("claude", CLAUDE_SESSION).with_var("CLAUDE_CODE_SESSION_ID", CLAUDE_SESSION);
    let codex = session("codex", CODEX_SESSION).with_var("CODEX_SESSION_ID", CODEX_SESSION);

    // Setting up, and giving the task.
    guide.run(&terminal);
    claude.start("startup");
    claude.prompt(&guide.next_block("text"));
    let request = guide.next_block("text");
    assert_eq!(readme.next_block("text"), request);
    claude.prompt(&request);
    let lead = claude.read_file("src/cart.py");
    guide.shows(&lead);

    // Fan-out.
    for command in guide.run(&claude) {
        claude.shell(&command);
    }
    guide.shows(&claude.send("SubagentStart", from_worker("a1", json!({}))));
    work(&mut guide, &claude, "a1");
    claude.send("SubagentStart", from_worker("a2", json!({})));
    work(&mut guide, &claude, "a2");
    claude.shell_printing(TEST_COMMAND, TEST_OUTPUT);
    let statement = "The cart and the orders use cents now. Refunds are next.";
    claude.say(statement);

    // Compaction.
    claude.send("PreCompact", json!({"trigger": "auto"}));
    let wake_up = claude.start("compact");
    guide.shows(&wake_up);
    readme.shows(&wake_up);
    readme.shows(&lead);

    // Hand-off.
    guide.shows(&codex.start("startup"));
    codex.prompt(&guide.next_block("text"));
    guide.run(&codex);
    guide.run(&codex);

    // Recall also reads the transcript, which a real host would have written along the way.
    let now = chrono::Utc::now().timestamp();
    Transcript::new(&sandbox, CLAUDE_SESSION, now - START - 60)
        .prompt(&request)
        .shell(TEST_COMMAND, TEST_OUTPUT)
        .say(statement)
        .save();
    guide.run(&terminal);
    guide.run(&terminal);

    for page in [guide, readme] {
        assert!(page.blocks.is_empty(), "{} has more blocks", page.path);
    }
}
