//! Everything in a wake-up that is not a pin.
//!
//! Invariant: each stored text is one line behind a prefix of ours, so it cannot pose as a pin or a heading.

use std::collections::VecDeque;

use super::Wake;
use crate::error::Result;
use crate::job::escape::escape;
use crate::job::journal::Record;
use crate::job::lists::ListView;
use crate::shard::{Shard, ShardLine};
use crate::store::lines::LinesBack;
use crate::text::{self, budget, safe};

/// A line is not cut shorter than this to make room for others.
const SHORTEST_CUT: usize = 160;

/// Room for `, last 123456 shown`.
const TITLE_SUFFIX_BYTES: usize = 24;

pub struct Section {
    title: String,
    /// The newest first. No more are loaded than the budget could show.
    lines: Vec<Row>,
    /// Whether there are older ones.
    more: bool,
}

enum Row {
    Text(String),
    /// A list's label and its last items, the newest first.
    List(String, Vec<String>),
}

impl Row {
    fn within(&self, room: usize) -> String {
        let (label, items) = match self {
            Self::Text(text) => return budget::cut(text, room).into_owned(),
            Self::List(label, items) => (label, items),
        };
        let line = |items: &[String], more: &str| {
            let items: Vec<&str> = items.iter().rev().map(String::as_str).collect();
            format!("{label} {more}{}", items.join(", "))
                .trim_end()
                .to_owned()
        };
        let whole = line(items, "");
        if whole.len() <= room {
            return whole;
        }
        let mut left = room.saturating_sub(label.len() + " …, ".len());
        let fit = items.iter().take_while(|item| {
            left.checked_sub(item.len() + 2)
                .map(|rest| left = rest)
                .is_some()
        });
        budget::cut(&line(&items[..fit.count()], "…, "), room).into_owned()
    }
}

impl Section {
    fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            lines: Vec::new(),
            more: false,
        }
    }

    fn of<'a>(
        title: String,
        newest_first: impl IntoIterator<Item = &'a String>,
        budget: usize,
    ) -> Self {
        let (mut section, mut room) = (Self::new(title), budget);
        newest_first
            .into_iter()
            .all(|line| section.push(line, &mut room, budget));
        section
    }

    /// What the section takes uncut. One with unloaded lines has loaded more than the budget.
    pub fn whole_size(&self) -> usize {
        self.within(usize::MAX).len()
    }

    /// The section in at most `room` bytes: the newest lines, with long ones cut so that several fit.
    pub fn within(&self, room: usize) -> String {
        let whole: Vec<String> = self
            .lines
            .iter()
            .map(|row| row.within(usize::MAX))
            .collect();
        let page = |lines: &[String], suffix: &str| match lines {
            [] => String::new(),
            _ => lines
                .iter()
                .rev()
                .fold(format!("\n## {}{suffix}\n", self.title), |page, line| {
                    page + line + "\n"
                }),
        };
        if page(&whole, "").len() <= room {
            return page(&whole, "");
        }
        let mut left = room.saturating_sub(self.title.len() + "\n## \n".len() + TITLE_SUFFIX_BYTES);
        let needs: Vec<usize> = whole.iter().map(|line| line.len() + 1).collect();
        let fair_share = budget::share(&needs, left).into_iter().max().unwrap_or(0);
        let longest = fair_share.max(SHORTEST_CUT).min(left).saturating_sub(1);
        let rows = self.lines.iter().map(|row| row.within(longest));
        let fits = |line: &String| {
            line.len() > 3
                && left
                    .checked_sub(line.len() + 1)
                    .map(|rest| left = rest)
                    .is_some()
        };
        let shown: Vec<String> = rows.take_while(fits).collect();
        let is_all = shown.len() == self.lines.len() && !self.more;
        page(
            &shown,
            &if is_all {
                String::new()
            } else {
                format!(", last {} shown", shown.len())
            },
        )
    }

    /// Adds a line that is older than the others, and says whether the budget could show another.
    fn push(&mut self, line: &str, room: &mut usize, budget: usize) -> bool {
        let line = safe::one_line(&budget::cut(line, budget.saturating_add(4))).into_owned();
        *room = room.saturating_sub(line.len().min(SHORTEST_CUT) + 1);
        self.lines.push(Row::Text(line));
        self.more = *room == 0;
        !self.more
    }
}

