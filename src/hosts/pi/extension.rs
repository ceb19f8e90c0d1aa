//! The extension that passes pi's events to our hook, since pi itself runs no hook commands.

const TEMPLATE: &str = include_str!("extension.ts");
/// How the line begins that names the program.
const DECLARATION: &str = "const CTXLOG = ";

/// The extension that starts `program`.
pub fn text(program: &str) -> String {
    TEMPLATE.replacen(&declaration("ctxlog"), &declaration(program), 1)
}

/// The program that an installed extension starts.
pub fn program(text: &str) -> Option<String> {
    let literal = text
        .lines()
        .find_map(|line| line.strip_prefix(DECLARATION)?.strip_suffix(';'))?;
    serde_json::from_str(literal).ok()
}

/// A JSON string is a TypeScript string too.
fn declaration(program: &str) -> String {
    format!("{DECLARATION}{};", serde_json::Value::from(program))
}
