//! Markdown as HTML that runs nothing and loads nothing.

use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html,
};

/// HTML that a template may leave unescaped.
pub struct Markup(String);

impl std::fmt::Display for Markup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Markup {}

fn is_followed(kind: LinkType, url: &str) -> bool {
    kind == LinkType::Email
        || ["https://", "http://", "mailto:"]
            .iter()
            .any(|scheme| url.starts_with(scheme))
}

/// Raw HTML shows as text, an image as a link to it, and a link to anything but the web as its words.
pub fn render(text: &str) -> Markup {
    let mut open_links = Vec::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| {
            Some(match event {
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::SoftBreak => Event::HardBreak,
                Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                    Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                }
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
                Event::Start(
                    Tag::Link {
                        link_type,
                        dest_url,
                        title,
                        id,
                    }
                    | Tag::Image {
                        link_type,
                        dest_url,
                        title,
                        id,
                    },
                ) => {
                    let is_link = is_followed(link_type, &dest_url) && !open_links.contains(&true);
                    open_links.push(is_link);
                    is_link.then_some(Event::Start(Tag::Link {
                        link_type,
                        dest_url,
                        title,
                        id,
                    }))?
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    open_links.pop()?.then_some(Event::End(TagEnd::Link))?
                }
                // A text's headings rank below the page's own.
                Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
                    level: HeadingLevel::H4,
                    id: None,
                    classes: Vec::new(),
                    attrs: Vec::new(),
                }),
                Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
                // An alignment would be an inline style, which the policy forbids.
                Event::Start(Tag::Table(columns)) => {
                    Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
                }
                other => other,
            })
        });
    let mut markup = String::new();
    html::push_html(&mut markup, events);
    Markup(markup)
}

#[cfg(test)]
mod tests {
    use super::render;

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
