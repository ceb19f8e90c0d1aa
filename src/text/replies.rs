//! The words by which a prompt shows that it replies to something.

const AGREEMENTS: &str = "yes, yeah, yep, yup, y, ya, sure, ok, okay, k, fine, good, great, \
    perfect, right, correct, agreed, agree, i agree, approved, approve, lgtm, go, proceed, do it, \
    do that, do so, please do, do them, do all, do both, sounds good, looks good, sounds great, \
    looks great, makes sense, let's do, lets do, let's go, lets go, ship it, implement it, \
    implement the plan, implement this, implement that, execute, ja, jep, genau, passt, mach das, \
    oui, ouais, d'accord, vas-y, sí, si, vale, dale, claro, adelante, sim, pode, va bene, да, \
    давай, хорошо, ок, tak, evet, 是, 好, 可以, 对, 行, 嗯, はい, うん, お願い, 네, 예, 응, 좋아";

const OTHER_REPLIES: &str = "no, nope, nah, n, not yet, not now, neither, both, either, all, \
    none, skip, the first, the second, the third, the last, the former, the latter, first one, \
    second one, that one, this one, option, fix them, fix it, fix all, fix both, fix those, \
    fix these, nein, beide, non, les deux, ambos, não, нет, оба, 不, 都, 第, いいえ, 아니";

/// The words for the first, the second and so on.
const ORDINALS: &[&str] = &[
    "first former 1st erste erster premier première primero primera primeiro первый 第一",
    "second latter 2nd zweite zweiter deuxième segundo segunda второй 第二",
    "third 3rd dritte dritter troisième tercero tercera terceiro третий 第三",
    "fourth 4th vierte quatrième cuarto четвертый 第四",
    "fifth 5th fünfte cinquième quinto пятый 第五",
];

/// A number after one of these is the number of an option, and not an amount.
const BEFORE_LABEL: &str = "option options step steps phase approach issue issues item items \
    finding findings question task point points number with do fix skip and or for on except \
    but only just then implement choose pick take use try yes ok schritt punkt étape paso opción";
/// These follow an amount.
const UNITS: &str = "times seconds minutes hours days more files tests lines spaces";

/// Whether a prompt begins by agreeing.
pub fn agrees(prompt: &str) -> bool {
    opens_with_any(prompt, AGREEMENTS)
}

/// Whether a prompt gives leave to go ahead. "Ok, wait" and "go back" only begin as if they did.
pub fn approves(prompt: &str) -> bool {
    /// The first clause has only these beside the agreement itself.
    const APPROVING: &str = "ahead all and build by can good implement it let's lets looks me now on \
        plan please proceed sounds start that the then this to with you do go ok okay yes great for";
    const OBJECTIONS: &str = "wait stop hold no nope wrong terrible bad why later differently \
        rethink redo cancel nein warte non attends espera нет подожди";
    const DELAYS: &[&str] = &[
        "not now",
        "not yet",
        "any of",
        "before you",
        "before we",
        "等等",
        "不行",
    ];

    let text = prompt.to_lowercase().replace('’', "'");
    let Some(rest) = after_opening(&text, AGREEMENTS) else {
        return false;
    };
    let clause = rest
        .split([',', '.', '!', ';', ':', '\n', '-'])
        .next()
        .unwrap_or_default();
    let clause = clause.split(" but").next().unwrap_or_default();
    let mut clause_words = clause.split_whitespace().take(3);
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    (!rest.is_ascii() || clause_words.all(|word| is_among(word, APPROVING)))
        && !text.contains(['?', '？'])
        && !words.any(|word| is_among(word, OBJECTIONS))
        && !DELAYS.iter().any(|delay| text.contains(delay))
}

/// Whether a prompt begins by agreeing, refusing or choosing.
pub fn opens_as_reply(prompt: &str) -> bool {
    agrees(prompt) || opens_with_any(prompt, OTHER_REPLIES) || is_label(prompt.trim())
}

/// Whether a prompt is too short to stand by itself, or leans on a word such as "that".
pub fn points_back(prompt: &str) -> bool {
    const MAX_BARE_WORDS: usize = 4;
    /// Further on, such a word points to something in the prompt itself.
    const LEADING_WORDS: usize = 5;
    let prompt = prompt.to_lowercase();
    let words = prompt.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut leading = words.iter().take(LEADING_WORDS);
    words.len() <= MAX_BARE_WORDS
        || leading.any(|word| is_among(word, "it that them those both all ahead"))
}

