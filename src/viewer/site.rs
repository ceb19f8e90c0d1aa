//! What all requests share.

use super::auth::RequestAuth;
use super::mentions::KnownIds;
use crate::context::{Context, StoreOptions};
use crate::env::Env;
use crate::ops::learn_attempts::AttemptLog;
use crate::text::time::Timestamp;

pub struct Site {
    pub auth: RequestAuth,
    pub env: Env,
    pub store_options: StoreOptions,
    pub learn_attempts: AttemptLog,
    pub ids: KnownIds,
}

impl Site {
    /// Each request gets a new one, because the store may come into being while we run.
    pub fn new_context(&self) -> Context<'_> {
        Context::new(&self.env, Timestamp::now(), self.store_options.clone())
    }
}
