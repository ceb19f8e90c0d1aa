//! Telling what the user typed from the context that Cursor wraps around it.

pub fn typed(text: &str) -> &str {
    inside_user_query(text)
        .or_else(|| after_timestamp(text))
        .unwrap_or(text)
}

fn inside_user_query(text: &str) -> Option<&str> {
    // Cursor's own wrapping begins with a tag. Otherwise the user has only mentioned this one.
    if !text.trim_start().starts_with('<') {
        return None;
    }
    let (_, rest) = text.split_once("<user_query>")?;
    match rest.rsplit_once("</user_query>") {
        Some((query, _)) => Some(query),
        None => Some(rest),
    }
}

fn after_timestamp(text: &str) -> Option<&str> {
    let stamped = text.trim_start().strip_prefix("<timestamp>")?;
    let (_, rest) = stamped.split_once("</timestamp>")?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wrapping_is_taken_off() {
        let cases = [
            ("<rules>r</rules><user_query>go</user_query>", "go"),
            (
                "<user_query>a</user_query>b</user_query>",
                "a</user_query>b",
            ),
            ("<user_query>never closed", "never closed"),
            ("<timestamp>Monday</timestamp>go", "go"),
            ("what is <user_query>?", "what is <user_query>?"),
        ];
        for (text, expected) in cases {
            assert_eq!(typed(text), expected);
        }
    }
}
