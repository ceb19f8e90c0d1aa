//! What a reply such as "yes" or "the second" refers to in the message before it.

use serde::{Deserialize, Serialize};

use super::{budget, replies, sentences};

/// A prompt this short may answer any question near the end of the message, or pick any option.
const MAX_BARE_BYTES: usize = 60;
/// One of this length may answer a question with which the message ends.
const MAX_SHORT_BYTES: usize = 120;
/// One of this length may do so if it begins like a reply.
const MAX_ANSWER_BYTES: usize = 400;
/// A longer prompt explains itself, even if it names options.
const MAX_REPLY_BYTES: usize = 2000;

/// A question further from the end than this is rhetorical, or one that the message quotes.
const TAIL_LINES: usize = 14;
/// So many lines may lie between the last option and the question.
const MAX_LINES_BELOW: usize = 8;
/// "Which?" and "Proceed?" need the words before them.
const MIN_ASKING_BYTES: usize = 120;
const MAX_ASKING_BYTES: usize = 400;
const MAX_NAMED_BYTES: usize = 280;
const MAX_OPTIONS_BYTES: usize = 640;
const MAX_OPTIONS: usize = 10;
const MAX_GIST_BYTES: usize = 320;

/// An agent may ask for a reply without a question mark.
const OFFERS: &[&str] = &[
    "let me know",
    "tell me ",
    "if you want",
    "if you'd like",
    "if you’d like",
    "if you prefer",
    "say the word",
    "your call",
    "please confirm",
    "reply with",
];
/// These may stand before an option's number or letter.
const LABEL_WORDS: &[&str] = &[
    "option", "step", "phase", "approach", "issue", "item", "finding", "question", "task", "fix",
];

/// Part of an agent's message, on one line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// The options and what was asked.
    pub text: String,
    /// Only the options that the reply names, and what was asked.
    pub gist: String,
}

/// A line of the message that says something.
struct Line {
    text: String,
    /// The number or the letter of an option, in lower case.
    label: Option<String>,
    is_bullet: bool,
    is_code: bool,
    indent: usize,
}

/// An option, with the lines that explain it.
struct Choice {
    label: String,
    text: String,
    /// The index of its first line.
    line: usize,
}

/// The part of `message` that `reply` cannot be understood without, if there is one.
pub fn behind(reply: &str, message: &str) -> Option<Question> {
    let reply = reply.trim();
    if reply.len() > MAX_REPLY_BYTES || reply.starts_with('/') {
        return None;
    }
    let lines = lines_of(message);
    let last = lines.len().checked_sub(1)?;
    let choices = last_choices(&lines);
    let labels = replies::named_labels(reply, choices.len());
    let is_naming = choices.iter().any(|choice| labels.contains(&choice.label));
    let asking = last_asking_line(&lines);
    let is_bare = reply.len() <= MAX_BARE_BYTES;
    let may_answer = match asking {
        Some(_) if replies::opens_as_reply(reply) => reply.len() <= MAX_ANSWER_BYTES,
        Some(index) if index == last => reply.len() <= MAX_SHORT_BYTES,
        Some(_) => is_bare,
        // People begin a new request with "ok" too.
        None => replies::opens_as_reply(reply) && replies::points_back(reply),
    };
    if !may_answer && !is_naming {
        return None;
    }

    let end = asking.unwrap_or(last);
    let start = passage_start(&lines, end, &choices);
    let passage = joined(&lines[start..=end]);
    let asked = budget::cut_start(&passage, MAX_ASKING_BYTES).into_owned();
    // A list far above the question is an account of past work, unless the reply names an item.
    let is_near = choices
        .last()
        .is_some_and(|choice| choice.line + MAX_LINES_BELOW >= end);
    let is_offered = is_near && is_bare;
    if !is_naming && !is_offered {
        let gist = budget::cut_start(&asked, MAX_GIST_BYTES).into_owned();
        return Some(Question { text: asked, gist });
    }
    let is_asked_first = choices.first().is_some_and(|choice| choice.line > end);
    // What is asked may be the last of the options itself.
    let is_among_choices = choices.iter().any(|choice| choice.line == end);
    let asked = if is_among_choices { "" } else { &asked };
    Some(with_choices(asked, &choices, &labels, is_asked_first))
}

