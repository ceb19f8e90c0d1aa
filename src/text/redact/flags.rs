//! Secrets after flags such as `-p`, whose meaning depends on the command that they are given to.

use std::ops::Range;

use super::words::value_at;

/// Only a word that begins with one of these is worth a look at the command before it.
const FLAGS: &[&str] = &["-p", "-u", "--user", "-a", "-b", "--cookie"];

/// The command's name is looked for this far before the flag, which bounds the cost of each flag.
const LOOK_BACK_BYTES: usize = 300;

/// A command whose `-p` takes a password. For most others it takes a port, or nothing.
struct PasswordCommand {
    name: &'static str,
    /// Whether `-p word` gives the password. To `mysql`, that word is the database.
    takes_next_word: bool,
}

const PASSWORD_COMMANDS: &[PasswordCommand] = &[
    PasswordCommand {
        name: "mysql",
        takes_next_word: false,
    },
    PasswordCommand {
        name: "mariadb",
        takes_next_word: false,
    },
    PasswordCommand {
        name: "sshpass",
        takes_next_word: true,
    },
    // This is the subcommand of `docker login`, `az login` and their like.
    PasswordCommand {
        name: " login ",
        takes_next_word: true,
    },
];

/// The secret that the flag `word` introduces, as in `curl -u user:password` or `mysql -ppassword`.
pub fn secret_after_flag(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let flag = &text[word.clone()];
    if !FLAGS.iter().any(|known| flag.starts_with(known)) {
        return None;
    }
    let look_back_start = text.floor_char_boundary(word.start.saturating_sub(LOOK_BACK_BYTES));
    let before = &text[look_back_start..word.start];
    let command = before.rsplit([';', '|', '&', '\n']).next()?;
    if !command.ends_with(' ') {
        return None;
    }
    // A `curl` command often spans lines or has `&` in its URL, so its name may be anywhere before.
    // Docker's `-u 1000:1000` looks like a user and a password, and is neither.
    let is_curl = before.contains("curl ") && !command.contains("docker ");
    match flag {
        "-b" | "--cookie" if is_curl => {
            // Without an equals sign, the value names a file of cookies.
            let cookie = flag_value(text, word)?;
            text[cookie.clone()].contains('=').then_some(cookie)
        }
        "-u" | "--user" if is_curl => {
            let user_and_password = flag_value(text, word)?;
            let colon = text[user_and_password.clone()].find(':')?;
            Some(user_and_password.start + colon + 1..user_and_password.end)
        }
        "-a" if command.contains("redis-cli") => flag_value(text, word),
        _ if flag.starts_with("-p") => password_after_p(text, word, command),
        _ => None,
    }
}

fn password_after_p(text: &str, flag: &Range<usize>, command: &str) -> Option<Range<usize>> {
    let known = PASSWORD_COMMANDS
        .iter()
        .find(|known| command.contains(known.name))?;
    let attached = value_at(text, flag.start + "-p".len());
    if attached.is_none() && known.takes_next_word {
        return flag_value(text, flag);
    }
    attached
}

/// The value of `flag value` or `flag=value`.
fn flag_value(text: &str, flag: &Range<usize>) -> Option<Range<usize>> {
    if !text[flag.end..].starts_with([' ', '=']) {
        return None;
    }
    value_at(text, flag.end + 1)
}
