//! Many notes on commits that arrive at once.

use serde_json::json;

use crate::support::clones::Hub;
use crate::support::sandbox::Sandbox;

const NOTES: usize = 30;
const FOLDER: &str = ".ctxlog/.local/knowledge";

/// Writes notes as `learn` would, all with one subject.
fn write_notes(clone: &Sandbox, subject: &str) {
    for number in 0..NOTES {
        let note = json!({
            "sha": format!("{number:02}").repeat(20),
            "subject": subject,
            "authoredAt": "2026-01-31T09:00:00Z",
            "body": format!("Why: {subject}"),
        });
        let file = format!("{FOLDER}/2026-01/31/.data/{number}.json");
        clone.write(file, note.to_string());
    }
}

#[test]
fn the_changelog_has_one_current_line_for_each_note() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    for subject in ["Add it", "Reworded"] {
        write_notes(&a, subject);
        a.sync(&["--share=notes"]);
        assert_eq!(b.rows(&["sync"])[0]["received"]["notes"], NOTES);
        let changelog = b.read(format!("{FOLDER}/CHANGELOG.md"));
        assert_eq!(changelog.matches("([note](").count(), NOTES);
        assert_eq!(changelog.matches(subject).count(), NOTES);
    }
}
