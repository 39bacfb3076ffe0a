//! One attempt at a model call.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use engine::flow::charges::METER_MS;
use engine::flow::retries;
use engine::state::conversations::prompt::{self, Entries};
use engine::{ModelInput, ModelJob};
use kernel::failure::Origin;
use kernel::media::{Audio, Image};
use kernel::model::{AttemptFailure, Content, Cure, Endpoint, Entry, Part, Reply, Request, Stop};
use kernel::record::Prompt;
use kernel::{Code, ConversationId, Failure, Locator, OperationId};
use models::local::Step;
use models::{Delta, Encoded, Gauge, Speech, Transcript};
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::drafts::{Drafting, Strand};
use crate::{Result, Runtime, bug, lock, logins};

const RECENT_CONVERSATIONS: usize = 256;
const RECENT_BYTES: usize = 16 << 20;

/// The entries of the conversations that were sent last, so that a turn reads and encodes only what is new.
/// The `Arc` is replaced by each erasure, so that what was read before one is not put back after it.
#[derive(Default)]
pub(super) struct Recent(Mutex<(Conversations, Arc<()>)>);

/// Newest first, each with the size of its last request.
type Conversations = VecDeque<(ConversationId, (Entries, Encoded), usize)>;

impl Recent {
    pub fn clear(&self) {
        *lock(&self.0) = (VecDeque::new(), Arc::default());
    }
}

enum Body<'a> {
    Chat(models::Body),
    Recording(Audio),
    Speech(Speech<'a>),
}

/// A request whose sign-in's token is refused has cost nothing, and is sent once more with a new one.
pub(super) async fn call(
    runtime: &Runtime,
    job: &ModelJob,
    shown: (&Drafting, &Gauge),
    cancel: &CancellationToken,
    mut on_content: impl FnMut() + Send,
) -> Result<Reply, AttemptFailure> {
    let mut key = None;
    match send(runtime, (job, &mut key), shown, cancel, &mut on_content).await {
        Err(attempt) if attempt.unauthorized && job.key.as_ref().is_some_and(|it| it.login.is_some()) => {
            send(runtime, (job, &mut key), shown, cancel, &mut on_content).await
        }
        result => result,
    }
}

/// `used` comes with the key that was refused, if one was, and leaves with the one that was sent.
async fn send(
    runtime: &Runtime,
    (ModelJob { endpoint, key: sealed, input }, used): (&ModelJob, &mut Option<SecretString>),
    (draft, gauge): (&Drafting, &Gauge),
    cancel: &CancellationToken,
    on_content: &mut (impl FnMut() + Send),
) -> Result<Reply, AttemptFailure> {
    let refused = used.take();
    let prepare = async {
        let progress = |Step { what, done, total }| draft.progress(wire::Progress { what, done, total });
        let url = match &endpoint.url {
            Some(url) => url.clone(),
            None => runtime.assembly.engine.url(&progress).await?,
        };
        let key = match sealed {
            Some(secret) => Some(logins::key(runtime, secret, &url, refused).await.map_err(as_models)?),
            None => None,
        };
        let body = match input {
            ModelInput::Prompt(prompt) => Body::Chat(encode(runtime, endpoint, prompt)?),
            ModelInput::Relayed(ticket) => {
                Body::Chat(models::encode(endpoint, &*runtime.relays.get(ticket)?)?)
            }
            ModelInput::Picture { image, question } => {
                Body::Chat(models::encode(endpoint, &about(runtime, image, question)?)?)
            }
            ModelInput::Recording(source) => Body::Recording(stored_audio(runtime, source)?),
            ModelInput::Speech { text, voice, format } => {
                Body::Speech(Speech { text, voice, format: *format })
            }
        };
        Ok((url, key, body))
    };
    let stopped = || Err(Failure::new(Code::Cancelled, "This was stopped before it was sent."));
    let (url, key, body) =
        cancel.run_until_cancelled(prepare).await.unwrap_or_else(stopped).map_err(AttemptFailure::free)?;

    used.clone_from(&key);

    let mut on = |delta: Delta<'_>| {
        on_content();
        match delta {
            Delta::Text(piece) => draft.add(Strand::Said, piece),
            Delta::Thought(piece) => draft.add(Strand::Thought, piece),
            Delta::Call(_) => {}
        }
    };
    let (models, key) = (&runtime.assembly.models, key.as_ref());
    let whole = |text, usage, raw_usage| {
        let parts = vec![Part::Text { text, opaque: None }];
        Reply { parts, stop: Stop::Complete, usage, raw_usage, answered_by: None }
    };
    let send = async {
        match body {
            Body::Chat(body) => models.send(endpoint, &url, key, body, gauge, &mut on).await,
            Body::Recording(audio) => {
                let Transcript { text, usage, raw_usage } =
                    models.transcribe(endpoint, &url, key, audio, gauge).await?;
                Ok(whole(text, usage, raw_usage))
            }
            Body::Speech(speech) => {
                let audio = models
                    .speak(endpoint, &url, key, &speech, gauge, &mut |bytes| draft.add_audio(bytes))
                    .await?;
                Ok(whole(audio.url(), None, None))
            }
        }
    };
    let sent = cancel.run_until_cancelled(send).await;
    let scrubber = runtime.vault.scrubber();
    match sent {
        None => Ok(partial(draft)),
        Some(Ok(Reply { parts, stop, usage, raw_usage, answered_by })) => {
            let mut texts = (parts, raw_usage, answered_by);
            scrubber.value(&mut texts).map_err(|cause| AttemptFailure::charged(bug(cause)))?;
            Ok(Reply { parts: texts.0, stop, usage, raw_usage: texts.1, answered_by: texts.2 })
        }
        Some(Err(mut attempt)) => {
            // An adapter is given a key, but not the name that it is stored under.
            if let Some(secret) = sealed.as_ref().filter(|_| attempt.failure.code == Code::ModelKey) {
                let login = runtime.vault.login(secret).map(|login| logins::again(&login.to));
                attempt.failure.remedy =
                    Some(login.unwrap_or(kernel::Remedy::SetSecret { name: secret.name.clone() }).into());
            }
            scrubber.in_place(&mut attempt.failure.message);
            if let (Some(Cure::Omit(ways)), ModelInput::Prompt(asked)) = (&mut attempt.cure, input) {
                *ways = runtime
                    .readers
                    .with(|db| prompt::ways_past(db, asked, &attempt.failure.message))
                    .unwrap_or_default();
            }
            Err(attempt)
        }
    }
}

