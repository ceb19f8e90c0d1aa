//! Knowing an event again that a host sends twice, because our hooks are in two of the user's
//! settings, the project's and our plugin.
//!
//! A start has no id, and two compactions in a row have the very same payload. So a payload is a
//! repeat only if it has just come by the other route, and each delivery excuses only one other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bounded;
use crate::env::Env;
use crate::text;
use crate::text::time::Timestamp;

/// The plugins' commands set this variable. An older ctxlog would take a flag for a failure.
pub const PLUGIN_VAR: &str = "CTXLOG_PLUGIN";
/// A project's commands end in this flag, as no way to set a variable suits every shell.
pub const PROJECT_FLAG: &str = "--project";

/// A host may run an event's hooks one after another, with the user's own in between.
const MAX_DELAY: Duration = Duration::from_secs(30);
/// Parallel subagents have several events under way at once.
const MAX_UNPAIRED: usize = 32;

/// Where the hook that the host has run is registered.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Route {
    Settings,
    Project,
    Plugin,
}

/// One run of a hook.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Delivery {
    route: Route,
    payload_hash: u64,
    at: Timestamp,
}

impl Delivery {
    pub fn new(payload: &str, arguments: &[String], env: &Env, now: Timestamp) -> Self {
        let route = match env.var_os(PLUGIN_VAR) {
            Some(_) => Route::Plugin,
            None if arguments.iter().any(|word| word == PROJECT_FLAG) => Route::Project,
            None => Route::Settings,
        };
        Self {
            route,
            payload_hash: text::fast_hash(payload),
            at: now,
        }
    }
}

/// A session's recent deliveries that have come by one route only.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Deliveries {
    has_other_route: bool,
    unpaired: Vec<Delivery>,
}

impl Deliveries {
    /// Records a delivery, and says whether the other route has brought its event already.
    pub fn receive(&mut self, delivery: Delivery, starts_session: bool) -> bool {
        let oldest = delivery.at.minus(MAX_DELAY);
        self.unpaired.retain(|earlier| earlier.at >= oldest);
        if delivery.route != Route::Settings {
            self.has_other_route = true;
        }
        let twin = self.unpaired.iter().position(|earlier| {
            earlier.payload_hash == delivery.payload_hash && earlier.route != delivery.route
        });
        if let Some(index) = twin {
            self.unpaired.remove(index);
            return true;
        }
        // Every hook reads this list, so a session with only the user's hooks keeps it short.
        // Its start has to be there, because another route may yet show itself.
        if self.has_other_route || starts_session {
            bounded::push(&mut self.unpaired, delivery, MAX_UNPAIRED);
        }
        false
    }

    pub fn is_empty(&self) -> bool {
        !self.has_other_route && self.unpaired.is_empty()
    }
}
