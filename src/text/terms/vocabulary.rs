//! The words that a search leaves out, and those that it takes for one another.

/// These say nothing about what a change is. They are sorted, for a binary search.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "about", "after", "also", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by",
    "can", "commit", "const", "def", "do", "does", "each", "else", "fn", "for", "from", "func",
    "function", "had", "has", "have", "if", "in", "instead", "into", "is", "it", "its", "just",
    "let", "make", "mut", "my", "no", "not", "now", "of", "on", "or", "our", "plan", "pub",
    "rather", "return", "revert", "reverts", "self", "should", "so", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "to", "us", "use", "var", "want", "was", "we",
    "were", "what", "when", "which", "will", "with", "would", "you",
];

/// Each line is a group of words that programmers use for one another.
const SYNONYMS: &[&str] = &[
    "remove delete drop strip",
    "add introduce support",
    "enable allow permit",
    "disable forbid prevent reject refuse",
    "error exception failure throw raise",
    "cache memoize memoise reuse",
    "speed fast faster performance optimize optimise perf",
    "option flag setting config configuration",
    "argument parameter arg param",
    "directory folder dir",
    "dependency dep package library crate",
    "upgrade bump update",
    "doc documentation docs docstring",
    "validate check verify guard",
    "parallel concurrent thread",
    "test spec",
    "rename name",
    "request req",
    "response res",
    "environment env",
    "authentication auth login",
    "database db",
    "null nil none undefined",
    "regex regexp pattern",
    "character char",
    "encoding charset",
    "message msg",
    "initialize init setup",
    "limit cap maximum max",
    "symlink link",
];

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.binary_search(&word).is_ok()
}

pub fn synonym_groups() -> impl Iterator<Item = Vec<&'static str>> {
    SYNONYMS.iter().map(|group| group.split(' ').collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stop_words_are_sorted() {
        assert!(super::STOP_WORDS.is_sorted());
    }
}
