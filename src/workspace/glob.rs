//! Globs as small automata. Unlike a compiled pattern, two of them can be asked whether any path matches both.

use std::collections::HashSet;

pub const SYNTAX: &str = "a glob may use * and ? within a name, ** for any folders, [a-z], [!a-z], {a,b}, and \\ before a special character";
const MAX_BYTES: usize = 1024;

/// The characters that a step takes, as ranges.
type Set = Vec<(char, char)>;

const ANY: [(char, char); 1] = [('\0', char::MAX)];
const WITHIN_NAME: [(char, char); 2] = [('\0', '.'), ('0', char::MAX)];

/// State 0 is the start. A step without a set takes no character.
pub struct Glob {
    steps: Vec<Vec<(Option<Set>, usize)>>,
    end: usize,
}

pub fn has_syntax(text: &str) -> bool {
    text.contains(['*', '?', '[', '{', '}'])
}

pub fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            "*?[]{}\\"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

/// What every match begins with.
pub fn fixed_start(pattern: &str) -> &str {
    &pattern[..pattern
        .find(['*', '?', '[', '{', '\\'])
        .unwrap_or(pattern.len())]
}

impl Glob {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_BYTES {
            return Err(format!("it is longer than the limit of {MAX_BYTES} bytes"));
        }
        let (mut glob, mut rest) = (Self::literal(""), pattern);
        // Where each open brace begins, and where its alternatives meet again.
        let mut braces: Vec<(usize, usize)> = Vec::new();
        while let Some(c) = rest.chars().next() {
            let starts_name = pattern[..pattern.len() - rest.len()]
                .chars()
                .next_back()
                .is_none_or(|c| "/{,".contains(c));
            rest = &rest[c.len_utf8()..];
            match (c, braces.last().copied()) {
                ('*', _) if starts_name && rest.starts_with("*/") && rest.len() > 2 => {
                    rest = &rest[2..];
                    let before = glob.end;
                    glob.repeat(&ANY);
                    glob.text("/");
                    glob.steps[before].push((None, glob.end));
                }
                ('*', _)
                    if starts_name
                        && rest.strip_prefix('*').is_some_and(|after| {
                            after.chars().next().is_none_or(|c| "/,}".contains(c))
                        }) =>
                {
                    rest = rest[1..].trim_start_matches('/');
                    glob.repeat(&ANY);
                }
                ('*', _) => glob.repeat(&WITHIN_NAME),
                ('?', _) => glob.step(Some(WITHIN_NAME.to_vec())),
                ('[', _) => {
                    let (set, after) = class(rest)?;
                    // Web frameworks name folders `[id]`, so a class also matches its own spelling.
                    let before = glob.end;
                    glob.text(&format!("[{}", &rest[..rest.len() - after.len()]));
                    glob.steps[before].push((Some(set), glob.end));
                    rest = after;
                }
                ('{', _) => braces.push((glob.end, glob.state())),
                (',' | '}', Some((start, meeting))) => {
                    glob.steps[glob.end].push((None, meeting));
                    glob.end = if c == ',' { start } else { meeting };
                    braces.truncate(braces.len() - usize::from(c == '}'));
                }
                ('}', None) => return Err("a } has no {".to_owned()),
                ('\\', _) => {
                    let escaped = rest.chars().next().ok_or("it ends in a backslash")?;
                    glob.step(Some(vec![(escaped, escaped)]));
                    rest = &rest[escaped.len_utf8()..];
                }
                ('/', _) if rest.is_empty() => glob = glob.and_below(),
                _ => glob.step(Some(vec![(c, c)])),
            }
        }
        if braces.is_empty() {
            Ok(glob)
        } else {
            Err("a { is not closed".to_owned())
        }
    }

    pub fn literal(text: &str) -> Self {
        let mut glob = Self {
            steps: vec![Vec::new()],
            end: 0,
        };
        glob.text(text);
        glob
    }

    /// Everything in the folders that this matches.
    pub fn and_below(mut self) -> Self {
        self.text("/");
        self.repeat(&ANY);
        self
    }

    /// Whether some path matches both.
    pub fn meets(&self, other: &Self) -> bool {
        let (mut seen, mut open) = (HashSet::new(), vec![(0, 0)]);
        while let Some((here, there)) = open.pop() {
            if (here, there) == (self.end, other.end) {
                return true;
            }
            if !seen.insert((here, there)) {
                continue;
            }
            let theirs = &other.steps[there];
            open.extend(
                theirs
                    .iter()
                    .filter(|(set, _)| set.is_none())
                    .map(|(_, next)| (here, *next)),
            );
            for (set, next) in &self.steps[here] {
                let Some(set) = set else {
                    open.push((*next, there));
                    continue;
                };
                let shared = theirs
                    .iter()
                    .filter(|(other, _)| other.as_ref().is_some_and(|other| intersect(set, other)));
                open.extend(shared.map(|(_, their_next)| (*next, *their_next)));
            }
        }
        false
    }

    fn state(&mut self) -> usize {
        self.steps.push(Vec::new());
        self.steps.len() - 1
    }

    fn step(&mut self, set: Option<Set>) {
        let next = self.state();
        self.steps[self.end].push((set, next));
        self.end = next;
    }

    fn text(&mut self, text: &str) {
        text.chars().for_each(|c| self.step(Some(vec![(c, c)])));
    }

    fn repeat(&mut self, set: &[(char, char)]) {
        self.step(None);
        self.steps[self.end].push((Some(set.to_vec()), self.end));
    }
}

