//! The body of a response, as bounded text.

use encoding_rs::Encoding;
use kernel::{Code, Failure};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LAST_MODIFIED};
use reqwest::{Method, Response};

use super::MAX_BYTES;
use super::exchange::not_fetched;
use crate::documents;

pub async fn text(mut response: Response, method: &Method) -> Result<String, Failure> {
    let header = |name: &_| response.headers().get::<&reqwest::header::HeaderName>(name)?.to_str().ok();
    if method == Method::HEAD {
        let names = [CONTENT_TYPE, CONTENT_LENGTH, LAST_MODIFIED];
        return Ok(names.iter().filter_map(|name| Some(format!("{name}: {}\n", header(name)?))).collect());
    }
    let content_type = header(&CONTENT_TYPE).unwrap_or("unknown").to_lowercase();
    let (url, mut body) = (response.url().clone(), Vec::new());
    // A part of a document cannot be read, so it may be as long as one in a file.
    let is_document = |body: &[u8]| documents::media_in(body).is_some();
    while body.len() <= if is_document(&body) { documents::MAX_BYTES } else { MAX_BYTES } {
        let Some(chunk) = response.chunk().await.map_err(|error| not_fetched(&url, &error))? else { break };
        body.extend(&chunk[..]);
    }
    drop(response);
    let mut note = "";
    if body.len() > MAX_BYTES && !is_document(&body) {
        body.truncate(MAX_BYTES);
        note = "\n[The answer is cut here, at 5 MiB. For all of it, download it with a command.]";
    }

    let mut parts = content_type.split(';').map(str::trim);
    let media_type = parts.next().unwrap_or_default();
    let charset =
        parts.find_map(|it| Encoding::for_label(it.strip_prefix("charset=")?.trim_matches('"').as_ref()));
    let read = match charset.filter(|_| !is_document(&body)) {
        Some(charset) => documents::plain(charset.decode(&body).0.as_bytes()),
        None => documents::text(&body).await,
    };
    let text = match (read, media_type) {
        (Ok(page), "text/html" | "application/xhtml+xml") if !is_document(&body) => {
            documents::convert::html(&page.body).await?
        }
        (Ok(text), _) => text.with_note(),
        (Err(failure), _) if failure.code == Code::NotSupported => {
            format!("[{} bytes of type {media_type}, which is not text.]", body.len())
        }
        (Err(failure), _) => return Err(failure),
    };
    Ok(text + note)
}
