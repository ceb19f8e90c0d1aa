//! Counting how many of some words a text has, for texts that are in no index.

use super::stem::{root, synonym_words, term, terms};

pub struct WordQuery {
    words: Vec<QueryWord>,
}

struct QueryWord {
    root: String,
    synonyms: Vec<&'static str>,
    synonym_terms: Vec<u64>,
}

impl WordQuery {
    /// `words` are in lower case, as `words_in` gives them.
    pub fn new(words: &[String]) -> Self {
        Self {
            words: words.iter().map(|word| QueryWord::new(word)).collect(),
        }
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// How many of the words `text` has, in any form.
    pub fn count_in(&self, text: &str) -> usize {
        let lowercase = text.to_lowercase();
        self.words
            .iter()
            .filter(|word| word.is_in(&lowercase))
            .count()
    }

    /// How many of the words it has, or has a synonym of.
    pub fn count_with_synonyms_in(&self, text: &str) -> usize {
        let lowercase = text.to_lowercase();
        // Synonyms count only as whole words: `res` and `dep` begin too many others.
        let text_terms = terms(text);
        let found = self.words.iter().filter(|word| {
            word.is_in(&lowercase)
                || word
                    .synonym_terms
                    .iter()
                    .any(|term| text_terms.contains(term))
        });
        found.count()
    }

    pub fn count_that_have_synonyms(&self) -> usize {
        self.words
            .iter()
            .filter(|word| !word.synonyms.is_empty())
            .count()
    }

    /// A text that has any of the words holds one of these, in some letter case.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.root.as_str())
    }

    /// The same for their synonyms.
    pub fn synonym_roots(&self) -> impl Iterator<Item = &str> {
        self.words
            .iter()
            .flat_map(|word| &word.synonyms)
            .map(|synonym| root(synonym))
    }
}

impl QueryWord {
    fn new(word: &str) -> Self {
        let synonyms = synonym_words(term(word));
        Self {
            root: root(word).to_owned(),
            synonym_terms: synonyms.iter().map(|synonym| term(synonym)).collect(),
            synonyms,
        }
    }

    /// Whether some word of a text begins with the root.
    fn is_in(&self, lowercase: &str) -> bool {
        let mut starts = lowercase.match_indices(&self.root).map(|(start, _)| start);
        starts.any(|start| !lowercase[..start].ends_with(|c: char| c.is_ascii_alphabetic()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_count_in_any_form_and_synonyms_only_whole() {
        let query = WordQuery::new(&["memoize".to_owned(), "response".to_owned()]);
        let cases = [
            ("Memoizing the responses", 2, 2),
            ("caching the response", 1, 2),
            ("an unmemoized result", 0, 0),
            ("res.send is cached", 0, 2),
        ];
        for (text, plain, with_synonyms) in cases {
            assert_eq!(query.count_in(text), plain, "{text}");
            assert_eq!(query.count_with_synonyms_in(text), with_synonyms, "{text}");
        }
    }
}
