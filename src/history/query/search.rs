//! Ranking chains and commits against a plan: BM25 over their words, then file overlap and outcome.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::commit_row::SHORT_ID;
use super::filter::MatchedFiles;
use super::page::{PAGE_BYTES, WARNING};
use crate::error::{Error, Result};
use crate::history::detect::message;
use crate::history::detect::reverts::Chain;
use crate::history::facts::Weighted;
use crate::history::index::Pos;
use crate::history::logbook::annotations::Annotations;
use crate::history::{History, Role, Status};
use crate::text::{self, budget, safe, terms};

/// BM25's constants, for weights in which a word of a body counts 2.
const SATURATION: f32 = 2.5;
const LENGTH_NORM: f32 = 0.4;
const MAX_WORDS: usize = 60;
/// What a synonym counts, and what two words of the plan written as one do.
const SYNONYM: f32 = 0.5;
const COMPOUND: f32 = 0.7;
/// What scores less than this share of the best is noise.
const FLOOR: f32 = 0.2;

/// A chain, or a commit that is in none.
#[derive(Serialize)]
pub struct Finding<'a> {
    pub status: Status,
    /// Why it was undone, in its author's words. Empty if they gave none.
    pub reason: String,
    /// Whether most of what was tried stayed.
    pub partly: bool,
    /// Whether a message says that it was undone. Otherwise only the diff shows it.
    pub stated: bool,
    pub commits: Vec<Member<'a>>,
    /// By their present names.
    pub files: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Member<'a> {
    pub sha: &'a str,
    pub role: Role,
    pub subject: &'a str,
    pub date: &'a str,
}

pub struct Answer<'a> {
    /// The best first.
    pub findings: Vec<Finding<'a>>,
    /// How many more there are.
    pub more: usize,
    pub warnings: Vec<String>,
    /// What was searched, in a sentence.
    pub scope: String,
}

/// A term to look for, what it counts, and the word of the plan that it stands for.
struct Probe {
    key: u32,
    weight: f32,
    word: usize,
}

fn probes(plan: &[String]) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (word, text) in plan.iter().enumerate() {
        let term = terms::term(text);
        let joined = plan
            .get(word + 1)
            .map(|next| (terms::term(&format!("{text}{next}")), COMPOUND));
        let all = [(term, 1.0)]
            .into_iter()
            .chain(
                terms::synonyms(term)
                    .into_iter()
                    .map(|other| (other, SYNONYM)),
            )
            .chain(joined);
        probes.extend(all.map(|(term, weight)| Probe {
            key: Weighted::new(term, 1).key(),
            weight,
            word,
        }));
    }
    probes
}

