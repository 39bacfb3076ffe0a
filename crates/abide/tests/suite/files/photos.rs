//! Images that are too large, or on their side.

use kernel::media::Image;
use testkit::{media, model};

use super::*;

/// 2,400 by 24 pixels, with an EXIF note to turn it.
const SIDEWAYS: &[u8] = include_bytes!("samples/sideways.jpg");

#[test]
fn a_photo_is_turned_upright_and_scaled_however_it_comes_in() {
    let site = Site::with(model::serve(|request| match media::images(request).is_empty() {
        true => model::obey(request),
        false => model::say("Seen."),
    }));
    site.ok(&["model", "vision", "scripted", "on"]);
    // Phones put a short video after the image. This makes it larger than a frame of the wire.
    let path = site.lay("photo.jpg", [SIDEWAYS, &vec![0; 9 << 20]].concat());
    let base64 = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, SIDEWAYS);
    let say = json!({ "say": { "text": "Look", "images": [base64] } });

    site.read_path("photo.jpg");
    site.ok(&["ask", "Look", "--image", &path]);
    site.pipe(&["chat"], &format!("/image {path}\nLook\n"));
    site.reply_of(&text(&site.run(&["command", &say.to_string()]).json()["started"]["run"]));

    let shown = site.model.requests().iter().flat_map(media::images).collect::<Vec<_>>();
    let sizes = shown.iter().map(|url| Image::from_url(url).unwrap().picture).map(|it| (it.width, it.height));
    assert_eq!(sizes.collect::<Vec<_>>(), [(20, 2000); 4]);
}
