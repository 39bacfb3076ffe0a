//! Turns an image upright and scales it down.

use std::io::Cursor;
use std::sync::Mutex;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, Rgb, RgbImage};

use super::MAX_IMAGE_BYTES;

/// Vendors scale to about this themselves, and Anthropic takes no more in a request with many images.
pub const SIDE: u32 = 2000;
/// Room for a photo of 200 megapixels.
const MAX_DECODED_BYTES: u64 = 640 << 20;

fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()
}

/// A phone stores the sensor's pixels, and notes in EXIF how it was held.
pub fn is_upright(bytes: &[u8]) -> bool {
    !decoder(bytes).and_then(|mut it| it.orientation()).is_ok_and(|it| it != Orientation::NoTransforms)
}

pub fn fit(bytes: &[u8]) -> ImageResult<Vec<u8>> {
    // One at a time, which bounds the memory that all of them take.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let (mut decoder, mut limits) = (decoder(bytes)?, Limits::default());
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder)?;
    if image.width().max(image.height()) > SIDE {
        image = image.thumbnail(SIDE, SIDE);
    }
    image.apply_orientation(orientation);

    let mut encoded = Vec::new();
    // JPEG would blur the text of a screenshot.
    if image::guess_format(bytes)? == ImageFormat::Png {
        image.write_to(Cursor::new(&mut encoded), ImageFormat::Png)?;
    }
    for quality in [85, 60, 30] {
        if (1..=MAX_IMAGE_BYTES).contains(&encoded.len()) {
            break;
        }
        encoded.clear();
        JpegEncoder::new_with_quality(&mut encoded, quality).encode_image(&on_white(&image))?;
    }
    Ok(encoded)
}

/// JPEG has no transparency, and dark text on none would vanish on black.
fn on_white(image: &DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.to_rgb8();
    }
    let image = image.to_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|part| (255 - (255 - part) * alpha / 255) as u8))
    })
}
