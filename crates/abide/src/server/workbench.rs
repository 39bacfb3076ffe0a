//! The workbench's files, which are part of the binary.

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use kernel::{Code, Failure};

use super::access::is_entrance;
use super::routes::refusal;

#[derive(rust_embed::Embed)]
#[folder = "$WORKBENCH"]
struct Files;

/// Every view has an address, so a path that names no file gets the page.
pub(super) async fn file(method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let path = uri.path().trim_start_matches('/');
    let hashed = path.starts_with("assets/");
    let page = || {
        Files::get("index.html").filter(|_| !hashed && !path.starts_with("api/") && !is_entrance(uri.path()))
    };
    match Files::get(path).or_else(page).filter(|_| method == Method::GET || method == Method::HEAD) {
        Some(file) => {
            let cache = if hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
            let about = [
                (header::CONTENT_TYPE, file.metadata.mimetype()),
                (header::CACHE_CONTROL, cache),
                (header::VARY, "accept-encoding"),
            ];
            let accepted = headers.get(header::ACCEPT_ENCODING).map(HeaderValue::to_str).and_then(Result::ok);
            // The workbench's build has compressed its scripts and styles.
            let packed = |coding| Some((coding, Files::get(&format!("{path}.{coding}"))?));
            match ["br", "gzip"]
                .into_iter()
                .filter(|it| accepted.is_some_and(|all| all.contains(it)))
                .find_map(packed)
            {
                Some((coding, packed)) => {
                    (about, [(header::CONTENT_ENCODING, coding)], packed.data).into_response()
                }
                None => (about, file.data).into_response(),
            }
        }
        None => refusal(StatusCode::NOT_FOUND, Failure::new(Code::NotFound, "There is no such route.")),
    }
}
