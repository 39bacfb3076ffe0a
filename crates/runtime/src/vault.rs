//! The master key, and every secret value that this process has seen.

use std::sync::{Arc, Mutex};

use capabilities::checkpoints::Sealer;
use capabilities::oauth::Renewal;
use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use engine::Sealed;
use engine::state::secrets;
use features::erasure::redact::is_name;
use kernel::{Code, Failure, Millis};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use wire::LoginTo;

use crate::home::{Home, KEY_FILE};
use crate::scrub::Scrubber;
use crate::{Result, bug, lock};

const NONCE_BYTES: usize = 24;

/// What is kept, sealed, beside the token of a sign-in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Login {
    pub to: LoginTo,
    /// The only origin that its token goes to.
    pub origin: String,
    pub renewal: Option<Renewal>,
    /// When the token is nearly over, if its issuer has said.
    pub due: Option<Millis>,
    /// Why it can no longer be renewed.
    pub lapsed: Option<String>,
    /// The tokens that the last renewal has replaced. Older ones are no longer scrubbed, or there would be thousands.
    pub replaced: Vec<String>,
}

impl Login {
    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.renewal.iter().flat_map(|it| it.refresh.iter().chain(&it.client.secret)).chain(&self.replaced)
    }
}

pub(crate) struct Vault {
    cipher: XChaCha20Poly1305,
    digest_key: [u8; 32],
    /// Values stay here after they are replaced or revoked, as something may still echo them.
    scrubber: Mutex<Arc<Scrubber>>,
}

impl Vault {
    /// It knows no value yet.
    pub fn with_key(master: &str) -> Self {
        let derived = |purpose| blake3::derive_key(purpose, kernel::text::entered(master).as_bytes());
        Self {
            cipher: XChaCha20Poly1305::new(&derived("abide 2026 secrets").into()),
            digest_key: derived("abide 2026 command digests"),
            scrubber: Mutex::default(),
        }
    }

    pub fn open(home: &Home, db: &store::Db) -> Result<Self> {
        let vault = Self::with_key(&home.key(KEY_FILE)?);
        for secret in &secrets::all(db)? {
            match vault.unseal(secret) {
                Ok(value) => vault.remember(&secret.name, value.expose_secret()),
                Err(failure) => tracing::warn!("{failure}"),
            }
            vault
                .login(secret)
                .iter()
                .flat_map(Login::values)
                .for_each(|it| vault.remember(&secret.name, it));
        }
        for (name, sealed) in secrets::retired(db)? {
            // An ordinary word that was stored by mistake would be hidden for good.
            let value = vault
                .decrypt(&sealed)
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .filter(|value| !is_name(value));
            value.iter().for_each(|value| vault.remember(&name, value));
        }
        Ok(vault)
    }

    /// From now on the value is scrubbed, even if it is never stored.
    pub fn seal(&self, name: &str, value: &str) -> Result<Vec<u8>> {
        self.remember(name, value);
        self.seal_unscrubbed(value)
    }

    pub fn seal_login(&self, name: &str, login: &Login) -> Result<Vec<u8>> {
        login.values().for_each(|value| self.remember(name, value));
        self.seal_unscrubbed(&store::sql::json(login))
    }

    /// Nothing for a secret that the owner has typed.
    pub fn login(&self, secret: &Sealed) -> Option<Login> {
        serde_json::from_slice(&self.decrypt(secret.login.as_ref()?)?).ok()
    }

    pub fn seal_unscrubbed(&self, value: &str) -> Result<Vec<u8>> {
        self.encrypt(value.as_bytes(), crate::random::bytes()?)
    }

    fn encrypt(&self, plain: &[u8], nonce: [u8; NONCE_BYTES]) -> Result<Vec<u8>> {
        Ok([&nonce[..], &self.cipher.encrypt(&XNonce::from(nonce), plain).map_err(bug)?].concat())
    }

    /// Nothing, if the file holds no secret. Its nonce is its keyed digest, so the same file is always sealed alike.
    pub fn seal_file(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let nonce = || {
            *blake3::keyed_hash(&self.digest_key, bytes).as_bytes().first_chunk().unwrap_or(&[0; NONCE_BYTES])
        };
        self.scrubber().finds_in(bytes).then(|| self.encrypt(bytes, nonce()).unwrap_or_default())
    }

    pub fn sealer(self: &Arc<Self>) -> Sealer {
        let (sealing, unsealing) = (self.clone(), self.clone());
        Sealer {
            seal: Arc::new(move |bytes| sealing.seal_file(bytes)),
            unseal: Arc::new(move |bytes| unsealing.decrypt(bytes)),
        }
    }

    pub fn decrypt(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, text) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.cipher.decrypt(&XNonce::from(*nonce), text).ok()
    }

    pub fn unseal(&self, secret: &Sealed) -> Result<SecretString> {
        let plain = self.decrypt(&secret.sealed);
        plain.and_then(|bytes| String::from_utf8(bytes).ok()).map(SecretString::from).ok_or_else(|| {
            let name = &secret.name;
            Failure::new(Code::Failed, format!("The secret {name} was sealed with another {KEY_FILE}. Restore that file, or enter the secret again.")).cured_by(kernel::Remedy::SetSecret { name: name.clone() })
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

    /// Only for a token that its issuer has long replaced.
    pub fn forget(&self, value: &str) {
        let mut scrubber = lock(&self.scrubber);
        *scrubber = Arc::new(scrubber.without(value));
    }

    fn remember(&self, name: &str, value: &str) {
        let mut scrubber = lock(&self.scrubber);
        *scrubber = Arc::new(scrubber.with(name, value));
    }
}
