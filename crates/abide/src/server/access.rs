//! Who may talk to the host.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use kernel::{Code, Failure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Url;

use super::routes::refusal;
use super::{Server, Visit};

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Refuses a name that is not ours, which is how DNS rebinding arrives, and any page but our own.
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

    let message = if !direct && public.as_ref().and_then(Url::host_str) != Some(name) {
        "This host does not go by that name. Behind a reverse proxy, set `server.public_origin`."
    } else if !text(request.headers(), header::ORIGIN).is_none_or(is_own) {
        "A page from another origin may not call this host. Behind a reverse proxy, set `server.public_origin`."
    } else {
        return next.run(request).await;
    };
    refusal(StatusCode::FORBIDDEN, Failure::new(Code::NotAllowed, message))
}

pub(super) async fn check_credentials(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Response {
    let bearer = text(request.headers(), header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let name = server.cookie_name();
    let cookies = text(request.headers(), header::COOKIE).unwrap_or_default().split(';');
    let session = cookies
        .filter_map(|cookie| cookie.trim().split_once('='))
        .find(|(key, _)| *key == name)
        .map(|(_, code)| code.to_owned());
    let admitted = match (bearer, session) {
        (Some((_, token)), _) => Ok(token.trim().as_bytes().ct_eq(server.token.as_bytes()).into()),
        (None, Some(code)) => server.runtime.is_session(code).await,
        (None, None) => Ok(false),
    };
    match admitted {
        Ok(true) => next.run(request).await,
        Ok(false) => {
            let message = "Send the home's `token` file as `Authorization: Bearer TOKEN`, or sign a browser in with `abide open`.";
            (
                [(header::WWW_AUTHENTICATE, "Bearer")],
                refusal(StatusCode::UNAUTHORIZED, Failure::new(Code::NotAllowed, message)),
            )
                .into_response()
        }
        Err(failure) => refusal(StatusCode::SERVICE_UNAVAILABLE, failure),
    }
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
    fn public_origin(&self) -> Option<Url> {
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
