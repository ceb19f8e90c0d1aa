//! What a search finds: a chain with all its commits, or a commit that is in none.

use serde::Serialize;

use crate::history::annotations::Annotations;
use crate::history::detect::reverts::{Chain, Standing};
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::FileId;
use crate::history::{History, Role, Status};

const MAX_FILES: usize = 50;

#[derive(Serialize)]
pub struct Finding<'a> {
    pub status: Status,
    /// Why it was undone, in its author's words. It is empty if they gave none.
    pub reason: String,
    /// Whether most of what was tried stayed.
    pub partly: bool,
    /// Whether a message says that it was undone. Otherwise only the diff shows it.
    pub stated: bool,
    /// Why its status does not say it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<Caveat>,
    /// A later commit that a caveat is about comes last, as a related one.
    pub commits: Vec<Member<'a>>,
    /// By their present names, the main one first.
    pub files: Vec<&'a str>,
    /// The annotations on its commits, each with its author and date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip)]
    tried_subject: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Caveat {
    Housekeeping,
    Overtaken,
    Optional,
    Doubtful,
}

impl Caveat {
    fn of(standing: Standing) -> Option<Self> {
        match standing {
            Standing::Plain => None,
            Standing::Housekeeping => Some(Self::Housekeeping),
            Standing::Overtaken => Some(Self::Overtaken),
            Standing::BehindOption(_) => Some(Self::Optional),
            Standing::Doubtful(_) => Some(Self::Doubtful),
        }
    }
}

/// A commit of a finding.
#[derive(Serialize)]
pub struct Member<'a> {
    pub sha: &'a str,
    pub role: Role,
    pub subject: &'a str,
    pub date: &'a str,
}

impl Finding<'_> {
    /// The subject of what was tried.
    pub fn subject(&self) -> &str {
        self.tried_subject
    }

    /// How it stands, as a person or an agent is told.
    pub fn verdict(&self) -> &'static str {
        match (self.caveat, self.status) {
            (Some(Caveat::Housekeeping), _) => "UNDONE as housekeeping, and not rejected",
            (Some(Caveat::Overtaken), _) => "OVERTAKEN: HEAD has that version or a later one",
            (Some(Caveat::Optional), _) => "REVERTED, and later offered as an option",
            (Some(Caveat::Doubtful), _) => "REVERTED ONCE, but it may be back in other code",
            (None, Status::Reverted) if self.partly => {
                "PARTLY REVERTED, and those lines are not back at HEAD"
            }
            (None, Status::Reverted) => "REVERTED, and its lines are not back at HEAD",
            (None, Status::Relanded) => "RELANDED: it was reverted, but is back",
            (None, Status::Landed) => "related",
        }
    }

    pub fn last(&self, role: Role) -> Option<&Member<'_>> {
        self.commits.iter().rfind(|member| member.role == role)
    }
}

impl History {
    /// Every chain in the range, the one that changed last first.
    pub fn findings(&self, annotations: &Annotations) -> impl Iterator<Item = Finding<'_>> {
        self.chains()
            .into_iter()
            .map(|chain| self.chain_finding(chain, annotations))
    }

    pub(super) fn chain_finding(&self, chain: &Chain, annotations: &Annotations) -> Finding<'_> {
        let mut commits: Vec<Member<'_>> = chain
            .steps
            .iter()
            .map(|step| self.member(step.pos, step.role))
            .collect();
        if let Some(later) = chain.standing.later_commit() {
            commits.push(self.member(later, Role::Related));
        }
        let files = match chain.last(Role::Reverted) {
            Some(revert) => self.present_paths(revert, &chain.heart),
            None => Vec::new(),
        };
        Finding {
            status: chain.status,
            reason: chain.reason.clone(),
            caveat: Caveat::of(chain.standing),
            partly: chain.is_partial,
            stated: chain.is_stated(self.records()),
            notes: annotation_lines(&commits, annotations),
            commits,
            files,
            tried_subject: self.index.tried_subject(chain),
        }
    }

    pub(super) fn commit_finding(&self, pos: Pos, annotations: &Annotations) -> Finding<'_> {
        let commit = self.member(pos, Role::Related);
        let tried_subject = commit.subject;
        let commits = vec![commit];
        Finding {
            status: Status::Landed,
            reason: String::new(),
            partly: false,
            stated: false,
            caveat: None,
            notes: annotation_lines(&commits, annotations),
            commits,
            files: self.present_paths(pos, &[]),
            tried_subject,
        }
    }

    fn member(&self, pos: Pos, role: Role) -> Member<'_> {
        let summary = self.records().summary(pos);
        Member {
            sha: summary.oid,
            role,
            subject: self.index.subject(pos),
            date: summary.day,
        }
    }

    /// A commit's files by their present names, with those of `heart` first, and then source files.
    pub(super) fn present_paths(&self, pos: Pos, heart: &[FileId]) -> Vec<&str> {
        let files = self.tracked_files();
        let mut changes = files.changes(self.records(), pos);
        changes.sort_by_cached_key(|tracked| {
            let rank = heart.iter().position(|&file| file == tracked.file);
            (rank.unwrap_or(heart.len()), tracked.change.kind)
        });
        changes
            .iter()
            .take(MAX_FILES)
            .flat_map(|tracked| files.with_later_split(tracked.file, pos))
            .map(|id| files.get(id).path.as_str())
            .collect()
    }
}

fn annotation_lines(commits: &[Member<'_>], annotations: &Annotations) -> Vec<String> {
    commits
        .iter()
        .filter_map(|member| annotations.on(member.sha))
        .map(|annotation| {
            format!(
                "{}, {}: {}",
                annotation.by(),
                annotation.date(),
                annotation.why()
            )
        })
        .collect()
}
