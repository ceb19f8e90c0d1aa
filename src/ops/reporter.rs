//! How an operation speaks of the trouble that does not stop it.

use crate::error::{Error, Result};

/// Receives warnings as they arise, so that they are not lost if the operation then fails.
pub trait Reporter {
    /// Something is amiss, but the operation does all that was asked.
    fn warn(&mut self, warning: String);

    /// One part failed, such as one shard of many, and the operation goes on with the others.
    fn fail(&mut self, error: Error);

    /// Whether it is worth looking for things to warn of, which may take system calls.
    fn wants_warnings(&self) -> bool {
        true
    }

    /// The outcome of one part, or `None` once its failure has been reported.
    fn attempt<T>(&mut self, outcome: Result<T>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.fail(error);
                None
            }
        }
    }

    /// Like [`Self::attempt`], for a part that prints. Once the output has failed, it would fail
    /// for every other part too, so that error ends the operation.
    fn carry_on<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.is_output() => Err(error),
            outcome => Ok(self.attempt(outcome)),
        }
    }
}
