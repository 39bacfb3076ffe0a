//! Text, stored once for each owner and named by a salted digest.
//!
//! The salt lies only beside the text. Once that row is gone, a locator says nothing about what it named.

use std::fmt::Display;

use kernel::Locator;
use serde::de::DeserializeOwned;

use crate::sql::damaged;
use crate::{Db, Result, Tx};

pub(crate) fn locator_of(salt: &[u8], text: &[u8]) -> Locator {
    let digest = blake3::Hasher::new().update(salt).update(text).finalize();
    Locator(format!("cas:{}", &digest.to_hex()[..40]))
}

impl Tx<'_> {
    /// `owner` is the id of what the text belongs to: a conversation, an agent, or the home.
    pub fn put(&self, owner: &impl Display, text: &str) -> Result<Locator> {
        let owner = owner.to_string();
        let fingerprint =
            blake3::hash(text.as_bytes()).as_bytes().first_chunk().map_or(0, |&b| i64::from_le_bytes(b));
        let same = "SELECT locator FROM content WHERE owner = ?1 AND fingerprint = ?2 AND text = ?3";
        if let Some(locator) = self.value(same, (&owner, fingerprint, text))? {
            return Ok(locator);
        }
        let salt = self.random::<16>().to_vec();
        let locator = locator_of(&salt, text.as_bytes());
        self.run(
            "INSERT INTO content VALUES (?1, ?2, ?3, ?4, NULL, ?5)",
            (&locator, owner, fingerprint, salt, text),
        )?;
        Ok(locator)
    }
}

impl Db {
    pub fn find_text(&self, locator: &Locator) -> Result<Option<String>> {
        self.value("SELECT text FROM content WHERE locator = ?1", (locator,))
    }

    /// For content that a record names, whose absence is damage.
    pub fn text(&self, locator: &Locator) -> Result<String> {
        self.find_text(locator)?.ok_or_else(|| damaged(format_args!("{locator} is missing")))
    }

    /// The first `characters` of a text.
    pub fn text_start(&self, locator: &Locator, characters: u32) -> Result<Option<String>> {
        self.value("SELECT substr(text, 1, ?2) FROM content WHERE locator = ?1", (locator, characters))
    }

    pub fn parsed<T: DeserializeOwned>(&self, locator: &Locator) -> Result<T> {
        serde_json::from_str(&self.text(locator)?)
            .map_err(|error| damaged(format_args!("{locator}: {error}")))
    }

    pub fn size_of(&self, locator: &Locator) -> Result<u64> {
        Ok(self.one::<(u64,)>("SELECT octet_length(text) FROM content WHERE locator = ?1", (locator,))?.0)
    }

    pub fn is_owned_by(&self, locator: &Locator, owner: &impl Display) -> Result<bool> {
        self.exists("SELECT 1 FROM content WHERE locator = ?1 AND owner = ?2", (locator, owner.to_string()))
    }
}
