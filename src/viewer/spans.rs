//! A stored text, cut where its links and its marks begin and end.

use std::ops::Range;

use super::link::Link;
use super::request::PageRequest;

pub struct Span<'t> {
    pub text: &'t str,
    pub link: Option<Link>,
    pub is_marked: bool,
}

/// A text that is too long to show at once.
pub struct Folded<'t> {
    pub start: &'t str,
    /// It is empty if the start is all.
    pub rest: &'t str,
}

impl PageRequest<'_> {
    /// The text with what was searched for marked, and with links to what it names.
    pub fn linked<'t>(&self, text: &'t str) -> Vec<Span<'t>> {
        let marks = self.marks().places_in(text);
        let mut spans = Vec::new();
        let mut done = 0;
        for mention in self.mentions_in(text) {
            add_unlinked(&mut spans, text, done..mention.place.start, &marks);
            done = mention.place.end;
            spans.push(Span {
                is_marked: !touching(&marks, &mention.place).is_empty(),
                text: &text[mention.place],
                link: Some(mention.link),
            });
        }
        add_unlinked(&mut spans, text, done..text.len(), &marks);
        spans
    }

    /// The same without links, for a text that is within one.
    pub fn marked<'t>(&self, text: &'t str) -> Vec<Span<'t>> {
        let marks = self.marks().places_in(text);
        let mut spans = Vec::new();
        add_unlinked(&mut spans, text, 0..text.len(), &marks);
        spans
    }

    pub fn has_marks(&self, text: &str) -> bool {
        !self.marks().places_in(text).is_empty()
    }

    /// Folds a text after about `bytes`, at a space if one is near.
    pub fn folded<'t>(&self, text: &'t str, bytes: usize) -> Folded<'t> {
        // A rest of a few words is not worth a click.
        if text.len() <= bytes + bytes / 4 {
            return Folded {
                start: text,
                rest: "",
            };
        }
        let mut end = text.floor_char_boundary(bytes);
        if let Some(space) = text[..end].rfind(char::is_whitespace)
            && space > bytes / 2
        {
            end = space;
        }
        Folded {
            start: &text[..end],
            rest: text[end..].trim_start(),
        }
    }
}

/// Those of `marks` that lie wholly or partly in `place`.
fn touching<'m>(marks: &'m [Range<usize>], place: &Range<usize>) -> &'m [Range<usize>] {
    let later = &marks[marks.partition_point(|mark| mark.end <= place.start)..];
    &later[..later.partition_point(|mark| mark.start < place.end)]
}

fn add_unlinked<'t>(
    spans: &mut Vec<Span<'t>>,
    text: &'t str,
    place: Range<usize>,
    marks: &[Range<usize>],
) {
    let mut done = place.start;
    for mark in touching(marks, &place) {
        let start = mark.start.max(place.start);
        let end = mark.end.min(place.end);
        add_text(spans, &text[done..start], false);
        add_text(spans, &text[start..end], true);
        done = end;
    }
    add_text(spans, &text[done..place.end], false);
}

fn add_text<'t>(spans: &mut Vec<Span<'t>>, text: &'t str, is_marked: bool) {
    if !text.is_empty() {
        spans.push(Span {
            text,
            link: None,
            is_marked,
        });
    }
}
