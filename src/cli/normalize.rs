//! Go's flag syntax, rewritten for clap by looking each flag up in the command's own definition.
//!
//! `-name=v`, `-name v`, `--name=v` and `--name v` are the same, and the word after a flag that
//! takes a value is that value, whatever it looks like.

use std::ffi::{OsStr, OsString};
use std::slice;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::error::Error;
use crate::platform;

pub enum Refusal {
    /// An unknown or malformed flag, or a request for help.
    Usage(clap::Error),
    /// A word that the command has no place for.
    Stray(Error),
}

pub fn parse(mut command: Command, words: &[OsString]) -> Result<ArgMatches, Refusal> {
    let rewritten = match Rewriter::new(&command, words).rewrite() {
        Ok(rewritten) => rewritten,
        Err(why) => return Err(Refusal::Usage(command.error(ErrorKind::InvalidValue, why))),
    };
    let matches = command.try_get_matches_from(rewritten.words);
    let Some(stray) = rewritten.stray else {
        return matches.map_err(Refusal::Usage);
    };
    match matches {
        // Reading stopped at the stray word, so an argument that seems to be missing may follow it.
        Err(usage) if usage.kind() != ErrorKind::MissingRequiredArgument => {
            Err(Refusal::Usage(usage))
        }
        _ => Err(Refusal::Stray(Error::invalid(format!(
            "unexpected argument {stray:?} (quote values that contain spaces)"
        )))),
    }
}

struct Rewritten {
    /// The command and its subcommands, then the flags, then `--` and the positional arguments.
    words: Vec<OsString>,
    /// The first word that had no place. Nothing after it was read.
    stray: Option<OsString>,
}

/// Sorts the words of a command line into subcommands, flags and positional arguments.
struct Rewriter<'a> {
    unread: slice::Iter<'a, OsString>,
    /// The command, and the subcommands that have been named so far.
    commands: Vec<&'a Command>,
    flags: Vec<OsString>,
    positionals: Vec<OsString>,
    /// Whether `--` has been read.
    flags_ended: bool,
}

impl<'a> Rewriter<'a> {
    fn new(command: &'a Command, words: &'a [OsString]) -> Self {
        Self {
            unread: words.iter(),
            commands: vec![command],
            flags: Vec::new(),
            positionals: Vec::new(),
            flags_ended: false,
        }
    }

    fn rewrite(mut self) -> Result<Rewritten, String> {
        let mut stray = None;
        while let Some(word) = self.unread.next() {
            let command = self.current_command();
            if word == "--" && !self.flags_ended {
                self.flags_ended = true;
            } else if let Some(flag) = self.as_flag(word) {
                self.add_flag(&flag)?;
            } else if self.positionals.is_empty()
                && let Some(subcommand) = command.find_subcommand(word)
            {
                self.commands.push(subcommand);
            } else if self.takes_positional() {
                self.positionals.push(word.clone());
            } else if command.has_subcommands() {
                // clap's error for this word names the subcommands that there are.
                self.flags.push(word.clone());
                break;
            } else {
                stray = Some(word.clone());
                break;
            }
        }
        Ok(Rewritten {
            words: self.into_words(),
            stray,
        })
    }

    fn into_words(self) -> Vec<OsString> {
        let names = self.commands.iter().map(|command| command.get_name());
        let mut words: Vec<OsString> = names.map(OsString::from).collect();
        words.extend(self.flags);
        if !self.positionals.is_empty() {
            words.push("--".into());
            words.extend(self.positionals);
        }
        words
    }

