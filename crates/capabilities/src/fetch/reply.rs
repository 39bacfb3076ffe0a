//! The body of a response, as bounded text.

use encoding_rs::{Encoding, UTF_8};
use kernel::Failure;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LAST_MODIFIED};
use reqwest::{Method, Response};

use super::MAX_BYTES;
use super::exchange::not_fetched;

pub async fn text(mut response: Response, method: &Method) -> Result<String, Failure> {
    let header = |name: &_| response.headers().get::<&reqwest::header::HeaderName>(name)?.to_str().ok();
    if method == Method::HEAD {
        let names = [CONTENT_TYPE, CONTENT_LENGTH, LAST_MODIFIED];
        return Ok(names.iter().filter_map(|name| Some(format!("{name}: {}\n", header(name)?))).collect());
    }
    let content_type = header(&CONTENT_TYPE).unwrap_or("unknown").to_lowercase();
    let (url, mut body) = (response.url().clone(), Vec::new());
    while body.len() <= MAX_BYTES {
        let Some(chunk) = response.chunk().await.map_err(|error| not_fetched(&url, &error))? else { break };
        body.extend(&chunk[..]);
    }
    drop(response);
    let note = if body.len() > MAX_BYTES { "\n[The answer is cut here, at 5 MiB.]" } else { "" };
    body.truncate(MAX_BYTES);

    let mut parts = content_type.split(';').map(str::trim);
    let media_type = parts.next().unwrap_or_default();
    let charset =
        parts.find_map(|it| Encoding::for_label(it.strip_prefix("charset=")?.trim_matches('"').as_ref()));
    let (text, ..) = charset.unwrap_or(UTF_8).decode(&body);
    let text = match media_type {
        "text/html" | "application/xhtml+xml" => crate::convert::html(&text).await?,
        _ if crate::convert::is_pdf(&body) && note.is_empty() => crate::convert::pdf(&body).await?,
        _ if text.contains('\0') => {
            format!("[{} bytes of type {media_type}, which is not text.]", body.len())
        }
        _ => text.into_owned(),
    };
    Ok(text + note)
}
