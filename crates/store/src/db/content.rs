//! Text, stored once for each owner and named by a salted digest.
//!
//! The salt lies only beside the text. Once that row is gone, a locator says nothing about what it named.

use std::fmt::Display;

use crate::sql::{Params, Row};
use foldhash::HashMap;
use kernel::Locator;
use serde::de::DeserializeOwned;

use crate::sql::damaged;
use crate::{Db, Result, Tx};

const MAX_RECENT_BYTES: usize = 1 << 20;

/// The texts that the writer has lately stored or read.
#[derive(Default)]
pub(crate) struct Recent {
    texts: HashMap<Locator, String>,
    /// By owner and fingerprint.
    locators: HashMap<(String, i64), Locator>,
    bytes: usize,
}

impl Recent {
    fn keep(&mut self, locator: &Locator, text: &str) {
        if self.bytes > MAX_RECENT_BYTES {
            *self = Self::default();
        }
        if text.len() < MAX_RECENT_BYTES / 8 {
            self.bytes += text.len() + 256;
            self.texts.insert(locator.clone(), text.into());
        }
    }
}

const RANDOM_BYTES: usize = 16;

/// What a salt has after its random bytes comes before the digest.
pub(crate) fn locator_of(salt: &[u8], text: &[u8]) -> Locator {
    let digest = blake3::Hasher::new().update(salt).update(text).finalize();
    let lead: String = salt.iter().skip(RANDOM_BYTES).map(|byte| format!("{byte:02x}")).collect();
    Locator(format!("cas:{:.40}", lead + &digest.to_hex()))
}

impl Tx<'_> {
    /// `owner` is the id of what the text belongs to: a conversation, an agent, or the home.
    pub fn put(&self, owner: &impl Display, text: &str) -> Result<Locator> {
        let owner = owner.to_string();
        let fingerprint =
            blake3::hash(text.as_bytes()).as_bytes().first_chunk().map_or(0, |&b| i64::from_le_bytes(b));
        let key = (owner, fingerprint);
        let recent = |recent: &Recent| {
            recent.locators.get(&key).filter(|it| recent.texts.get(it).is_some_and(|it| it == text)).cloned()
        };
        if let Some(locator) = self.memory(|memory| recent(&memory.texts)).flatten() {
            return Ok(locator);
        }
        let same = "SELECT locator FROM content WHERE owner = ?1 AND fingerprint = ?2 AND text = ?3";
        let locator = match self.about_text(same, (&key.0, fingerprint, text))? {
            Some((locator,)) => locator,
            None => {
                // With the time first, new locators lie together in their index, so a commit writes few of its pages.
                let salt = [&self.random::<RANDOM_BYTES>()[..], &(self.now >> 8).to_be_bytes()[5..]].concat();
                let locator = locator_of(&salt, text.as_bytes());
                let row = (&locator, &key.0, fingerprint, salt, text);
                self.run("INSERT INTO content VALUES (?1, ?2, ?3, ?4, NULL, ?5)", row).map(|_| locator)?
            }
        };
        self.memory(|memory| {
            memory.texts.keep(&locator, text);
            memory.texts.locators.insert(key, locator.clone());
        });
        Ok(locator)
    }
}

impl Db {
    /// A text changes only by an erasure, which clears memory. So no kept reading depends on the rest of the table.
    fn about_text<T: Row>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.find_unchanged(sql, params)
    }

    fn recent<T>(&self, locator: &Locator, take: impl FnOnce(&String) -> T) -> Option<T> {
        self.memory(|memory| memory.texts.texts.get(locator).map(take)).flatten()
    }

    pub(crate) fn texts_differ(&self) -> Result<Option<String>> {
        let recent = self.memory(|memory| std::mem::take(&mut memory.texts)).unwrap_or_default();
        let differs = |(locator, text): (&Locator, &String)| match self.find_text(locator) {
            Ok(stored) => (stored.as_ref() != Some(text)).then(|| Ok(format!("the text at {locator}"))),
            Err(failure) => Some(Err(failure)),
        };
        let found = recent.texts.iter().find_map(differs).transpose();
        self.memory(|memory| memory.texts = recent);
        found
    }

    pub fn find_text(&self, locator: &Locator) -> Result<Option<String>> {
        if let Some(text) = self.recent(locator, String::clone) {
            return Ok(Some(text));
        }
        let found =
            self.about_text::<(String,)>("SELECT text FROM content WHERE locator = ?1", (locator,))?;
        Ok(found
            .map(|(text,)| text)
            .inspect(|text| _ = self.memory(|memory| memory.texts.keep(locator, text))))
    }

    /// For content that a record names, whose absence is damage.
    pub fn text(&self, locator: &Locator) -> Result<String> {
        self.find_text(locator)?.ok_or_else(|| damaged(format_args!("{locator} is missing")))
    }

    /// The first `characters` of a text.
    pub fn text_start(&self, locator: &Locator, characters: u32) -> Result<Option<String>> {
        if let Some(start) = self.recent(locator, |text| text.chars().take(characters as usize).collect()) {
            return Ok(Some(start));
        }
        let start = "SELECT substr(text, 1, ?2) FROM content WHERE locator = ?1";
        Ok(self.about_text(start, (locator, characters))?.map(|(start,)| start))
    }

    pub fn parsed<T: DeserializeOwned>(&self, locator: &Locator) -> Result<T> {
        serde_json::from_str(&self.text(locator)?)
            .map_err(|error| damaged(format_args!("{locator}: {error}")))
    }

    pub fn size_of(&self, locator: &Locator) -> Result<u64> {
        let stored = || self.one("SELECT octet_length(text) FROM content WHERE locator = ?1", (locator,));
        Ok(self.recent(locator, |text| (text.len() as u64,)).map_or_else(stored, Ok)?.0)
    }

    pub fn is_owned_by(&self, locator: &Locator, owner: &impl Display) -> Result<bool> {
        self.exists("SELECT 1 FROM content WHERE locator = ?1 AND owner = ?2", (locator, owner.to_string()))
    }
}
