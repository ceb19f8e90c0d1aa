//! Link settings that shorten start-up, which is most of what an append or a hook costs.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let var = |name: &str| {
        env::vars()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
            .unwrap_or_default()
    };
    let native_glibc = var("TARGET").ends_with("-linux-gnu") && var("TARGET") == var("HOST");
    if !native_glibc || var("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return;
    }
    // With the unwinder linked in, libgcc_s is not needed, and the loader maps one library instead of two.
    let unwinder = Command::new("cc")
        .arg("-print-file-name=libgcc_eh.a")
        .output()
        .map(|output| output.stdout);
    let unwinder = String::from_utf8(unwinder.unwrap_or_default()).unwrap_or_default();
    if Path::new(unwinder.trim()).is_absolute() {
        println!(
            "cargo::rustc-link-arg-bins=-Wl,--whole-archive,{},--no-whole-archive",
            unwinder.trim()
        );
    }
}
