use abide_models::{Client, Speech, Transcript};
use kernel::Code;
use kernel::media::{Audio, AudioFormat};
use kernel::model::{Api, AttemptFailure, Usage};
use serde_json::json;
use testkit::media::{self, recording};
use testkit::{Response, Server, model};

use crate::vendor::{KEY, endpoint};

fn faithful() -> Server {
    Server::new(|request| media::answer(request).unwrap())
}

fn answering(response: Response) -> Server {
    Server::new(move |_| response.clone())
}

async fn transcribe(server: &Server, audio: Vec<u8>) -> Result<Transcript, AttemptFailure> {
    let url = format!("{}/v1", server.origin);
    Client::new()
        .transcribe(
            &endpoint(Api::OpenaiChat),
            &url,
            Some(&KEY.into()),
            Audio::from_bytes(audio).unwrap(),
            &Default::default(),
        )
        .await
}

async fn speak(server: &Server, text: &str) -> Result<Audio, AttemptFailure> {
    let speech = Speech { text, voice: "alloy", format: AudioFormat::Ogg };
    Client::new()
        .speak(
            &endpoint(Api::OpenaiChat),
            &server.origin,
            Some(&KEY.into()),
            &speech,
            &Default::default(),
            &mut |_| (),
        )
        .await
}

#[tokio::test]
async fn a_recording_in_any_format_becomes_a_transcript() {
    let server = faithful();
    for format in ["mp3", "opus", "wav", "flac", "webm", "m4a"] {
        let transcript = transcribe(&server, recording(format, "Buy tea.")).await.unwrap();
        let raw_usage = Some(json!({ "type": "duration", "seconds": 1 }));
        assert_eq!(transcript, Transcript { text: "Buy tea.".into(), usage: None, raw_usage });
    }
    let request = server.request(0);
    assert_eq!(request.path, "/v1/audio/transcriptions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));

    let counted = json!({ "text": "", "usage": { "input_tokens": 14, "output_tokens": 2 } });
    let transcript =
        transcribe(&answering(Response::json(200, &counted)), recording("wav", "")).await.unwrap();
    assert_eq!(transcript.usage, Some(Usage { input: 14, output: 2, ..Usage::default() }));
}

#[tokio::test]
async fn failures_have_the_classes_of_model_calls() {
    let late = json!({ "error": { "message": "slow down", "code": 429 } });
    for (response, code, wait) in [
        (model::error(401, &format!("bad key {KEY}")), Code::ModelKey, None),
        (model::error(404, "none"), Code::ModelUnknown, None),
        (model::error(429, "busy").header("retry-after", "2"), Code::ModelBusy, Some(2000)),
        (Response::json(200, &late), Code::ModelBusy, None),
        (Response::new(200, "text/html").send("<html>Sign in first</html>"), Code::ModelBroken, None),
        (Response::json(200, &json!({})), Code::ModelBroken, None),
        (Response::new(200, "audio/ogg").send("Ogg").cut(), Code::ModelBroken, None),
    ] {
        let server = answering(response);
        let heard = transcribe(&server, recording("wav", "hi")).await.unwrap_err();
        let spoken = speak(&server, "hi").await.unwrap_err();
        for attempt in [heard, spoken] {
            assert_eq!((attempt.failure.code, attempt.retry_after_ms), (code, wait), "{attempt:?}");
            assert!(!attempt.failure.message.contains(KEY));
        }
    }
}
