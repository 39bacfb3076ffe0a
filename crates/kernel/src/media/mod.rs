//! Images and audio. Each is stored as a `data:` URL, like any other text, and a message names it by its locator.

mod scaling;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;
use lofty::config::ParseOptions;
use lofty::file::AudioFile;
use lofty::probe::Probe;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, Locator, fail};

/// In base64 this is 5 MiB, the most that every vendor takes.
const MAX_IMAGE_BYTES: usize = 3840 << 10;
/// The most that is scaled down, which is more than any phone makes.
pub const MAX_PHOTO_BYTES: usize = 128 << 20;
/// What is reserved for making one. OpenAI counts 6,240 for its largest.
pub const MADE_IMAGE_TOKENS: u32 = 6500;
/// In one message.
pub const MAX_IMAGES: usize = 10;
/// Anthropic rejects a request that holds a longer side, and would in every later turn.
const MAX_IMAGE_SIDE: usize = 8000;
/// The most that OpenAI transcribes.
const MAX_AUDIO_BYTES: usize = 25_000_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub media_type: String,
    pub width: u32,
    pub height: u32,
}

impl Picture {
    /// An estimate. Vendors count by area, and scale a large image down first.
    pub fn tokens(&self) -> u64 {
        (u64::from(self.width) * u64::from(self.height) / 750).clamp(256, 4800)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub picture: Picture,
    pub base64: String,
}

impl Image {
    /// An image that comes in: upright, and small enough for every vendor. One that is so already keeps its bytes.
    /// It blocks, for about a second for a photo.
    pub fn fitted(bytes: &[u8]) -> Result<Self, Failure> {
        if bytes.len() > MAX_PHOTO_BYTES {
            fail!(TooLarge, "An image may hold {} MiB. Make it smaller.", MAX_PHOTO_BYTES >> 20);
        }
        let (_, size) = header(bytes)?;
        if size.width.max(size.height) <= scaling::SIDE as usize
            && bytes.len() <= MAX_IMAGE_BYTES
            && scaling::is_upright(bytes)
        {
            return Self::from_bytes(bytes);
        }
        match scaling::fit(bytes) {
            Ok(scaled) => Self::from_bytes(&scaled),
            Err(error) => fail!(NotSupported, "That image cannot be scaled down: {error}. Save it again."),
        }
    }

    /// An image as it is, such as a stored one. Only its header is read.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Failure> {
        if bytes.len() > MAX_IMAGE_BYTES {
            fail!(TooLarge, "An image may hold {} KiB. Make it smaller.", MAX_IMAGE_BYTES >> 10);
        }
        let (media_type, size) = header(bytes)?;
        if size.width.max(size.height) > MAX_IMAGE_SIDE {
            fail!(
                TooLarge,
                "An image may be {MAX_IMAGE_SIDE} pixels wide and high. Crop it or scale it down."
            );
        }
        let picture =
            Picture { media_type: media_type.into(), width: size.width as u32, height: size.height as u32 };
        Ok(Self { picture, base64: STANDARD.encode(bytes) })
    }

    pub fn from_base64(text: &str) -> Result<Self, Failure> {
        match STANDARD.decode(text) {
            Ok(bytes) => Self::fitted(&bytes),
            Err(error) => fail!(Invalid, "That image is not base64: {error}."),
        }
    }

    /// The inverse of [`Self::url`].
    pub fn from_url(url: &str) -> Option<Self> {
        Self::from_bytes(&STANDARD.decode(url.strip_prefix("data:image/")?.split_once(";base64,")?.1).ok()?)
            .ok()
    }

    pub fn bytes(&self) -> Vec<u8> {
        STANDARD.decode(&self.base64).unwrap_or_default()
    }

    pub fn url(&self) -> String {
        format!("data:{};base64,{}", self.picture.media_type, self.base64)
    }
}

/// What somebody says, with their pictures.
#[derive(Debug, Clone, Default)]
pub struct Message {
    pub text: String,
    pub images: Vec<Image>,
}

impl Message {
    pub fn add(&mut self, paragraph: &str) {
        if !self.text.is_empty() && !paragraph.is_empty() {
            self.text += "\n\n";
        }
        self.text += paragraph;
    }
}

pub fn is_image(start: &[u8]) -> bool {
    imagesize::image_type(start).is_ok()
}

