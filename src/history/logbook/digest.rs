//! `LOGBOOK.md`: about a thousand tokens on what a fresh session should know.

use std::collections::HashMap;

use crate::history::annotations::{Annotation, Annotations};
use crate::history::detect::message;
use crate::history::query::commit_row::{CommitRow, SHORT_ID};
use crate::history::query::filter::CommitFilter;
use crate::history::query::hotspots::{self, FileChurn};
use crate::history::query::page::WARNING;
use crate::history::query::search::{Caveat, Finding};
use crate::history::{Audience, History, Role, Status};
use crate::paths::file_kind::FileKind;
use crate::text::page::{Keep, Page};
use crate::text::{self, budget, safe};

/// What the sections share. Annotations have room of their own, as someone chose to write them.
const SECTIONS_BYTES: usize = 3400;
const ANNOTATIONS_BYTES: usize = 3000;
/// Reverts that are not back matter most, so they get this many shares, and other sections one.
const ACTIVE_REVERT_SHARES: usize = 5;
const MAX_SECTION_LINES: usize = 20;
const MAX_HOTSPOTS: usize = 8;
/// A revert with one of these in its subject comes first.
const SECURITY_STEMS: &[&str] = &["secur", "cve", "vuln", "xss", "csrf", "inject", "exploit"];

/// How much of each kind of text is quoted.
const BRIEF_BYTES: usize = 60;
const SUBJECT_BYTES: usize = 110;
const REASON_BYTES: usize = 160;
const NAME_BYTES: usize = 100;
const PATH_BYTES: usize = 120;
const TEST_PATH_BYTES: usize = 80;
const DATE_BYTES: usize = 14;
const SPAN_BYTES: usize = 120;
/// The longest annotation, 400 characters, fits in any script.
const WHY_BYTES: usize = 1300;

struct Section {
    title: &'static str,
    lines: Vec<String>,
    /// How many lines there could have been.
    total: usize,
    /// The command that shows what is left out.
    more_command: Option<&'static str>,
    /// Its part of the room, when there is not enough for all.
    shares: usize,
}

impl Section {
    fn new(title: &'static str, items: impl ExactSizeIterator<Item = String>) -> Self {
        Self {
            title,
            total: items.len(),
            lines: items
                .take(MAX_SECTION_LINES)
                .map(|item| format!("- {item}\n"))
                .collect(),
            more_command: None,
            shares: 1,
        }
    }

    fn with_more(mut self, command: &'static str) -> Self {
        self.more_command = Some(command);
        self
    }

    fn with_shares(mut self, shares: usize) -> Self {
        self.shares = shares;
        self
    }

    fn render(&self, room: usize) -> String {
        if self.total == 0 {
            return String::new();
        }
        let heading = format!("\n## {}\n", self.title);
        let mut page = Page::new(room, Keep::FirstAtLeastOne).reserving(heading.len());
        page.fill(self.lines.iter().cloned());
        let left_out = self.total - page.shown();
        let footer = match self.more_command {
            Some(command) if left_out > 0 => format!("- {left_out} more: `{command}`\n"),
            _ => String::new(),
        };
        format!("{heading}{}{footer}", page.into_text())
    }
}

/// Renders sections in about `room` bytes. What a short one does not need goes to the others.
fn render_sharing(sections: &[Section], room: usize) -> String {
    // A section with several shares takes part in the division as that many equal claims.
    let mut claims = Vec::new();
    for section in sections {
        let claim = section.render(usize::MAX).len().div_ceil(section.shares);
        claims.extend(vec![claim; section.shares]);
    }
    let mut granted = budget::share(&claims, room).into_iter();
    let mut text = String::new();
    for section in sections {
        let room = granted.by_ref().take(section.shares).sum();
        text.push_str(&section.render(room));
    }
    text
}

impl History {
    pub fn digest(&self, annotations: &Annotations) -> String {
        self.digest_for(self.audience, annotations)
    }

