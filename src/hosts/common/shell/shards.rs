//! Seeing which shards an agent's command has used.

use super::words::commands;

/// The shards that a script names to ctxlog. A name with a variable in it cannot be known.
pub fn named_shards(script: &str) -> Vec<String> {
    // This runs for every command, and few get as far as being split into words.
    if !script.contains("-shard") {
        return Vec::new();
    }
    let mut names = Vec::new();
    for words in commands(script) {
        // The program may follow a keyword, as in `while ctxlog task claim`.
        let Some(program) = words.iter().position(|word| word.ends_with("ctxlog")) else {
            continue;
        };
        if let Some(name) = shard_flag(&words[program + 1..])
            && !name.contains(['$', '`'])
        {
            names.push(name.to_owned());
        }
    }
    names
}

fn shard_flag(arguments: &[String]) -> Option<&str> {
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match word.strip_prefix("--shard").or(word.strip_prefix("-shard")) {
            Some("") => return words.next().map(String::as_str),
            Some(rest) => return rest.strip_prefix('='),
            None => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_found_in_each_spelling_of_its_flag() {
        let cases: [(&str, &[&str]); 5] = [
            ("ctxlog append -shard=a/b -msg=x", &["a/b"]),
            (
                "~/ctxlog read --shard 'a b' | tail; ctxlog wake -shard c",
                &["a b", "c"],
            ),
            ("while ctxlog task claim -shard=q; do :; done", &["q"]),
            ("ctxlog read -shard=$NAME", &[]),
            ("jest --shard=1/3", &[]),
        ];
        for (script, expected) in cases {
            assert_eq!(named_shards(script), expected, "{script}");
        }
    }
}
