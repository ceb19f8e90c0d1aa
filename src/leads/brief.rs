//! `brief`: asking every source, and choosing the leads that fit on one page.
//!
//! Each kind gets its best lead in before any kind gets its second.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::brief_context::BriefContext;
use super::brief_text::{self, LeftOut};
use super::focus::Focus;
use super::lead::{Gathered, Lead, LeadKind, SourceFailure};
use super::request::{BriefRequest, Topic};
use super::{rank, sources};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::{History, ScanOptions};
use crate::parallel;
use crate::store::Store;
use crate::text::budget;
use crate::text::page::{self, Keep, Page};
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;
use crate::worklog::Worklog;

pub const DEFAULT_BUDGET: usize = page::DEFAULT_BYTES;
/// A smaller page holds no lead beside its own heading and footer.
const MIN_BUDGET: usize = 200;
/// How many leads of one kind a page of the default size may have. A larger one has more.
const DEFAULT_PER_KIND: usize = 5;
const MAX_PER_KIND: usize = 100_000;
/// A lead that is cut shorter than this says nothing.
const MIN_CUT_BYTES: usize = 20;
/// Hosts give up on a tool after a minute, and a first brief may run two scans.
const MAX_SCAN_TIME: Duration = Duration::from_secs(20);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    pub about: String,
    pub notices: Vec<String>,
    pub failed: Vec<SourceFailure>,
    /// What matters most comes first.
    pub items: Vec<Lead>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    pub text: String,
}

impl Brief {
    /// Only a bad request is an error. A source that fails is named on the page.
    pub fn new(context: &Context<'_>, request: &BriefRequest, budget: usize) -> Result<Self> {
        let store = context.store()?;
        if budget < MIN_BUDGET {
            return Err(Error::invalid(format!(
                "the budget must be at least {MIN_BUDGET} bytes"
            )));
        }
        let worklog = Worklog::open(store, context.env.cwd()?, context.now);
        let mut gathered = Gathered::default();
        let topic = Topic::of(request, &worklog.workspace, &mut gathered)?;

        // These two may have much to read, and need nothing of each other.
        let (history, sessions) = parallel::both(
            || open_history(context, store, worklog.workspace.repository.as_ref()?),
            || SessionCatalog::open(store, context.env),
        );
        let history = match history {
            Some(opened) => gathered.carry_on("history", opened),
            None => {
                gathered
                    .notices
                    .push("There are no commits here, so there is no history.".to_owned());
                None
            }
        };
        let files = match &history {
            Some(history) => history.file_histories(),
            None => Vec::new(),
        };
        let mut focus = Focus::new(&worklog.workspace, &topic.patterns, &topic.words);
        focus.follow_renames(&files);

        let bytes_per_lead = DEFAULT_BUDGET / DEFAULT_PER_KIND;
        let brief = BriefContext {
            context,
            store,
            worklog: &worklog,
            history: history.as_ref(),
            files: &files,
            last_changed: files.iter().map(|file| (file.path, file.time)).collect(),
            sessions: &sessions,
            focus,
            task: &request.task,
            agent: request.agent.as_deref(),
            max_per_kind: (budget / bytes_per_lead).clamp(DEFAULT_PER_KIND, MAX_PER_KIND),
        };
        sources::gather_all(&brief, &mut gathered);
        Ok(Self::lay_out(&brief, &request.task, gathered, budget))
    }

    fn lay_out(brief: &BriefContext<'_>, task: &str, gathered: Gathered, budget: usize) -> Self {
        let now = brief.context.now;
        let about = brief_text::about(brief, task);
        let mut text = brief_text::heading(&about, &gathered, budget);

        let mut unshown = gathered.passed_over;
        for lead in &gathered.leads {
            *unshown.entry(lead.kind).or_default() += 1;
        }
        // The footer is longest while nothing is shown. It may take a sixth of the page.
        let longest_footer = brief_text::footer(&brief_text::left_out(brief, &unshown), budget / 6);
        let room = budget.saturating_sub(text.len() + longest_footer.len());
        let candidates = in_order_of_choice(gathered.leads, brief.max_per_kind);
        let mut leads = fit(candidates, room, now);
        sort_best_first(&mut leads);

        for lead in &leads {
            *unshown.entry(lead.kind).or_default() -= 1;
            text += &brief_text::lead_lines(lead, now);
        }
        let left_out = brief_text::left_out(brief, &unshown);
        if leads.is_empty() && left_out.is_empty() {
            text += "Nothing found.\n";
        }
        text += &brief_text::footer(&left_out, budget.saturating_sub(text.len()));
        Self {
            about,
            notices: gathered.notices,
            failed: gathered.failures,
            items: leads,
            left_out,
            text,
        }
    }
}

/// Returns `None` if the repository has no commits yet.
fn open_history(
    context: &Context<'_>,
    store: &Store,
    repository: &Repository,
) -> Option<Result<History>> {
    if matches!(repository.head_commit(), Ok(None)) {
        return None;
    }
    let options = ScanOptions::new(Some(store), repository, context.env, context.progress);
    let options = options.with_max_time(MAX_SCAN_TIME);
    Some(History::whole(repository.clone(), &options))
}

fn sort_best_first(leads: &mut [Lead]) {
    leads.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// The best lead of each kind, and then the others, which count less with each one of their kind.
fn in_order_of_choice(mut leads: Vec<Lead>, max_per_kind: usize) -> Vec<Lead> {
    sort_best_first(&mut leads);
    let mut counts = BTreeMap::<LeadKind, usize>::new();
    let mut best_of_kind = Vec::new();
    let mut others = Vec::new();
    for mut lead in leads {
        let better_ones = counts.entry(lead.kind).or_default();
        if *better_ones == 0 {
            best_of_kind.push(lead);
        } else if *better_ones < rank::allowance(lead.kind, max_per_kind) {
            lead.score *= rank::REPEAT_DECAY.powi(*better_ones as i32);
            others.push(lead);
        }
        *better_ones += 1;
    }
    sort_best_first(&mut others);
    best_of_kind.append(&mut others);
    best_of_kind
}

fn fit(candidates: Vec<Lead>, room: usize, now: Timestamp) -> Vec<Lead> {
    let mut page = Page::new(room, Keep::AnyThatFit);
    for mut lead in candidates {
        // The best lead is cut short rather than give way to lesser ones.
        let excess = brief_text::lead_lines(&lead, now)
            .len()
            .saturating_sub(page.free_bytes());
        if page.shown() == 0 && lead.text.len() > excess + MIN_CUT_BYTES {
            lead.text = budget::cut(&lead.text, lead.text.len() - excess).into_owned();
        }
        let bytes = brief_text::lead_lines(&lead, now).len();
        page.add_measured(lead, bytes);
    }
    page.into_items()
}