fn with_choices(asked: &str, choices: &[Choice], labels: &[String], is_first: bool) -> Question {
    let share = MAX_OPTIONS_BYTES / choices.len().min(MAX_OPTIONS);
    let mut all = Vec::new();
    let mut named = Vec::new();
    for (index, choice) in choices.iter().enumerate() {
        if labels.contains(&choice.label) && named.len() < MAX_OPTIONS {
            let room = (MAX_OPTIONS_BYTES / labels.len()).clamp(share, MAX_NAMED_BYTES.max(share));
            all.push(budget::cut(&choice.text, room));
            named.push(choice.text.as_str());
        } else if index < MAX_OPTIONS {
            all.push(budget::cut(&choice.text, share));
        }
    }
    let short_asked = budget::cut_start(asked, MAX_GIST_BYTES / 2);
    let gist = if named.is_empty() && !asked.is_empty() {
        budget::cut_start(asked, MAX_GIST_BYTES).into_owned()
    } else if named.is_empty() {
        budget::cut(&all.join(" "), MAX_GIST_BYTES).into_owned()
    } else {
        let room = (MAX_GIST_BYTES - short_asked.len()) / named.len();
        let cut: Vec<_> = named.iter().map(|text| budget::cut(text, room)).collect();
        in_order(&short_asked, &cut.join(" "), is_first)
    };
    let text = in_order(asked, &all.join(" "), is_first);
    Question { text, gist }
}

fn in_order(asked: &str, options: &str, is_asked_first: bool) -> String {
    let text = if is_asked_first {
        format!("{asked} {options}")
    } else {
        format!("{options} {asked}")
    };
    text.trim().to_owned()
}

/// Whether a message lays out steps for approval.
pub fn has_steps(message: &str) -> bool {
    last_choices(&lines_of(message)).len() >= 2
}

fn lines_of(message: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut is_code = false;
    for raw in message.lines() {
        let trimmed = raw.trim();
        if trimmed.starts_with("```") {
            is_code = !is_code;
        } else if trimmed.contains(char::is_alphanumeric) {
            let plain = sentences::without_marks(trimmed);
            let text = plain.trim_start_matches(['#', '>', '|', '-', '*', '•', ' ']);
            lines.push(Line {
                label: label_of(text),
                text: text.trim_end_matches([' ', '|']).to_owned(),
                is_bullet: ["- ", "* ", "• "]
                    .iter()
                    .any(|mark| trimmed.starts_with(mark)),
                is_code,
                indent: raw.len() - raw.trim_start().len(),
            });
        }
    }
    lines
}

/// Reads `2. `, `(b) `, `Option B: ` and a table's `2 | `.
fn label_of(line: &str) -> Option<String> {
    let (first, rest) = line.split_once(' ')?;
    let has_word = LABEL_WORDS.contains(&first.to_lowercase().as_str());
    let word = if has_word {
        rest.split(' ').next()?
    } else {
        first
    };
    let label = word.trim_matches(['(', ')', '.', ':', '#', ',']);
    let is_marked = has_word || label.len() < word.len() || rest.starts_with(['|', '—']);
    if !is_marked || !replies::is_label(label) {
        return None;
    }
    Some(label.to_lowercase())
}

/// The last list of the message that is numbered or lettered, or else bullets at its end.
fn last_choices(lines: &[Line]) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut indent = 0;
    for (index, line) in lines.iter().enumerate() {
        let label = line.label.as_deref().unwrap_or_default();
        let is_next = choices
            .last()
            .is_some_and(|last| follows(label, &last.label));
        // Lettered options may each have numbered steps, which begin no list of their own.
        let is_inner = !choices.is_empty()
            && (line.indent > indent || is_followed_later(&choices, &lines[index..]));
        if is_next && line.indent <= indent {
            choices.push(Choice::at(index, label, line));
        } else if ["1", "a"].contains(&label) && !is_inner {
            choices = vec![Choice::at(index, label, line)];
            indent = line.indent;
        } else if let Some(choice) = choices.last_mut()
            && choice.text.len() < MAX_NAMED_BYTES
            && choice.line + 2 >= index
            && !line.is_code
            && !asks(line)
        {
            choice.text += " ";
            choice.text += &line.text;
        }
    }
    if choices.len() >= 2 {
        return choices;
    }
    closing_bullets(lines)
}

/// Whether `rest` begins a list of another kind, after which the one so far goes on.
fn is_followed_later(choices: &[Choice], rest: &[Line]) -> bool {
    let Some(last) = choices.last() else {
        return false;
    };
    let mut labels = rest.iter().filter_map(|line| line.label.as_deref());
    labels.next().is_some_and(|first| first != choices[0].label)
        && labels
            .take(MAX_OPTIONS * 2)
            .any(|label| follows(label, &last.label))
}

fn follows(label: &str, previous: &str) -> bool {
    match (label.parse::<u32>(), previous.parse::<u32>()) {
        (Ok(number), Ok(previous)) => number == previous + 1,
        _ => label.len() == 1 && label.bytes().eq(previous.bytes().map(|letter| letter + 1)),
    }
}

