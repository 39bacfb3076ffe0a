//! Speech to text and text to speech, in OpenAI's format. As with any model call, each is one attempt,
//! and dropping the future cancels it.

use kernel::media::{AudioFormat, MAX_AUDIO_BYTES};
use kernel::model::{AttemptFailure, Endpoint, Usage};
use kernel::{Code, Failure};
use reqwest::multipart::{Form, Part};
use secrecy::SecretString;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::client::{MAX_REPLY, accepted, parse, patiently};
use crate::failures::Attempt;
use crate::{Client, http};

pub const MAX_SPEECH_CHARS: usize = 4096;
/// Enough of a file's start to tell its format.
const SIGNATURE_BYTES: usize = 12;

#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    /// Empty if nothing was said.
    pub text: String,
    /// Absent unless the vendor counts tokens. Some count seconds, and most servers nothing.
    pub usage: Option<Usage>,
    pub raw_usage: Option<Value>,
}

pub struct Speech<'a> {
    pub text: &'a str,
    /// The vendor's name for a voice, such as `alloy`.
    pub voice: &'a str,
    /// MP3, Ogg (with Opus), WAV or FLAC.
    pub format: AudioFormat,
}

impl Client {
    pub async fn transcribe(
        &self,
        endpoint: &Endpoint,
        url: &str,
        key: Option<&SecretString>,
        audio: Vec<u8>,
    ) -> Result<Transcript, AttemptFailure> {
        if audio.len() > MAX_AUDIO_BYTES {
            return Err(unsent(Failure::new(
                Code::TooLarge,
                "A recording may hold 25 MB. Send a shorter one.",
            )));
        }
        let (attempt, format) = (Attempt::new(endpoint, url, key)?, AudioFormat::of(&audio).map_err(unsent)?);
        // OpenAI tells the format by the name's ending.
        let file = Part::bytes(audio).file_name(format!("audio.{}", kernel::name_of(&format)));
        let file = file.mime_str(format.media_type()).expect("a format has a valid media type");
        let form = Form::new().text("model", endpoint.model.clone()).part("file", file);
        let response =
            accepted(&attempt, self.post(&attempt, "audio/transcriptions")?.multipart(form)).await?;
        let mut body = String::new();
        let read = patiently(http::body(response, MAX_REPLY).read_to_string(&mut body)).await;
        read.map_err(|error| attempt.interrupted(&error))?;
        let answer = parse(&attempt, &body)?;
        let text = answer["text"].as_str().ok_or_else(|| attempt.broken("it holds no transcript"))?;
        let counted = &answer["usage"];
        let usage = counted["input_tokens"].as_u64().zip(counted["output_tokens"].as_u64());
        Ok(Transcript {
            text: text.trim().into(),
            usage: usage.map(|(input, output)| Usage { input, output, ..Usage::default() }),
            raw_usage: Some(counted.clone()).filter(|counted| !counted.is_null()),
        })
    }

    /// Gives `on` each piece as it arrives, and returns them all. Some servers ignore the format that is
    /// asked for: [`AudioFormat::of`] the first piece is the real one.
    pub async fn speak(
        &self,
        endpoint: &Endpoint,
        url: &str,
        key: Option<&SecretString>,
        speech: &Speech<'_>,
        on: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result<Vec<u8>, AttemptFailure> {
        let attempt = Attempt::new(endpoint, url, key)?;
        let request = self.post(&attempt, "audio/speech")?.json(&speech.body(endpoint).map_err(unsent)?);
        let mut body = http::body(accepted(&attempt, request).await?, MAX_REPLY);
        let (mut audio, mut given) = (Vec::new(), 0);
        while patiently(body.read_buf(&mut audio)).await.map_err(|error| attempt.interrupted(&error))? > 0 {
            // An error that comes with a success status must not be played.
            if audio.len() >= SIGNATURE_BYTES && AudioFormat::of(&audio).is_ok() {
                on(&audio[given..]);
                given = audio.len();
            }
            audio.reserve(16 << 10);
        }
        if given == 0 {
            let reported = parse(&attempt, &String::from_utf8_lossy(&audio)).err();
            let reported = reported.filter(|it| it.failure.code != Code::ModelBroken);
            return Err(reported.unwrap_or_else(|| attempt.broken("it is not audio")));
        }
        Ok(audio)
    }
}

impl Speech<'_> {
    fn body(&self, endpoint: &Endpoint) -> Result<Value, Failure> {
        let format = match self.format {
            AudioFormat::Mp3 => "mp3",
            AudioFormat::Ogg => "opus",
            AudioFormat::Wav => "wav",
            AudioFormat::Flac => "flac",
            AudioFormat::M4a | AudioFormat::Webm => {
                kernel::fail!(NotSupported, "Speech comes as MP3, Ogg, WAV or FLAC.")
            }
        };
        let input = self.text.trim();
        match input.chars().count() {
            0 => kernel::fail!(Invalid, "There is nothing to say."),
            1..=MAX_SPEECH_CHARS => {}
            _ => kernel::fail!(TooLarge, "At most {MAX_SPEECH_CHARS} characters can be spoken at once."),
        }
        Ok(json!({ "model": endpoint.model, "input": input, "voice": self.voice, "response_format": format }))
    }
}

fn unsent(failure: Failure) -> AttemptFailure {
    AttemptFailure { failure, retry_after_ms: None, rejected: true }
}
