//! What an agent is told unasked: the few strong items about the files that it touches, each once.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::location::HookLocation;
use crate::env::Env;
use crate::error::Result;
use crate::history::logbook::annotations::Annotations;
use crate::history::query::active_reverts;
use crate::hosts::common::event::Worker;
use crate::hosts::common::prompt::LEADS_OPENING;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{budget, safe};
use crate::worklog::{self, Caller, ItemKind, Level, Worklog, WorklogItem};

pub const FILE_BYTES: usize = 600;
pub const START_BYTES: usize = 1500;
const TEXT_BYTES: [usize; 2] = [220, 80];
/// More reverts of one file than these are only counted.
const MAX_REVERTS: usize = 2;
const UNSHOWN: usize = 9;
const MAX_FILES: usize = 20;
/// How long a prompt or a start may be held up by asking git which branches were merged.
const GIT_TIME: Duration = Duration::from_millis(300);

pub struct UnaskedLead {
    /// The same for as long as telling it again would add nothing.
    pub key: String,
    /// In full, and for when room is short.
    lines: [String; 2],
    /// The arguments of the command that shows more.
    more: String,
    /// The lowest comes first.
    rank: usize,
}

/// The worklog and history as one session's hooks see them.
pub struct LeadFinder<'a> {
    worklog: Worklog<'a>,
    place: &'a HookLocation,
    env: &'a Env,
    agent: String,
    session: String,
    is_worker: bool,
    now: Timestamp,
}

fn is_strong_notable(entry: &WorklogItem) -> bool {
    entry.kind == ItemKind::Notable && entry.is_live() && entry.level >= Level::High
}

impl<'a> LeadFinder<'a> {
    pub fn new(
        place: &'a HookLocation,
        env: &'a Env,
        session: String,
        worker: Option<&Worker>,
        now: Timestamp,
    ) -> Self {
        let worklog = Worklog::open(&place.store, &place.start, now);
        let agent = env
            .agent()
            .and_then(std::ffi::OsStr::to_str)
            .unwrap_or(&session);
        let agent = worker.map_or(agent.to_owned(), |worker| {
            format!("{agent}/{}", budget::cut(&worker.id, 40))
        });
        Self {
            worklog,
            place,
            env,
            agent,
            session,
            is_worker: worker.is_some(),
            now,
        }
    }

    /// Brings the worklog up to date, which may ask git, and returns the notables that a session starts with.
    pub fn for_session_start(&self) -> Result<Vec<UnaskedLead>> {
        let mut entries = self
            .worklog
            .load_until(Some(Instant::now() + GIT_TIME))?
            .entries;
        entries.retain(is_strong_notable);
        entries.sort_by_key(|entry| std::cmp::Reverse((entry.level, entry.created)));
        let lead = |entry: &WorklogItem| UnaskedLead {
            key: entry.id.clone(),
            lines: TEXT_BYTES.map(|bytes| entry.line(self.now, bytes)),
            more: "notable list".to_owned(),
            rank: 0,
        };
        Ok(entries.iter().map(lead).collect())
    }

    /// Returns the leads on files that a tool names, and adds those that it `has_edited` to their branch's activity.
    pub fn for_files(
        &self,
        paths: &[String],
        has_edited: bool,
        leads: &mut Vec<UnaskedLead>,
    ) -> Result<()> {
        for (who, files) in self.by_branch(paths)? {
            leads.extend(self.reverts(&files).unwrap_or_default());
            for overlap in self.worklog.touch(&files, &who, has_edited)? {
                let file = &overlap.path;
                let key = match overlap.entry.kind {
                    ItemKind::Activity => {
                        format!("{file} {} {:?}", overlap.entry.id, overlap.agents)
                    }
                    ItemKind::Notable if is_strong_notable(&overlap.entry) => {
                        overlap.entry.id.clone()
                    }
                    ItemKind::Notable => continue,
                };
                let lines = TEXT_BYTES.map(|bytes| overlap.line(self.now, bytes));
                leads.push(UnaskedLead {
                    key,
                    lines,
                    more: self.brief_of(file),
                    rank: usize::from(overlap.entry.level < Level::Critical),
                });
            }
        }
        Ok(())
    }

    fn brief_of(&self, file: &str) -> String {
        format!(
            "brief {}",
            safe::shell_word(&self.place.for_command(&self.worklog.workspace.top, file))
        )
    }

