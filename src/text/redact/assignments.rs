//! Secrets that are given to a name, as in `DB_PASSWORD=x`, `"token": "x"` or `--token x`.
//!
//! Two things must hold: the name says that it holds a secret, and what follows is written like a
//! value. Without the second, `the token: expired` and `Client(api_key=api_key)` would lose words.

use std::ops::Range;

use super::headers::SecretHeader;
use super::names::{self, Named};
use super::values;
use super::words::{self, is_among, leading_quote, run_end, skip_blanks};

/// A shorter number is a count or a switch, and not a password or a token.
const MIN_PASSWORD_DIGITS: usize = 4;
const MIN_TOKEN_DIGITS: usize = 8;

/// These follow a flag that a sentence only mentions, as in `Add --token flag to CLI`.
const PROSE_AFTER_FLAG: &str = "flag flags option options argument arguments arg args parameter \
    parameters param switch support handling value now was has does instead takes still";

/// The extensions of the files that secrets are kept in.
const FILES_OF_SECRETS: &str = "txt json yml yaml toml env ini cfg conf pem p8 p12 pfx jks gpg enc";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `=` with nothing around it, as in a shell, a flag or a URL.
    TightEquals,
    /// `=` with spaces or a quotation mark, `:=` or `=>`, as in source code and settings.
    LooseEquals,
    Colon,
    /// The `>` of `<password>`.
    Tag,
    /// The comma or the bracket of `set("password", …)` and `setPassword(…)`.
    Argument,
    /// The space after a flag.
    Space,
}

/// A name, and the value that it is given.
pub struct Assignment<'a> {
    text: &'a str,
    name: Range<usize>,
    separator: Separator,
    pub value: Range<usize>,
    is_quoted: bool,
}

/// The secret that `word` is the name of.
pub fn assigned_secret(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    if let Some(header) = SecretHeader::named(name) {
        let (separator, value_start) = separator_after(text, word)?;
        if matches!(separator, Separator::Tag | Separator::Argument) {
            return None;
        }
        return header.secret(text, value_start);
    }
    let named = names::named(name).or_else(|| named_in_query(text, word))?;
    let assignment = Assignment::after(text, word)?;
    assignment.is_secret(named).then_some(assignment.value)
}

/// In an address, these names too may carry what lets one in.
fn named_in_query(text: &str, word: &Range<usize>) -> Option<Named> {
    let is_parameter = text[..word.start].ends_with(['?', '&']);
    let is_telling = is_parameter && is_among(&text[word.clone()], "code ticket sid session k");
    is_telling.then_some(Named::Doubtful)
}

impl<'a> Assignment<'a> {
    pub fn after(text: &'a str, name: &Range<usize>) -> Option<Self> {
        let (separator, start) = separator_after(text, name)?;
        let mut value = words::value_at(text, start)?;
        let is_quoted = value.start > start;
        // This mark closes a prompt such as `"Password: "`.
        if is_quoted && text[value.clone()].starts_with([' ', ')', ',', ';']) {
            return None;
        }
        if separator == Separator::Tag {
            value = start..start + text[start..].find("</")?;
        } else if !is_quoted {
            value = words::without_closing_marks(text, value);
        }
        Some(Self {
            text,
            name: name.clone(),
            separator,
            value,
            is_quoted,
        })
    }

    fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    fn value(&self) -> &str {
        &self.text[self.value.clone()]
    }