impl History {
    pub fn search(
        &self,
        text: &str,
        files: &MatchedFiles,
        limit: usize,
        notes: &Annotations,
    ) -> Result<Answer<'_>> {
        let mut seen = BTreeSet::new();
        let plan: Vec<String> = terms::identifiers(text)
            .flat_map(terms::words)
            .filter(|word| seen.insert(terms::term(word)))
            .take(MAX_WORDS)
            .collect();
        if plan.is_empty() && files.is_any() {
            return Err(Error::new("the text has no word to search for")
                .with_hint("say what you plan to do, or give --file"));
        }
        let scorer = Scorer::new(self, probes(&plan), notes);
        let by_files = |commits: &[Pos]| match commits.iter().any(|&pos| self.touches(pos, files)) {
            _ if files.is_any() || !files.warnings.is_empty() => 1.0,
            true => 2.0,
            false => 0.7,
        };
        let mut ranked: Vec<(f32, Pos, Option<&Chain>)> = Vec::new();
        for chain in self.chains() {
            let commits: Vec<Pos> = chain.steps.iter().map(|step| step.pos).collect();
            let (outcome, overlap) = (
                if chain.status == Status::Reverted {
                    2.0
                } else {
                    1.7
                },
                by_files(&commits),
            );
            // What was undone in the very file is worth a look, whatever it was called.
            ranked.push((
                (scorer.score(&commits) + if overlap > 1.0 { 1.5 } else { 0.0 })
                    * outcome
                    * overlap,
                commits[0],
                Some(chain),
            ));
        }
        let alone = scorer
            .matching
            .iter()
            .filter(|&&pos| self.chains_of(pos).next().is_none());
        ranked.extend(alone.map(|&pos| (scorer.score(&[pos]) * by_files(&[pos]), pos, None)));
        let best = ranked.iter().map(|(score, ..)| *score).fold(0.0, f32::max);
        ranked.retain(|(score, ..)| *score > FLOOR * best);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));

        let finding =
            |&(_, pos, chain): &(f32, Pos, Option<&Chain>)| self.finding(pos, chain, notes);
        let (commits, chains) = (
            text::count(self.events.len() as u64, "commit"),
            text::count(self.chains().len() as u64, "revert"),
        );
        Ok(Answer {
            findings: ranked.iter().take(limit).map(finding).collect(),
            more: ranked.len().saturating_sub(limit),
            warnings: files
                .warnings
                .iter()
                .cloned()
                .chain(self.notices())
                .chain(notes.warning())
                .collect(),
            scope: format!(
                "Searched the messages, identifiers and paths of {commits} with {chains} for: {}.",
                budget::cut(&plan.join(" "), 400)
            ),
        })
    }

    /// Every chain in the window, the one that changed last first.
    pub fn findings(&self, notes: &Annotations) -> impl Iterator<Item = Finding<'_>> {
        self.chains()
            .into_iter()
            .map(|chain| self.finding(0, Some(chain), notes))
    }

    pub fn finding(&self, pos: Pos, chain: Option<&Chain>, notes: &Annotations) -> Finding<'_> {
        let records = self.records();
        let steps: Vec<(Pos, Role)> = chain.map_or(vec![(pos, Role::Related)], |chain| {
            chain
                .steps
                .iter()
                .map(|step| (step.pos, step.role))
                .collect()
        });
        let reverts = || {
            chain
                .into_iter()
                .flat_map(|chain| chain.with_role(Role::Reverted).rev())
        };
        let mut reasons = reverts()
            .map(|pos| records.get(pos))
            .map(|(summary, details)| message::reason(summary.subject, details.body));
        let main = reverts().next().unwrap_or(pos);
        let mut changes: Vec<_> = self
            .lineages()
            .of(main)
            .iter()
            .zip(records.changes(main))
            .collect();
        changes.sort_by_key(|(_, change)| change.class);
        let commits: Vec<Member<'_>> = steps
            .iter()
            .map(|&(pos, role)| (records.summary(pos), role))
            .map(|(summary, role)| Member {
                sha: summary.oid,
                role,
                subject: summary.subject,
                date: summary.day,
            })
            .collect();
        Finding {
            status: chain.map_or(Status::Landed, |chain| chain.status),
            partly: chain.is_some_and(|chain| chain.is_partial),
            stated: reverts().any(|pos| records.summary(pos).signal >= message::Signal::Mention),
            reason: reasons
                .find(|reason| !reason.is_empty())
                .unwrap_or_default(),
            files: changes
                .iter()
                .take(50)
                .flat_map(|(lineage, _)| self.lineages().with_heir(**lineage, main))
                .map(|id| self.lineages().get(id).path.as_str())
                .collect(),
            notes: commits
                .iter()
                .filter_map(|member| notes.on(member.sha))
                .map(|note| format!("{}, {}: {}", note.by, note.date, note.why))
                .collect(),
            commits,
        }
    }
}

struct Scorer<'a> {
    history: &'a History,
    probes: Vec<Probe>,
    notes: &'a Annotations,
    /// The commits that have any of the terms.
    matching: Vec<Pos>,
    mean_length: f32,
}

impl<'a> Scorer<'a> {
    fn new(history: &'a History, mut probes: Vec<Probe>, notes: &'a Annotations) -> Self {
        let (mut counts, mut matching, mut length) = (vec![0u32; probes.len()], Vec::new(), 0u64);
        let mut is_wanted = vec![false; 1 << 12];
        probes
            .iter()
            .for_each(|probe| is_wanted[probe.key as usize % (1 << 12)] = true);
        for &pos in &history.events {
            let summary = history.records().summary(pos);
            let mut matches = notes.on(summary.oid).is_some();
            for term in summary
                .terms
                .iter()
                .filter(|term| is_wanted[term.key() as usize % (1 << 12)])
            {
                for (_, count) in probes
                    .iter()
                    .zip(&mut counts)
                    .filter(|(probe, _)| probe.key == term.key())
                {
                    (*count, matches) = (*count + 1, true);
                }
            }
            matching.extend(matches.then_some(pos));
            length += u64::from(summary.length);
        }
        let total = history.events.len() as f32;
        for (probe, count) in probes.iter_mut().zip(counts) {
            probe.weight *= (1.0 + (total - count as f32 + 0.5) / (count as f32 + 0.5)).ln();
        }
        Self {
            history,
            probes,
            notes,
            matching,
            mean_length: length as f32 / total.max(1.0),
        }
    }

