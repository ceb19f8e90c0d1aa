//! Adding tasks. All of one command are added, or none.

use rustc_hash::FxHashSet;

use super::Tasks;
use crate::error::{Error, Result};
use crate::store::check_size;
use crate::task::TaskId;
use crate::task::event::{Event, Op};

/// Every task repeats its needs, so many of both would make a file of their product.
const MAX_NEEDS_IN_ALL: usize = 5_000_000;

pub struct NewTasks<'a> {
    pub texts: &'a [String],
    /// The ids, as they were typed, of the tasks that must be done before each of these.
    pub needs: &'a [String],
    pub agent: &'a str,
}

impl Tasks<'_> {
    /// Returns the ids, in the order of the texts.
    pub fn add(&self, new: &NewTasks<'_>) -> Result<Vec<TaskId>> {
        check(new)?;
        // Taking the lock creates the store, which a command that fails must not do.
        if let Some(need) = new.needs.first()
            && !self.shard.path().exists()
        {
            return Err(self.no_such_task(need));
        }
        self.change(self.shard.lock_or_create()?, |board, lines| {
            let mut needs = Vec::new();
            for typed in new.needs {
                needs.push(self.find(board, typed)?.id);
            }
            let mut ids = Vec::new();
            let mut taken = FxHashSet::default();
            for text in new.texts {
                let mut id = TaskId::random();
                while board.table.find(id).is_some() || taken.contains(&id) {
                    id = TaskId::random();
                }
                let mut event = Event::new(Op::Add, id);
                event.needs.clone_from(&needs);
                lines.add_event(new.agent, &event, None, text)?;
                taken.insert(id);
                ids.push(id);
            }
            Ok(ids)
        })
    }
}

fn check(new: &NewTasks<'_>) -> Result<()> {
    if new.texts.is_empty() {
        return Err(Error::invalid("there is no task to add").with_flag_hint(
            "give each task's text as an argument, or one to a line with --stdin",
        ));
    }
    for (text, number) in new.texts.iter().zip(1..) {
        if text.trim().is_empty() {
            return Err(Error::invalid(format!("task {number} is empty"))
                .with_hint("nothing was added; say in each task what is to be done"));
        }
        check_size("task", text.len())?;
    }
    if new.texts.len().saturating_mul(new.needs.len()) > MAX_NEEDS_IN_ALL {
        let message =
            format!("these tasks would have more than {MAX_NEEDS_IN_ALL} dependencies in all");
        return Err(Error::invalid(message).with_hint(
            "add one task that has those dependencies, and make the others depend on that task",
        ));
    }
    Ok(())
}