/// An issuer that is down is waited for like a model that is, and any other trouble with a key is the owner's to mend.
fn as_models(failure: Failure) -> Failure {
    let code = if failure.retry { Code::ModelUnreachable } else { Code::ModelKey };
    Failure {
        retry: failure.retry,
        remedy: failure.remedy,
        ..Failure::new(code, failure.message).by(Origin::Model)
    }
}

/// Tells the writer what a call has used so far, so that it can be charged even if the host dies.
pub(super) async fn report_progress(
    runtime: &Runtime,
    operation: &OperationId,
    attempt: u32,
    gauge: &Gauge,
) -> ! {
    loop {
        tokio::time::sleep(Duration::from_millis(METER_MS as u64)).await;
        let (id, meter) = (operation.clone(), gauge.read());
        // If this cannot be written, the call's own report will say so.
        let _ = runtime.write(move |cx| retries::progress(cx, &id, attempt, &meter)).await;
    }
}

pub(super) fn stored_audio(runtime: &Runtime, locator: &Locator) -> Result<Audio> {
    Audio::from_url(&runtime.readers.with(|db| db.text(locator))?)
        .ok_or_else(|| bug("stored audio is unreadable"))
}

fn about(runtime: &Runtime, image: &Locator, question: &str) -> Result<Request> {
    let Some(image) = Image::from_url(&runtime.readers.with(|db| db.text(image))?) else {
        kernel::fail!(NotFound, "That image has been erased.");
    };
    let asked = Entry::Message(Content { text: question.into(), images: vec![image.into()] });
    Ok(Request {
        instructions: String::new(),
        entries: vec![asked.into()],
        tools: Arc::default(),
        output: None,
        effort: None,
        must_call: Vec::new(),
    })
}

/// What had been shown when the call was stopped.
fn partial(draft: &Drafting) -> Reply {
    let (said, thought) = draft.shown();
    let parts = vec![Part::Thought { text: thought, opaque: None }, Part::Text { text: said, opaque: None }];
    Reply { parts, stop: Stop::Partial, usage: None, raw_usage: None, answered_by: None }
}

fn encode(runtime: &Runtime, endpoint: &Endpoint, prompt: &Prompt) -> Result<models::Body> {
    let recent = &runtime.workers.entries.0;
    let (known, era) = {
        let (recent, era) = &mut *lock(recent);
        (
            recent.iter().position(|(id, ..)| *id == prompt.conversation).and_then(|at| recent.remove(at)),
            era.clone(),
        )
    };
    let (mut entries, mut encoded) = known.map(|(_, entries, _)| entries).unwrap_or_default();
    let request = runtime.readers.with(|db| prompt::assemble(db, prompt, &mut entries))?;
    let body = encoded.encode(endpoint, &request)?;
    if let (recent, now) = &mut *lock(recent)
        && Arc::ptr_eq(now, &era)
    {
        let mut bytes = body.bytes.len();
        let fits = |(.., more): &&(_, _, usize)| {
            bytes += more;
            bytes <= RECENT_BYTES
        };
        recent.truncate(recent.iter().take(RECENT_CONVERSATIONS - 1).take_while(fits).count());
        recent.push_front((prompt.conversation.clone(), (entries, encoded), body.bytes.len()));
    }
    Ok(body)
}
