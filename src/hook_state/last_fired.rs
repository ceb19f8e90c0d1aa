//! When each host's hooks last fired, which `doctor` shows.

use std::collections::BTreeMap;

use super::state::HookState;
use crate::error::Result;
use crate::hosts::{self, Host};
use crate::parallel;
use crate::store::Store;
use crate::text::time::Timestamp;

/// The times of the sessions whose own state has been tidied away.
const FILE: &str = "hooks/hosts";

type TimeByHost = BTreeMap<String, Timestamp>;

pub struct LastFired {
    pub host: &'static Host,
    pub time: Timestamp,
}

impl LastFired {
    pub(super) fn of(state: &HookState) -> Option<Self> {
        Some(Self {
            host: state.host?.host(),
            time: state.last_fired,
        })
    }

    fn add_to(&self, times: &mut TimeByHost) {
        let latest = times.entry(self.host.name.to_owned()).or_default();
        *latest = self.time.max(*latest);
    }
}

/// When a hook of each host last fired in this store, for those hosts whose hooks have.
pub fn last_fired(store: &Store) -> Result<Vec<LastFired>> {
    let mut times: TimeByHost = store.read_state(FILE)?;
    // Until they are tidied, an earlier release's sessions may be tens of thousands.
    let all_fired = parallel::map(store.hooked_sessions()?, |id| {
        let state = store.read_state(&id.state_file());
        state.map(|state| LastFired::of(&state))
    });
    for fired in all_fired {
        if let Some(fired) = fired? {
            fired.add_to(&mut times);
        }
    }
    let mut all = Vec::new();
    for host in hosts::all() {
        if let Some(&time) = times.get(host.name) {
            all.push(LastFired { host, time });
        }
    }
    Ok(all)
}

pub(super) fn remember(store: &Store, fired: &[LastFired]) -> Result<()> {
    if fired.is_empty() {
        return Ok(());
    }
    let mut file = store.state::<TimeByHost>(FILE)?;
    for one in fired {
        one.add_to(&mut file.value);
    }
    file.save()
}