fn intersect(a: &Set, b: &Set) -> bool {
    a.iter().any(|(low, high)| {
        b.iter()
            .any(|(other_low, other_high)| low <= other_high && other_low <= high)
    })
}

/// Reads what follows a `[`, and returns what follows the `]`.
fn class(text: &str) -> Result<(Set, &str), String> {
    let body = text.strip_prefix(['!', '^']).unwrap_or(text);
    let (close, _) = body
        .char_indices()
        .skip(1)
        .find(|&(_, c)| c == ']')
        .ok_or("a [ is not closed")?;
    let (chars, mut set): (Vec<char>, Set) = (body[..close].chars().collect(), Vec::new());
    let mut rest = chars.as_slice();
    while let [low, after @ ..] = rest {
        let (high, after) = if let ['-', high, after @ ..] = after {
            (high, after)
        } else {
            (low, after)
        };
        if low > high {
            return Err(format!("the range {low}-{high} runs backwards"));
        }
        set.push((*low, *high));
        rest = after;
    }
    Ok((
        if body.len() < text.len() {
            complement(set)
        } else {
            set
        },
        &body[close + 1..],
    ))
}

/// The characters of a name that are not in `set`.
fn complement(mut set: Set) -> Set {
    set.push(('/', '/'));
    set.sort();
    let (mut gaps, mut from) = (Vec::new(), Some('\0'));
    for (low, high) in set {
        gaps.extend(from.and_then(|from| Some((from, (from..low).next_back()?))));
        from = from.and_then(|from| Some(from.max((high..=char::MAX).nth(1)?)));
    }
    gaps.extend(from.map(|from| (from, char::MAX)));
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching() {
        for (pattern, yes, no) in [
            ("src/*.rs", "src/a.rs src/.rs", "src/a/b.rs src/a.rsx a.rs"),
            ("**/*.rs", "a.rs a/b/é.rs", "a.md"),
            ("a/**/b", "a/b a/x/y/b", "a/xb ab"),
            ("a/**", "a/b/c", "ab"),
            ("a*/", "ab/c/d", "ab b/a"),
            ("{a,b{*,/c}}?", "a1 bxx b/cé", "a xa1 a/"),
            ("{*.a,b}", "x.a b", "xb"),
            ("[!a-c]x[]d]", "dx] éxd", "bxd /xd dxe"),
            ("app/[id]/*", "app/[id]/page app/i/page", "app/id/page"),
            (r"a\*,", "a*,", "ab,"),
        ] {
            let matches = |path| Glob::parse(pattern).unwrap().meets(&Glob::literal(path));
            assert!(
                yes.split(' ').all(matches) && !no.split(' ').any(matches),
                "{pattern}"
            );
        }
    }

    #[test]
    fn meeting() {
        for (a, b, meet) in [
            ("src/*.rs", "src/auth*", true),
            ("src/**", "**/*.md", true),
            ("src/*.rs", "src/**/*.md", false),
            ("a/[a-m]*", "a/[!a-z]*x", true),
            ("a/?[a-m]", "a/?[n-z]", false),
            ("{a,b}/*", "{c,d}/*", false),
            ("*/a", "*", false),
        ] {
            let (first, second) = (Glob::parse(a).unwrap(), Glob::parse(b).unwrap());
            assert_eq!(
                (first.meets(&second), second.meets(&first)),
                (meet, meet),
                "{a} {b}"
            );
        }
    }

    #[test]
    fn bad_globs_are_refused() {
        for pattern in [
            "[",
            "[]",
            "[!",
            "{a",
            "a}",
            "[z-a]",
            "*\\",
            &"*".repeat(2000),
        ] {
            assert!(Glob::parse(pattern).is_err(), "{pattern}");
        }
    }
}
