//! LOGBOOK.md: about a thousand tokens on what a fresh session should know.

use std::collections::HashMap;

use super::annotations::Annotations;
use crate::history::detect::message;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::query::filter::CommitFilter;
use crate::history::query::hotspots;
use crate::history::query::page::WARNING;
use crate::history::query::search::Finding;
use crate::history::{History, Role, Status};
use crate::paths::file_kind::FileKind;
use crate::text::{self, budget, safe};

/// What the sections share. Notes get more, as someone thought them worth writing.
const SECTIONS_BYTES: usize = 3400;
const NOTES_BYTES: usize = 3000;
const SECURITY: &[&str] = &["secur", "cve", "vuln", "xss", "csrf", "inject", "exploit"];

struct Section {
    title: &'static str,
    /// The command that shows what is left out.
    more: &'static str,
    total: usize,
    lines: Vec<String>,
    /// Its part of the room, when there is not enough for all.
    shares: usize,
}

impl Section {
    fn new(
        title: &'static str,
        more: &'static str,
        shares: usize,
        total: usize,
        lines: impl Iterator<Item = String>,
    ) -> Self {
        Self {
            title,
            more,
            total,
            shares,
            lines: lines.take(20).map(|line| format!("- {line}\n")).collect(),
        }
    }

    fn within(&self, room: usize) -> String {
        let mut text = format!("\n## {}\n", self.title);
        let fits = |(at, line): &(usize, &String)| {
            (*at == 0 || text.len() + line.len() <= room) && {
                text += line;
                true
            }
        };
        match self.total - self.lines.iter().enumerate().take_while(fits).count() {
            _ if self.total == 0 => String::new(),
            left if left == 0 || self.more.is_empty() => text,
            left => format!("{text}- {left} more: `{}`\n", self.more),
        }
    }
}

fn chain_line(finding: &Finding<'_>) -> String {
    let step = |role| {
        finding
            .last(role)
            .map(|member| format!("{:.SHORT_ID$} {}", member.sha, member.date))
    };
    let file = finding
        .files
        .first()
        .map(|path| format!(" in {}", safe::code(path, 100)))
        .unwrap_or_default();
    let (subject, revert) = (
        safe::code(finding.subject(), 110),
        step(Role::Reverted).unwrap_or_default(),
    );
    let undone = if finding.partly {
        "partly undone"
    } else {
        "undone"
    };
    match finding.status {
        Status::Relanded => {
            format!(
                "{subject}: back in {}",
                step(Role::Relanded).unwrap_or_else(|| "HEAD".to_owned())
            )
        }
        _ if finding.reason.is_empty() => format!("{subject}{file}, {undone} in {revert}"),
        _ => format!(
            "{subject}{file}, {undone} in {revert}: {}",
            safe::quoted(&finding.reason, 160)
        ),
    }
}

impl History {
    pub fn digest(&self, notes: &Annotations) -> String {
        let name = self
            .repository
            .main_top
            .as_ref()
            .unwrap_or(&self.repository.top)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut digest = format!(
            "# The Logbook of {}\n\n{WARNING}\n\n{}\n",
            safe::code(&name, 100),
            self.inventory()
        );
        digest += "Before a change, run `ctxlog history search \"your plan\" --file PATH`.\n";
        digest.extend(
            self.notices()
                .iter()
                .map(|notice| format!("\n> {notice}\n")),
        );
        digest.extend(notes.warning().map(|warning| {
            format!(
                "
> {warning}
"
            )
        }));
        let all = notes.newest_first();
        let note_lines = all.iter().map(|note| {
            let quote = note
                .span
                .as_ref()
                .map(|span| format!("; quoting {}", safe::code(span, 120)))
                .unwrap_or_default();
            format!(
                "{:.SHORT_ID$}, by {} on {}: {}{quote}",
                note.sha.as_str(),
                safe::code(&note.by, 60),
                safe::code(&note.date, 14),
                safe::code(&note.why, 1300)
            )
        });
        digest += &Section::new(
            "Unreviewed notes",
            "cat annotations.jsonl",
            1,
            all.len(),
            note_lines,
        )
        .within(NOTES_BYTES);

        let sections = self.sections(notes);
        let needs = sections.iter().flat_map(|section| {
            vec![section.within(usize::MAX).len().div_ceil(section.shares); section.shares]
        });
        let mut shares = budget::share(&needs.collect::<Vec<_>>(), SECTIONS_BYTES).into_iter();
        digest
            + &sections
                .iter()
                .map(|section| section.within(shares.by_ref().take(section.shares).sum()))
                .collect::<String>()
    }

