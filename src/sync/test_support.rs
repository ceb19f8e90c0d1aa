//! A short way to write shards and logs in unit tests, in which one word stands for an entry.

use super::changeset::Changeset;
use super::lines::split_lines;
use super::random_id::RandomId;
use crate::shard::{Entry, LineHash, ShardName, Tombstone, trimmed_line};

/// The entry whose message is `word`. If the word is a number, that is its time too.
pub fn entry_line(word: &str) -> String {
    let time: u32 = word.parse().unwrap_or(1);
    format!(r#"{{"ts":{time},"agent":"test","msg":"{word}"}}"#)
}

pub fn hash_of(word: &str) -> LineHash {
    LineHash::of(entry_line(word).as_bytes())
}

/// The tombstone of a deleted line, above which stood so many identical ones.
pub fn delete(word: &str, identical_above: usize) -> Tombstone {
    Tombstone::Edit {
        line: hash_of(word),
        earlier_duplicates: identical_above,
        into: None,
    }
}

pub fn update(old: &str, new: &str) -> Tombstone {
    Tombstone::Edit {
        line: hash_of(old),
        earlier_duplicates: 0,
        into: Some(hash_of(new)),
    }
}

/// A shard's file, with an entry for each word.
pub fn shard_file(words: &str) -> Vec<u8> {
    let lines = words.split_whitespace().map(|word| entry_line(word) + "\n");
    lines.collect::<String>().into_bytes()
}

/// The words that the lines of a file stand for.
pub fn words_of(file: &[u8]) -> String {
    let words: Vec<String> = split_lines(file)
        .map(|line| {
            Entry::parse(Some(trimmed_line(line)))
                .unwrap()
                .msg
                .into_owned()
        })
        .collect();
    words.join(" ")
}

/// A log with a changeset for each text, such as `add 1.1 a, remove 1.1`.
///
/// Each clone has just one run, which has the clone's id. So the first key in a changeset also says
/// which clone wrote it.
pub fn changesets(texts: &[&str]) -> Vec<Changeset> {
    let shard: ShardName = "notes".parse().unwrap();
    let mut log = Vec::new();
    for (text, number) in texts.iter().zip(1..) {
        let run = text.split([' ', '.']).nth(1).unwrap();
        let mut bytes = Changeset::header(&shard, RandomId(run.parse().unwrap_or(0)));
        for operation in text.split(", ") {
            let (start, word) = operation.rsplit_once(' ').unwrap();
            let line = match start {
                "remove" => format!("remove {word}\n"),
                "gone" => format!("gone {:016x}\n", hash_of(word).0),
                _ => format!("{start} {}\n", entry_line(word)),
            };
            bytes.extend(line.bytes());
        }
        log.push(Changeset::parse("path", number, &shard.tag(), &bytes).unwrap());
    }
    log
}