    fn is_secret(&self, named: Named) -> bool {
        let value = self.value();
        if value.is_empty() || values::is_setting(value) || self.is_reference() {
            return false;
        }
        if named == Named::Doubtful {
            return self.is_secret_despite_doubt();
        }
        if values::is_number(value) {
            return match named {
                Named::Password => value.len() >= MIN_PASSWORD_DIGITS,
                _ => value.len() >= MIN_TOKEN_DIGITS,
            };
        }
        if self.is_quoted && self.separator != Separator::Argument {
            // To a parser or a language model, a token is a word.
            if self.name() == "token" && value.chars().all(char::is_alphabetic) {
                return values::is_random(value);
            }
            // A sentence is a label in settings and code, but a passphrase in a shell.
            let is_in_shell = matches!(self.separator, Separator::TightEquals | Separator::Space);
            let is_label = words::is_sentence(value) && !is_in_shell;
            return !is_label && value.contains(char::is_alphanumeric);
        }
        match self.separator {
            Separator::TightEquals => !self.is_variable(),
            // The text of `<label for="password">` is a label.
            Separator::Tag if !self.text[..self.name.start].ends_with('<') => {
                values::is_password_like(value)
            }
            Separator::Tag => !words::is_sentence(value),
            Separator::Argument => self.is_quoted && values::is_password_like(value),
            Separator::Space => !self.is_rest_of_sentence(),
            Separator::Colon | Separator::LooseEquals => self.is_bare_literal(named),
        }
    }

    /// Whether the value says where the secret comes from.
    fn is_reference(&self) -> bool {
        let value = self.value();
        if self.is_dotted_password() {
            return false;
        }
        let is_quoted_password = self.is_quoted && !value.contains('/');
        // Docker's `--secret id=npmrc,src=.npmrc` names one.
        (values::is_location(value) && !is_quoted_password)
            || value.starts_with("id=")
            || values::is_version(value)
            || (!self.is_quoted && values::is_expression(value))
            || (values::is_made_of_words(value) && self.names_a_variable())
    }

    /// A shell has no fields, so there `john.doe` is a password unless it names a file or a secret.
    fn is_dotted_password(&self) -> bool {
        let value = self.value();
        let Some((start, ending)) = value.rsplit_once('.') else {
            return false;
        };
        let is_variable =
            self.separator == Separator::TightEquals && !self.name().contains(char::is_lowercase);
        (is_variable || self.name().starts_with('-'))
            && values::is_made_of_words(value)
            && !start.contains('/')
            && !start.is_empty()
            && !is_among(ending, FILES_OF_SECRETS)
            && names::named(value).is_none()
    }

    /// Whether the value is an environment variable's name, or repeats the name as a help text or
    /// a table of constants does.
    fn names_a_variable(&self) -> bool {
        let value = self.value();
        let is_in_capitals = !value.contains(char::is_lowercase);
        let name_pieces = words::pieces(self.name()).map(str::to_ascii_lowercase);
        (is_in_capitals && names::named(value).is_some())
            || name_pieces.eq(words::pieces(value).map(str::to_ascii_lowercase))
    }

    /// Whether an unquoted value after `=` is a variable, as in `connect(password=secret)`.
    fn is_variable(&self) -> bool {
        let before = &self.text[..self.name.start];
        let is_argument = before.ends_with('(')
            || before.ends_with(", ")
            || self.text[self.value.end..].starts_with(')');
        let is_in_code = !self.name().starts_with('-')
            && self.name().contains(char::is_lowercase)
            && !before.ends_with(['?', '&', ';', '\n']);
        let value = self.value();
        values::is_made_of_words(value)
            && !value.contains(|character: char| character.is_ascii_digit() || character == '-')
            && (is_argument || (is_in_code && names::is_variable_of_secret(value)))
    }

    fn is_rest_of_sentence(&self) -> bool {
        let value = self.value();
        // `--no-password` and `--ask-pass` are switches.
        let first_piece = words::pieces(self.name()).next().unwrap_or_default();
        value.starts_with(['-', '<', '>'])
            || is_among(first_piece, "no ask with use show skip reset prompt")
            || is_among(value, PROSE_AFTER_FLAG)
            || words::is_common_word(value)
    }

