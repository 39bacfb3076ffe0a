//! What a file holds, for the tools that look at it.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use cap_std::fs::File;
use kernel::memory::Media;
use kernel::{Code, Failure, fail};

use super::workspace::{Workspace, explain};
use crate::documents::{self, Encoding, MAX_BYTES, Text};

pub enum Contents {
    Text(Text),
    /// Text that is too long to hold whole.
    Long(BufReader<File>),
    Image(BufReader<File>),
}

/// `admit` may refuse a PDF or an office file, before the converter is started for it.
pub fn contents(
    files: &Workspace,
    path: &Path,
    admit: impl FnOnce(Media) -> Result<(), Failure>,
) -> Result<Contents, Failure> {
    let failed = |error| explain(path, error);
    let named = |it: Failure| Failure::new(it.code, format!("{} cannot be read. {it}", path.display()));
    let file = files.open_file(path)?;
    let is_long = file.metadata().map_err(failed)?.len() > MAX_BYTES as u64;
    let mut file = BufReader::with_capacity(64 << 10, file);
    let start = file.fill_buf().map_err(failed)?;
    match documents::media_in(start) {
        Some(media) => admit(media)?,
        None => match documents::decode(start).map(|decoded| decoded.encoding) {
            None if kernel::media::is_image(start) => return Ok(Contents::Image(file)),
            // The start alone shows that it is not text.
            None => return documents::plain(start).map(Contents::Text).map_err(named),
            Some(Encoding::Utf8 | Encoding::Utf8Marked | Encoding::Windows1252) if is_long => {
                return Ok(Contents::Long(file));
            }
            Some(_) => {}
        },
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    match files.wait_for(documents::text(&bytes)) {
        Some(text) => text.map(Contents::Text).map_err(named),
        None => Err(Failure::new(Code::Cancelled, "The call was cancelled.")),
    }
}

const MAX_CHANGED_BYTES: u64 = 16 << 20;

/// The text of a file that is about to be changed, as it is stored.
pub fn changeable(files: &Workspace, path: &Path) -> Result<documents::Decoded, Failure> {
    let (mut file, mut bytes) = (files.open_file(path)?.take(MAX_CHANGED_BYTES + 1), Vec::new());
    file.read_to_end(&mut bytes).map_err(|error| explain(path, error))?;
    let path = path.display();
    if file.limit() == 0 {
        fail!(TooLarge, "{path} is over 16 MiB. Use a command to change it.");
    }
    match documents::decode(&bytes).filter(|_| documents::media_in(&bytes).is_none()) {
        Some(decoded) => Ok(decoded),
        None => fail!(
            NotSupported,
            "{path} is not a text file, so text would break it. Change it with a command, or write a new .md or .csv file."
        ),
    }
}

/// The bytes of `text`, which is `before` with a change, so that the rest of the file stays as it was.
pub fn encoded_like(before: &documents::Decoded, text: &str, path: &str) -> Result<Vec<u8>, Failure> {
    if before.damaged {
        fail!(
            NotSupported,
            "{path} has damaged bytes, which this would lose. Change it with a command, or drop them with iconv -c."
        );
    }
    before.encoding.encode(text).or_else(|lacking| {
        fail!(
            NotSupported,
            "{path} is not UTF-8, and Windows-1252 has no {lacking:?}, so nothing was changed. Use another character, \
             or first convert the file: iconv -f WINDOWS-1252 -t UTF-8"
        )
    })
}
