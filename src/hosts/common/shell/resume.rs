//! Seeing that an agent has run `ctxlog jobs resume JOB`.

use super::words::commands;

/// The flags of `jobs resume` that take the next word as their value.
const FLAGS_WITH_VALUE: &[&str] = &["dir", "lock-timeout"];

#[derive(Debug, PartialEq, Eq)]
pub enum Resumption {
    Named(String),
    Latest,
}

/// The job that a script resumes, however its flags are placed.
pub fn resumed_job(script: &str) -> Option<Resumption> {
    // This runs for every command, and few get as far as being split into words.
    if !script.contains("resume") {
        return None;
    }
    commands(script).find_map(|words| job_resumed_by(&words))
}

fn job_resumed_by(words: &[String]) -> Option<Resumption> {
    if !words.first()?.ends_with("ctxlog") || words.iter().any(|word| word == "--help") {
        return None;
    }
    let mut positional = Vec::new();
    for (previous, word) in words.iter().zip(&words[1..]) {
        if !word.starts_with('-') && !takes_value(previous) {
            positional.push(word.as_str());
        }
    }
    match positional[..] {
        ["jobs", "resume", job, ..] => Some(Resumption::Named(job.to_owned())),
        ["jobs", "resume"] => Some(Resumption::Latest),
        _ => None,
    }
}

fn takes_value(word: &str) -> bool {
    word.starts_with('-') && FLAGS_WITH_VALUE.contains(&word.trim_start_matches('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_is_found_among_flags() {
        let cases = [
            ("ctxlog jobs resume j", Some("j")),
            ("A=b /x/ctxlog jobs resume --json j | head", Some("j")),
            ("ls; ctxlog jobs --dir d resume -dir=e j", Some("j")),
            ("ctxlog jobs resume -lock-timeout 1s j", Some("j")),
            ("ctxlog jobs resume --help", None),
            ("echo ctxlog jobs resume j", None),
        ];
        for (script, job) in cases {
            let expected = job.map(|name| Resumption::Named(name.to_owned()));
            assert_eq!(resumed_job(script), expected, "{script}");
        }
        assert_eq!(
            resumed_job("ctxlog jobs resume --json"),
            Some(Resumption::Latest)
        );
    }
}