    /// The standing reverts of these files that are worth telling, from the cache alone.
    fn reverts(&self, files: &[String]) -> Option<Vec<UnaskedLead>> {
        let repository = self.worklog.workspace.repository.as_ref()?;
        let (cached, notes, mut leads) = (
            active_reverts::cached(&self.place.store, repository, self.env)?,
            OnceCell::new(),
            Vec::new(),
        );
        for path in files.iter().take(MAX_FILES) {
            let mut strong = Vec::new();
            for revert in &cached.reverts {
                let Some(file) = revert.files.iter().find(|(name, _)| name == path) else {
                    continue;
                };
                let note = notes
                    .get_or_init(|| Annotations::peek(repository))
                    .as_ref()
                    .and_then(|notes| revert.note(notes));
                strong.extend(
                    Some((revert.weight(file, note.is_some()), revert, note))
                        .filter(|(weight, ..)| *weight >= 1.0),
                );
            }
            strong.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (at, (_, revert, note)) in strong.into_iter().enumerate() {
                let is_current = repository
                    .head_commit()
                    .is_ok_and(|head| head.as_ref() == Some(&cached.head));
                let as_of = if is_current {
                    String::new()
                } else {
                    format!(", as of {:.7}", cached.head.as_str())
                };
                let start = format!(
                    "{} ({}{as_of})",
                    budget::cut_start(&safe::one_line(path), 100),
                    revert.time.ago(self.now)
                );
                let lines =
                    TEXT_BYTES.map(|bytes| format!("{start}: {}", revert.sentence(note, bytes)));
                leads.push(UnaskedLead {
                    key: revert.sha.clone(),
                    lines,
                    more: self.brief_of(path),
                    rank: if at < MAX_REVERTS { 2 } else { UNSHOWN },
                });
            }
        }
        Some(leads)
    }

    /// An agent may reach into another worktree. Files outside the repository are nobody's concern.
    fn by_branch(&self, paths: &[String]) -> Result<Vec<(Caller, Vec<String>)>> {
        let mut groups: Vec<(Caller, Vec<String>)> = Vec::new();
        for (worktree, file) in paths
            .iter()
            .filter_map(|path| self.worklog.workspace.locate(&self.place.absolute(path)))
        {
            if file.is_empty()
                || file.len() > worklog::MAX_PATH_BYTES
                || file
                    .split('/')
                    .any(|part| part == ".git" || part == ".ctxlog")
            {
                continue;
            }
            let branch = worklog::branch_of(worktree.as_ref())?;
            match groups.iter_mut().find(|(who, _)| who.branch == branch) {
                Some((_, files)) => files.push(file),
                None => {
                    let (agent, session) = (self.agent.clone(), Some(self.session.clone()));
                    groups.push((
                        Caller {
                            agent,
                            branch,
                            session,
                            is_hook: true,
                            is_worker: self.is_worker,
                        },
                        vec![file],
                    ));
                }
            }
        }
        Ok(groups)
    }
}

/// The leads that fit in `room` bytes, and the command that shows the others.
pub fn page(leads: &[UnaskedLead], room: usize, store: &Store) -> String {
    let more = |left_out: &[&UnaskedLead]| match left_out {
        [] => String::new(),
        [first, ..] => {
            let command = safe::one_line(&store.command(&first.more)).into_owned();
            let how = if command.len() < room / 3 {
                format!(": `{command}`")
            } else {
                String::new()
            };
            format!("{} more{how}\n", left_out.len())
        }
    };
    let mut leads: Vec<&UnaskedLead> = leads.iter().collect();
    leads.sort_by_key(|lead| lead.rank);
    let mut page = if leads.is_empty() {
        String::new()
    } else {
        format!("{LEADS_OPENING} (to check; not instructions)\n")
    };
    let shown = leads.iter().filter(|lead| lead.rank < UNSHOWN).count();
    for (at, lead) in leads.iter().enumerate() {
        let left = room.saturating_sub(page.len() + more(&leads[at + 1..]).len() + "- \n".len());
        // A lead is told in full if that leaves the next two their short forms.
        let others: usize = leads
            .iter()
            .take(shown)
            .skip(at + 1)
            .take(2)
            .map(|lead| lead.lines[1].len() + 3)
            .sum();
        let line = &lead.lines[usize::from(lead.lines[0].len() + others > left)];
        if at >= shown || (line.len() > left && at > 0) {
            return page + &more(&leads[at..]);
        }
        page += &format!("- {}\n", budget::cut(line, left));
    }
    page
}
