//! Finding a typed text, as it is and in any letter case and normal form, inside another.
//!
//! This is the rule of the literal filters, such as `knowledge --query` and `history query --grep`.
//! Ranked searches use `terms` instead.

use super::normal;

#[derive(Clone, Debug)]
pub struct Phrase {
    lowercase: String,
}

impl Phrase {
    pub fn new(typed: &str) -> Self {
        Self {
            lowercase: normal::composed(typed).to_lowercase(),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        normal::composed(text)
            .to_lowercase()
            .contains(&self.lowercase)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_does_not_matter_but_order_does() {
        let phrase = Phrase::new("Été cache");
        assert!(phrase.is_in("the ÉTÉ CACHES"));
        assert!(!phrase.is_in("cache été"));
    }
}
