//! Notes on why commits were made.

mod learn;
