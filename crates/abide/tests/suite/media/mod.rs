//! Images, voice and web search.

mod images;
pub mod making;
mod materials;
mod search;
mod voice;

use serde_json::{Value, json};
use testkit::{Gate, Home, Response, Server, media, model};

use crate::site::*;

/// Chooses one server's models for transcripts and for speech.
pub fn give_voice(home: &Home, audio: &Server) {
    let url = format!("{}/v1", audio.origin);
    for (name, setting) in [("ears", "model.transcription"), ("mouth", "model.speech")] {
        home.ok(&["model", "add", name, "--api", "openai-chat", "--url", &url, "--model", name]);
        home.ok(&["config", "set", setting, name]);
    }
}

pub fn audio_server() -> Server {
    Server::new(|request| media::answer(request).unwrap())
}

fn saved(home: &Home, name: &str, bytes: &[u8]) -> String {
    let path = home.scratch.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().into()
}

/// The type and the body that a browser is given.
fn asset(site: &Site, locator: &str) -> (String, String) {
    let bearer = format!("Bearer {}", site.host.token);
    let url = site.host.url(&format!("/asset/{locator}"));
    let (_, headers, body) = testkit::http::call("GET", &url, &[("authorization", &bearer)], "");
    (headers["content-type"].clone(), body)
}
