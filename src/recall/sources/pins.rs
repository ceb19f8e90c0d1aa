//! The pins of jobs.

use super::{CatchUp, Origin, Sources, stamp_of};
use crate::error::Result;
use crate::job::Job;
use crate::recall::document::{Document, Kind};
use crate::text::time::Timestamp;
use crate::text::{self, instructions, quote};

const MAX_PIN_BYTES: usize = 64 << 10;

pub fn catch_up(sources: &Sources<'_>, run: &mut CatchUp<'_>) -> Result<()> {
    for job in run.attempt(sources.store.jobs()).unwrap_or_default() {
        let stamps: Vec<Option<u64>> = job
            .files_of_pins()
            .iter()
            .map(|file| stamp_of(file))
            .collect();
        let stamp = text::fast_hash(format!("{stamps:?}"));
        let key = format!("job {}", job.name());
        let is_wanted = sources.request.wants(Kind::Pin);
        if is_wanted {
            run.search(&key, Origin::Job(job.name().clone()));
        }
        if !run.keep_if_current(&key, stamp)
            && is_wanted
            && let Some(documents) = run.attempt(documents(&job))
        {
            let mut rewrite = run.rewrite(&key, Kind::Pin)?;
            rewrite.add(stamp, || documents)?;
            rewrite.finish(stamp, Vec::new())?;
        }
    }
    Ok(())
}

fn documents(job: &Job<'_>) -> Result<Vec<Document>> {
    let written = job.last_written().map(Timestamp::from);
    let mut documents = Vec::new();
    job.visit_pins_in_force(|pin, text| {
        if instructions::names_work(text) || instructions::stated_rule(text).is_some() {
            let text = quote::cut_middle(text, MAX_PIN_BYTES);
            let time = pin.time.or(written);
            documents.push(Document::of_text(pin.number.to_string(), "", &text, time));
        }
    })?;
    Ok(documents)
}
