//! Shards.

mod commands;
mod damage;
mod durability;
mod flags;
mod follow;
mod indexes;
mod model;
mod readers;
