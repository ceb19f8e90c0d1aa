//! The `ctxlog` binary.

fn main() -> std::process::ExitCode {
    ctxlog::main()
}
