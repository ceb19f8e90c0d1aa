//! Todos that an agent keeps by writing SQL to a table `todos`, as it does in Copilot CLI.
//!
//! The SQL is read and never run. Only the plain forms that models write are understood.

use super::todo::{TodoChange, TodoStatus};

#[derive(PartialEq)]
enum Token {
    /// A keyword or a name, in lower case.
    Word(String),
    /// A string or a number.
    Value(String),
    Sign(char),
}

impl Token {
    fn is_word(&self, word: &str) -> bool {
        matches!(self, Self::Word(own) if own == word)
    }

    fn value(&self) -> Option<&str> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }
}

pub fn changes(sql: &str) -> Vec<TodoChange> {
    let mut changes = Vec::new();
    for statement in tokens(sql).split(|token| *token == Token::Sign(';')) {
        let Some(table) = statement.iter().position(|token| token.is_word("todos")) else {
            continue;
        };
        let rest = &statement[table + 1..];
        if statement[0].is_word("insert") {
            changes.extend(inserted(rest));
        } else if statement[0].is_word("update") {
            changes.extend(updated(rest));
        } else if statement[0].is_word("delete") && rest.is_empty() {
            changes.push(TodoChange::Clear);
        } else if statement[0].is_word("delete") {
            changes.extend(with_status(rest, TodoStatus::Cancelled));
        }
    }
    changes
}

/// Reads `(id, title) VALUES ('a', 'One'), ('b', 'Two')`.
fn inserted(tokens: &[Token]) -> Vec<TodoChange> {
    let mut rows = rows(tokens).into_iter();
    let columns = rows.next().unwrap_or_default();
    let mut changes = Vec::new();
    for row in rows {
        let status = cell(&columns, &row, "status").unwrap_or_default();
        changes.push(TodoChange::Put {
            id: cell(&columns, &row, "id"),
            text: cell(&columns, &row, "title"),
            status: Some(TodoStatus::parse(&status)),
        });
    }
    changes
}

/// The first token of each item of each list in brackets.
fn rows(tokens: &[Token]) -> Vec<Vec<&Token>> {
    let mut rows: Vec<Vec<&Token>> = Vec::new();
    let mut depth = 0;
    for pair in tokens.windows(2) {
        match pair[0] {
            Token::Sign('(') if depth == 0 => {
                depth = 1;
                rows.push(vec![&pair[1]]);
            }
            Token::Sign('(') => depth += 1,
            Token::Sign(')') => depth -= 1,
            Token::Sign(',') if depth == 1 => {
                if let Some(row) = rows.last_mut() {
                    row.push(&pair[1]);
                }
            }
            _ => {}
        }
    }
    rows
}

fn cell(columns: &[&Token], row: &[&Token], name: &str) -> Option<String> {
    let index = columns.iter().position(|column| column.is_word(name))?;
    Some(row.get(index)?.value()?.to_owned())
}

/// Reads `SET status = 'done' WHERE id IN ('a', 'b')`.
fn updated(tokens: &[Token]) -> Vec<TodoChange> {
    let Some(condition) = tokens.iter().position(|token| token.is_word("where")) else {
        return Vec::new();
    };
    for assignment in tokens[..condition].windows(3) {
        if assignment[0].is_word("status")
            && let Some(status) = assignment[2].value()
        {
            return with_status(&tokens[condition..], TodoStatus::parse(status));
        }
    }
    Vec::new()
}

/// Gives a status to the todos whose ids a `WHERE` names.
fn with_status(condition: &[Token], status: TodoStatus) -> Vec<TodoChange> {
    let mut changes = Vec::new();
    for id in condition.iter().filter_map(Token::value) {
        changes.push(TodoChange::Put {
            id: Some(id.to_owned()),
            text: None,
            status: Some(status),
        });
    }
    changes
}

fn tokens(sql: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = sql.trim_start();
    while let Some(first) = rest.chars().next() {
        let word_end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (word, after_word) = rest.split_at(word_end.unwrap_or(rest.len()));
        if first == '\'' {
            tokens.push(Token::Value(take_string(&mut rest)));
        } else if word.is_empty() {
            tokens.push(Token::Sign(first));
            rest = &rest[first.len_utf8()..];
        } else if first.is_ascii_digit() {
            tokens.push(Token::Value(word.to_owned()));
            rest = after_word;
        } else {
            tokens.push(Token::Word(word.to_lowercase()));
            rest = after_word;
        }
        rest = rest.trim_start();
    }
    tokens
}

/// Takes a string off the start of `rest`. Two quotation marks in a row stand for one.
fn take_string(rest: &mut &str) -> String {
    let mut parts = Vec::new();
    while let Some(opened) = rest.strip_prefix('\'') {
        let (part, after) = opened.split_once('\'').unwrap_or((opened, ""));
        parts.push(part);
        *rest = after;
    }
    parts.join("'")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(id: &str, text: Option<&str>, status: TodoStatus) -> TodoChange {
        TodoChange::Put {
            id: Some(id.to_owned()),
            text: text.map(str::to_owned),
            status: Some(status),
        }
    }

    #[test]
    fn inserts_updates_and_deletes_are_read() {
        let sql = "INSERT INTO todos (id, created_at, title) VALUES \
                   ('a', datetime('now', 'utc'), 'Don''t; (stop)'), (2, 0, 'Two');\n\
                   INSERT INTO todo_deps (todo_id) VALUES ('a');\n\
                   update todos set status='done' where id in ('a');\n\
                   SELECT * FROM todos; DELETE FROM todos WHERE id = 2; DELETE FROM todos";
        let expected = [
            put("a", Some("Don't; (stop)"), TodoStatus::Pending),
            put("2", Some("Two"), TodoStatus::Pending),
            put("a", None, TodoStatus::Completed),
            put("2", None, TodoStatus::Cancelled),
            TodoChange::Clear,
        ];
        assert_eq!(changes(sql), expected);
    }

    #[test]
    fn broken_sql_changes_nothing() {
        for sql in ["", "todos", "INSERT INTO todos )) (", "UPDATE todos SET '"] {
            assert_eq!(changes(sql), [], "{sql}");
        }
    }
}
