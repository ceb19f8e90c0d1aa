//! Taking a model's thinking out of its reply, for servers that leave it in the text.

struct Tags {
    opening: &'static str,
    closing: &'static str,
}

const fn tags(opening: &'static str, closing: &'static str) -> Tags {
    Tags { opening, closing }
}

/// These are in lower case, and are matched in any.
const THINKING_TAGS: &[Tags] = &[
    tags("<think>", "</think>"),
    tags("<thinking>", "</thinking>"),
    tags("<thought>", "</thought>"),
    tags("<reason>", "</reason>"),
    tags("<reasoning>", "</reasoning>"),
    tags("<seed:think>", "</seed:think>"),
    tags("[think]", "[/think]"),
    tags("◁think▷", "◁/think▷"),
    tags("<|begin_of_thought|>", "<|end_of_thought|>"),
    tags("<|channel>thought", "<channel|>"),
];

/// The reply without its thinking. A note may be about such tags, so only one that begins a line
/// outside a code block opens a thought.
pub fn without_thinking(reply: &str) -> String {
    let lower = reply.to_ascii_lowercase();
    let mut answer = String::new();
    let mut position = 0;
    let mut is_in_code = false;
    while let Some(line) = lower[position..].split_inclusive('\n').next() {
        if line.trim_start().starts_with("```") {
            is_in_code = !is_in_code;
        }
        if !is_in_code {
            if let Some(length) = thought_length(&lower[position..], line) {
                position += length;
                continue;
            }
            if let Some(end) = end_of_unopened_thought(line, &lower[..position]) {
                answer.clear();
                position += end;
                continue;
            }
        }
        answer += &reply[position..position + line.len()];
        position += line.len();
    }
    answer.trim().to_owned()
}

/// The length of the thought that `line` opens at the start of `rest`. It may never be closed.
fn thought_length(rest: &str, line: &str) -> Option<usize> {
    let line = line.trim_start();
    let mut known = THINKING_TAGS.iter();
    let tags = known.find(|tags| line.starts_with(tags.opening))?;
    match rest.find(tags.closing) {
        Some(start) => Some(start + tags.closing.len()),
        None => Some(rest.len()),
    }
}

/// Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
fn end_of_unopened_thought(line: &str, earlier: &str) -> Option<usize> {
    for tags in THINKING_TAGS {
        let Some((before, after)) = line.split_once(tags.closing) else {
            continue;
        };
        let is_opened = before.contains(tags.opening) || earlier.contains(tags.opening);
        let is_quoted = before.matches('`').count() % 2 == 1;
        let is_in_sentence = before.ends_with(' ') && !after.trim().is_empty();
        if !is_opened && !is_quoted && !is_in_sentence {
            return Some(before.len() + tags.closing.len());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_taken_out() {
        let cases = [
            "<think>\nHm.\n</think>\n\nNote",
            " <Thought>Hm.</Thought><thought>So.</thought>Note",
            "[THINK]Hm.[/THINK]Note",
            "Hm, é.\n</think>\nNote",
            "Hm.</think>Note",
            "Note\n<thinking>Was that right?</thinking>",
            "Note\n<think>Never closed",
        ];
        for reply in cases {
            assert_eq!(without_thinking(reply), "Note", "{reply}");
        }
    }

    #[test]
    fn a_note_about_the_tags_stays_whole() {
        let cases = [
            "It strips `<think>` and `</think>`.",
            "It strips <think>…</think>",
            "A lone </think> was kept.",
            "Input:\n```\n<think>a</think>\n```\nDone.",
        ];
        for reply in cases {
            assert_eq!(without_thinking(reply), reply);
        }
    }
}