/// The type is read from the bytes, whatever their sender claims.
fn header(bytes: &[u8]) -> Result<(&'static str, imagesize::ImageSize), Failure> {
    Ok(match (imagesize::image_type(bytes), imagesize::blob_size(bytes)) {
        (Ok(ImageType::Png), Ok(size)) => ("image/png", size),
        (Ok(ImageType::Jpeg), Ok(size)) => ("image/jpeg", size),
        (Ok(ImageType::Gif), Ok(size)) => ("image/gif", size),
        (Ok(ImageType::Webp), Ok(size)) => ("image/webp", size),
        _ => fail!(NotSupported, "That is not a PNG, JPEG, GIF or WebP image."),
    })
}

/// The line by which a text names a stored image.
pub fn mention(locator: &Locator) -> String {
    format!("[image {locator}]")
}

pub fn without_mentions(text: &str) -> String {
    text.split('\n').filter(|line| mentions(line).next().is_none()).collect::<Vec<_>>().join("\n")
}

/// A mention grants nothing: only an image that the same conversation holds is shown.
pub fn mentions(text: &str) -> impl Iterator<Item = Locator> {
    text.lines()
        .filter_map(|line| line.strip_prefix("[image ")?.strip_suffix(']'))
        .map(|locator| Locator(locator.into()))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Audio {
    pub format: AudioFormat,
    pub bytes: Vec<u8>,
}

impl Audio {
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Failure> {
        if bytes.len() > MAX_AUDIO_BYTES {
            fail!(TooLarge, "A recording may hold 25 MB. Send a shorter one.");
        }
        Ok(Self { format: AudioFormat::of(&bytes)?, bytes })
    }

    pub fn from_base64(text: &str) -> Result<Self, Failure> {
        match STANDARD.decode(text) {
            Ok(bytes) => Self::from_bytes(bytes),
            Err(error) => fail!(Invalid, "That audio is not base64: {error}."),
        }
    }

    /// The inverse of [`Self::url`].
    pub fn from_url(url: &str) -> Option<Self> {
        Self::from_base64(url.strip_prefix("data:audio/")?.split_once(";base64,")?.1).ok()
    }

    /// By its header. One that does not say, such as a browser's WebM, is taken for speech of 32 kbit/s.
    pub fn duration_ms(&self) -> u64 {
        let options = ParseOptions::new().read_tags(false).read_cover_art(false);
        let probe = Probe::new(std::io::Cursor::new(&self.bytes)).options(options).guess_file_type();
        let stated = probe.ok().and_then(|probe| probe.read().ok()).map(|file| file.properties().duration());
        stated.map(|it| it.as_millis() as u64).filter(|ms| *ms > 0).unwrap_or(self.bytes.len() as u64 / 4)
    }

    pub fn url(&self) -> String {
        format!("data:{};base64,{}", self.format.media_type(), self.base64())
    }

    pub fn base64(&self) -> String {
        STANDARD.encode(&self.bytes)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AudioFormat {
    Flac,
    M4a,
    Mp3,
    Ogg,
    Wav,
    Webm,
}

impl AudioFormat {
    /// Read from the first bytes, whatever their sender claims.
    pub fn of(bytes: &[u8]) -> Result<Self, Failure> {
        Ok(match bytes {
            [b'f', b'L', b'a', b'C', ..] => Self::Flac,
            [_, _, _, _, b'f', b't', b'y', b'p', ..] => Self::M4a,
            [b'I', b'D', b'3', ..] | [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..] => Self::Mp3,
            [b'O', b'g', b'g', b'S', ..] => Self::Ogg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => Self::Wav,
            [0x1a, 0x45, 0xdf, 0xa3, ..] => Self::Webm,
            _ => fail!(NotSupported, "That is not FLAC, M4A, MP3, Ogg, WAV or WebM audio."),
        })
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Flac => "audio/flac",
            Self::M4a => "audio/mp4",
            Self::Mp3 => "audio/mpeg",
            Self::Ogg => "audio/ogg",
            Self::Wav => "audio/wav",
            Self::Webm => "audio/webm",
        }
    }
}

/// The line that ends a transcript, by which a person can play its recording.
pub fn transcript_of(recording: &crate::Locator) -> String {
    format!("{TRANSCRIPT}{recording}]")
}

const TRANSCRIPT: &str = "[transcript of ";

/// The inverse of [`transcript_of`], for a whole text.
pub fn recording_in(text: &str) -> Option<crate::Locator> {
    Some(crate::Locator(text.lines().next_back()?.strip_prefix(TRANSCRIPT)?.strip_suffix(']')?.into()))
}
