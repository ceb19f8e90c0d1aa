//! Choosing among the agent sessions on this machine, and reading one.
//!
//! Sessions borrow from a [`SessionCatalog`], so a front end calls [`open`] first.

use std::path::Path;

use super::Reporter;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::transcript::link::{CommitLink, Linker};
use crate::transcript::{Detail, Session, SessionCatalog, SessionScope, Source, Turn};

/// A session must pass every test that is given.
#[derive(Clone, Copy, Default)]
pub struct SessionFilter {
    pub source: Option<Source>,
    /// It ended then or later.
    pub since: Option<Timestamp>,
    /// It started then or earlier.
    pub until: Option<Timestamp>,
}

/// Where the sessions must have worked.
#[derive(Clone, Copy)]
pub enum Folders<'a> {
    All,
    /// The repository around this folder, or else the folder itself.
    Around(&'a Path),
    /// Any folder of this name.
    Named(&'a str),
}

pub struct SessionRequest<'a> {
    pub filter: SessionFilter,
    pub folders: Folders<'a>,
    /// Texts of which a session must have each, in a title, prompt, reply, command or edited path.
    pub texts: &'a [&'a str],
    /// A search for text reads transcripts, so it stops at this many matches. Nothing else does.
    pub max_matches: usize,
}

pub struct Selection<'a> {
    /// The newest first.
    pub sessions: Vec<Session<'a>>,
    /// Whether the search stopped although more sessions match. Their number is not known.
    pub has_uncounted: bool,
}

/// A session that probably made a commit.
pub struct Author {
    pub link: CommitLink,
    pub source: Source,
}

pub struct NumberedTurn {
    pub number: usize,
    pub turn: Turn,
}

pub struct MatchingTurns {
    pub turns: Vec<NumberedTurn>,
    /// Whether only the turns that have the text were kept.
    pub is_filtered: bool,
}

impl SessionFilter {
    fn accepts(&self, session: &Session<'_>) -> bool {
        let header = &session.header;
        self.source.is_none_or(|source| session.source == source)
            && self.since.is_none_or(|since| header.ended >= Some(since))
            && self.until.is_none_or(|until| header.started <= Some(until))
    }

    fn apply<'a>(&self, catalog: &'a SessionCatalog) -> Vec<Session<'a>> {
        let mut sessions = catalog.sessions();
        sessions.retain(|session| self.accepts(session));
        sessions
    }
}

/// Lists every host's transcripts, and warns of those that cannot be read.
pub fn open(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<SessionCatalog> {
    Ok(open_with_cache_in(context.store()?, context, reporter))
}

pub(super) fn open_with_cache_in(
    store: &Store,
    context: &Context<'_>,
    reporter: &mut impl Reporter,
) -> SessionCatalog {
    let catalog = SessionCatalog::open(store, context.env);
    for warning in catalog.warnings() {
        reporter.warn(warning);
    }
    catalog
}

/// Lists every host's transcripts, for a caller that looks only at some of them.
pub fn open_quietly(context: &Context<'_>) -> Result<SessionCatalog> {
    Ok(SessionCatalog::open(context.store()?, context.env))
}

pub fn select<'a>(
    catalog: &'a SessionCatalog,
    request: &SessionRequest<'_>,
) -> Result<Selection<'a>> {
    let mut sessions = request.filter.apply(catalog);
    match request.folders {
        Folders::All => {}
        Folders::Around(folder) => {
            let scope = SessionScope::around(folder);
            sessions.retain(|session| scope.holds(session));
        }
        Folders::Named(name) => sessions.retain(|session| session.is_in_folder_named(name)),
    }
    if request.texts.is_empty() {
        return Ok(Selection {
            sessions,
            has_uncounted: false,
        });
    }
    // One match beyond the limit is enough to know that there are more.
    let mut sessions = Session::search(
        sessions,
        request.texts,
        request.max_matches.saturating_add(1),
    )?;
    let has_uncounted = sessions.len() > request.max_matches;
    sessions.truncate(request.max_matches);
    Ok(Selection {
        sessions,
        has_uncounted,
    })
}

/// The session with this id, or the only one whose id begins with it.
pub fn find<'a>(catalog: &'a SessionCatalog, id: &str) -> Result<Session<'a>> {
    // The start of several ids names no session either.
    let session = catalog.find(id);
    session.map_err(|error| error.with_kind(ErrorKind::NotFound))
}

/// The sessions that made a commit of the current repository, the likeliest first.
pub fn authors_of(
    context: &Context<'_>,
    catalog: &SessionCatalog,
    filter: SessionFilter,
    commit_name: &str,
) -> Result<Vec<Author>> {
    let sessions = filter.apply(catalog);
    let repository = context.repository()?;
    let commit = repository.commit(&repository.commit_named(commit_name)?)?;
    let files = repository.paths_of(&commit.oid)?;
    let linked = Linker::new(&repository, &sessions).links(&commit, &files)?;
    let authors = linked.into_iter().map(|linked| Author {
        source: linked.session.source,
        link: linked.link,
    });
    Ok(authors.collect())
}

/// The turn with this number, of all that a session has.
pub fn take_turn(turns: Vec<Turn>, number: usize) -> Result<Turn> {
    let first = Turn::first_number(&turns);
    let last = (first + turns.len()).saturating_sub(1);
    let turn = number
        .checked_sub(first)
        .and_then(|index| turns.into_iter().nth(index));
    turn.ok_or_else(|| {
        Error::not_found(format!("the session has no turn {number}"))
            .with_hint(format!("its turns are {first} to {last}"))
    })
}

/// A session's turns with their tools' outputs.
///
/// These are the turns that have all of `texts`, or else those that have any, or else every turn.
pub fn turns_with_texts(session: &Session<'_>, texts: &[&str]) -> Result<MatchingTurns> {
    let mut finders = Vec::new();
    for text in texts {
        finders.push(Turn::finder(text)?);
    }
    let all_turns = session.turns(Detail::Full)?;
    let mut counts = Vec::new();
    for turn in &all_turns {
        counts.push(finders.iter().filter(|has_text| has_text(turn)).count());
    }
    // A session that was found by its title or its id has no turn with any.
    let most = counts.iter().copied().max().unwrap_or(0);
    let least = if most == texts.len() {
        most
    } else {
        most.min(1)
    };

    let first_number = Turn::first_number(&all_turns);
    let mut turns = Vec::new();
    for (index, turn) in all_turns.into_iter().enumerate() {
        if counts[index] >= least {
            let number = first_number + index;
            turns.push(NumberedTurn { number, turn });
        }
    }
    Ok(MatchingTurns {
        turns,
        is_filtered: least > 0,
    })
}
