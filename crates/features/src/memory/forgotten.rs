//! Which texts have been forgotten. Only a digest of each is kept, which confirms a right guess and tells nothing else.

use engine::prelude::*;
use wire::{Answer, NewMemory};

/// A shorter message is said again by chance.
pub(crate) const LEAST_SAID: usize = 16;

pub(crate) fn digest(text: &str) -> i64 {
    let words: Vec<&str> = text.split_whitespace().collect();
    blake3::hash(words.join(" ").to_lowercase().as_bytes())
        .as_bytes()
        .first_chunk()
        .map_or(0, |bytes| i64::from_le_bytes(*bytes))
}

pub(crate) fn note(cx: &Cx, digest: i64) -> Result<()> {
    cx.run("INSERT INTO forgotten VALUES (?1) ON CONFLICT DO NOTHING", (digest,)).map(drop)
}

pub(super) fn holds(db: &Db, text: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM forgotten WHERE digest = ?1", (digest(text),))
}

/// Imports all but those that were forgotten. One with no id was typed just now, and is wanted.
pub fn import_the_rest(cx: &Cx, agent: Option<&str>, memories: &[NewMemory]) -> Result<Answer> {
    let mut wanted = Vec::new();
    for memory in memories {
        let is_gone = memory.id.is_some() && holds(cx, &memory.text)?;
        wanted.extend((!is_gone).then(|| memory.clone()));
    }
    let mut answer = super::import(cx, agent, &wanted)?;
    if let Answer::Remembered { forgotten, .. } = &mut answer {
        *forgotten = (memories.len() - wanted.len()) as u32;
    }
    Ok(answer)
}
