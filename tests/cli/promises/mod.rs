//! What a release could do, every later one can: each `tests/fixtures/surface-VERSION` still holds.
//!
//! That its stored files still open is tested in `store/`.

mod answers;
mod facts;
mod flags;
mod surface;
mod viewer;

// This is checked by being compiled.
#[path = "../../fixtures/surface-0.1.0/library.rs"]
mod library_0_1_0;
