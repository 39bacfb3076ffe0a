//! Whatever the owner can replace or remove.

use kernel::{Scope, SourceId};

crate::values! {
    /// Each is named as the commands about it name it.
    pub enum Thing {
        /// An agent or a mind.
        Agent(String),
        Model(String),
        Secret(String),
        Channel(String),
        Server(String),
        Provider(String),
        Source(SourceId),
        Setting { key: String, scope: Option<Scope> },
        Suite { agent: Option<String>, name: String },
        /// All that an agent has adopted.
        Programs(String),
        /// The grants that a preset gave.
        Preset,
        /// A memory, a material, a conversation or a person, as `forget` takes them.
        Kept(String),
    }
}