    /// A chain is one text: a revert repeats what it undoes, so a term counts as in the commit that has it most.
    fn score(&self, commits: &[Pos]) -> f32 {
        let mut best = [0f32; MAX_WORDS];
        for summary in commits
            .iter()
            .map(|&pos| self.history.records().summary(pos))
        {
            let norm = SATURATION
                * (1.0 - LENGTH_NORM
                    + LENGTH_NORM * summary.length as f32 / self.mean_length.max(1.0))
                .min(3.0);
            let noted: Vec<u32> = self
                .notes
                .on(summary.oid)
                .into_iter()
                .flat_map(|note| terms::terms(&note.why))
                .map(|term| Weighted::new(term, 1).key())
                .collect();
            for probe in &self.probes {
                let weight = (summary.terms.weight_of(probe.key)
                    + 4 * u32::from(noted.contains(&probe.key)))
                    as f32;
                best[probe.word] = best[probe.word].max(probe.weight * weight / (weight + norm));
            }
        }
        best.iter().sum()
    }
}

impl Finding<'_> {
    /// What was tried, or where that is unknown, the first commit.
    pub fn subject(&self) -> &str {
        let first = self.commits[0].subject;
        if self.commits[0].role == Role::Reverted {
            message::quoted_subject(first).unwrap_or(first)
        } else {
            first
        }
    }

    pub fn last(&self, role: Role) -> Option<&Member<'_>> {
        self.commits.iter().rfind(|member| member.role == role)
    }

    fn text(&self, number: usize) -> String {
        const MAX_SHOWN: usize = 6;
        let status = match self.status {
            Status::Reverted if self.partly => {
                "PARTLY REVERTED, and those lines are not back at HEAD"
            }
            Status::Reverted => "REVERTED, and its lines are not back at HEAD",
            Status::Relanded => "RELANDED: it was reverted, but is back",
            Status::Landed => "related",
        };
        let files: Vec<String> = self
            .files
            .iter()
            .take(3)
            .map(|path| safe::code(path, 120))
            .collect();
        let more = if self.files.len() > 3 { ", …" } else { "" };
        let mut text = format!("\n{number}. {status} — {}{more}\n", files.join(", "));
        let hidden = self.commits.len().saturating_sub(MAX_SHOWN);
        for member in &self.commits[hidden..] {
            let role = format!("{:?}", member.role).to_lowercase();
            let _ = writeln!(
                text,
                "   {role:8} {:.SHORT_ID$} {} {}",
                member.sha,
                member.date,
                safe::code(member.subject, 160)
            );
        }
        text.extend(
            (hidden > 0)
                .then(|| format!("   and {}\n", text::count(hidden as u64, "earlier commit"))),
        );
        text.extend(
            (!self.reason.is_empty())
                .then(|| format!("   reason: {}\n", safe::quoted(&self.reason, 420))),
        );
        text + &self
            .notes
            .iter()
            .take(2)
            .map(|note| format!("   note (unreviewed): {}\n", safe::quoted(note, 600)))
            .collect::<String>()
    }
}

impl Answer<'_> {
    pub fn page(&self) -> String {
        let mut page: String = self
            .warnings
            .iter()
            .take(6)
            .map(|warning| format!("{}\n", budget::cut(warning, 600)))
            .collect();
        if self.findings.is_empty() {
            return format!("{page}Nothing found. {}\n", self.scope);
        }
        page = format!("{WARNING}\n{page}");
        let texts = self
            .findings
            .iter()
            .zip(1..)
            .map(|(finding, number)| finding.text(number));
        let shown = texts
            .take_while(|text| {
                page.len() + text.len() + 100 <= PAGE_BYTES && {
                    page += text;
                    true
                }
            })
            .count();
        match self.findings.len() - shown + self.more {
            0 => page,
            more => format!(
                "{page}\n{more} weaker left out; `--json --limit N` prints more, and `git show ID` a commit.\n"
            ),
        }
    }
}