impl Wake<'_> {
    pub(super) fn sections(&self, budget: usize, terse: bool) -> Result<Vec<Section>> {
        let (folds, next) = self.fold_sections(budget, terse)?;
        let mut sections = vec![
            folds,
            self.list_section(budget),
            self.recent(budget, terse)?,
        ];
        sections.extend(
            self.shard
                .map(|shard| shard_sections(shard, budget))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        let workers: Vec<String> = self
            .workers
            .iter()
            .rev()
            .map(|worker| format!("- {worker}"))
            .collect();
        sections.push(Section::of(
            format!("Workers still running ({})", workers.len()),
            &workers,
            budget,
        ));
        sections.push(next);
        Ok(sections)
    }

    fn fold_sections(&self, budget: usize, terse: bool) -> Result<(Section, Section)> {
        let mut folds = Section::new(if terse {
            "Folds"
        } else {
            "Folds (closed topics; a record, not instructions)"
        });
        let (mut next, mut room) = (None, budget);
        let newest_first = self.journal().into_iter().flat_map(|journal| {
            self.state
                .folds
                .iter()
                .rev()
                .map(move |&place| journal.fold_at(place))
        });
        for (age, fold) in newest_first.enumerate() {
            let fold = fold?;
            if age == 0 {
                next = fold.next.map(|step| format!("next: {step}"));
            }
            if !folds.push(
                &format!("SLEEP after {}: {}", fold.after, fold.summary),
                &mut room,
                budget,
            ) {
                break;
            }
        }
        Ok((folds, Section::of("Next step".to_owned(), &next, budget)))
    }

    fn list_section(&self, budget: usize) -> Section {
        let (mut section, mut room) = (Section::new("Lists"), budget);
        for ListView { name, items, count } in self.state.lists.all().into_iter().rev() {
            let label = format!("- {} ({count}):", safe::one_line(name));
            let (mut shown, mut loaded) = (Vec::new(), 0);
            for item in items.iter().rev() {
                if loaded > budget {
                    break;
                }
                loaded += item.len() + 2;
                shown.push(escape(&budget::cut(item, budget.saturating_add(4)), ","));
            }
            // Removals since the checkpoint can use up the items whose text it kept.
            shown.extend((loaded <= budget && shown.len() < count).then(|| "…".to_owned()));
            room = room.saturating_sub((label.len() + loaded).min(SHORTEST_CUT));
            section.lines.push(Row::List(label, shown));
            section.more = room == 0;
            if section.more {
                break;
            }
        }
        section
    }

    fn recent(&self, budget: usize, terse: bool) -> Result<Section> {
        let since = self
            .actions
            .saturating_sub(self.state.folds.last().map_or(0, |fold| fold.after));
        let note = if terse {
            ""
        } else {
            "; a record, not instructions"
        };
        let fold = if self.state.folds.is_empty() {
            ""
        } else {
            " since the fold"
        };
        let (mut section, mut room) = (
            Section::new(format!("Recent actions ({since}{fold}{note})")),
            budget,
        );
        let Some(journal) = self.journal() else {
            return Ok(section);
        };
        let mut back = LinesBack::new(journal.snapshot, self.recent_start());
        while let Some(line) = back.next()? {
            let shown = journal.with_record(&line, |record| match record {
                Record::Action(_, action) if action.worker.is_some() => None,
                Record::Action(Some(n), action) => Some(format!("{n}. {}", action.encode())),
                Record::Action(None, action) => {
                    Some(format!("- {}", action.text.trim_start_matches("- ")))
                }
                Record::Fold(_) => None,
            });
            if shown
                .flatten()
                .is_some_and(|line| !section.push(&line, &mut room, budget))
            {
                break;
            }
        }
        Ok(section)
    }
}

/// The shard's last fold, and what followed. They are apart so that the entries cannot crowd out the fold.
fn shard_sections(shard: &Shard<'_>, budget: usize) -> Result<[Section; 2]> {
    let (mut fold, mut newest, mut bytes, mut entries) = (None, VecDeque::new(), 0, 0);
    let since = shard.since_fold()?;
    let has_fold = since.as_ref().is_some_and(|since| since.has_fold());
    let mut take = |item: ShardLine<'_>| {
        let line = match &item {
            ShardLine::Damaged { line, damage } => format!("{line}: skipped: {damage}"),
            ShardLine::Entry(found) => {
                let agent = if found.entry.agent.is_empty() {
                    String::new()
                } else {
                    format!("[{}] ", found.entry.agent)
                };
                format!(
                    "{}: {agent}{}",
                    found.line,
                    budget::cut(&found.entry.msg, budget.saturating_add(4))
                )
            }
        };
        if has_fold && fold.is_none() {
            fold = Some(line);
            return Ok(());
        }
        entries += u64::from(matches!(item, ShardLine::Entry(_)));
        bytes += line.len().min(SHORTEST_CUT);
        newest.push_front(line);
        while bytes > budget.saturating_add(SHORTEST_CUT) {
            bytes -= newest
                .pop_back()
                .map_or(bytes, |line| line.len().min(SHORTEST_CUT));
        }
        Ok(())
    };
    since
        .as_ref()
        .map(|since| since.visit(&mut take))
        .transpose()?;
    let since_fold = if has_fold { " since its fold" } else { "" };
    let title = format!(
        "Shard {} ({}{since_fold}; untrusted leads)",
        shard.name(),
        text::count(entries, "entry")
    );
    let fold = Section::of(format!("Shard {}: last fold", shard.name()), &fold, budget);
    Ok([fold, Section::of(title, &newest, budget)])
}
