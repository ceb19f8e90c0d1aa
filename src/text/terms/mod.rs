//! The one text analyser, which every ranked search shares.
//!
//! A text is split into identifiers, an identifier into words, and a word is reduced to a term,
//! which is the hash of its stem. History keeps terms in its index, so a change to any of these
//! steps needs a new version of that index.

mod query;
mod split;
mod stem;
mod vocabulary;

pub use query::WordQuery;
pub use split::{identifiers, parts, plain_words, words, words_in};
pub use stem::{add_terms, root, synonym_words, synonyms, term, terms};
