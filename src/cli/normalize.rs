//! Go's flag syntax, rewritten for clap by looking each flag up in the command's own definition.
//!
//! `-name=v`, `-name v`, `--name=v` and `--name v` are the same, and the word after a flag that takes a
//! value is that value, whatever it looks like.

use std::ffi::{OsStr, OsString};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::error::Error;

pub enum Refusal {
    /// An unknown or malformed flag, or a request for help.
    Usage(clap::Error),
    /// A word that the command has no place for.
    Stray(Error),
}

pub fn parse(mut command: Command, words: &[OsString]) -> Result<ArgMatches, Refusal> {
    let rewritten = rewrite(&command, words);
    let Rewritten { words, stray } =
        rewritten.map_err(|why| Refusal::Usage(command.error(ErrorKind::InvalidValue, why)))?;
    let matches = command.try_get_matches_from(words);
    match (matches, stray) {
        (Err(usage), stray)
            if stray.is_none() || usage.kind() != ErrorKind::MissingRequiredArgument =>
        {
            Err(Refusal::Usage(usage))
        }
        (Ok(matches), None) => Ok(matches),
        (_, word) => Err(Refusal::Stray(Error::new(format!(
            "unexpected argument {:?} (quote values that contain spaces)",
            word.unwrap_or_default()
        )))),
    }
}

struct Rewritten {
    words: Vec<OsString>,
    stray: Option<OsString>,
}

fn rewrite(root: &Command, words: &[OsString]) -> Result<Rewritten, String> {
    let (mut path, mut flags, mut values) = (vec![root], Vec::new(), Vec::new());
    let (mut words, mut flags_ended, mut stray) = (words.iter(), false, None);
    while let Some(word) = words.next() {
        let command = path[path.len() - 1];
        let takes_value = has_room(command, values.len());
        if word == "--" && !flags_ended {
            flags_ended = true;
        } else if let Some(flag) =
            Flag::of(word).filter(|flag| !(flags_ended || takes_value && flag.is_text()))
        {
            let arg = path
                .iter()
                .flat_map(|command| command.get_arguments())
                .find(|arg| flag.names(arg));
            flag.push(arg, &mut words, &mut flags)?;
        } else if let Some(subcommand) = command.find_subcommand(word).filter(|_| values.is_empty())
        {
            path.push(subcommand);
        } else if takes_value {
            values.push(word.clone());
        } else if command.has_subcommands() {
            // clap names the subcommands that there are.
            flags.push(word.clone());
            break;
        } else {
            stray = Some(word.clone());
            break;
        }
    }
    let mut words: Vec<OsString> = path
        .iter()
        .map(|command| command.get_name().into())
        .collect();
    words.append(&mut flags);
    words.extend((!values.is_empty()).then(|| "--".into()));
    words.append(&mut values);
    Ok(Rewritten { words, stray })
}

/// Whether the command takes another positional argument after `given` of them.
fn has_room(command: &Command, given: usize) -> bool {
    let repeats = |arg: &Arg| matches!(arg.get_action(), ArgAction::Append);
    command.get_positionals().nth(given).is_some() || command.get_positionals().any(repeats)
}

struct Flag<'a> {
    word: &'a OsStr,
    name: String,
    /// What follows the name: nothing, or `=` and a value.
    rest: &'a OsStr,
}

impl<'a> Flag<'a> {
    fn of(word: &'a OsStr) -> Option<Self> {
        let bytes = word.as_encoded_bytes();
        let body = bytes
            .strip_prefix(b"--")
            .or(bytes.strip_prefix(b"-"))
            .filter(|body| !body.is_empty())?;
        let (name, rest) = body.split_at(memchr::memchr(b'=', body).unwrap_or(body.len()));
        Some(Self {
            word,
            name: String::from_utf8_lossy(name).into_owned(),
            rest: crate::platform::os_str(rest),
        })
    }

    /// Whether this is rather a sentence or a number that begins with a dash, such as `- use tabs`.
    fn is_text(&self) -> bool {
        self.name.contains(char::is_whitespace)
            || !self
                .name
                .starts_with(|c: char| c.is_ascii_alphabetic() || c == '-')
    }

    fn names(&self, arg: &Arg) -> bool {
        arg.get_long() == Some(&self.name)
            || arg
                .get_all_aliases()
                .is_some_and(|names| names.contains(&&*self.name))
    }

    fn push<'w>(
        self,
        arg: Option<&Arg>,
        following: &mut impl Iterator<Item = &'w OsString>,
        flags: &mut Vec<OsString>,
    ) -> Result<(), String> {
        let mut long = OsString::from(format!(
            "--{}",
            arg.and_then(Arg::get_long).unwrap_or(&self.name)
        ));
        match arg {
            None if self.name == "h" => long = "--help".into(),
            None if self.name.is_empty() => {
                return Err(format!("bad flag syntax: {}", self.word.display()));
            }
            None => {}
            Some(arg) if !arg.get_action().takes_values() && self.is_true()? => {}
            Some(arg) if !arg.get_action().takes_values() => {
                flags.retain(|earlier| *earlier != long);
                return Ok(());
            }
            Some(_) if !self.rest.is_empty() => long.push(self.rest),
            Some(_) => long.extend(
                following
                    .next()
                    .into_iter()
                    .flat_map(|value| [OsStr::new("="), value]),
            ),
        }
        flags.push(long);
        Ok(())
    }

    fn is_true(&self) -> Result<bool, String> {
        match &*self.rest.to_string_lossy() {
            "" | "=1" | "=t" | "=T" | "=true" | "=TRUE" | "=True" => Ok(true),
            "=0" | "=f" | "=F" | "=false" | "=FALSE" | "=False" => Ok(false),
            other => Err(format!(
                "invalid boolean value {:?} for -{}: use true or false",
                &other[1..],
                self.name
            )),
        }
    }
}
