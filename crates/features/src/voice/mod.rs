//! Transcripts and speech. Each is a run of its own, whose model calls are admitted, charged and stopped like
//! any other. So a piece that comes late belongs to no later reply.

use engine::flow::admit;
use engine::flow::hooks::{Answered, Calling, Replied, RunEnding};
use engine::flow::lifecycle::Start;
use engine::policy::candidates::AUDIO_MS_A_TOKEN;
use engine::prelude::*;
use engine::state::conversations::{Conversation, standing};
use engine::state::operations::{ModelPlan, State};
use engine::state::settings::definitions::{MIND, Setting};
use engine::{Job, ModelInput};
use kernel::executor::Route;
use kernel::media::{Audio, AudioFormat};
use kernel::model::{Part, said};
use kernel::program::{Block, ModelCall, Outcome, Work};
use kernel::run::Purpose;
use kernel::text::pieces;
use wire::Answer;

use crate::chats::inbound::{self, Sender};
use crate::chats::{self, Sending, VoiceNote, outbound};

engine::settings! {
    pub MODEL_TRANSCRIPTION: Option<String> = preference("model.transcription", ValueKind::Model, "null", MIND, "The model that turns recordings into text.").titled(SettingGroup::Voice, "Model that listens");
    pub MODEL_SPEECH: Option<String> = preference("model.speech", ValueKind::Model, "null", MIND, "The model that speaks replies.").titled(SettingGroup::Voice, "Model that speaks");
    pub MODEL_VOICE: String = preference("model.voice", ValueKind::Name, r#""alloy""#, MIND, "The speech model's name for the voice to use.").titled(SettingGroup::Voice, "Voice");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(VoiceNote, |cx, agent, audio, sender| transcribe(cx, Some(&agent.0), audio, Some(sender)));
    registry.on(Sending, answer_in_kind);
    registry.on(RunEnding, |cx, run, _| cx.run("DELETE FROM spoken_to WHERE run = ?1", (&run.id,)).map(drop));
    registry.on(Calling, |cx, run, plan, call| {
        if let (Job::Model(job), true) = (&mut call.job, plan.purpose.is_audio()) {
            job.input = input(cx, run, plan)?;
        }
        Ok(())
    });
    registry.on(Replied, |cx, run, plan, parts, wanted| {
        if plan.purpose == Purpose::Speech {
            *parts = if wanted { vec![keep_speech(cx, run, &said(parts))?] } else { Vec::new() };
        }
        Ok(())
    });
    registry.on(Answered, |cx, run, operation, outcome| match (&operation.plan, outcome) {
        (Plan::Model(plan), Outcome::Reply { text, .. }) if plan.purpose.is_audio() => {
            returned(cx, run, plan, text).map(|()| true)
        }
        _ => Ok(false),
    });
}

const MAX_SPOKEN_CHARS: usize = 16_000;
/// The first piece is short, so that playback begins soon. A chat gets few, long notes.
const FIRST_PIECE_CHARS: usize = 200;
const PIECE_CHARS: usize = 1000;
const NOTE_CHARS: usize = 4000;

/// With a `sender`, the transcript goes on as a message of that chat.
pub fn transcribe(cx: &Cx, agent: Option<&str>, audio: &Audio, sender: Option<Sender>) -> Result<Answer> {
    let (conversation, model) = prepare(cx, agent, &MODEL_TRANSCRIPTION, sender.map(|it| it.route))?;
    standing::admit_guest(cx, &conversation.id, sender.and_then(|it| it.person))?;
    let source = cx.put(&conversation.id, &audio.url())?;
    let tokens = (audio.duration_ms() / AUDIO_MS_A_TOKEN).min(1 << 24) as usize + 100;
    start(cx, &conversation, "Transcribe a recording", [call(Purpose::Transcript, &model, source.0, tokens)])
}

/// With a `route`, each piece is sent to that chat.
pub fn speak(cx: &Cx, agent: Option<&str>, text: &str, route: Option<&Route>) -> Result<Answer> {
    if !(1..=MAX_SPOKEN_CHARS).contains(&text.trim().chars().count()) {
        fail!(Invalid, "Speech is made of 1 to {MAX_SPOKEN_CHARS} characters at once.");
    }
    let (conversation, model) = prepare(cx, agent, &MODEL_SPEECH, route)?;
    let sizes = if route.is_some() { (NOTE_CHARS, NOTE_CHARS) } else { (FIRST_PIECE_CHARS, PIECE_CHARS) };
    let spoken = |piece: &str| call(Purpose::Speech, &model, piece.into(), piece.len() * 3 / 2);
    start(cx, &conversation, &format!("Speak: {}", text.trim()), pieces(text, sizes).map(spoken))
}

/// A voice note is answered by one, besides the text, if there is a model to speak it.
fn answer_in_kind(cx: &Cx, run: &Run, route: &Route, said: &str) -> Result<()> {
    let speaks = Settings::load(cx)?.get(&MODEL_SPEECH, &run.scopes()).is_some();
    if speaks && cx.exists("SELECT 1 FROM spoken_to WHERE run = ?1", (&run.id,))? {
        // What is too long to speak has arrived as text all the same.
        let _ = refusable(speak(cx, Some(&run.address), said, Some(route)))?;
    }
    Ok(())
}

fn prepare(
    cx: &Cx,
    agent: Option<&str>,
    setting: &Setting<Option<String>>,
    route: Option<&Route>,
) -> Result<(Conversation, String)> {
    let mind = minds::at(cx, agent)?;
    let Some(model) = Settings::load(cx)?.get(setting, &mind.scopes()) else {
        fail!(
            NotFound => Remedy::ChangeSetting { key: setting.0.key.into(), value: None }, "No model is chosen for that. Add one, and choose it as {}.", setting.0.key
        );
    };
    let conversation = conversations::create_with(cx, &mind)?;
    route.map(|route| inbound::attach(cx, &conversation.id, route, false)).transpose()?;
    Ok((conversation, model))
}

fn call(purpose: Purpose, model: &str, input: String, tokens: usize) -> Work {
    let (model, max_output) = (Some(model.into()), Some(tokens as u32));
    Work::Model(ModelCall {
        blocks: vec![Block::Text(input)],
        purpose,
        model,
        max_output,
        ..ModelCall::default()
    })
}

fn start(
    cx: &Cx,
    conversation: &Conversation,
    task: &str,
    calls: impl IntoIterator<Item = Work>,
) -> Result<Answer> {
    let start = Start { direct: true, ..Start::of(conversation, cx.put(&conversation.id, task)?) };
    let admit = |run: &Run| calls.into_iter().try_for_each(|call| admit::admit_direct(cx, run, &call));
    Ok(requests::started(lifecycle::start(cx, start, admit)?, false))
}

/// What a model call is given.
fn input(cx: &Cx, run: &Run, plan: &ModelPlan) -> Result<ModelInput> {
    Ok(match (plan.purpose, &plan.prompt.blocks[..]) {
        (Purpose::Transcript, [Block::Text(source)]) => ModelInput::Recording(Locator(cx.text(source)?)),
        (Purpose::Speech, [Block::Text(text)]) => ModelInput::Speech {
            text: cx.text(text)?,
            voice: Settings::load(cx)?.get(&MODEL_VOICE, &run.scopes()),
            // Chats show Opus as a voice note, and every browser plays MP3.
            format: chats::route_of(cx, &run.conversation)?.map_or(AudioFormat::Mp3, |_| AudioFormat::Ogg),
        },
        _ => ModelInput::Prompt(plan.prompt.clone()),
    })
}

/// A worker gives speech as a `data:` URL. The reply that is filed names it. After a stop, none is kept to be played.
fn keep_speech(cx: &Cx, run: &Run, url: &str) -> Result<Part> {
    let audio = cx.put(&run.conversation, url)?;
    if let Some(route) = chats::route_of(cx, &run.conversation)? {
        outbound::deliver_speech(cx, run, route, &audio)?;
    }
    Ok(Part::Text { text: format!("[audio {audio}]"), opaque: None })
}

/// Called when a transcript or a piece of speech has come.
fn returned(cx: &Cx, run: &Run, plan: &ModelPlan, said: &str) -> Result<()> {
    let route = chats::route_of(cx, &run.conversation)?;
    if let ModelInput::Recording(source) = input(cx, run, plan)? {
        if said.is_empty() {
            return lifecycle::end(
                cx,
                run,
                Completion::Failed,
                Some("No words were heard in that recording."),
            );
        }
        let transcript = format!("{said}\n{}", kernel::media::transcript_of(&source));
        let passed_on = match &route {
            Some(route) => refusable(cx.atomically(|| {
                match inbound::say(cx, Sender { route, person: run.guests.first() }, &transcript, &[])? {
                    Answer::Started { conversation, run: answering, .. } => {
 cx.run("INSERT INTO spoken_to SELECT id FROM runs WHERE id = ?1 AND phase <> 'ended' ON CONFLICT DO NOTHING", (answering,))?;
                        marks::pass_on(cx, run, &conversation)
                    }
                    _ => Ok(()),
                }
            })?)?,
            None => Ok(lifecycle::output(cx, run, &transcript)?),
        };
        if let Err(failure) = passed_on {
            return lifecycle::end_by(cx, run, Completion::Failed, &failure);
        }
    }
    lifecycle::end_if_idle(cx, run)
}

pub fn played(cx: &Cx, id: &OperationId, ms: u32, whole: bool) -> Result<()> {
    let piece = operations::get(cx, id)?;
    // A piece is streamed, so its start may have been played although it never came whole.
    let is_speech = matches!(piece.plan, Plan::Model(ModelPlan { purpose: Purpose::Speech, .. }));
    if !is_speech || piece.attempts == 0 || (whole && piece.state != State::Succeeded) {
        fail!(Invalid, "{id} has not given that much speech, so it cannot have been played.");
    }
    cx.append(piece.place(Who::Person), &Record::SpeechPlayed { operation: id.clone(), ms, whole }).map(drop)
}