    /// Whether an unquoted value in settings, code or prose is the secret itself.
    fn is_bare_literal(&self, named: Named) -> bool {
        let value = self.value();
        if values::is_password_like(value) && (named == Named::Password || !values::is_slug(value))
        {
            return true;
        }
        let rest = &self.text[self.value.end..];
        // A name with a dash before a colon is a header, such as `X-Api-Key`.
        if self.name().contains('-') && rest.starts_with(['"', '\'']) {
            return true;
        }
        // A setting has its line to itself. In code such a value is a type or a variable.
        let before = self.text[..self.name.start].trim_end_matches([' ', '\t']);
        let begins_line = before.is_empty() || before.ends_with(['\n', '.']);
        let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n']);
        let could_be_code = names::is_variable_of_secret(value)
            || value.contains('_')
            || value.starts_with(|first: char| !first.is_ascii_lowercase())
            || (self.separator == Separator::LooseEquals && !value.contains('-'));
        let is_state = value.ends_with("ed") || value.ends_with("ing");
        named == Named::Password && begins_line && ends_line && !could_be_code && !is_state
    }

    fn is_secret_despite_doubt(&self) -> bool {
        let name = self.name();
        let value = self.value();
        let before = &self.text[..self.name.start];
        let kind = words::word_before(self.text, self.name.start);
        if names::is_harmless_kind(kind) || value.contains("\\x") {
            return false;
        }
        if names::is_short_for_password(name) {
            // A connection string's `Pwd=` is sure, unlike the `PASS:` before a test's name.
            let is_set = self.separator == Separator::TightEquals && !values::is_number(value);
            if name == "PASS" {
                return is_set || self.is_quoted;
            }
            return values::is_password_like(value) || (is_set && before.ends_with(';'));
        }
        let is_variable = name.contains('_') && !name.contains(char::is_lowercase);
        if is_variable || names::is_secret_kind(kind) {
            let is_name = values::is_made_of_words(value) && !values::is_dressed_up(value);
            return !is_name
                && !value.contains('{')
                && (values::is_password_like(value) || values::is_key_like(value));
        }
        // A UUID under such a name is mostly a record's id, except in an address.
        let is_id = values::is_uuid(value) && !before.ends_with(['?', '&']);
        (values::is_key_like(value) || values::is_plainly_password(value)) && !is_id
    }
}

/// What follows a name, and where the value begins.
fn separator_after(text: &str, name: &Range<usize>) -> Option<(Separator, usize)> {
    // The name may be a quoted key, as in JSON and in `env["KEY"]`.
    let quote_end = name.end + leading_quote(&text[name.end..]).len();
    let is_quoted = quote_end > name.end;
    let key_end = quote_end + usize::from(text[quote_end..].starts_with(']'));
    let sign_start = skip_blanks(text, key_end);
    let is_tight = sign_start == name.end;
    let is_flag = text[name.start..].starts_with(['-', '_']);
    let (separator, sign) = match text.as_bytes()[sign_start..] {
        // These are a comparison and a path in source code.
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        // `TOKEN= command` sets the variable to nothing.
        [b'=', b' ', ..] if is_tight => return None,
        [b'=', b'>', ..] => (Separator::LooseEquals, "=>"),
        [b':', b'=', ..] => (Separator::LooseEquals, ":="),
        [b':', ..] => return Some(after_colon(text, sign_start + ":".len())),
        [b'=', ..] if is_tight => (Separator::TightEquals, "="),
        [b'=', ..] => (Separator::LooseEquals, "="),
        [b'>', ..] if is_tight && text[..name.start].ends_with('<') => (Separator::Tag, ">"),
        [b'>', ..] if is_quoted && sign_start == quote_end => (Separator::Tag, ">"),
        [b',', ..] if is_quoted => (Separator::Argument, ","),
        [b'(', ..] if is_tight => (Separator::Argument, "("),
        [_, ..] if is_flag && text[name.end..].starts_with(' ') => (Separator::Space, ""),
        _ => return None,
    };
    Some((separator, skip_blanks(text, sign_start + sign.len())))
}

/// A type may stand between the colon and the value, as in `password: str = "x"`.
fn after_colon(text: &str, colon_end: usize) -> (Separator, usize) {
    let start = skip_blanks(text, colon_end);
    let type_end = run_end(text, start, |byte| {
        byte.is_ascii_alphabetic() || byte == b'&'
    });
    if text[type_end..].starts_with(" = ") {
        (Separator::LooseEquals, type_end + " = ".len())
    } else {
        (Separator::Colon, start)
    }
}
