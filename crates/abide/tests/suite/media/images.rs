//! Images in a person's message.

use kernel::media::Image;

use super::*;

fn url(png: &[u8]) -> String {
    Image::from_bytes(png).unwrap().url()
}

#[test]
fn an_image_reaches_the_model_through_each_adapter() {
    let message = json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "A cat." }] });
    let replies = [
        ("openai-chat", model::say("A cat.")),
        ("anthropic", model::anthropic(&[json!({ "type": "text", "text": "A cat." })])),
        ("openai-responses", model::responses(&[message])),
    ];
    for (api, reply) in replies {
        let (model, png) = (model::script([reply]), media::png(640, 480));
        let home = crate::bare_home().with_model(api, &model);
        home.ok(&["model", "vision", "scripted", "on"]);

        assert_eq!(home.ok(&["ask", "What is it?", "--image", &saved(&home, "CAT.JPG", &png)]), "A cat.");

        assert_eq!(media::images(&model.request(0)), [url(&png)], "{api}");
    }
}

#[test]
fn the_chat_attaches_an_image_to_the_next_message_and_the_host_serves_it() {
    let (site, png) = (Site::with(model::serve(|_| model::say("Seen."))), media::png(3, 2));
    site.ok(&["model", "vision", "scripted", "on"]);

    site.pipe(&["chat"], &format!("/image '{}'\nLook\nAnd now\n", saved(&site, "a b.png", &png)));

    assert_eq!([0, 1].map(|number| media::images(&site.model.request(number)).len()), [1, 1]);
    let stored = &site.lines("image_stored")[0];
    assert_eq!(
        asset(&site, &text(&stored["image"])),
        ("image/png".into(), String::from_utf8_lossy(&png).into())
    );
}

#[test]
fn what_is_no_image_or_cannot_be_seen_gives_a_clear_error() {
    let site = Site::new();

    assert_has(
        &site.fails(&["ask", "--image", &saved(&site, "a.png", b"<svg/>")]),
        "a.png: That is not a PNG",
    );
    assert_has(
        &site.fails(&["ask", "--image", &saved(&site, "b.png", &media::png(9000, 1))]),
        "cannot be scaled",
    );
    assert_has(
        &site.fails(&["ask", "--image", &saved(&site, "c.png", &media::png(1, 1))]),
        "scripted cannot see images",
    );

    assert!(site.model.requests().is_empty());
}

#[test]
fn reading_an_image_in_the_workspace_shows_it() {
    let (model, png) =
        (model::script([model::call("read", json!({ "path": "a" })), model::say("Seen.")]), media::png(3, 2));
    let home = crate::home(&model);
    home.ok(&["model", "vision", "scripted", "on"]);
    std::fs::write(home.workspace.join("a"), &png).unwrap();

    home.ask("Look at a");

    assert_eq!(media::images(&model.request(1)), [url(&png)]);
}