    pub(super) fn digest_for(&self, audience: Audience, annotations: &Annotations) -> String {
        let mut digest = format!(
            "# The Logbook of {}\n\n{WARNING}\n\n{}\n\
             Before a change, run `ctxlog history search \"your plan\" --file PATH`.\n",
            self.project_name(),
            self.overview()
        );
        for notice in self
            .notices_for(audience)
            .into_iter()
            .chain(annotations.warning())
        {
            digest.push_str(&format!("\n> {notice}\n"));
        }
        let annotation_lines = annotations.newest_first().into_iter().map(annotation_line);
        let annotated =
            Section::new("Unreviewed notes", annotation_lines).with_more("cat annotations.jsonl");
        digest.push_str(&annotated.render(ANNOTATIONS_BYTES));

        let mut sections = Vec::new();
        sections.extend(self.revert_sections(annotations));
        sections.extend(self.file_sections());
        sections.extend(self.detector_sections());
        digest + &render_sharing(&sections, SECTIONS_BYTES)
    }

    /// The main worktree's name, so that every worktree writes the same title.
    fn project_name(&self) -> String {
        let top = self
            .repository
            .main_top
            .as_ref()
            .unwrap_or(&self.repository.top);
        safe::code(
            &top.file_name().unwrap_or_default().to_string_lossy(),
            NAME_BYTES,
        )
    }

    fn overview(&self) -> String {
        let records = self.records();
        let mut commits_by_author: HashMap<&str, usize> = HashMap::new();
        let mut days = Vec::with_capacity(self.commits.len());
        for &pos in &self.commits {
            *commits_by_author
                .entry(records.details(pos).author)
                .or_default() += 1;
            days.push(records.summary(pos).day);
        }
        let busiest = commits_by_author
            .iter()
            .max_by_key(|&(name, count)| (count, name));
        let Some((busiest, _)) = busiest else {
            return "No commit lies in this window.".to_owned();
        };
        let first = days.iter().min().copied().unwrap_or_default();
        let last = days.iter().max().copied().unwrap_or_default();
        let commits = text::count(self.commits.len() as u64, "commit");
        let authors = text::count(commits_by_author.len() as u64, "author");
        let busiest = safe::code(busiest, BRIEF_BYTES);
        format!("{commits} from {first} to {last} by {authors}, most by {busiest}.")
    }

    fn revert_sections(&self, annotations: &Annotations) -> [Section; 2] {
        let (mut active, relanded): (Vec<_>, Vec<_>) = self
            .findings(annotations)
            .partition(|finding| finding.status == Status::Reverted);
        active.retain(|finding| finding.caveat.is_none());
        // `false` sorts first, and equal ones stay with the newest first.
        active.sort_by_cached_key(|finding| {
            let is_about_security = message::has_stem(finding.subject(), SECURITY_STEMS);
            let is_in_source = finding
                .files
                .first()
                .is_some_and(|path| FileKind::of(path) == FileKind::Src);
            (!is_about_security, !finding.stated, !is_in_source)
        });
        let more = "ctxlog history context --revert";
        [
            Section::new(
                "Do-not-retry: reverted, and not back",
                active.iter().map(revert_line),
            )
            .with_more(more)
            .with_shares(ACTIVE_REVERT_SHARES),
            Section::new(
                "Relanded: once reverted, now back",
                relanded.iter().map(reland_line),
            )
            .with_more(more),
        ]
    }

    fn file_sections(&self) -> [Section; 2] {
        let churn = self.file_churn();
        let hottest: Vec<_> = hotspots::hotspots(&churn).take(MAX_HOTSPOTS).collect();
        let fragile = hotspots::fragile(&churn);
        [
            Section::new(
                "Hotspots, by recent change",
                hottest.into_iter().map(hotspot_line),
            ),
            Section::new("Fragile areas", fragile.into_iter().map(fragile_line)),
        ]
    }

