//! The answer to a search, and its page of text.

use super::finding::Finding;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::query::page::{MAX_NOTICE_BYTES, WARNING};
use crate::text::page::{DEFAULT_BYTES, Keep, Page};
use crate::text::{self, budget, safe};

/// Room for the closing line, which counts what is left out.
const FOOTER_BYTES: usize = 100;
const MAX_WARNINGS: usize = 6;
/// How much of one finding is shown, so that several fit a page.
const MAX_FILES: usize = 3;
const MAX_COMMITS: usize = 6;
const MAX_ANNOTATIONS: usize = 2;
const MAX_PATH_BYTES: usize = 120;
const MAX_SUBJECT_BYTES: usize = 160;
const MAX_REASON_BYTES: usize = 420;
const MAX_ANNOTATION_BYTES: usize = 600;

pub struct Answer<'a> {
    /// The best first.
    pub findings: Vec<Finding<'a>>,
    /// How many more there are.
    pub more: usize,
    pub warnings: Vec<String>,
    /// What was searched, in a sentence.
    pub scope: String,
}

impl Answer<'_> {
    pub fn page(&self) -> String {
        let warnings: String = self
            .warnings
            .iter()
            .take(MAX_WARNINGS)
            .map(|warning| format!("{}\n", budget::cut(warning, MAX_NOTICE_BYTES)))
            .collect();
        if self.findings.is_empty() {
            return format!("{warnings}Nothing found. {}\n", self.scope);
        }

        let header = format!("{WARNING}\n{warnings}");
        let mut page = Page::new(DEFAULT_BYTES, Keep::First).reserving(header.len() + FOOTER_BYTES);
        page.fill(
            (1..)
                .zip(&self.findings)
                .map(|(rank, finding)| paragraph(rank, finding)),
        );
        let footer = match self.findings.len() - page.shown() + self.more {
            0 => String::new(),
            left_out => format!(
                "\n{left_out} weaker left out; \
                 `--json --limit N` prints more, and `git show ID` a commit.\n"
            ),
        };
        format!("{header}{}{footer}", page.into_text())
    }
}

fn paragraph(rank: usize, finding: &Finding<'_>) -> String {
    let mut lines = vec![format!(
        "{rank}. {} — {}",
        finding.verdict(),
        file_list(&finding.files)
    )];
    // The latest commits of a long chain say how it stands, so the earliest give way.
    let hidden = finding.commits.len().saturating_sub(MAX_COMMITS);
    for member in &finding.commits[hidden..] {
        let role = member.role.to_string();
        let subject = safe::code(member.subject, MAX_SUBJECT_BYTES);
        lines.push(format!(
            "{role:8} {:.SHORT_ID$} {} {subject}",
            member.sha, member.date
        ));
    }
    if hidden > 0 {
        lines.push(format!(
            "and {}",
            text::count(hidden as u64, "earlier commit")
        ));
    }
    if !finding.reason.is_empty() {
        lines.push(format!(
            "reason: {}",
            safe::quoted(&finding.reason, MAX_REASON_BYTES)
        ));
    }
    for annotation in finding.notes.iter().take(MAX_ANNOTATIONS) {
        let annotation = safe::quoted(annotation, MAX_ANNOTATION_BYTES);
        lines.push(format!("note (unreviewed): {annotation}"));
    }
    format!("\n{}\n", lines.join("\n   "))
}

fn file_list(paths: &[&str]) -> String {
    let mut shown: Vec<String> = paths
        .iter()
        .take(MAX_FILES)
        .map(|path| safe::code(path, MAX_PATH_BYTES))
        .collect();
    if paths.len() > MAX_FILES {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}
