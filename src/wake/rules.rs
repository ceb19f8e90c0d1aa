//! The words with which rules are told, in a wake-up or by themselves.

use std::cmp::Reverse;

use crate::job::Origin;
use crate::rule::Rule;
use crate::store::Store;
use crate::text::page::{Keep, Page};
use crate::text::{self, budget, safe};
use crate::workspace::PathPattern;

const INTRODUCTION: &str = "\n## Rules\nThe user's standing instructions, word for word. They hold in every \
     session. A later rule wins.\n";
const ON_RECORDED: &str =
    "A `recorded` rule was added by a command; the user's pins overrule it.\n";

const MAX_PATHS_BYTES: usize = 200;

/// As many of `rules` as fit in about `room` bytes, and the way to read the others.
pub fn text(rules: &[&Rule], room: usize, store: &Store) -> String {
    if rules.is_empty() {
        return String::new();
    }
    let mut text = INTRODUCTION.to_owned();
    if rules.iter().any(|rule| rule.origin != Origin::User) {
        text += ON_RECORDED;
    }
    let blocks: Vec<String> = rules.iter().map(|rule| block(rule)).collect();
    if text.len() + blocks.iter().map(String::len).sum::<usize>() <= room {
        return text + &blocks.concat();
    }

    let longest_notice = left_out_notice(rules.len(), store);
    let mut page = Page::new(room, Keep::AnyThatFit).reserving(text.len() + longest_notice.len());
    // Taking the small ones first shows the most.
    let mut order: Vec<usize> = (0..rules.len()).collect();
    order.sort_by_key(|&index| (Reverse(rules[index].origin), blocks[index].len()));
    for index in order {
        page.add_measured(index, blocks[index].len());
    }
    let mut shown = page.into_items();
    if shown.is_empty() {
        return longest_notice;
    }
    shown.sort_unstable();
    text += &left_out_notice(rules.len() - shown.len(), store);
    text.extend(shown.into_iter().map(|index| blocks[index].as_str()));
    text
}

fn left_out_notice(count: usize, store: &Store) -> String {
    let rules = text::count(count as u64, "rule");
    format!(
        "\nLeft out: {rules}. Run `{}` before acting.\n",
        store.command("rule list")
    )
}

/// A rule with its heading, in a fence that its text cannot close.
fn block(rule: &Rule) -> String {
    let mut details = rule.origin.to_string();
    if !rule.paths.is_empty() {
        let paths: Vec<&str> = rule.paths.iter().map(PathPattern::text).collect();
        details += ", for ";
        details += &safe::one_line(&budget::cut(&paths.join(" "), MAX_PATHS_BYTES));
    }
    let fence = safe::fence_for(&rule.text);
    let id = safe::one_line(&rule.id);
    format!(
        "\n### Rule {id} ({details})\n{fence}\n{}\n{fence}\n",
        rule.text
    )
}
