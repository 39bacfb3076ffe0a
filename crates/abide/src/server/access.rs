//! Who may talk to the host.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use kernel::{Code, Failure};
use runtime::Bearer;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Url;
use wire::TokenScope;

use super::routes::refusal;
use super::{Server, Visit};

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Whom a route lets in, besides the owner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Door {
    Owner,
    Scoped(TokenScope),
    /// Anyone, unless they send a token that is no good.
    Card,
}

/// Whether a path lies under one of those that other programs call.
pub(super) fn is_entrance(path: &str) -> bool {
    matches!(path.split('/').find(|part| !part.is_empty()), Some("v1" | "a2a" | "metrics" | ".well-known"))
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Refuses a name that is not ours, which is how DNS rebinding arrives, and any page but our own. Neither has a token to
/// send, so a program that sends one may call an entrance by any name, such as a container's for its host.
pub(super) async fn check_address(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Response {
    let Some(_visit) = Visit::begin(&server) else {
        return refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            Failure::new(Code::Cancelled, "The host is shutting down.").retryable(),
        );
    };
    if is_entrance(request.uri().path()) && bearer_token(request.headers()).is_some() {
        return next.run(request).await;
    }
    let public = server.public_origin();
    let own =
        text(request.headers(), header::HOST).and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let name = own.as_ref().and_then(Url::host_str).unwrap_or_default();
    let direct = name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    let is_own = |origin: &str| {
        [public.as_ref(), own.as_ref().filter(|_| direct)]
            .into_iter()
            .flatten()
            .any(|url| url.origin().ascii_serialization() == origin)
    };

    let message = if !direct
        && is_entrance(request.uri().path())
        && public.as_ref().and_then(Url::host_str) != Some(name)
    {
        "Under that name, every call needs a token. Send `Authorization: Bearer TOKEN`, or set `server.public_origin`."
    } else if !direct && public.as_ref().and_then(Url::host_str) != Some(name) {
        "This host does not go by that name. Behind a reverse proxy, set `server.public_origin`."
    } else if !text(request.headers(), header::ORIGIN).is_none_or(is_own) {
        "A page from another origin may not call this host. Behind a reverse proxy, set `server.public_origin`."
    } else {
        return next.run(request).await;
    };
    refusal(StatusCode::FORBIDDEN, Failure::new(Code::NotAllowed, message))
}

pub(super) async fn check_credentials(
    State((server, door)): State<(Arc<Server>, Door)>,
    mut request: Request,
    next: Next,
) -> Response {
    let refused = |status, message: &str| {
        let failure = Failure::new(Code::NotAllowed, message);
        ([(header::WWW_AUTHENTICATE, "Bearer")], refusal(status, failure)).into_response()
    };
    let how = match door {
        Door::Owner => "Send the home's `token` file as `Authorization: Bearer TOKEN`, or sign a browser in with a one-time link.".into(),
        Door::Scoped(scope) => format!(
            "Send `Authorization: Bearer TOKEN`, with a token that was created for `{}`.",
            kernel::name_of(&scope)
        ),
        Door::Card => "Send a peer's token, or none.".into(),
    };
    let bearer = match (server.identify(request.headers()).await, door) {
        (Err(failure), _) => return refusal(StatusCode::SERVICE_UNAVAILABLE, failure),
        (Ok(None), Door::Card) if bearer_token(request.headers()).is_none() => Bearer::default(),
        (Ok(None), _) => return refused(StatusCode::UNAUTHORIZED, &how),
        (Ok(Some((Door::Owner, _))), Door::Scoped(TokenScope::A2a)) => {
            return refused(StatusCode::FORBIDDEN, &format!("A peer is a guest, and never the owner. {how}"));
        }
        (Ok(Some((Door::Owner, bearer))), _)
        | (Ok(Some((Door::Scoped(TokenScope::A2a), bearer))), Door::Card) => bearer,
        (Ok(Some((opens, bearer))), _) if opens == door => bearer,
        _ => return refused(StatusCode::FORBIDDEN, &format!("This token is for something else. {how}")),
    };
    request.extensions_mut().insert(bearer);
    next.run(request).await
}

#[derive(Deserialize)]
pub(super) struct SignIn {
    code: String,
}

/// A used link leads to the front page too, which says how to sign in unless the browser already is.
pub(super) async fn sign_in(
    State(server): State<Arc<Server>>,
    Query(SignIn { code }): Query<SignIn>,
) -> Response {
    let Ok((session, seconds)) = server.runtime.sign_in(code).await else {
        return Redirect::to("/").into_response();
    };
    let proxied = server.public_origin().is_some_and(|url| url.scheme() == "https");
    let secure = if proxied { "; Secure" } else { "" };
    let cookie = format!(
        "{}={session}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}",
        server.cookie_name()
    );
    ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}

impl Server {
    /// Who calls, and which door their credential opens. A token that is sent counts, and no cookie beside it.
    async fn identify(&self, headers: &HeaderMap) -> runtime::Result<Option<(Door, Bearer)>> {
        let name = self.cookie_name();
        let cookies = text(headers, header::COOKIE).unwrap_or_default().split(';');
        let session =
            cookies.filter_map(|cookie| cookie.trim().split_once('=')).find(|(key, _)| *key == name);
        let owner = Some((Door::Owner, Bearer::default()));
        Ok(match (bearer_token(headers), session) {
            (Some(token), _) if token.as_bytes().ct_eq(self.token.as_bytes()).into() => owner,
            (Some(token), _) => {
                self.runtime.bearer(token.into()).await?.map(|(scope, bearer)| (Door::Scoped(scope), bearer))
            }
            (None, Some((_, code))) if self.runtime.is_session(code.into()).await? => owner,
            (None, _) => None,
        })
    }

    pub(super) fn public_origin(&self) -> Option<Url> {
        Url::parse(&self.runtime.public_origin().ok()??).ok()
    }

    /// Cookies know no ports, so two homes on one machine need two names.
    fn cookie_name(&self) -> String {
        format!("abide_{}", &sha256(self.runtime.home.path.as_os_str().as_encoded_bytes())[..8])
    }
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
