//! `recall`, and the hook that tells how an error was got past.

mod answers;
mod fixes;
mod index;
mod words;

use crate::support::sandbox::Sandbox;
use crate::support::transcript::Transcript;

/// The ids of the results, the best first.
#[track_caller]
fn ids(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    sandbox.column(&[&["recall"], arguments].concat(), "id")
}

/// Saves a session of one turn, in which the agent says `reply`.
fn session<'a>(sandbox: &'a Sandbox, id: &'a str, reply: &str) -> Transcript<'a> {
    let transcript = Transcript::new(sandbox, id, 0).prompt("Go on");
    transcript.say(reply).save()
}
