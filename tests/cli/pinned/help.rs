//! The command line's reference.

use crate::support::recording::{Recording, subcommands};
use crate::support::sandbox::Sandbox;

fn record_help(recording: &mut Recording<'_>, command: &[&str]) {
    let help = recording.run(&[command, &["--help"]].concat());
    for name in subcommands(&help) {
        record_help(recording, &[command, &[name]].concat());
    }
}

#[test]
fn help_of_every_command() {
    let sandbox = Sandbox::new();
    let mut recording = Recording::new(&sandbox);
    record_help(&mut recording, &[]);
    recording.run(&[]);
    recording.run(&["help", "pin"]);
    recording.run(&["history", "-h"]);
    recording.run(&["--version"]);
    recording.assert_snapshot("help");
}

#[test]
fn manual_page() {
    let sandbox = Sandbox::new();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["man"]);
    recording.assert_snapshot("manual");
}
