//! Images and recordings as materials.

use super::*;

fn found(site: &Site, words: &str) -> Value {
    site.json(&["memory", "search", words, "--in", "materials"])["hits"][0]["text"].clone()
}

#[test]
fn an_image_is_found_by_its_description_and_goes_to_a_model_only_when_it_is_read() {
    let site = Site::with(model::serve(|_| model::say("A receipt for two ferns.")));
    let id = site.ok(&["material", "add", &saved(&site, "scan.PNG", &media::pixel()), "--unread"]);
    assert_has(&site.fails(&["material", "read", &id]), "a model that takes images");
    site.ok(&["model", "vision", "scripted", "on"]);
    assert_eq!(site.model.count(), 0);

    for _ in 0..2 {
        site.ok(&["material", "read", &id]);
    }

    assert_eq!(found(&site, "ferns"), "[A model's description of an image] A receipt for two ferns.");
    assert_eq!((site.model.count(), media::images(&site.model.request(0)).len()), (1, 1));
    assert_eq!(site.json(&["material", "list"])["materials"][0]["media"], "image");
    site.ok(&["forget", &id]);
    let store = rusqlite::Connection::open(site.path.join("abide.db")).unwrap();
    let left = "SELECT count(*) FROM content WHERE text LIKE 'data:image%' OR text LIKE '%two ferns%'";
    assert_eq!(store.query_row(left, [], |row| row.get::<_, i64>(0)), Ok(0));
}

#[test]
fn a_recording_is_found_by_its_transcript_and_a_new_one_makes_a_revision() {
    let (site, audio) = (Site::new(), audio_server());
    give_voice(&site, &audio);
    let id = site.ok(&[
        "material",
        "add",
        &saved(&site, "memo.wav", &media::recording("wav", "Call the plumber.")),
    ]);
    assert_eq!(found(&site, "plumber"), "[A transcript, which may be misheard] Call the plumber.");

    saved(&site, "memo.wav", &media::recording("wav", "Call the roofer."));
    site.ok(&["material", "read", &id]);

    assert_eq!(found(&site, "plumber"), Value::Null);
    assert_has(&site.reply(&call("material", json!({ "id": id }))), "Call the roofer.");
}