    fn detector_sections(&self) -> [Section; 2] {
        let suppressing = CommitFilter {
            suppress: true,
            ..CommitFilter::default()
        };
        let weakening = CommitFilter {
            weakened: true,
            ..CommitFilter::default()
        };
        [
            self.commit_section("Suppressions added", &suppressing, suppression_line)
                .with_more("ctxlog history context --suppress"),
            self.commit_section("Weakened tests", &weakening, weakening_line)
                .with_more("ctxlog history context --weakened"),
        ]
    }

    fn commit_section(
        &self,
        title: &'static str,
        filter: &CommitFilter,
        line: fn(&CommitRow<'_>) -> String,
    ) -> Section {
        let commits = self.query(filter).commits;
        Section::new(title, commits.into_iter().map(|pos| line(&self.event(pos))))
    }
}

fn annotation_line(annotation: &Annotation) -> String {
    let sha = annotation.sha.as_str();
    let by = safe::code(annotation.by(), BRIEF_BYTES);
    let date = safe::code(annotation.date(), DATE_BYTES);
    let why = safe::code(annotation.why(), WHY_BYTES);
    let quote = match annotation.span() {
        Some(span) => format!("; quoting {}", safe::code(span, SPAN_BYTES)),
        None => String::new(),
    };
    format!("{sha:.SHORT_ID$}, by {by} on {date}: {why}{quote}")
}

fn id_and_date(finding: &Finding<'_>, role: Role) -> Option<String> {
    let commit = finding.last(role)?;
    Some(format!("{:.SHORT_ID$} {}", commit.sha, commit.date))
}

fn revert_line(finding: &Finding<'_>) -> String {
    let mut line = safe::code(finding.subject(), SUBJECT_BYTES);
    if let Some(path) = finding.files.first() {
        line.push_str(&format!(" in {}", safe::code(path, NAME_BYTES)));
    }
    let undone = if finding.partly {
        "partly undone"
    } else {
        "undone"
    };
    let revert = id_and_date(finding, Role::Reverted).unwrap_or_default();
    line.push_str(&format!(", {undone} in {revert}"));
    if !finding.reason.is_empty() {
        line.push_str(&format!(
            ": {}",
            safe::quoted(&finding.reason, REASON_BYTES)
        ));
    }
    line
}

fn reland_line(finding: &Finding<'_>) -> String {
    let subject = safe::code(finding.subject(), SUBJECT_BYTES);
    if finding.caveat == Some(Caveat::Overtaken) {
        return format!("{subject}: HEAD has that version or a later one");
    }
    // HEAD may have the lines although no one commit brought them back.
    let reland = id_and_date(finding, Role::Relanded);
    format!("{subject}: back in {}", reland.as_deref().unwrap_or("HEAD"))
}

fn hotspot_line(file: &FileChurn<'_>) -> String {
    let commits = text::count(file.commits.into(), "commit");
    format!("{}: {commits}", safe::code(file.path, PATH_BYTES))
}

fn fragile_line(file: &FileChurn<'_>) -> String {
    format!(
        "{}: {} fixes",
        safe::code(file.path, PATH_BYTES),
        file.fixes
    )
}

fn suppression_line(row: &CommitRow<'_>) -> String {
    let subject = safe::code(row.subject, BRIEF_BYTES);
    let rules = safe::code(&row.suppressions.join(", "), BRIEF_BYTES);
    format!("{} {} {subject}: {rules}", row.sha, row.date)
}

fn weakening_line(row: &CommitRow<'_>) -> String {
    let mut line = format!("{} {}", row.sha, row.date);
    if let Some(first) = row.weakened.first() {
        let file = safe::code(&first.file, TEST_PATH_BYTES);
        let assertion = safe::code(&first.text, BRIEF_BYTES);
        line.push_str(&format!(" {} in {file}: {assertion}", first.kind));
    }
    line
}
