//! Memories, materials, retrieval providers and people.

use kernel::memory::{
    Audience, Consulted, Corpus, Coverage, MaterialKind, Media, MemoryKind, MemoryOrigin, ProviderKind, Way,
};
use kernel::{AgentId, MaterialId, MemoryId, Millis, PersonId, RunId};

use crate::values;

values! {
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct NewMemory {
        /// Your own name for it. Under a name that is known, other text revises that memory, and the same does nothing.
        pub id: Option<String>,
        pub text: String,
        pub speaker: Option<String>,
        pub at: Option<Millis>,
        pub until: Option<Millis>,
        /// By default an experience if it has a speaker, and otherwise an assertion.
        pub kind: Option<MemoryKind>,
        pub origin: Option<MemoryOrigin>,
        /// `owner`, the default; `everyone`; or a person's name or id.
        pub audience: Option<String>,
        /// Whether it is in every prompt for its audience. By default, an assertion with no `id` is while there is room.
        pub profile: Option<bool>,
    }

    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct Search {
        pub text: String,
        pub agent: Option<String>,
        /// By default, memory and conversations.
        pub within: Option<Vec<Corpus>>,
        pub origin: Option<MemoryOrigin>,
        /// Only what a run for this audience could find.
        pub audience: Option<String>,
        /// 10, or up to 100.
        pub limit: Option<u32>,
        /// Also finds what no run would: what has expired, longer words that begin with those given, and what is of
        /// any agent and origin unless one is named. A hit then has all of its text that is searched.
        pub wide: Option<bool>,
    }

    pub struct Found {
        /// Best first.
        pub hits: Vec<Hit>,
        pub coverage: Coverage,
        pub providers: Vec<Consulted>,
    }

    pub struct Hit {
        /// The id that it was imported under, or else its source.
        pub id: String,
        pub corpus: Corpus,
        /// A memory's or a material's id.
        pub source: String,
        pub revision: u32,
        /// From 1 in a material, and otherwise 0.
        pub fragment: u32,
        /// Its first 1,200 characters. Absent once it is erased.
        pub text: Option<String>,
        pub speaker: Option<String>,
        pub at: Option<Millis>,
        pub audience: Option<Audience>,
        pub ways: Vec<Way>,
        pub agent: Option<AgentId>,
        pub origin: Option<MemoryOrigin>,
        pub until: Option<Millis>,
        /// For the query `search`: where each word that matched begins and ends in `text`, in Unicode code points.
        #[serde(default)]
        pub matched: Vec<[u32; 2]>,
    }

    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct MemoryFilter {
        pub agent: Option<String>,
        /// `memory`, the default, or `conversations`.
        pub within: Option<Corpus>,
        /// Only those that are marked for review.
        pub review: Option<bool>,
        /// Only those in a profile.
        pub profile: Option<bool>,
        /// With no `agent`, those of every agent.
        pub wide: Option<bool>,
        pub before: Option<i64>,
    }

    pub struct MemoriesAnswer {
        /// The latest first, 100 at a time.
        pub memories: Vec<Memory>,
        pub before: Option<i64>,
    }

    pub struct Memory {
        pub id: MemoryId,
        /// The id that it was imported under.
        pub name: Option<String>,
        pub agent: AgentId,
        pub corpus: Corpus,
        pub kind: MemoryKind,
        pub origin: MemoryOrigin,
        pub speaker: Option<String>,
        /// Something that it rests on has been corrected or erased.
        pub review: bool,
        /// It is in every prompt for its audience.
        pub profile: bool,
        /// The latest first.
        pub revisions: Vec<MemoryRevision>,
    }

    pub struct MemoryRevision {
        pub revision: u32,
        pub text: String,
        /// When it was said, or came to hold.
        pub at: Millis,
        pub until: Option<Millis>,
        pub audience: Audience,
        /// The run that wrote it. With none, the owner did.
        pub run: Option<RunId>,
        /// It was written after outside text was read, and marks a conversation that is given it.
        pub marked: bool,
        /// The ids of runs, memories and materials.
        pub evidence: Vec<String>,
    }

    pub struct Forgotten {
        /// How many stored texts have gone, whole or in part.
        pub texts: u64,
        pub runs: Vec<RunId>,
        /// The memories that rested on it.
        pub review: Vec<MemoryId>,
    }

    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct NewMaterial {
        /// An absolute path on the host's machine, an http or https address, or an upload's name.
        pub source: String,
        /// A file's bytes, in base64.
        pub upload: Option<String>,
        pub agent: Option<String>,
        pub audience: Option<String>,
        /// Keep a folder in step.
        pub follow: Option<bool>,
        /// An upload becomes the next revision of the one of that name. Otherwise it is kept beside that, with a number.
        pub replace: Option<bool>,
    }

    pub struct Material {
        pub id: MaterialId,
        pub agent: AgentId,
        pub kind: MaterialKind,
        pub source: String,
        pub audience: Audience,
        pub follow: bool,
        /// 0 until it has been read.
        pub revision: u32,
        pub media: Option<Media>,
        pub fragments: u32,
        /// In a folder.
        pub files: u32,
        pub read: Option<Millis>,
        /// Why the last reading gave no text.
        pub failure: Option<String>,
    }

    pub struct FragmentsAnswer {
        pub material: Material,
        pub revision: u32,
        pub from: u32,
        /// Ten at a time.
        pub fragments: Vec<String>,
        pub next: Option<u32>,
    }

    #[serde(deny_unknown_fields)]
    pub struct NewProvider {
        pub kind: ProviderKind,
        /// By default, its kind.
        pub name: Option<String>,
        /// For `pgvector`: a connection string, which is kept as a secret.
        pub url: Option<String>,
        /// It holds this agent's passages only.
        pub agent: Option<String>,
        /// It holds only what is for everyone.
        pub public_only: Option<bool>,
    }

    pub struct Provider {
        pub name: String,
        pub kind: ProviderKind,
        pub model: Option<String>,
        /// Where an outside provider keeps its vectors.
        pub table: Option<String>,
        pub agent: Option<AgentId>,
        pub public_only: bool,
        pub searchable: u64,
        pub pending: u64,
        /// The passages that are gone here, and that it has yet to delete.
        pub unerased: u64,
        /// Why it could not be prepared, the last time.
        pub failure: Option<String>,
        /// Its latest preparation.
        pub run: Option<RunId>,
    }

    pub struct Person {
        /// Absent for the owner.
        pub id: Option<PersonId>,
        pub name: String,
        pub audience: Audience,
        pub accounts: Vec<PersonAccount>,
        /// How many are private to them.
        pub memories: u64,
    }

    pub struct PersonAccount {
        pub channel: String,
        pub account: String,
        /// What the account calls itself, which proves nothing.
        pub name: String,
    }
}
