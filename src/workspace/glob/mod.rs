//! Globs as small automata. Unlike compiled patterns, two of them can be asked whether any path
//! matches both.

mod automaton;
mod char_set;
mod parse;
#[cfg(test)]
mod tests;

pub use automaton::Glob;

pub const SYNTAX: &str = "a glob may use * and ? within a name, ** for any folders, [a-z], \
                          [!a-z], {a,b}, and \\ before a special character";

pub fn has_syntax(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '}'])
}

/// The glob that matches just `text`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "*?[]{}\\".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// What every match begins with.
pub fn fixed_start(pattern: &str) -> &str {
    match pattern.split_once(['*', '?', '[', '{', '\\']) {
        Some((start, _)) => start,
        None => pattern,
    }
}

/// What every match ends with, unless the pattern ends in a slash.
pub fn fixed_end(pattern: &str) -> &str {
    match pattern.rsplit_once(['*', '?', ']', '}', '\\']) {
        Some((_, end)) => end,
        None => pattern,
    }
}
