//! A link setting that shortens start-up, which is most of what an append or a hook costs.

use std::env;

#[expect(clippy::disallowed_methods, reason = "a build script has no `Env`")]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    // The loader would otherwise relocate the tables of every library in the binary at each start,
    // which takes longer than the append itself. The price is that the binary's own addresses are
    // not randomised; those of the stack, the heap and the system's libraries still are.
    if target.ends_with("-linux-gnu") && !features.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
