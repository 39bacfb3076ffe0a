//! The text of files, in fragments.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use kernel::memory::{Document, Media};
use kernel::{Code, Failure, fail};

use crate::convert;

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_FILES: usize = 10_000;
const FRAGMENT_CHARS: usize = 1000;

fn media_of(name: &str) -> Option<Media> {
    match Path::new(name).extension()?.to_str()?.to_lowercase().as_str() {
        "txt" | "text" | "rst" | "org" | "csv" => Some(Media::Text),
        "md" | "markdown" => Some(Media::Markdown),
        "html" | "htm" => Some(Media::Html),
        "pdf" => Some(Media::Pdf),
        _ => None,
    }
}

/// The stamp of each document in a folder, by its path. Links, hidden files and ignored ones are passed over.
pub fn stamps(folder: &str) -> Result<HashMap<String, String>, Failure> {
    // A folder that has gone, or is not mounted, must not pass for an empty one.
    std::fs::read_dir(folder)
        .map_err(|error| Failure::new(Code::NotFound, format!("{folder} cannot be read: {error}.")))?;
    let stamp = |entry: ignore::DirEntry| {
        let path = entry.path().to_str().filter(|path| media_of(path).is_some())?;
        let found = entry.metadata().ok().filter(|found| found.is_file())?;
        Some((path.to_owned(), format!("{} {}.{}", found.len(), found.ctime(), found.ctime_nsec())))
    };
    let walk = ignore::WalkBuilder::new(folder).parents(false).git_global(false).require_git(false).build();
    let stamps: HashMap<_, _> = walk.flatten().filter_map(stamp).take(MAX_FILES + 1).collect();
    if stamps.len() > MAX_FILES {
        fail!(
            TooLarge,
            "A folder may hold {MAX_FILES} documents. Add its parts, or leave some out with a .gitignore."
        );
    }
    Ok(stamps)
}

pub async fn of_file(path: String, stamp: String) -> Document {
    let read = |path: &str| {
        let mut bytes = Vec::new();
        let mut options = std::fs::OpenOptions::new();
        // Neither a link that was swapped in, nor a pipe that would never end.
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            options.read(true),
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        options.open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    match tokio::task::block_in_place(|| read(&path)) {
        Ok(bytes) => Document { stamp, ..of_bytes(path, &bytes).await },
        Err(error) => Document {
            source: path,
            stamp,
            media: None,
            fragments: Err(format!("It cannot be read: {error}.")),
        },
    }
}

/// A name that tells nothing is taken for plain text.
pub async fn of_bytes(name: String, bytes: &[u8]) -> Document {
    let media =
        if crate::convert::is_pdf(bytes) { Media::Pdf } else { media_of(&name).unwrap_or(Media::Text) };
    let text = async {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            fail!(TooLarge, "A document may hold {} MiB.", MAX_FILE_BYTES >> 20);
        }
        if media == Media::Pdf {
            return convert::pdf(bytes).await;
        }
        let (text, _, broken) = encoding_rs::UTF_8.decode(bytes);
        if broken || text.contains('\0') {
            fail!(NotSupported, "It is not text, Markdown, HTML or PDF. If it is text, save it as UTF-8.");
        }
        if media == Media::Html { convert::html(&text).await } else { Ok(text.into_owned()) }
    };
    of_text(name, media, text.await)
}

pub fn of_text(source: String, media: Media, text: Result<String, Failure>) -> Document {
    let fragments = match text {
        Ok(text) if text.len() > MAX_TEXT_BYTES => {
            Err(format!("It has over {} MiB of text. Split it.", MAX_TEXT_BYTES >> 20))
        }
        Ok(text) if text.trim().is_empty() && media == Media::Pdf => {
            Err("It has no text. A scan must be recognised first.".into())
        }
        Ok(text) => Ok(text_splitter::TextSplitter::new(FRAGMENT_CHARS)
            .chunks(&text.replace("\r\n", "\n"))
            .map(Into::into)
            .collect()),
        Err(failure) => Err(failure.message),
    };
    Document { source, stamp: String::new(), media: Some(media), fragments }
}
