//! From a file's bytes to its text. Every reader goes through [`text`], so a file reads the same wherever it lies.

pub(crate) mod convert;
mod encoding;
mod fragments;
mod office;

use std::path::Path;

use kernel::memory::Media;
use kernel::{Failure, fail};

pub use encoding::{Decoded, Encoding, decode};
pub use fragments::{of_bytes, of_file, of_text, stamps};

pub(crate) const MAX_BYTES: usize = 32 << 20;

pub(crate) struct Text {
    pub body: String,
    /// What a reader must know before trusting `body`.
    pub note: Option<&'static str>,
}

impl Text {
    pub fn with_note(self) -> String {
        match self.note {
            Some(note) if self.body.is_empty() => note.into(),
            Some(note) => format!("{}\n{note}", self.body.trim_end_matches('\n')),
            None => self.body,
        }
    }
}

/// What a file's name says that it is.
pub(crate) fn media_named(name: impl AsRef<Path>) -> Option<Media> {
    match name.as_ref().extension()?.to_str()?.to_lowercase().as_str() {
        "txt" | "text" | "rst" | "org" | "csv" => Some(Media::Text),
        "md" | "markdown" => Some(Media::Markdown),
        "html" | "htm" => Some(Media::Html),
        "pdf" => Some(Media::Pdf),
        "docx" | "docm" | "xlsx" | "xlsm" | "pptx" | "pptm" | "odt" | "ods" | "odp" => Some(Media::Office),
        _ => None,
    }
}

/// What its first bytes say, if it needs the converter. Only that tells an office file from another ZIP file.
pub(crate) fn media_in(start: &[u8]) -> Option<Media> {
    match start {
        [b'%', b'P', b'D', b'F', b'-', ..] => Some(Media::Pdf),
        [b'P', b'K', 3, 4, ..] => Some(Media::Office),
        _ => None,
    }
}

/// Fails with `NotSupported` for what is neither text nor a document.
pub(crate) async fn text(bytes: &[u8]) -> Result<Text, Failure> {
    if bytes.len() > MAX_BYTES {
        fail!(TooLarge, "A document may hold {} MiB. Split it.", MAX_BYTES >> 20);
    }
    let converted = match media_in(bytes) {
        Some(Media::Pdf) => convert::pdf(bytes).await?,
        Some(_) => convert::office(bytes).await?,
        None => return plain(bytes),
    };
    let body = converted.trim().to_owned();
    Ok(Text { note: body.is_empty().then_some("[It has no text. It may be a scan.]"), body })
}

/// The part of [`text`] that needs no converter.
pub(crate) fn plain(bytes: &[u8]) -> Result<Text, Failure> {
    match decode(bytes) {
        Some(decoded) => Ok(Text { note: decoded.doubt(), body: kernel::text::plain(&decoded.text) }),
        None if bytes.starts_with(b"\xd0\xcf\x11\xe0") => fail!(
            NotSupported,
            "It is an office file with a password or in an old format. Save it as DOCX, XLSX or PPTX, with no password."
        ),
        None => fail!(
            NotSupported,
            "It is not text, a PDF or an office document. If it is text, save it as UTF-8."
        ),
    }
}
