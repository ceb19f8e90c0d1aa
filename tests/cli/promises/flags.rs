//! `commands.txt`: a block for each command, with its flags, aliases and listed values.

use crate::promises::surface::{Surface, assert_none_broken};
use crate::support::sandbox::{Sandbox, split_words};

/// Whether the command parses these words. Flags are parsed in order, so a last `--help` is reached
/// only if the others are right, and it keeps the command from running.
fn accepts(sandbox: &Sandbox, command: &str, flags: &[&str]) -> bool {
    let output = sandbox.run(&[&split_words(command), flags, &["--help"]].concat());
    // An unknown subcommand may pass for an argument, which gets the help of the command above.
    output.code == Some(0) && output.stdout.contains(&format!("Usage: ctxlog {command}"))
}

#[test]
fn every_released_command_takes_its_flags() {
    let sandbox = Sandbox::new();
    let mut broken = Vec::new();
    for surface in Surface::all() {
        for block in surface.blocks("commands.txt") {
            let command = &block.head;
            if !accepts(&sandbox, command, &[]) {
                broken.push(format!("{}: {command}", surface.name));
            }
            for line in &block.lines {
                if !accepts(&sandbox, command, &split_words(line)) {
                    broken.push(format!("{}: {command} {line}", surface.name));
                }
            }
        }
    }
    assert_none_broken(&broken);
}

#[test]
fn what_no_release_had_is_not_accepted() {
    let sandbox = Sandbox::new();
    assert!(!accepts(&sandbox, "history guess", &[]));
    for flag in ["--guess", "--lines", "--json=a", "--lines=a"] {
        assert!(!accepts(&sandbox, "read", &[flag]), "{flag}");
    }
}