    fn inventory(&self) -> String {
        let (records, mut authors) = (self.records(), HashMap::<&str, usize>::new());
        self.events
            .iter()
            .for_each(|&pos| *authors.entry(records.get(pos).1.author).or_default() += 1);
        let days = || self.events.iter().map(|&pos| records.summary(pos).day);
        let Some((top, (first, last))) = authors
            .iter()
            .max_by_key(|(name, count)| (**count, **name))
            .zip(days().min().zip(days().max()))
        else {
            return "No commit lies in this window.".to_owned();
        };
        let (commits, people) = (
            text::count(self.events.len() as u64, "commit"),
            text::count(authors.len() as u64, "author"),
        );
        format!(
            "{commits} from {first} to {last} by {people}, most by {}.",
            safe::code(top.0, 60)
        )
    }

    fn sections(&self, notes: &Annotations) -> Vec<Section> {
        let (mut standing, back): (Vec<_>, Vec<_>) = self
            .findings(notes)
            .partition(|finding| finding.status == Status::Reverted);
        standing.sort_by_cached_key(|finding| {
            (
                !message::has_word(finding.subject(), SECURITY),
                !finding.stated,
                finding
                    .files
                    .first()
                    .is_none_or(|path| FileKind::of(path) != FileKind::Src),
            )
        });
        let places = self.hotspots();
        let (fragile, hot) = (
            hotspots::fragile(&places),
            hotspots::hotspots(&places).take(8).collect::<Vec<_>>(),
        );
        let [suppressing, weakening] = [
            CommitFilter {
                suppress: true,
                ..CommitFilter::default()
            },
            CommitFilter {
                weakened: true,
                ..CommitFilter::default()
            },
        ]
        .map(|filter| self.query(&filter).commits);
        let suppression = |&pos| {
            Some(self.event(pos)).map(|event| {
                format!(
                    "{} {} {}: {}",
                    event.sha,
                    event.date,
                    safe::code(event.subject, 60),
                    safe::code(&event.suppressions.join(", "), 60)
                )
            })
        };
        let weakened = |&pos| {
            let event = self.event(pos);
            let first = event.weakened.first()?;
            Some(format!(
                "{} {} {} in {}: {}",
                event.sha,
                event.date,
                first.kind,
                safe::code(&first.file, 80),
                safe::code(&first.text, 60)
            ))
        };
        vec![
            Section::new(
                "Do-not-retry: reverted, and not back",
                "ctxlog history context --revert",
                5,
                standing.len(),
                standing.iter().map(chain_line),
            ),
            Section::new(
                "Relanded: once reverted, now back",
                "ctxlog history context --revert",
                1,
                back.len(),
                back.iter().map(chain_line),
            ),
            Section::new(
                "Hotspots, by recent change",
                "",
                1,
                hot.len(),
                hot.iter().map(|place| {
                    format!(
                        "{}: {}",
                        safe::code(place.path, 120),
                        text::count(place.commits.into(), "commit")
                    )
                }),
            ),
            Section::new(
                "Fragile areas",
                "",
                1,
                fragile.len(),
                fragile
                    .iter()
                    .map(|place| format!("{}: {} fixes", safe::code(place.path, 120), place.fixes)),
            ),
            Section::new(
                "Suppressions added",
                "ctxlog history context --suppress",
                1,
                suppressing.len(),
                suppressing.iter().filter_map(suppression),
            ),
            Section::new(
                "Weakened tests",
                "ctxlog history context --weakened",
                1,
                weakening.len(),
                weakening.iter().filter_map(weakened),
            ),
        ]
    }
}
