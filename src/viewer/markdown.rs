//! Markdown as HTML that runs nothing and loads nothing.

use std::fmt;

use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd,
    TextMergeStream, html,
};

use super::request::PageRequest;
use super::spans::Span;

/// Any other scheme could run a script, and a relative link could reach our own forms.
const WEB_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

/// A text's headings all rank below the page's own.
const HEADING_LEVEL: HeadingLevel = HeadingLevel::H4;

/// HTML that a template may leave unescaped.
pub struct Markup(String);

impl fmt::Display for Markup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Markup {}

impl PageRequest<'_> {
    /// The text's HTML, with what was searched for marked, and with links to what it names.
    pub fn markdown(&self, text: &str) -> Markup {
        render(text, |words| self.linked(words))
    }
}

/// Raw HTML shows as text, an image as a link to it, and a link to anything but the web as words.
fn render(text: &str, spans_of: impl Fn(&str) -> Vec<Span<'_>>) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut links = LinkFilter::default();
    let mut events = Vec::new();
    for event in TextMergeStream::new(Parser::new_ext(text, options)) {
        let event = disarm(event);
        if !links.keeps(&event) {
            continue;
        }
        match event {
            Event::Text(words) => add_spans(&mut events, spans_of(&words), &links),
            Event::Code(words) => {
                events.push(own_tag("<code>"));
                add_spans(&mut events, spans_of(&words), &links);
                events.push(own_tag("</code>"));
            }
            other => events.push(other),
        }
    }
    let mut markup = String::new();
    html::push_html(&mut markup, events.into_iter());
    Markup(markup)
}

fn own_tag(tag: &'static str) -> Event<'static> {
    Event::InlineHtml(tag.into())
}

fn add_spans(events: &mut Vec<Event<'_>>, spans: Vec<Span<'_>>, links: &LinkFilter) {
    for mut span in spans {
        if links.is_within_link() {
            span.link = None;
        }
        if let Some(link) = &span.link {
            events.push(Event::Start(Tag::Link {
                link_type: LinkType::Inline,
                dest_url: link.to_string().into(),
                title: "".into(),
                id: "".into(),
            }));
        }
        let words = Event::Text(span.text.to_owned().into());
        if span.is_marked {
            events.extend([own_tag("<mark>"), words, own_tag("</mark>")]);
        } else {
            events.push(words);
        }
        if span.link.is_some() {
            events.push(Event::End(TagEnd::Link));
        }
    }
}

/// Replaces what would run, load or restyle something with its harmless likeness.
fn disarm(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        // Agents break their lines where they mean to.
        Event::SoftBreak => Event::HardBreak,
        Event::Start(tag) => Event::Start(disarm_start(tag)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HEADING_LEVEL)),
        other => other,
    }
}

fn disarm_start(tag: Tag<'_>) -> Tag<'_> {
    match tag {
        // A fence's language would become a class of the text's choosing.
        Tag::HtmlBlock | Tag::CodeBlock(_) => Tag::CodeBlock(CodeBlockKind::Indented),
        Tag::Image {
            link_type,
            dest_url,
            title,
            id,
        } => Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        },
        Tag::Heading { .. } => Tag::Heading {
            level: HEADING_LEVEL,
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        },
        // An alignment would be an inline style, which the content policy forbids.
        Tag::Table(columns) => Tag::Table(vec![Alignment::None; columns.len()]),
        other => other,
    }
}

/// Drops the start and the end of each link that must not be followed, and leaves its words.
#[derive(Default)]
struct LinkFilter {
    /// For each link that has started and not ended, whether it was kept.
    open_links: Vec<bool>,
}

impl LinkFilter {
    fn is_within_link(&self) -> bool {
        self.open_links.contains(&true)
    }

    fn keeps(&mut self, event: &Event<'_>) -> bool {
        match event {
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                // An image within a link has become a link within a link, which HTML forbids.
                let is_kept = leads_to_web(*link_type, dest_url) && !self.is_within_link();
                self.open_links.push(is_kept);
                is_kept
            }
            Event::End(TagEnd::Link) => self.open_links.pop().unwrap_or(false),
            _ => true,
        }
    }
}

fn leads_to_web(link_type: LinkType, url: &str) -> bool {
    link_type == LinkType::Email || WEB_SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: &str) -> Markup {
        super::render(text, |text| {
            vec![Span {
                text,
                link: None,
                is_marked: false,
            }]
        })
    }

    #[test]
    fn nothing_runs_or_loads() {
        for (text, html) in [
            (
                "**a** `<b>`",
                "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
            ),
            (
                "a <img src=x onerror=y>",
                "<p>a &lt;img src=x onerror=y&gt;</p>",
            ),
            (
                "<script>x</script>",
                "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>",
            ),
            (
                "![a](https://a.test/i.png)",
                r#"<p><a href="https://a.test/i.png">a</a></p>"#,
            ),
            (
                "[![a](http://a.test/i)](http://a.test)",
                r#"<p><a href="http://a.test">a</a></p>"#,
            ),
            (
                "[a](javascript:x) [b](JaVa&#83;cript:x) [c](/settings) [d](//a.test) <data:x>",
                "<p>a b c d data:x</p>",
            ),
            (
                "[a](http://a.test/\"onclick=x)",
                r#"<p><a href="http://a.test/%22onclick=x">a</a></p>"#,
            ),
            ("```\"x\ny\n```", "<pre><code>y\n</code></pre>"),
            ("# a {#b}", "<h4>a {#b}</h4>"),
        ] {
            assert_eq!(render(text).0.trim_end(), html, "{text}");
        }
        assert!(!render("|a|\n|-:|\n|b|").0.contains("style"));
    }
}
