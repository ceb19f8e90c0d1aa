//! How far a write must get before it is acknowledged.

/// Whether a write must survive a power cut. Every acknowledged write survives a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// The operating system has the bytes, and writes them to the disk in its own time.
    Cached,
    /// The bytes are on the disk.
    Synced,
}

impl Durability {
    pub fn synced_if(wanted: bool) -> Self {
        if wanted { Self::Synced } else { Self::Cached }
    }
}
