//! Passwords on a command line: after flags such as `-p`, as arguments, and on standard input.

use std::ops::Range;

use super::programs::{self, Way};
use super::values;
use super::words::{self, is_among, is_one_of, skip_blanks, value_at};

/// A command is known by only so many ways, which bounds the cost of each of its words.
const MAX_WAYS: usize = 16;

const USER_FLAGS: &[&str] = &["-u", "--user", "--username", "-user", "-username"];

/// An unknown program may mean a password or a key by these, if the value looks like one.
const PASSWORD_FLAGS: &[&str] = &["-p", "-w", "-pw"];
const KEY_FLAGS: &[&str] = &["-k", "-t", "-a", "-s"];

/// A command with one of these in it reads a secret from its standard input.
const READS_A_SECRET: &[&str] = &[
    "-stdin",
    " stdin",
    "--with-token",
    "passphrase",
    "passwd",
    "sudo -S",
    "sudo -kS",
    " login ",
    "kinit",
    "cryptsetup",
    "secret create",
    "secret set",
    "secret put",
    "secrets create",
    "secrets versions add",
    "secret-tool store",
    "encrypt_string",
    "pass insert",
];

const LINE_CONTINUATION: [char; 4] = [' ', '\\', '\r', '\n'];

/// A here-string's command is looked for this far before it.
const LOOK_BACK_BYTES: usize = 160;

/// A port, or a pair of them, has no longer numbers.
const MAX_PORT_DIGITS: usize = 5;

/// What is known of the command that the words so far belong to.
#[derive(Default)]
pub struct Command {
    /// Of every program that was named, since one may run another.
    ways: Vec<Way>,
    names_user: bool,
    follows_here_string: bool,
}

impl Command {
    /// Takes note of what stands between two words.
    pub fn pass_gap(&mut self, gap: &str) {
        self.follows_here_string = false;
        if gap == " " {
            return;
        }
        self.follows_here_string = gap.contains("<<<");
        // A lone `&` or `;` is as likely a part of a quoted URL or header.
        let ends_line = gap.contains('\n') && !gap.contains('\\');
        if ends_line || gap.contains("&&") || gap.contains("| ") || gap.contains("; ") {
            // The headers of a `curl` command have these too, so its ways last for the line.
            self.ways
                .retain(|way| !ends_line && matches!(way, Way::Pair(..) | Way::Cookie(_)));
            self.names_user = false;
        }
    }

    pub fn pass_word(&mut self, text: &str, word: &Range<usize>) {
        let name = &text[word.clone()];
        if name.starts_with('-') {
            self.names_user |= is_one_of(name, USER_FLAGS);
            return;
        }
        let rest = &text[word.end..];
        let is_program = rest.starts_with(' ') || rest.starts_with(".exe ");
        if is_program && self.ways.len() < MAX_WAYS {
            self.ways.extend(programs::ways_of(name));
        }
    }

    /// The password that `word` is or introduces.
    pub fn secret_at(&self, text: &str, word: &Range<usize>) -> Option<Range<usize>> {
        if self.follows_here_string {
            return here_string(text, word);
        }
        if matches!(&text[word.clone()], "echo" | "printf") {
            return piped_secret(text, word);
        }
        let mut ways = self.ways.iter();
        let known = ways.find_map(|&way| given_by(way, text, word));
        known.or_else(|| self.after_usual_flag(text, word))
    }

    fn after_usual_flag(&self, text: &str, word: &Range<usize>) -> Option<Range<usize>> {
        let flag = &text[word.clone()];
        let is_windows_flag = is_one_of(flag, &["p", "rp"]) && text[..word.start].ends_with(" /");
        let is_for_key = KEY_FLAGS.contains(&flag);
        let is_usual = is_windows_flag || is_for_key || is_one_of(flag, PASSWORD_FLAGS);
        if !is_usual || self.ways.last() == Some(&Way::Never) {
            return None;
        }
        let value = flag_value(text, word)?;
        let password = &text[value.clone()];
        // These show a pattern, a list, a path or an image.
        if password.contains([',', '\\', ':', '/', '=']) {
            return None;
        }
        let is_likely = if is_for_key {
            values::is_key_like(password)
        } else {
            values::is_plainly_password(password)
                || values::is_dressed_up(password)
                || values::is_key_like(password)
                || (self.names_user && values::is_password_like(password))
        };
        is_likely.then_some(value)
    }
}

