//! Stored text on its way out: its secrets go, and it cannot pose as anything else.

mod posing;
mod secrets;
