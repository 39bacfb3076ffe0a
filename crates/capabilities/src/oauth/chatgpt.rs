//! Sign in with ChatGPT, as OpenAI offers it to open-source apps. See https://developers.openai.com/siwc/token-sharing-open-source.

use kernel::{Failure, fail};
use oauth2::{PkceCodeChallenge, PkceCodeVerifier};
use reqwest::Method;

use super::id_token::{self, Expected};
use super::issuer::{self, Client, Renewal, Tokens};
use super::{Attempt, Callback, random, redirect};

/// The client id of a first sign-in, whose callback brings the real one.
const UNREGISTERED: &str = "dynamic_agent_client";
const PLAN: &str = "chatgpt.tokens.use.direct";

pub struct Flow {
    issuer: String,
    keys_url: String,
    redirect: String,
    nonce: String,
    verifier: PkceCodeVerifier,
    renewal: Renewal,
}

impl Attempt {
    /// `host` is the same at each sign-in of one host. An API that is not OpenAI's own is taken to be its own issuer.
    pub async fn at_chatgpt(
        api: &str,
        port: u16,
        host: [u8; 16],
        before: Option<&Renewal>,
    ) -> Result<Self, Failure> {
        let origin = issuer::checked(api)?.origin().ascii_serialization();
        let issuer = origin.replace("https://api.openai.com", "https://auth.openai.com");
        let about = issuer::request(Method::GET, &format!("{issuer}/.well-known/openid-configuration"))?;
        let about = issuer::answer(about).await?;
        let address = |name: &str| match about[name]
            .as_str()
            .filter(|it| it.starts_with(&format!("{issuer}/")))
        {
            Some(address) if about["issuer"] == issuer => Ok(address.to_owned()),
            _ => fail!(Failed, "{issuer} does not name a {name} of its own, so nobody can sign in there."),
        };
        let (token_url, keys_url) = (address("token_endpoint")?, address("jwks_uri")?);
        let before = before.filter(|before| before.token_url == token_url);
        let id = before.map_or(UNREGISTERED, |before| &before.client.id);

        let ((challenge, verifier), state, nonce) =
            (PkceCodeChallenge::new_random_sha256(), random(), random());
        let mut link = issuer::checked(&address("authorization_endpoint")?)?;
        link.query_pairs_mut()
            .extend_pairs([
                ("client_id", id),
                ("response_type", "code"),
                ("redirect_uri", &redirect(port)),
                ("scope", &format!("openid profile email offline_access resource.invoke {PLAN}")),
                ("resource", api),
                ("state", &state),
                ("nonce", &nonce),
                ("code_challenge", challenge.as_str()),
                ("code_challenge_method", "S256"),
                ("ext_agent_host_id", &uuid(host)),
            ])
            .extend_pairs(before.is_none().then_some(("agent_name_hint", "Abide")));
        let renewal = Renewal {
            token_url,
            client: Client { id: id.into(), secret: None },
            secret_in_form: false,
            is_owners: false,
            resource: api.into(),
            scopes: Vec::new(),
            subject: before.and_then(|before| before.subject.clone()),
            refresh: None,
        };
        let flow = Flow { issuer, keys_url, redirect: redirect(port), nonce, verifier, renewal };
        Ok(Self { link, state, flow: super::Flow::ChatGpt(Box::new(flow)) })
    }
}

/// As a UUID of version 4.
fn uuid(mut bytes: [u8; 16]) -> String {
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("urn:uuid:{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

impl Flow {
    pub async fn finish(self, code: &str, callback: &Callback) -> Result<Tokens, Failure> {
        let Self { issuer, keys_url, redirect, nonce, verifier, mut renewal } = self;
        let another =
            "This sign-in is of another ChatGPT account than the last. To switch, first revoke that one.";
        let revoke = || kernel::Remedy::RevokeSecret { name: "LOGIN_CHATGPT".into() };
        renewal.client.id = match (callback.get("client_id"), renewal.client.id.as_str()) {
            (Some(issued), UNREGISTERED) if issued != UNREGISTERED => issued,
            (_, UNREGISTERED) => fail!(Failed, "ChatGPT did not finish registering Abide. Sign in again."),
            (Some(issued), known) if issued != known => fail!(Failed => revoke(), "{another}"),
            (_, known) => known.into(),
        };
        let answer = renewal
            .ask(&[
                ("grant_type", "authorization_code"),
                ("code", code),
                ("code_verifier", verifier.secret()),
                ("redirect_uri", &redirect),
            ])
            .await?;
        let keys = issuer::answer(issuer::request(Method::GET, &keys_url)?).await?;
        let expected = Expected { issuer: &issuer, client: &renewal.client.id, nonce: &nonce };
        let Some(subject) =
            answer["id_token"].as_str().and_then(|it| id_token::subject(it, &keys, &expected))
        else {
            fail!(
                Failed,
                "ChatGPT's proof of who signed in does not hold. Check this machine's clock, and sign in again."
            );
        };
        if renewal.subject.replace(subject.clone()).is_some_and(|before| before != subject) {
            fail!(Failed => revoke(), "{another}");
        }
        if !answer["scope"].as_str().unwrap_or_default().split_whitespace().any(|scope| scope == PLAN) {
            fail!(
                Failed,
                "This sign-in does not let Abide use a ChatGPT plan. Sign in with a plan that is eligible, and allow its use."
            );
        }
        renewal.tokens(&answer)
    }
}
