//! The three functions that the binary needs of glibc's libm, two for ranking and one for SQLite.
//!
//! With these, the loader has one library less to map, which is about a twentieth of an append. This is a module of
//! the binary, so that no program that links the library gets them.
#![expect(
    unsafe_code,
    reason = "they take the C names, with the C signatures and meanings"
)]

#[unsafe(no_mangle)]
extern "C" fn exp2(x: f64) -> f64 {
    libm::exp2(x)
}

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn logf(x: f32) -> f32 {
    libm::logf(x)
}
