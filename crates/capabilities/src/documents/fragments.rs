//! The text of files, in fragments.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;

use kernel::media::{Audio, AudioFormat, Image};
use kernel::memory::{Document, Media};
use kernel::{Code, Failure, fail};

use super::{MAX_BYTES, Text, convert, media_in, media_named};

const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_FILES: usize = 10_000;
const FRAGMENT_CHARS: usize = 1000;

/// The stamp of each document in a folder, by its path. Links, hidden files and ignored ones are passed over.
pub fn stamps(folder: &str) -> Result<HashMap<String, String>, Failure> {
    // A folder that has gone, or is not mounted, must not pass for an empty one.
    std::fs::read_dir(folder)
        .map_err(|error| Failure::new(Code::NotFound, format!("{folder} cannot be read: {error}.")))?;
    let stamp = |entry: ignore::DirEntry| {
        let path = entry.path().to_str().filter(|path| media_named(path).is_some())?;
        // Word and Excel keep such a lock file beside a document that is open.
        entry.file_name().to_str().filter(|name| !name.starts_with("~$"))?;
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
        options.open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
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
    if let Some((media, url)) =
        tokio::task::block_in_place(|| sight_or_sound(bytes)).filter(|_| media_named(&name).is_none())
    {
        let fragments = url.map(|url| vec![url]).map_err(|failure| failure.message);
        return Document { source: name, stamp: String::new(), media: Some(media), fragments };
    }
    let media = media_in(bytes).or(media_named(&name)).unwrap_or(Media::Text);
    let text = async {
        match (super::text(bytes).await?, media) {
            (text, Media::Pdf) if text.body.is_empty() => {
                fail!(NotSupported, "It has no text. A scan must be recognised first.")
            }
            (text, Media::Html) => Ok(Text { body: convert::html(&text.body).await?, ..text }.with_note()),
            (text, _) => Ok(text.with_note()),
        }
    };
    of_text(name, media, text.await)
}

fn sight_or_sound(bytes: &[u8]) -> Option<(Media, Result<String, Failure>)> {
    match Image::fitted(bytes) {
        // A text may begin with the letters by which some other format is known.
        Err(failure) if failure.code == Code::NotSupported => AudioFormat::of(bytes)
            .ok()
            .map(|_| (Media::Audio, Audio::from_bytes(bytes.into()).map(|it| it.url()))),
        image => Some((Media::Image, image.map(|it| it.url()))),
    }
}

pub fn of_text(source: String, media: Media, text: Result<String, Failure>) -> Document {
    let fragments = match text {
        Ok(text) if text.len() > MAX_TEXT_BYTES => {
            Err(format!("It has over {} MiB of text. Split it.", MAX_TEXT_BYTES >> 20))
        }
        Ok(text) => Ok(text_splitter::TextSplitter::new(FRAGMENT_CHARS)
            .chunks(&text.replace("\r\n", "\n"))
            .map(Into::into)
            .collect()),
        Err(failure) => Err(failure.message),
    };
    Document { source, stamp: String::new(), media: Some(media), fragments }
}