/// Bullets count as options only next to a question. A reply names them by their places.
fn closing_bullets(lines: &[Line]) -> Vec<Choice> {
    let Some(asking) = last_asking_line(lines) else {
        return Vec::new();
    };
    let is_before_bullets = lines.get(asking + 1).is_some_and(|line| line.is_bullet);
    let range = if is_before_bullets {
        let after = lines[asking + 1..].iter();
        asking + 1..asking + 1 + after.take_while(|line| line.is_bullet).count()
    } else {
        let before = lines[..asking].iter().rev();
        asking - before.take_while(|line| line.is_bullet).count()..asking
    };
    let mut choices = Vec::new();
    for (place, index) in range.enumerate() {
        let mut choice = Choice::at(index, &(place + 1).to_string(), &lines[index]);
        choice.text.insert_str(0, "- ");
        choices.push(choice);
    }
    choices
}

impl Choice {
    fn at(index: usize, label: &str, line: &Line) -> Self {
        Self {
            label: label.to_owned(),
            text: line.text.clone(),
            line: index,
        }
    }
}

fn last_asking_line(lines: &[Line]) -> Option<usize> {
    let start = lines.len().saturating_sub(TAIL_LINES);
    Some(start + lines[start..].iter().rposition(asks)?)
}

fn asks(line: &Line) -> bool {
    if line.is_code {
        return line.text.ends_with('?');
    }
    let lowercase = line.text.to_lowercase();
    let sentences = sentences::of(&line.text);
    let mut ends = sentences
        .iter()
        .map(|text| text.trim_end_matches([')', '*', '_']));
    ends.any(|text| text.ends_with(['?', '？', '؟']))
        || OFFERS.iter().any(|offer| lowercase.contains(offer))
}

/// Where the words begin that are needed to understand the line at `end`.
fn passage_start(lines: &[Line], end: usize, choices: &[Choice]) -> usize {
    let mut start = end;
    let mut bytes = lines[end].text.len();
    while let Some(previous) = start.checked_sub(1) {
        let line = &lines[previous];
        let is_in_choices = choices.first().is_some_and(|first| first.line <= previous)
            && choices.last().is_some_and(|last| last.line + 1 >= previous);
        let is_wanted = bytes < MIN_ASKING_BYTES || (asks(line) && bytes < MAX_ASKING_BYTES);
        if is_in_choices || !is_wanted {
            break;
        }
        bytes += line.text.len();
        start = previous;
    }
    start
}

fn joined(lines: &[Line]) -> String {
    let texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
    texts.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: &str = "I looked at it.\n\n### Option A: a shim\nIt hides the warning.\n\
                           1. Add a file\n2. Import it\n\n### Option B: **a lazy import**\n\
                           It costs a branch.\n\nWhich do you prefer?";

    #[test]
    fn a_short_question_comes_with_the_words_before_it() {
        let message = "Either a silent shim or a lazy one. Which?";
        assert_eq!(behind("the second", message).unwrap().text, message);
        let chinese = "可以用垫片，也可以延迟加载。你选哪个？";
        assert_eq!(behind("第二个", chinese).unwrap().text, chinese);
    }

    #[test]
    fn the_gist_has_the_option_that_the_reply_names() {
        for reply in [
            "B",
            "go with option b, please",
            "the second one",
            "the last",
        ] {
            let question = behind(reply, OPTIONS).unwrap();
            assert!(question.text.contains("Option A: a shim"), "{question:?}");
            let expected = "Option B: a lazy import It costs a branch. Which do you prefer?";
            assert_eq!(question.gist, expected, "{reply}");
        }
    }

    #[test]
    fn a_step_is_found_however_far_up_it_is() {
        let notes = "A note.\n".repeat(40);
        let plan = format!("1. Rename A\n2. Test\n3. Rename B\n\n{notes}");
        let question = behind("fine, but skip step 3", &plan).unwrap();
        assert!(question.gist.contains("3. Rename B"), "{question:?}");
    }

    #[test]
    fn a_new_request_answers_nothing() {
        let report = "Done:\n1. Renamed A\n2. Ran the tests";
        for prompt in [
            "now add a test for the parser",
            "/review",
            "retry it 2 times",
        ] {
            assert!(behind(prompt, report).is_none(), "{prompt}");
        }
        assert!(behind(&"Explain the design. ".repeat(20), OPTIONS).is_none());
        assert!(behind("yes", "").is_none());
    }

    #[test]
    fn a_question_is_bounded() {
        let long = "word ".repeat(500);
        let list: String = (1..60).map(|n| format!("{n}. {long}\n")).collect();
        let question = behind("1, 2, 3 and 55", &format!("{list}{long}?")).unwrap();
        assert!(question.text.len() < 1600, "{}", question.text.len());
        assert!(question.gist.len() < MAX_GIST_BYTES + 10);
        assert!(question.gist.contains("55. word"), "{question:?}");
    }
}
