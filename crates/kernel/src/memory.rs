//! What an agent remembers, whom it may be told to, and how it is found again.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Usage;
use crate::{ChannelId, PersonId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    /// What happened, or was said.
    Experience,
    /// What is believed.
    #[default]
    Assertion,
    KnowHow,
}

/// A search looks among the memories of one origin only.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryOrigin {
    #[default]
    Real,
    Fictional,
    Simulated,
}

/// What a passage is a part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Corpus {
    /// What was remembered on purpose, or imported.
    Memory,
    /// The messages and replies of conversations.
    Conversations,
    Materials,
    /// The descriptions of tools and skills.
    Catalogue,
}

/// Who may be told: `everyone`, `owner`, a person's id, or a group chat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Audience(pub String);

impl Audience {
    pub fn everyone() -> Self {
        Self("everyone".into())
    }

    /// With no person, the owner.
    pub fn of(person: Option<&PersonId>) -> Self {
        Self(person.map_or("owner", |person| &person.0).into())
    }

    pub fn group(channel: &ChannelId, address: &str) -> Self {
        Self(format!("group {channel} {address}"))
    }

    pub fn is_owner(&self) -> bool {
        *self == Self::of(None)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderKind {
    /// The built-in full text, which every home has.
    Text,
    /// The built-in vectors.
    Vectors,
    /// PostgreSQL with pgvector.
    Pgvector,
}

/// How much of what could be found was looked at. With `complete`, no hits means that there are none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Complete,
    Partial,
    Unknown,
    Failed,
}

/// What one provider did for a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Consulted {
    pub provider: String,
    pub coverage: Coverage,
    /// Why it is not complete.
    pub reason: Option<String>,
    /// The provider that failed, and that this one stood in for.
    pub substitute_for: Option<String>,
}

/// Which passage a hit is, and how it was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub corpus: Corpus,
    pub source: String,
    pub revision: u32,
    pub fragment: u32,
    pub ways: Vec<Way>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Way {
    pub provider: String,
    pub by: MatchedBy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MatchedBy {
    Words,
    Meaning,
    /// What was said just before or after it has matched.
    Neighbour,
}

/// Which providers a search goes to. One name alone is a policy too.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    pub manner: Manner,
    pub providers: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Parallel,
    /// The next is asked only while there are too few hits.
    Staged,
    /// The next is asked only if this one fails.
    Substitute,
}

const JOINERS: [(&str, Manner); 3] =
    [("and", Manner::Parallel), ("then", Manner::Staged), ("or", Manner::Substitute)];

impl Policy {
    /// Such as `text and vectors`, `text then pg` or `pg or text`.
    pub fn parse(text: &str) -> Option<Self> {
        let lower = text.to_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        let joins = |(joiner, _): &(&str, Manner)| words.iter().skip(1).step_by(2).all(|word| word == joiner);
        let (_, manner) = JOINERS.into_iter().find(joins).filter(|_| words.len() % 2 == 1)?;
        Some(Self { manner, providers: words.into_iter().step_by(2).map(Into::into).collect() })
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joiner =
            JOINERS.iter().find(|(_, manner)| *manner == self.manner).map_or("", |(joiner, _)| joiner);
        f.write_str(&self.providers.join(&format!(" {joiner} ")))
    }
}

/// What a worker brings back for the host to check and to file.
#[derive(Debug, Clone, PartialEq)]
pub struct Brought {
    pub embedding: Spent,
    pub haul: Haul,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spent {
    Nothing,
    /// With no usage, the reservation is charged.
    Tokens(Option<Usage>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Haul {
    /// Passages, best first.
    Found {
        hits: Vec<(i64, Vec<Way>)>,
        consulted: Vec<Consulted>,
    },
    /// The same, as a reranker has them.
    Reranked(Result<Vec<i64>, crate::Failure>),
    Prepared(Result<Prepared, crate::Failure>),
    /// For a folder, `present` names all of its files, and `documents` those that have changed.
    Read {
        documents: Vec<Document>,
        present: Vec<String>,
        more: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Prepared {
    /// The model that the vectors are of.
    pub binding: String,
    pub through: i64,
    pub removed: Vec<i64>,
    /// For the host to keep, if the provider is built in.
    pub vectors: Vec<(i64, Vec<u8>)>,
}

/// A material, as it has just been read.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub source: String,
    /// It changes when the file does.
    pub stamp: String,
    pub media: Option<Media>,
    /// Or why it has no text. An image or a recording is one `data:` URL, for a model to put in words.
    pub fragments: Result<Vec<String>, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Media {
    Text,
    Markdown,
    Html,
    Pdf,
    Office,
    /// Its text is a model's description.
    Image,
    /// Its text is a transcript.
    Audio,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MaterialKind {
    File,
    Folder,
    Page,
    Upload,
}
