//! Transcripts and speech.

use super::*;

fn speaking(site: &Site, words: &str) -> String {
    text(&site.host.socket().command(&json!({ "speak": { "text": words } }))["started"]["run"])
}

fn words_of(site: &Site, turn: &Value) -> String {
    let said = text(&turn["said"]);
    let (media_type, bytes) = asset(site, said.strip_prefix("[audio ").unwrap().trim_end_matches(']'));
    assert_eq!(media_type, "audio/mpeg");
    media::heard(bytes.as_bytes()).unwrap().1
}

#[test]
fn a_recording_becomes_a_message_that_names_its_source_and_is_charged() {
    let (site, audio) = (Site::new(), audio_server());
    let recording = media::recording("wav", "Buy tea.");
    let file = saved(&site, "note.wav", &recording);
    assert_has(&site.fails(&["ask", "--audio", &file]), "abide config set model.transcription");
    give_voice(&site, &audio);

    let reply = site.ok(&["ask", "--audio", &file]);

    let source = reply.strip_prefix("Buy tea.\n[transcript of ").unwrap().trim_end_matches(']');
    assert_eq!(asset(&site, source), ("audio/wav".into(), String::from_utf8_lossy(&recording).into()));
    assert_eq!(site.status()["today"]["calls"], 2);
    assert_has(
        &site.fails(&["ask", "--audio", &saved(&site, "a.wav", &media::recording("wav", ""))]),
        "No words",
    );
    assert_has(&site.fails(&["ask", "--audio", &saved(&site, "b.wav", b"text")]), "That is not FLAC");
    site.set("budget.day.calls", "3");
    assert_has(&site.fails(&["ask", "--audio", &file]), "budget.day.calls");
    assert_eq!(audio.requests().len(), 2);
}

#[test]
fn a_long_text_is_spoken_in_order_in_pieces_that_end_with_a_sentence() {
    let (site, audio) = (Site::new(), audio_server());
    give_voice(&site, &audio);
    site.set("model.voice", "nova");
    let words = "One more sentence. ".repeat(70) + &"长".repeat(1500);

    let rounds = site.host.socket().ended(&speaking(&site, &words));

    let pieces: Vec<String> =
        rounds["turns"].as_array().unwrap().iter().map(|turn| words_of(&site, turn)).collect();
    assert_eq!(
        pieces.iter().map(|piece| piece.chars().count()).collect::<Vec<_>>(),
        [189, 987, 151, 1000, 500]
    );
    assert_eq!(pieces.concat().replace(' ', ""), words.replace(' ', ""));
    assert_eq!(audio.request(0).json()["voice"], "nova");
}

#[test]
fn a_stop_keeps_what_was_played_and_no_late_piece_enters_the_next_speech() {
    let (site, hung_up) = (Site::new(), Gate::default());
    let late = Response::new(200, "audio/mpeg").send(media::recording("mp3", "Late")).hang(&hung_up);
    let audio = Server::new(
        move |request| if request.number == 1 { late.clone() } else { media::answer(request).unwrap() },
    );
    give_voice(&site, &audio);
    let first = speaking(&site, &"One more sentence. ".repeat(200));
    audio.request(1);
    let played = |turn: usize| {
        let operation = site.rounds(&*first)["turns"][turn]["operation"].take();
        site.host
            .socket()
            .command(&json!({ "played": { "operation": operation, "ms": 1200, "whole": false } }))
    };

    assert_eq!(played(0), "done");
    assert_eq!(site.rounds(&*first)["closing"], Value::Null, "stopping playback cancels no call");
    site.ok(&["stop", &first]);
    hung_up.wait();
    let next = site.host.socket().ended(&speaking(&site, "Next."));

    let turns = site.rounds(&*first)["turns"].take();
    assert_eq!(turns[0]["notes"][0]["played"]["ms"], 1200);
    assert!(words_of(&site, &turns[0]).starts_with("One more"));
    assert_eq!(
        (&turns[1]["said"], &played(1)),
        (&Value::Null, &json!("done")),
        "its start may have been played"
    );
    assert_eq!((words_of(&site, &next["turns"][0]), audio.requests().len()), ("Next.".into(), 3));
}

#[test]
fn speech_reaches_a_client_in_order_before_its_piece_is_whole() {
    use base64::Engine;
    let (site, gates) = (Site::new(), [Gate::default(), Gate::default()]);
    let slow = Response::new(200, "audio/mpeg")
        .send(media::recording("mp3", "One"))
        .wait(&gates[0])
        .send(" two")
        .wait(&gates[1]);
    let audio = Server::new(move |_| slow.clone());
    give_voice(&site, &audio);
    let (run, mut socket, mut heard) = (speaking(&site, "One two"), site.host.socket(), Vec::new());
    socket.send(&json!({ "watch": { "run": run, "after": 0 } }));

    for (words, gate) in ["One", "One two"].into_iter().zip(&gates) {
        while heard != media::recording("mp3", words) {
            let draft = socket.push()["draft"].take();
            heard.extend(
                base64::engine::general_purpose::STANDARD
                    .decode(draft["audio"].as_str().unwrap_or_default())
                    .unwrap(),
            );
        }
        assert_eq!(site.rounds(&*run)["turns"][0]["said"], Value::Null);
        gate.open();
    }

    assert_eq!(words_of(&site, &site.host.socket().ended(&run)["turns"][0]), "One two");
}
