//! Speech to text and text to speech, in OpenAI's format. As with any model call, each is one attempt,
//! and dropping the future cancels it.

use kernel::media::{Audio, AudioFormat};
use kernel::model::{AttemptFailure, Endpoint, Sound, Usage};
use kernel::{Code, Failure};
use reqwest::multipart::{Form, Part};
use secrecy::SecretString;
use serde_json::{Value, json};

use crate::client::{accepted, bytes, whole};
use crate::failures::Attempt;
use crate::{Client, Gauge, prices};

#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    /// Empty if nothing was said.
    pub text: String,
    /// Absent unless the vendor counts tokens. Some count seconds, and most servers nothing.
    pub usage: Option<Usage>,
    pub raw_usage: Option<Value>,
}

pub struct Speech<'a> {
    /// OpenAI takes 4,096 characters.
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
        audio: Audio,
        gauge: &Gauge,
    ) -> Result<Transcript, AttemptFailure> {
        let (ms, Audio { format, bytes }) = (audio.duration_ms(), audio);
        let attempt = Attempt::new(endpoint, url, key)?;
        // OpenAI tells the format by the name's ending.
        let file = Part::bytes(bytes).file_name(format!("audio.{}", kernel::name_of(&format)));
        let file = file.mime_str(format.media_type()).expect("a format has a valid media type");
        let form = Form::new().text("model", endpoint.model.clone()).part("file", file);
        let response =
            accepted(&attempt, self.post(&attempt, "audio/transcriptions")?.multipart(form)).await?;
        let answer = attempt.parse(&whole(&attempt, response).await?)?;
        let text = answer["text"].as_str().ok_or_else(|| attempt.broken("it holds no transcript"))?;
        let counted = &answer["usage"];
        let usage = counted["input_tokens"].as_u64().zip(counted["output_tokens"].as_u64());
        let ms = counted["seconds"].as_f64().map_or(ms, |seconds| (seconds.clamp(0.0, 1e6) * 1000.0) as u64);
        gauge.note(|meter| {
            (meter.sound, meter.billed) = (Some(Sound { ms, characters: 0 }), prices::stated(counted))
        });
        Ok(Transcript {
            text: text.trim().into(),
            usage: usage.map(|(input, output)| Usage { input, output, ..Usage::default() }),
            raw_usage: Some(counted.clone()).filter(|counted| !counted.is_null()),
        })
    }

    /// `on` gets the audio as it comes. Some servers ignore the format that is asked for.
    pub async fn speak(
        &self,
        endpoint: &Endpoint,
        url: &str,
        key: Option<&SecretString>,
        speech: &Speech<'_>,
        gauge: &Gauge,
        on: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result<Audio, AttemptFailure> {
        let attempt = Attempt::new(endpoint, url, key)?;
        let request =
            self.post(&attempt, "audio/speech")?.json(&speech.body(endpoint).map_err(AttemptFailure::free)?);
        let mut given = 0;
        let mut pass_on = |so_far: &[u8]| {
            if AudioFormat::of(so_far).is_ok() {
                on(&so_far[std::mem::replace(&mut given, so_far.len())..]);
            }
        };
        let bytes = bytes(&attempt, accepted(&attempt, request).await?, &mut pass_on).await?;
        let Ok(format) = AudioFormat::of(&bytes) else {
            // An error may come with a success status.
            let reported = attempt.parse(&String::from_utf8_lossy(&bytes)).err();
            let reported = reported.filter(|it| it.failure.code != Code::ModelBroken);
            return Err(reported.unwrap_or_else(|| attempt.broken("it is not audio")));
        };
        let audio = Audio { format, bytes };
        let sound = Sound { ms: audio.duration_ms(), characters: speech.text.chars().count() as u64 };
        gauge.note(|meter| meter.sound = Some(sound));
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
        Ok(
            json!({ "model": endpoint.model, "input": self.text, "voice": self.voice, "response_format": format }),
        )
    }
}
