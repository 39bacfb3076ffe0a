//! The master key, and every secret value that this process has seen.

use std::sync::{Arc, Mutex};

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use engine::Sealed;
use kernel::{Code, Failure};
use secrecy::{ExposeSecret, SecretString};

use crate::home::Home;
use crate::scrub::Scrubber;
use crate::{Result, bug, lock};

pub(crate) const KEY_FILE: &str = "master.key";
const NONCE_BYTES: usize = 24;

pub(crate) struct Vault {
    cipher: XChaCha20Poly1305,
    digest_key: [u8; 32],
    /// Values stay here after they are replaced or revoked, as something may still echo them.
    scrubber: Mutex<Arc<Scrubber>>,
}

impl Vault {
    pub fn open(home: &Home, secrets: &[Sealed]) -> Result<Self> {
        let master = home.key(KEY_FILE)?;
        let cipher =
            XChaCha20Poly1305::new(&blake3::derive_key("abide 2026 secrets", master.as_bytes()).into());
        let vault = Self {
            cipher,
            digest_key: blake3::derive_key("abide 2026 command digests", master.as_bytes()),
            scrubber: Mutex::default(),
        };
        for secret in secrets {
            match vault.unseal(secret) {
                Ok(value) => vault.remember(&secret.name, value.expose_secret()),
                Err(failure) => tracing::warn!("{failure}"),
            }
        }
        Ok(vault)
    }

    /// From now on the value is scrubbed, even if it is never stored.
    pub fn seal(&self, name: &str, value: &str) -> Result<Vec<u8>> {
        self.remember(name, value);
        let nonce = crate::random::bytes::<NONCE_BYTES>()?;
        Ok([&nonce[..], &self.cipher.encrypt(&XNonce::from(nonce), value.as_bytes()).map_err(bug)?].concat())
    }

    pub fn unseal(&self, secret: &Sealed) -> Result<SecretString> {
        let plain = secret
            .sealed
            .split_first_chunk::<NONCE_BYTES>()
            .and_then(|(nonce, text)| self.cipher.decrypt(&XNonce::from(*nonce), text).ok());
        plain.and_then(|bytes| String::from_utf8(bytes).ok()).map(SecretString::from).ok_or_else(|| {
            let name = &secret.name;
            Failure::new(Code::Failed, format!("The secret {name} was sealed with another {KEY_FILE}. Restore that file, or run `abide secret set {name}`."))
        })
    }

    /// A digest that does not help to guess a secret in `text`.
    pub fn digest(&self, text: &str) -> String {
        blake3::keyed_hash(&self.digest_key, text.as_bytes()).to_string()
    }

    pub fn scrubber(&self) -> Arc<Scrubber> {
        lock(&self.scrubber).clone()
    }

    /// A trial hides what its real domain hides, without being able to use it.
    pub fn scrub_as(&self, other: &Self) {
        *lock(&self.scrubber) = other.scrubber();
    }

    fn remember(&self, name: &str, value: &str) {
        let mut scrubber = lock(&self.scrubber);
        *scrubber = Arc::new(scrubber.with(name, value));
    }
}
