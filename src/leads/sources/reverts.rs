//! Approaches that were undone and are not back, found by their files and by their words.

use crate::error::Result;
use crate::history::annotations::Annotations;
use crate::history::query::active_reverts::ActiveRevert;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::{History, Role, Status};
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::search_command;
use crate::leads::lead::{Gathered, Lead, LeadKind, OTHER_COMMITS, TEXT_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::worklog::show;

/// Further down a search's ranking than this, a revert only shares a word with the task.
const MAX_SEARCH_RESULTS: usize = 6;
/// A sweeping revert would have any task's words somewhere among its paths.
const MAX_PATHS_AS_WORDS: usize = 20;
const MAX_SHOWN_PATHS: usize = 2;

/// A revert, and how much it says about each of the files that are of interest.
pub struct RevertOnFiles<'a> {
    pub revert: &'a ActiveRevert,
    pub annotation: Option<&'a str>,
    /// The weightiest comes first. There may be none.
    pub files: Vec<WeightedFile<'a>>,
}

pub struct WeightedFile<'a> {
    pub path: &'a str,
    pub weight: f32,
}

impl RevertOnFiles<'_> {
    /// The weight on the file that it says most about.
    pub fn weight(&self) -> Option<f32> {
        self.files.first().map(|file| file.weight)
    }
}

/// Weighs a revert on each of its files that has a `relevance`.
pub fn on_files<'a>(
    revert: &'a ActiveRevert,
    annotations: &'a Annotations,
    relevance: impl Fn(&str) -> Option<f32>,
) -> RevertOnFiles<'a> {
    let annotation = revert.annotation(annotations);
    let mut files = Vec::new();
    for file in &revert.files {
        if let Some(relevance) = relevance(&file.path) {
            let weight = relevance * rank::revert_weight(revert, file, annotation);
            files.push(WeightedFile {
                path: &file.path,
                weight,
            });
        }
    }
    files.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    RevertOnFiles {
        revert,
        annotation,
        files,
    }
}

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let Some(history) = brief.history else {
        return Ok(());
    };
    let annotations = gathered
        .carry_on("annotations", Annotations::load(&history.repository))
        .unwrap_or_default();
    gathered.notices.extend(annotations.warning());
    let searched = search_for_task(brief, history, &annotations, gathered);
    for revert in history.active_reverts() {
        let found = on_files(&revert, &annotations, |path| file_relevance(brief, path));
        let by_files = found
            .weight()
            .map(|weight| rank::revert_by_files(weight, brief.focus.is_everything()));
        let position = searched.iter().position(|sha| *sha == revert.sha);
        let by_words = position
            .map(|position| rank::revert_by_words(position, has_enough_words(brief, &found)));
        if let Some(score) = rank::revert(by_files, by_words) {
            gathered.leads.push(lead(&found, score));
        }
    }
    Ok(())
}

/// The ids of the active reverts that a search for the task finds, the best first.
fn search_for_task(
    brief: &BriefContext<'_>,
    history: &History,
    annotations: &Annotations,
    gathered: &mut Gathered,
) -> Vec<String> {
    let words = brief.focus.words;
    let any_file = history.files(&[]);
    // A search without words is refused, which here only means that it finds nothing.
    let Ok(answer) = history.search(&words.join(" "), &any_file, MAX_SEARCH_RESULTS, annotations)
    else {
        return Vec::new();
    };
    let mut reverts = Vec::new();
    for finding in &answer.findings {
        if finding.status == Status::Reverted
            && let Some(revert) = finding.last(Role::Reverted)
        {
            reverts.push(revert.sha.to_owned());
        }
    }
    if reverts.len() < answer.findings.len() {
        let command = search_command(brief);
        gathered
            .notices
            .push(format!("{OTHER_COMMITS}: `{command}`"));
    }
    reverts
}

/// A file that is gone counts only if it was asked about by name.
fn file_relevance(brief: &BriefContext<'_>, path: &str) -> Option<f32> {
    if brief.last_changed.contains_key(path) || brief.focus.names(path) {
        brief.focus.path_relevance(path)
    } else {
        None
    }
}

fn has_enough_words(brief: &BriefContext<'_>, found: &RevertOnFiles<'_>) -> bool {
    let revert = found.revert;
    let mut texts = vec![
        &revert.subject,
        &revert.reason,
        found.annotation.unwrap_or_default(),
    ];
    texts.extend(
        revert
            .files
            .iter()
            .take(MAX_PATHS_AS_WORDS)
            .map(|file| file.path.as_str()),
    );
    brief.focus.text_relevance(&texts.join(" ")).is_some()
}

fn lead(found: &RevertOnFiles<'_>, score: f32) -> Lead {
    let revert = found.revert;
    let mut paths: Vec<&str> = revert.files.iter().map(|it| it.path.as_str()).collect();
    if !found.files.is_empty() {
        paths.retain(|path| found.files.iter().any(|file| file.path == *path));
    }
    let paths = show::some_of(&paths, MAX_SHOWN_PATHS);
    Lead {
        kind: LeadKind::Revert,
        time: Some(revert.time),
        source: "git".to_owned(),
        text: format!("{paths}: {}", revert.sentence(found.annotation, TEXT_BYTES)),
        stale: false,
        more: format!("git show {:.SHORT_ID$}", revert.sha),
        place: Place::Commit(revert.sha.to_string()),
        score,
    }
}
