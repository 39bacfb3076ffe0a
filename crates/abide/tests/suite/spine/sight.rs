//! Which images a model is shown.

use kernel::media::Image;
use serde_json::{Value, json};
use testkit::media::{images, png};
use testkit::{Home, Server, model};

use crate::home;

fn url(side: u32) -> String {
    Image::from_bytes(&png(side, side)).unwrap().url()
}

fn printing(text: &str) -> String {
    format!("exec {}\n", json!({ "command": format!("printf %s '{text}'") }))
}

/// Has a new conversation store images of these sizes. Returns it, and the line that mentions each.
fn stored(home: &Home, sides: impl Iterator<Item = u32>) -> (String, Vec<String>) {
    let answer = home.ask(&sides.map(|side| printing(&url(side))).collect::<String>());
    let rounds = home.rounds(answer["run"].clone());
    let mention = |call: &Value| format!("[image {}]", call["output_at"].as_str().unwrap());
    let mentions = rounds["turns"][0]["calls"].as_array().unwrap().iter().map(mention).collect();
    (answer["conversation"].as_str().unwrap().into(), mentions)
}

/// Obeys the first message of a conversation, and a later one that calls a tool.
fn patient() -> Server {
    model::serve(|request| match model::last_text(request).starts_with("exec ") {
        true => model::obey(request),
        false => model::say("Seen."),
    })
}

fn shown(model: &Server) -> Vec<String> {
    images(model.requests().last().unwrap())
}

#[test]
fn a_mention_shows_an_image_only_in_the_conversation_that_holds_it() {
    let model = patient();
    let home = home(&model);
    home.ok(&["model", "vision", "scripted", "on"]);
    let (conversation, mentions) = stored(&home, 1..=2);
    let say = |text: &str| home.run(&["ask", text, "--conversation", &conversation, "--json"]).json();

    say(&format!("Look\n{0}\n{0}\n[image cas:0]", mentions[0]));
    let answer = say(&printing(&mentions[1]));

    assert_eq!(shown(&model), [url(1), url(2)]);
    let sent = model.requests().pop().unwrap().text();
    home.ok(&["model", "vision", "scripted", "off"]);
    let turn = &home.rounds(answer["run"].clone())["turns"][1];
    assert_eq!(home.ok(&["view", "prompt", turn["operation"].as_str().unwrap()]), sent);

    home.ok(&["model", "vision", "scripted", "on"]);
    assert_eq!(home.ask(&mentions[0])["reply"], "Seen.");
    assert!(shown(&model).is_empty());
}

#[test]
fn a_model_that_cannot_see_says_so_and_the_conversation_goes_on() {
    let model = patient();
    let home = home(&model);
    let (conversation, mentions) = stored(&home, 1..=1);
    let before = model.requests().len();

    let error = home.fails(&["ask", &mentions[0], "--conversation", &conversation]);

    assert!(error.contains("scripted cannot see images"), "{error}");
    assert_eq!(model.requests().len(), before);
    assert_eq!(home.ok(&["ask", &printing(&mentions[0]), "--conversation", &conversation]), "Seen.");
    assert_eq!(model.requests().pop().unwrap().text().matches("An image is not shown").count(), 2);
}

#[test]
fn past_twenty_images_the_oldest_become_notes_and_the_prefix_then_holds() {
    let model = patient();
    let home = home(&model);
    home.ok(&["model", "vision", "scripted", "on"]);
    let (conversation, mentions) = stored(&home, 1..=22);
    let show = |range: std::ops::Range<usize>| {
        home.ok(&["ask", &mentions[range].join("\n"), "--conversation", &conversation]);
        shown(&model)
    };

    assert_eq!(show(0..20), (1..=20).map(url).collect::<Vec<_>>());
    assert_eq!(show(20..21), (12..=21).map(url).collect::<Vec<_>>());
    assert_eq!(show(21..22), (12..=22).map(url).collect::<Vec<_>>());
    assert!(model.requests().pop().unwrap().text().contains("[11 images are not shown"));
}
