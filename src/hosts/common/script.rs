//! The script that passes a host's events to our hook, where the host runs no hook commands.

/// How the line begins that names the program.
const DECLARATION: &str = "const CTXLOG = ";

/// The script that starts `program`, from a template that starts `ctxlog`.
pub fn text(template: &str, program: &str) -> String {
    template.replacen(&declaration("ctxlog"), &declaration(program), 1)
}

/// The program that an installed script starts.
pub fn program(text: &str) -> Option<String> {
    let literal = text
        .lines()
        .find_map(|line| line.strip_prefix(DECLARATION)?.strip_suffix(';'))?;
    serde_json::from_str(literal).ok()
}

/// A JSON string is a JavaScript string too.
fn declaration(program: &str) -> String {
    format!("{DECLARATION}{};", serde_json::Value::from(program))
}
