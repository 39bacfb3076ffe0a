//! Web Push: a message that only its browser can read (RFC 8291), from a sender that proves itself (RFC 8292).

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use kernel::{Millis, fail};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use ring::{aead, agreement, hkdf};
use url::Url;
use wire::NewDevice;

use crate::{Result, bug};

const RECORD_BYTES: u32 = 4096;
const MAX_ENDPOINT_BYTES: usize = 4096;

pub(super) struct Subscription {
    pub endpoint: Url,
    key: Vec<u8>,
    auth: Vec<u8>,
}

impl Subscription {
    pub fn of(device: &NewDevice) -> Result<Self> {
        let is_private =
            |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && models::is_loopback(url));
        let endpoint = Some(&device.endpoint).filter(|it| it.len() <= MAX_ENDPOINT_BYTES);
        let Some(endpoint) = endpoint.and_then(|it| Url::parse(it).ok()).filter(is_private) else {
            fail!(Invalid, "A subscription's endpoint is an https address.")
        };
        let decoded = |text: &str| BASE64.decode(text.trim_end_matches('=')).unwrap_or_default();
        let subscription = Self { endpoint, key: decoded(&device.key), auth: decoded(&device.auth) };
        if subscription.auth.len() != 16 || subscription.encrypt(&[]).is_err() {
            fail!(
                Invalid,
                "A subscription has a P-256 public key and an `auth` of 16 bytes, both in base64url."
            );
        }
        Ok(subscription)
    }

    /// One record of `aes128gcm`. Push services take 3,993 bytes of message.
    pub fn encrypt(&self, message: &[u8]) -> Result<Vec<u8>> {
        let own = agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &SystemRandom::new())
            .map_err(bug)?;
        let (public, salt) = (own.compute_public_key().map_err(bug)?, crate::random::bytes::<16>()?);
        let browser = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &self.key);
        let info = [&b"WebPush: info\0"[..], &self.key[..], public.as_ref()].concat();
        let input: [u8; 32] =
            agreement::agree_ephemeral(own, &browser, |shared| derived(&self.auth, shared, &info))
                .map_err(bug)??;
        let key: [u8; 16] = derived(&salt, &input, b"Content-Encoding: aes128gcm\0")?;
        let nonce = aead::Nonce::assume_unique_for_key(derived(&salt, &input, b"Content-Encoding: nonce\0")?);
        // The 2 marks the last record.
        let mut record = [message, &[2]].concat();
        aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key).map_err(bug)?)
            .seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record)
            .map_err(bug)?;
        let public = public.as_ref();
        Ok([&salt[..], &RECORD_BYTES.to_be_bytes()[..], &[public.len() as u8][..], public, &record[..]]
            .concat())
    }
}

fn derived<const N: usize>(salt: &[u8], secret: &[u8], info: &[u8]) -> Result<[u8; N]> {
    // A shorter output of HKDF is the start of a longer one.
    let (mut block, info) = ([0; 32], [info]);
    let key = hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(secret);
    key.expand(&info, hkdf::HKDF_SHA256).and_then(|output| output.fill(&mut block)).map_err(bug)?;
    Ok(std::array::from_fn(|at| block[at]))
}

pub(super) struct Signer(EcdsaKeyPair);

impl Signer {
    /// A new private key, as text.
    pub fn generate() -> Result<String> {
        let key = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new());
        Ok(BASE64.encode(key.map_err(bug)?))
    }

    pub fn with(private: &[u8]) -> Result<Self> {
        let key = BASE64.decode(private).map_err(bug)?;
        EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &key, &SystemRandom::new())
            .map(Self)
            .map_err(bug)
    }

    pub fn public(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    /// The header `Authorization` for one push service.
    pub fn authorization(&self, endpoint: &Url, contact: &str, until: Millis) -> Result<String> {
        let claims = serde_json::json!({ "aud": endpoint.origin().ascii_serialization(), "exp": until / 1000, "sub": contact });
        let signed = [r#"{"typ":"JWT","alg":"ES256"}"#.to_owned(), claims.to_string()]
            .map(|it| BASE64.encode(it))
            .join(".");
        let signature = self.0.sign(&SystemRandom::new(), signed.as_bytes()).map_err(bug)?;
        Ok(format!("vapid t={signed}.{}, k={}", BASE64.encode(signature), self.public()))
    }
}