fn given_by(way: Way, text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let is_own_word = text[..word.start].ends_with([' ', '"', '\'']);
    if !is_own_word {
        return None;
    }
    match way {
        Way::Flag(flag) if name == flag && text[word.end..].starts_with([' ', '=']) => {
            let value = flag_value(text, word)?;
            could_be_password(&text[value.clone()]).then_some(value)
        }
        Way::Attached(flag) if name.starts_with(flag) => value_at(text, word.start + flag.len()),
        Way::Flag(flag) if name.starts_with(flag) => {
            // Another flag may begin alike, as `-pass` does.
            let value = value_at(text, word.start + flag.len())?;
            (name == flag || values::is_password_like(&text[value.clone()])).then_some(value)
        }
        Way::Pair(flag, separator) if name == flag => {
            password_in_pair(text, flag_value(text, word)?, separator)
        }
        Way::Pair(flag @ "-u", separator) if name.starts_with(flag) => {
            password_in_pair(text, value_at(text, word.start + flag.len())?, separator)
        }
        Way::Cookie(flag) if name == flag => {
            let cookie = flag_value(text, word)?;
            text[cookie.clone()].contains('=').then_some(cookie)
        }
        Way::Logon if text[word.end..].starts_with('/') => {
            let rest = value_at(text, word.end + "/".len())?;
            let logon = &text[rest.clone()];
            let password = logon.rsplit_once('@').map_or(logon, |(start, _)| start);
            (!values::is_location(password)).then_some(rest.start..rest.start + password.len())
        }
        Way::LastArgument => last_argument(text, word),
        _ => None,
    }
}

/// `-p` may be another program's port, and a sentence may only mention the flag.
fn could_be_password(value: &str) -> bool {
    !value.starts_with('-')
        && !is_port(value)
        && !words::is_common_word(value)
        && !is_among(value, "flag option")
}

fn is_port(value: &str) -> bool {
    let mut numbers = value.split([':', '.']);
    numbers.all(|number| number.len() <= MAX_PORT_DIGITS && values::is_number(number))
}

fn password_in_pair(text: &str, pair: Range<usize>, separator: char) -> Option<Range<usize>> {
    let (user, password) = text[pair.clone()].split_once(separator)?;
    // Docker's `-u 1000:1000` looks like a user and a password, and is neither.
    if values::is_number(user) || is_among(password, "password pass token") {
        return None;
    }
    // Some services take a key in place of the user.
    if values::is_key_like(user) {
        return Some(pair);
    }
    Some(pair.end - password.len()..pair.end)
}

fn last_argument(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let value = argument_around(text, word)?;
    let rest = text[value.end..].trim_start_matches(['"', '\'', ' ']);
    let is_last = rest.is_empty() || rest.starts_with(['-', '/', '\r', '\n', ';', '&', '|', '>']);
    let is_quoted_phrase = text[value.clone()].contains(' ');
    let is_likely = is_quoted_phrase || values::is_password_like(&text[value.clone()]);
    (is_last && is_likely).then_some(value)
}

/// The argument that begins with `word`, or with a quotation mark just before it.
fn argument_around(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let is_quoted = text[..word.start].ends_with(['"', '\'']);
    value_at(text, word.start - usize::from(is_quoted))
}

/// The value of `flag value`, `flag=value` or `flag:value`.
fn flag_value(text: &str, flag: &Range<usize>) -> Option<Range<usize>> {
    if !text[flag.end..].starts_with([' ', '=', ':']) {
        return None;
    }
    value_at(text, flag.end + 1)
}

/// What `echo` or `printf` prints into a program that reads a secret.
fn piped_secret(text: &str, printer: &Range<usize>) -> Option<Range<usize>> {
    let mut position = printer.end;
    loop {
        let start = skip_blanks(text, position);
        let value = value_at(text, start)?;
        position = value.end + words::leading_quote(&text[value.end..]).len();
        let printed = &text[value.clone()];
        if matches!(printed, "-n" | "-e" | "-ne" | "-en") || printed.starts_with("%s") {
            continue;
        }
        let rest = text[position..].trim_start_matches(LINE_CONTINUATION);
        let pipeline = rest
            .strip_prefix('|')?
            .trim_start_matches(LINE_CONTINUATION);
        let reader = pipeline.split(['\n', ';', '&']).next()?;
        let is_encoded = reader.trim() == "base64" && values::is_password_like(printed);
        let is_answer = is_among(printed, "y n yes no");
        return ((reads_secret(reader) || is_encoded) && !is_answer).then_some(value);
    }
}

/// The text after `<<<`, if the command before it reads a secret.
fn here_string(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let start = text.floor_char_boundary(word.start.saturating_sub(LOOK_BACK_BYTES));
    let command = text[start..word.start].rsplit(['\n', ';', '&']).next()?;
    if command.ends_with(['$', '{', '(']) || !reads_secret(command) {
        return None;
    }
    argument_around(text, word)
}

fn reads_secret(command: &str) -> bool {
    command.ends_with(" login") || READS_A_SECRET.iter().any(|sign| command.contains(sign))
}