fn opens_with_any(prompt: &str, phrases: &str) -> bool {
    /// No phrase is longer.
    const OPENING_BYTES: usize = 40;
    let prompt = prompt.trim_start();
    let opening = prompt[..prompt.floor_char_boundary(OPENING_BYTES)].to_lowercase();
    let opening = opening.replace('’', "'");
    after_opening(&opening, phrases).is_some()
}

/// What follows the longest of `phrases` with which a text in lower case begins.
fn after_opening<'a>(text: &'a str, phrases: &str) -> Option<&'a str> {
    let mut rests = Vec::new();
    for phrase in phrases.split(", ") {
        if let Some(rest) = text.trim_start().strip_prefix(phrase)
            && (is_unspaced(phrase) || !rest.starts_with(char::is_alphanumeric))
        {
            rests.push(rest);
        }
    }
    rests.into_iter().min_by_key(|rest| rest.len())
}

/// Whether a text is in a script that puts no space after a word.
pub fn is_unspaced(text: &str) -> bool {
    text.starts_with(|letter| letter >= '\u{2e80}')
}

/// Whether a word can be the number or the letter of an option.
pub fn is_label(word: &str) -> bool {
    match word.as_bytes() {
        [b'1'..=b'9'] | [b'1'..=b'9', b'0'..=b'9'] => true,
        [letter] => matches!(letter.to_ascii_lowercase(), b'a'..=b'h'),
        _ => false,
    }
}

/// The labels that a prompt names, in lower case, if it replies to `count` options.
///
/// An option that is named by its place gets both its number and its letter.
pub fn named_labels(prompt: &str, count: usize) -> Vec<String> {
    let words: Vec<&str> = prompt
        .split(|letter: char| letter.is_whitespace() || ",;+&/".contains(letter))
        .map(|word| word.trim_matches(['(', ')', '.', ':', '!', '?']))
        .filter(|word| !word.is_empty())
        .collect();
    let mut labels = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let previous = words[..index].last().map(|word| word.to_lowercase());
        let next = words.get(index + 1).copied();
        if let Some(number) = word.strip_prefix('#').filter(|rest| is_label(rest)) {
            labels.push(number.to_owned());
        } else if is_label(word) && names_option(word, previous.as_deref(), next, prompt) {
            labels.push(word.to_lowercase());
        } else if let Some(place) = place_named(word, previous.as_deref(), count) {
            labels.push(place.to_string());
            labels.extend(('a'..='h').nth(place - 1).map(String::from));
        }
    }
    labels
}

fn names_option(word: &str, previous: Option<&str>, next: Option<&str>, prompt: &str) -> bool {
    if next.is_some_and(|next| is_among(next, UNITS)) {
        return false;
    }
    // The article is no option.
    if word.eq_ignore_ascii_case("a") && next.is_some() && previous != Some("option") {
        return word == "A" && previous.is_some();
    }
    let begins_line = prompt
        .lines()
        .any(|line| line.trim_start().starts_with(word));
    begins_line || previous.is_some_and(|word| is_among(word, BEFORE_LABEL) || is_label(word))
}

/// The place that a word such as "second" names, counted from 1.
fn place_named(word: &str, previous: Option<&str>, count: usize) -> Option<usize> {
    let word = word.to_lowercase();
    let articles = "the die der das den le la el o a";
    if !previous.is_none_or(|previous| is_among(previous, articles)) {
        return None;
    }
    if word == "last" && count > 0 {
        return Some(count);
    }
    let index = ORDINALS.iter().position(|names| {
        let mut names = names.split(' ');
        names.any(|name| word == name || (is_unspaced(name) && word.contains(name)))
    })?;
    Some(index + 1)
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leave_to_go_ahead_is_an_approval() {
        for reply in [
            "yes",
            "Fine, but skip step 3",
            "ok go ahead and do it",
            "Implement the plan.",
            "好的",
        ] {
            assert!(approves(reply), "{reply}");
        }
        for reply in [
            "ok wait, don't do any of that",
            "ok stop",
            "go back, that's wrong",
            "ok so why step 2?",
            "yes but not now, I need to ask first",
            "right, that is a terrible plan",
            "good grief, no",
            "Do it differently",
        ] {
            assert!(!approves(reply), "{reply}");
        }
    }
}
