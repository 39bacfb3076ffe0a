//! Images. One is stored as a `data:` URL, like any other text, and a message names it by its locator.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, Locator, fail};

/// In base64 this is 5 MiB, the most that every vendor takes.
pub const MAX_IMAGE_BYTES: usize = 3840 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub media_type: String,
    pub width: u32,
    pub height: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    pub picture: Picture,
    pub base64: String,
}

impl Image {
    /// Its type is read from its bytes, whatever its sender claims.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Failure> {
        if bytes.len() > MAX_IMAGE_BYTES {
            fail!(TooLarge, "An image may hold {} KiB. Make it smaller.", MAX_IMAGE_BYTES >> 10);
        }
        let (media_type, size) = match (imagesize::image_type(bytes), imagesize::blob_size(bytes)) {
            (Ok(ImageType::Png), Ok(size)) => ("image/png", size),
            (Ok(ImageType::Jpeg), Ok(size)) => ("image/jpeg", size),
            (Ok(ImageType::Gif), Ok(size)) => ("image/gif", size),
            (Ok(ImageType::Webp), Ok(size)) => ("image/webp", size),
            _ => fail!(NotSupported, "That is not a PNG, JPEG, GIF or WebP image."),
        };
        let picture =
            Picture { media_type: media_type.into(), width: size.width as u32, height: size.height as u32 };
        Ok(Self { picture, base64: STANDARD.encode(bytes) })
    }

    pub fn from_base64(text: &str) -> Result<Self, Failure> {
        match STANDARD.decode(text) {
            Ok(bytes) => Self::from_bytes(&bytes),
            Err(error) => fail!(Invalid, "That image is not base64: {error}."),
        }
    }

    /// The inverse of [`Self::url`].
    pub fn from_url(url: &str) -> Option<Self> {
        Self::from_base64(url.strip_prefix("data:image/")?.split_once(";base64,")?.1).ok()
    }

    pub fn url(&self) -> String {
        format!("data:{};base64,{}", self.picture.media_type, self.base64)
    }
}

/// The line by which a text names a stored image.
pub fn mention(locator: &Locator) -> String {
    format!("[image {locator}]")
}

/// A mention grants nothing: only an image that the same conversation holds is shown.
pub fn mentions(text: &str) -> impl Iterator<Item = Locator> {
    text.lines()
        .filter_map(|line| line.strip_prefix("[image ")?.strip_suffix(']'))
        .map(|locator| Locator(locator.into()))
}
