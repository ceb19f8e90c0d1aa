//! Adding, listing, removing and suggesting rules.

use super::sessions::{self, Folders, SessionFilter, SessionRequest};
use super::{Reporter, jobs};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::job::{Origin, SessionId};
use crate::parallel;
use crate::rule::{NewRule, Reach, Repeats, Rule, Suggestion};
use crate::transcript::Detail;
use crate::workspace::Workspace;

/// What the user repeats shows in this many of the latest jobs and transcripts.
const MAX_SEARCHED_SESSIONS: usize = 500;

pub enum RuleText<'a> {
    Given(&'a str),
    /// The text of a pin of this job, or without a name of the session's.
    OfPin {
        job: Option<&'a str>,
        number: u64,
    },
}

pub struct AddRequest<'a> {
    pub text: RuleText<'a>,
    /// Files, folders and globs, as the user typed them.
    pub paths: &'a [String],
    pub reach: Reach,
}

/// Returns the rule's id.
pub fn add(
    context: &Context<'_>,
    request: &AddRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let store = context.store()?;
    let text = match request.text {
        RuleText::Given(text) => text.to_owned(),
        RuleText::OfPin { job, number } => pin_text(context, job, number, reporter)?,
    };
    store.add_rule(NewRule {
        text: &text,
        // Only a hook sees what the user typed, and an agent can run this command.
        origin: Origin::Recorded,
        paths: Workspace::new(store, context.env.cwd()?).targets(request.paths)?,
        reach: request.reach,
    })
}

fn pin_text(
    context: &Context<'_>,
    job: Option<&str>,
    number: u64,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let job = jobs::wake(context, &jobs::WakeRequest { job, shard: None }, reporter)?.job;
    let view = job.view(0)?;
    let pin = view.pin_numbered(number)?;
    if pin.origin == Origin::Untrusted {
        return Err(Error::invalid(format!(
            "git tracks the pins of job {}, so anyone may have written them",
            job.name()
        ))
        .with_hint("no rule was added; if you trust the pin, give its text to `ctxlog rule add`"));
    }
    view.pin_text(pin)
}

pub fn list(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<Vec<Rule>> {
    let store = context.store()?;
    for warning in store.warnings_of_rules()? {
        reporter.warn(warning);
    }
    store.rules()
}

pub fn remove(context: &Context<'_>, id: &str) -> Result<()> {
    context.store()?.remove_rule(id)
}

/// The instructions that the user has typed in several sessions, by their pins and transcripts.
pub fn suggest(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<Vec<Suggestion>> {
    let store = context.store()?;
    let mut repeats = Repeats::default();
    for job in jobs::all(context)?.iter().take(MAX_SEARCHED_SESSIONS) {
        // The pins of a session that went on to resume a job were copied there.
        let name = store.session_job_name(&SessionId::new(job.name().as_str()));
        let prompts = reporter.attempt(job.typed_pin_texts()).unwrap_or_default();
        for prompt in prompts.iter().skip(job.progress().inherited_pins) {
            repeats.add(prompt, &name, None);
        }
    }

    let catalog = sessions::open(context, reporter)?;
    let request = SessionRequest {
        filter: SessionFilter::default(),
        folders: Folders::Around(context.env.cwd()?),
        texts: &[],
        max_matches: usize::MAX,
    };
    let mut found = sessions::select(&catalog, &request)?.sessions;
    found.truncate(MAX_SEARCHED_SESSIONS);
    let all_prompts = parallel::map(&found, |session| -> Result<Vec<String>> {
        let turns = session.turns(Detail::Words)?;
        Ok(turns.into_iter().map(|turn| turn.user).collect())
    });
    for (session, prompts) in found.iter().zip(all_prompts) {
        let id = &session.header.id;
        let name = store.session_job_name(&SessionId::new(id));
        for prompt in reporter.attempt(prompts).unwrap_or_default() {
            repeats.add(&prompt, &name, Some(id));
        }
    }
    Ok(repeats.suggestions(&store.rules()?))
}
