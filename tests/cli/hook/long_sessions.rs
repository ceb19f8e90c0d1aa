//! Which of the user's words a wake-up keeps when they do not all fit.

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const TASK: &str = "Move the billing service from REST to gRPC.";

/// Each rule, and what the user said later to take it back. The sessions are made up.
const RULES: [(&str, Option<&str>); 15] = [
    (
        "Never use `any`.",
        Some("Changed my mind: `any` is fine in tests."),
    ),
    ("ask me before pushing", None),
    (
        "we use pnpm here",
        Some("we've moved to bun, so pnpm is out"),
    ),
    ("Tabs, not spaces.", None),
    ("Commit messages go in the imperative mood.", None),
    (
        "hands off the vendor folder",
        Some("ok you can touch vendor again"),
    ),
    ("I'd rather you didn't add new dependencies.", None),
    ("Bitte schreib alle Kommentare auf Deutsch.", None),
    ("以后不要直接修改数据库", None),
    ("Public functions get a doc comment.", None),
    (
        "keep functions under 40 lines",
        Some("the 40 lines limit was silly, 80 is ok"),
    ),
    ("Timestamps are UTC everywhere", None),
    ("could you run the linter before each commit?", None),
    ("Ne modifie jamais le schéma.", None),
    (
        "Secrets come from the vault, env files are for local runs",
        None,
    ),
];

const THINGS: [&str; 11] = [
    "invoice", "ledger", "refund", "coupon", "tax", "webhook", "payout", "receipt", "quota",
    "plan", "trial",
];

fn filler(number: usize) -> String {
    let thing = THINGS[number % THINGS.len()];
    let other = THINGS[number / 13 % THINGS.len()];
    match number % 13 {
        0 => format!("I don't see why test_{number} fails?"),
        1 => format!("fix the {thing} handler in {other}_{number}.ts"),
        2 => "continue".to_owned(),
        3 => format!("does the {thing} client always retry {number} times?"),
        4 => format!("thanks, {thing} {number} looks good"),
        5 => format!("don't forget the {thing} case on line {number}"),
        6 => format!("the {thing} test never finishes on shard {number}"),
        7 => format!("now port {thing}Service.call{number} and only then the {other} one"),
        8 => format!("hm, that {thing} stub {number} is still on the old {other} type"),
        9 => format!("what does {other}_{number} do"),
        10 => format!("warum ist {thing} {number} so langsam?"),
        11 => format!("you must have missed {thing}_{number}.proto"),
        _ => format!("actually, show me the {other} diff for ticket {number} instead"),
    }
}

/// Writes a job as hooks would, which is far quicker than running one for each prompt.
fn wake_after(prompts: &[String]) -> String {
    let sandbox = Sandbox::with_git();
    let mut file = String::new();
    for (index, prompt) in prompts.iter().enumerate() {
        let number = index + 1;
        file += &format!("### {number} (after action 0) user\n````\n{prompt}\n````\n\n");
    }
    sandbox.write(".ctxlog/.local/jobs/s/PINNED.md", file);
    let session = Session::new(&sandbox, "claude", "s");
    session.say(&"The ledger is ported, and the refund is next. ".repeat(60));
    session.start("compact")
}

fn session_of(count: usize) -> Vec<String> {
    let mut prompts: Vec<String> = (0..count).map(filler).collect();
    prompts[0] = TASK.to_owned();
    for (index, (rule, change)) in RULES.iter().enumerate() {
        let place = 1 + index * count / 25;
        prompts[place] = (*rule).to_owned();
        if index % 4 == 1 {
            let story = format!(
                "The {} export gave odd totals on Friday. ",
                THINGS[index % 11]
            );
            prompts[place] = format!("{}\n{rule}\n{}", story.repeat(15), story.repeat(15));
        }
        if let Some(change) = change {
            prompts[place + count / 3] = (*change).to_owned();
        }
    }
    prompts
}

#[test]
fn every_rule_in_force_outlasts_hundreds_and_thousands_of_prompts() {
    for count in [200, 2000] {
        let prompts = session_of(count);
        let told = wake_after(&prompts);
        for (rule, change) in RULES {
            assert_has(&told, change.unwrap_or(rule));
        }
        for part in [TASK, &prompts[count - 1], "the refund is next"] {
            assert_has(&told, part);
        }
    }
}

#[test]
fn an_instruction_is_never_shown_without_its_change_however_small_the_room() {
    let sandbox = Sandbox::new();
    for prompt in session_of(200) {
        sandbox.ok(&["pin", &prompt]);
    }
    for budget in (600..4000).step_by(170) {
        let told = sandbox.ok(&["wake", "--budget", &budget.to_string()]);
        assert!(told.len() <= budget);
        for (rule, change) in RULES {
            if told.contains(rule) {
                assert_has(&told, change.unwrap_or(rule));
            }
        }
    }
}

#[test]
fn a_pasted_log_gives_way_to_the_words_around_it() {
    let line = |n| format!("2026-01-01T10:00:00Z WARN pool: worker {n} must retry\n");
    let log: String = (0..60).map(line).collect();
    let prompt = format!("why does it hang?\n{log}and never push without asking");
    let mut prompts = vec![TASK.to_owned(), prompt];
    for count in [0, 300] {
        prompts.extend((0..count).map(filler));
        let told = wake_after(&prompts);
        assert_has(&told, "KiB left out]\nand never push without asking\n");
        assert_has(&told, "wake --pin 2 --job s` prints a shortened pin whole");
        assert_lacks(&told, "worker 30");
    }
}

#[test]
fn many_rules_of_one_shape_are_not_taken_for_routine() {
    let mut prompts: Vec<String> = (0..400).map(filler).collect();
    for number in 0..25 {
        prompts[1 + 7 * number] = format!("Never edit module_{number}.");
    }
    let told = wake_after(&prompts);
    for number in 0..25 {
        assert_has(&told, &format!("Never edit module_{number}."));
    }
}
