//! The sentences of a message in Markdown.

/// The sentences of `text` in order, without its code blocks, tables, headings and bullets' marks.
///
/// A line's end always ends one, since neither users nor models wrap their lines.
pub fn of(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut is_in_code = false;
    for line in text.lines().map(str::trim) {
        if line.starts_with("```") {
            is_in_code = !is_in_code;
        } else if !is_in_code && !line.starts_with(['|', '#']) {
            add_sentences(without_bullet(line), &mut sentences);
        }
    }
    sentences
}

/// The sentences of one line, whatever its marks.
pub fn in_line(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    add_sentences(line, &mut sentences);
    sentences
}

/// A message as one line of prose, without its code blocks and the marks of Markdown.
///
/// Headings and the rows of tables are kept, since a report often has its facts in them.
pub fn as_prose(markdown: &str) -> String {
    let mut pieces = Vec::new();
    let mut is_in_code = false;
    for line in markdown.lines().map(str::trim) {
        if line.starts_with("```") {
            is_in_code = !is_in_code;
        } else if line.starts_with('|') && !line.contains(char::is_alphanumeric) {
            // The row above this rule only names the columns.
            pieces.pop();
        } else if !is_in_code && line.contains(char::is_alphanumeric) && !line.contains("───")
        {
            pieces.push(line_as_prose(line));
        }
    }
    let mut prose = String::new();
    for piece in pieces {
        if !prose.is_empty() {
            let has_stop = prose.ends_with(['.', '!', '?', ':', ';', ',', '。']);
            prose += if has_stop { " " } else { "; " };
        }
        prose += &piece;
    }
    prose
}

fn line_as_prose(line: &str) -> String {
    if let Some(row) = line.strip_prefix('|') {
        let cells = row.split('|').map(str::trim);
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        return without_marks(&cells.join(", "));
    }
    if let Some(heading) = line.trim_start_matches('#').strip_prefix(' ') {
        return format!("{}:", without_marks(heading).trim_end_matches(':'));
    }
    // A user may answer with the number of an option, so numbers stay.
    let is_numbered = line.starts_with(|first: char| first.is_ascii_digit());
    without_marks(if is_numbered {
        line
    } else {
        without_bullet(line)
    })
}

/// A line without the marks for bold type and the targets of links to files. Code stays as it is.
pub fn without_marks(line: &str) -> String {
    let mut plain = String::new();
    for (index, part) in line.split('`').enumerate() {
        if index % 2 == 1 {
            plain += &format!("`{part}`");
        } else {
            plain += &part.replace("**", "");
        }
    }
    let mut rest = plain.as_str();
    let mut shortened = String::new();
    while let Some((before, target)) = rest.split_once("](/")
        && let Some((start, label)) = before.rsplit_once('[')
        && let Some((_, after)) = target.split_once(')')
    {
        shortened += start;
        shortened += label;
        rest = after;
    }
    shortened + rest
}

pub fn without_bullet(line: &str) -> &str {
    let after_number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[&str] = if after_number.len() < line.len() {
        &[". ", ") "]
    } else {
        &["- ", "* ", "• "]
    };
    let mut rests = marks
        .iter()
        .filter_map(|mark| after_number.strip_prefix(mark));
    rests.next().unwrap_or(line)
}

fn add_sentences<'a>(line: &'a str, sentences: &mut Vec<&'a str>) {
    let mut start = 0;
    for (offset, letter) in line.char_indices() {
        let end = offset + letter.len_utf8();
        let is_stop = match letter {
            '.' | '!' | '?' => line[end..].starts_with(' ') && !ends_in_abbreviation(&line[..end]),
            _ => "。！？".contains(letter),
        };
        if is_stop {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    let rest = line[start..].trim();
    if rest.contains(char::is_alphanumeric) {
        sentences.push(rest);
    }
}

fn ends_in_abbreviation(text: &str) -> bool {
    let abbreviations = ["e.g.", "i.e.", " vs.", " etc."];
    abbreviations.iter().any(|short| text.ends_with(short))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_becomes_one_line_with_all_its_facts() {
        let report = "## Done\n\n**Two** fixes in [a.rs](/p/a.rs):\n- `**/*.ts` works\n\
                      | Id | Fix |\n|---|---|\n| H1 | Bounds |\n```\ncode\n```\n2. Next?";
        let expected = "Done: Two fixes in a.rs: `**/*.ts` works; H1, Bounds; 2. Next?";
        assert_eq!(as_prose(report), expected);
    }

    #[test]
    fn prose_comes_apart_at_its_stops() {
        let cases: &[(&str, &[&str])] = &[
            (
                "Done. See a.rs, e.g. here! Why?",
                &["Done.", "See a.rs, e.g. here!", "Why?"],
            ),
            ("# Title\n- one\n2. two\n| a |\n---", &["one", "two"]),
            ("Run:\n```\nmake. all\n```\n好。对", &["Run:", "好。", "对"]),
        ];
        for (text, expected) in cases {
            assert_eq!(of(text), *expected);
        }
    }
}
