//! What the user asked for.

use super::super::commit_turns::CommitTurns;
use super::super::summary;
use crate::text::sentences;

const MAX_REQUEST_BYTES: usize = 500;

/// Claude Code begins a session with this when the user has approved a plan in the last one.
const PLAN_OPENING: &str = "Implement the following plan:";

/// A prompt of only these words moves the work along, and says nothing of what it is.
const ROUTINE_WORDS: &str = "a ahead all also and approved back branch change changelog changes \
    commit continue create directly do done file files fine for get git go good great image it \
    let's lets lgtm looks main master md merge merged new now ok okay on open perfect please pr \
    proceed pull push sounds sure thank thanks that the them then these this to up update y yeah \
    yep yes you your";

pub fn is_routine(prompt: &str) -> bool {
    let mut words = prompt.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    words.all(|word| word.bytes().all(|byte| byte.is_ascii_digit()) || is_routine_word(word))
}

/// A longer word counts with a slip of one key too.
fn is_routine_word(word: &str) -> bool {
    const MIN_SLIPPED_BYTES: usize = 6;
    let word = word.to_lowercase();
    ROUTINE_WORDS.split(' ').any(|routine| {
        let may_be_slip =
            routine.len() >= MIN_SLIPPED_BYTES && routine.len().abs_diff(word.len()) <= 1;
        routine == word || (may_be_slip && strsim::osa_distance(routine, &word) == 1)
    })
}

/// A bullet for each request. Where all are routine, the one that they go on from stands in.
pub fn bullets(session: &CommitTurns) -> Vec<String> {
    let prompts = session.turns.iter().map(|turn| turn.user.as_str());
    let mut bullets = Vec::new();
    let mut begins_with_routine = None;
    for (index, prompt) in prompts.clone().enumerate() {
        begins_with_routine.get_or_insert(is_routine(prompt));
        // A user who interrupts often sends the same words again, with more after them.
        let next = session.turns.get(index + 1);
        let is_sent_again = next.is_some_and(|next| next.user.starts_with(prompt));
        if !is_routine(prompt) && !is_sent_again {
            bullets.push(format!("Asked: {}", request(prompt)));
        }
    }
    if begins_with_routine != Some(false)
        && let Some(earlier) = &session.earlier_request
    {
        bullets.insert(0, format!("Asked earlier: {}", request(earlier)));
    }
    if bullets.is_empty() {
        let typed = prompts.filter(|prompt| !prompt.is_empty());
        bullets.extend(typed.map(|prompt| format!("Asked: {}", request(prompt))));
    }
    bullets
}

fn request(prompt: &str) -> String {
    let Some(plan) = prompt.strip_prefix(PLAN_OPENING) else {
        return summary::both_ends(prompt, MAX_REQUEST_BYTES);
    };
    let heading = plan.lines().find(|line| line.starts_with('#'));
    let title = heading.unwrap_or_default().trim_start_matches(['#', ' ']);
    let title = title.trim_start_matches("Plan: ");
    let text = format!(
        "Carry out the plan \"{title}\". {}",
        sentences::without_marks(&sentences::of(plan).join(" "))
    );
    summary::one_line(&text, MAX_REQUEST_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_that_only_move_things_along_are_routine() {
        for prompt in ["", "Yes, go ahead.", "commi and update CHANGELOG.md", "2"] {
            assert!(is_routine(prompt), "{prompt}");
        }
        for prompt in ["Add retries", "commit, but not the lockfile", "加上重试"] {
            assert!(!is_routine(prompt), "{prompt}");
        }
    }
}