    fn current_command(&self) -> &'a Command {
        self.commands[self.commands.len() - 1]
    }

    /// Whether the command has room for another positional argument.
    fn takes_positional(&self) -> bool {
        let command = self.current_command();
        let one_repeats = command
            .get_positionals()
            .any(|arg| matches!(arg.get_action(), ArgAction::Append));
        one_repeats || command.get_positionals().count() > self.positionals.len()
    }

    fn as_flag(&self, word: &'a OsStr) -> Option<Flag<'a>> {
        if self.flags_ended {
            return None;
        }
        let flag = Flag::parse(word)?;
        if flag.looks_like_text() && self.takes_positional() {
            return None;
        }
        Some(flag)
    }

    /// The definition of a flag, which may be that of a command further out.
    fn definition_of(&self, flag: &Flag<'_>) -> Option<&'a Arg> {
        self.commands
            .iter()
            .flat_map(|command| command.get_arguments())
            .find(|arg| flag.is_name_of(arg))
    }

    fn add_flag(&mut self, flag: &Flag<'_>) -> Result<(), String> {
        let Some(arg) = self.definition_of(flag) else {
            return self.add_unknown_flag(flag);
        };
        let mut long = OsString::from(format!("--{}", arg.get_long().unwrap_or(&flag.name)));
        if arg.get_action().takes_values() {
            // With `=`, clap cannot take a value that begins with a dash for a flag.
            if !flag.suffix.is_empty() {
                long.push(flag.suffix);
            } else if let Some(value) = self.unread.next() {
                long.push("=");
                long.push(value);
            }
            self.flags.push(long);
        } else if flag.boolean_value()? {
            self.flags.push(long);
        } else {
            // clap has no way to say false, but the flag's absence means that.
            self.flags.retain(|earlier| *earlier != long);
        }
        Ok(())
    }

    /// Passes a flag on for clap to refuse, or to answer if it asks for help.
    fn add_unknown_flag(&mut self, flag: &Flag<'_>) -> Result<(), String> {
        match flag.name.as_str() {
            "" => return Err(format!("bad flag syntax: {}", flag.word.display())),
            "h" => self.flags.push("--help".into()),
            name => self.flags.push(format!("--{name}").into()),
        }
        Ok(())
    }
}

/// A word that begins with one or two dashes.
struct Flag<'a> {
    word: &'a OsStr,
    name: String,
    /// What follows the name: nothing, or `=` and a value.
    suffix: &'a OsStr,
}

impl<'a> Flag<'a> {
    fn parse(word: &'a OsStr) -> Option<Self> {
        let bytes = word.as_encoded_bytes();
        let body = bytes.strip_prefix(b"--").or(bytes.strip_prefix(b"-"))?;
        if body.is_empty() {
            return None;
        }
        let name_length = memchr::memchr(b'=', body).unwrap_or(body.len());
        let (name, suffix) = body.split_at(name_length);
        Some(Self {
            word,
            name: String::from_utf8_lossy(name).into_owned(),
            suffix: platform::os_str(suffix),
        })
    }

    /// Whether this is rather a sentence or a number that begins with a dash, such as `- use tabs`.
    fn looks_like_text(&self) -> bool {
        let starts_like_name = self
            .name
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '-');
        !starts_like_name || self.name.contains(char::is_whitespace)
    }

    fn is_name_of(&self, arg: &Arg) -> bool {
        let name = self.name.as_str();
        arg.get_long() == Some(name)
            || arg
                .get_all_aliases()
                .is_some_and(|aliases| aliases.contains(&name))
    }

    /// The value of a switch, in the spellings that Go accepts.
    fn boolean_value(&self) -> Result<bool, String> {
        let suffix = self.suffix.to_string_lossy();
        let Some(value) = suffix.strip_prefix('=') else {
            return Ok(true);
        };
        match value {
            "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
            "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
            _ => Err(format!(
                "invalid boolean value {value:?} for -{}: use true or false",
                self.name
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_sorted_into_flags_and_values() {
        let command = Command::new("pin")
            .arg(Arg::new("text"))
            .arg(Arg::new("job").long("job").alias("j"))
            .arg(Arg::new("json").long("json").action(ArgAction::SetTrue));
        let cases: [(&[&str], &str, Option<&str>); 7] = [
            (&["-job", "-x"], "pin --job=-x", None),
            (&["a", "-j=b"], "pin --job=b -- a", None),
            (&["-json", "-json=false"], "pin", None),
            (&["- use tabs"], "pin -- - use tabs", None),
            (&["--", "-json"], "pin -- -json", None),
            (&["-h"], "pin --help", None),
            (&["a", "b", "-json"], "pin -- a", Some("b")),
        ];
        for (words, expected, stray) in cases {
            let words: Vec<OsString> = words.iter().map(OsString::from).collect();
            let rewritten = Rewriter::new(&command, &words).rewrite().unwrap();
            assert_eq!(rewritten.words.join(OsStr::new(" ")), expected);
            assert_eq!(rewritten.stray, stray.map(OsString::from), "{expected}");
        }
    }
}
