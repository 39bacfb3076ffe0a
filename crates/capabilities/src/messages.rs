//! The capabilities that use a channel. The host chooses the recipient: no argument can name one.

use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{InTrial, Traits};
use kernel::channel::{Choice, File, FileKind, Outgoing};
use kernel::media::{Audio, Image};
use kernel::{Code, Failure, OperationId, RunId, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::files::Workspace;
use crate::{Capability, Invocation, arguments};

const MAX_FILE_BYTES: u64 = 50_000_000;
/// A long message goes in parts, and a service may ask for waits between them.
const SEND_TIMEOUT_MS: u64 = 600_000;

/// An open channel.
#[async_trait::async_trait]
pub trait Courier: Send + Sync {
    /// One attempt. A failure says what is known: `retry` if nothing was delivered and a later attempt may
    /// work, `OutcomeUnknown` if any of it may have been delivered, and otherwise that nothing was.
    async fn send(&self, message: &Outgoing, file: Option<File>) -> Result<(), Failure>;

    /// Whether the message with this key arrived.
    async fn look_up(&self, address: &str, key: &str) -> Result<bool, Failure>;
}

pub struct Route {
    pub channel: Arc<dyn Courier>,
    pub since: kernel::Millis,
    pub again: bool,
    pub address: String,
    pub operation: OperationId,
    pub run: RunId,
    /// The voice note that the message is.
    pub speech: Option<Audio>,
}

pub struct SendMessage;
pub struct SendFile;
pub struct LookUp;

#[derive(Deserialize)]
struct Message {
    text: String,
    markdown: bool,
    choices: Vec<Choice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FileArgs {
    path: String,
    /// A caption
    text: Option<String>,
}

fn descriptor(name: &str, description: &str, offer: Offer, input: Value) -> Descriptor {
    let (name, description) = (name.into(), description.into());
    Descriptor {
        name,
        description,
        input,
        effect: Effect::Egress,
        render: RenderIntent::Generic,
        offer,
        isolated: false,
        outside: false,
        traits: Traits { in_trial: InTrial::Sunk, stored: Some("speech"), ..Traits::default() },
    }
}

fn intent(subject: &Value) -> Intent {
    let subject = subject.as_str().map(|text| text.chars().take(200).collect());
    Intent {
        subject,
        needs: vec![Need::new(Right::Message, "*")],
        timeout_ms: Some(SEND_TIMEOUT_MS),
        ..Intent::default()
    }
}

fn route(call: &Invocation) -> Result<&Route, Failure> {
    call.route.as_ref().ok_or_else(|| Failure::new(Code::NotFound, "This call was given no channel."))
}

async fn send(
    call: &Invocation,
    Message { text, markdown, choices }: Message,
    file: Option<File>,
) -> Result<ToolOutput, Failure> {
    let Route { channel, address, operation, run, since, again, .. } = route(call)?;
    let message = Outgoing {
        key: operation.to_string(),
        run: run.clone(),
        address: address.clone(),
        text,
        markdown,
        choices,
        since: *since,
        again: *again,
    };
    if call.cancel.is_cancelled() {
        fail!(Cancelled, "The message was stopped before it was sent.");
    }
    match call
        .cancel
        .run_until_cancelled(tokio::time::timeout(call.timeout, channel.send(&message, file)))
        .await
    {
        Some(Ok(sent)) => sent.map(|()| ToolOutput { text: "Delivered.".into(), ..ToolOutput::default() }),
        Some(Err(_)) | None => fail!(
            OutcomeUnknown,
            "The message was cut short on its way, and may have arrived. It is not sent again."
        ),
    }
}

impl Contract for SendMessage {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            let mut all =
                descriptor("send_message", "Delivers a reply or a notice.", Offer::Owner, json!({}));
            all.traits.works_on = kernel::capability::WorksOn::Output;
            all
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        Ok(intent(&args["text"]))
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Message, "*"))
    }
}

impl Capability for SendMessage {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let voice = route(&call)?.speech.clone().map(|Audio { format, bytes }| File {
                name: format!("reply.{}", kernel::name_of(&format)),
                bytes,
                kind: FileKind::Voice,
            });
            send(&call, arguments::parse(&call.args)?, voice).await
        })
    }
}

impl Contract for SendFile {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            descriptor(
                "send_file",
                "Sends a workspace file to the chat that you are talking in.",
                Offer::Catalogue,
                arguments::schema::<FileArgs>(),
            )
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let mut intent = intent(&args["path"]);
        intent.needs.push(Need::new(Right::Read, arguments::parse::<FileArgs>(args)?.path));
        Ok(intent)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Message, "*"))
    }
}

impl Capability for SendFile {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let FileArgs { path, text } = arguments::parse(&call.args)?;
            let (path, opened) = in_workspace(call.workspace.clone(), move |workspace| {
                let path = workspace.locate(&path)?;
                crate::files::nearest::require(workspace, &path, "".as_ref())?;
                workspace.open_file(&path).map(|opened| (path, opened))
            })
            .await?;
            if call.route.is_none() {
                return Ok(format!("Your owner can open and download {} from this conversation in the workbench. Name its path in your reply too.", path.display()).into());
            }
            let file = crate::blocking(move || {
                let mut bytes = Vec::new();
                if let Err(error) = opened.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
                    fail!(Failed, "{} cannot be read: {error}.", path.display());
                }
                if bytes.len() as u64 > MAX_FILE_BYTES {
                    fail!(TooLarge, "A file that is sent may hold 50 MB. Split or compress it.");
                }
                let kind = Image::from_bytes(&bytes).map_or(FileKind::Document, |_| FileKind::Image);
                Ok(File { name: path.file_name().unwrap_or_default().to_string_lossy().into(), bytes, kind })
            });
            send(
                &call,
                Message { text: text.unwrap_or_default(), markdown: false, choices: Vec::new() },
                Some(file.await?),
            )
            .await
        })
    }
}

impl Contract for LookUp {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            descriptor(
                "look_up_message",
                "Asks a receiver whether a message arrived.",
                Offer::Owner,
                json!({}),
            )
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        Ok(Intent { read_only: true, ..intent(&args["key"]) })
    }
}

impl Capability for LookUp {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let Route { channel, address, .. } = route(&call)?;
            match call
                .cancel
                .run_until_cancelled(channel.look_up(address, call.args["key"].as_str().unwrap_or_default()))
                .await
            {
                Some(arrived) => Ok(ToolOutput { text: arrived?.to_string(), ..ToolOutput::default() }),
                None => fail!(Cancelled, "The look-up was stopped."),
            }
        })
    }
}

pub(crate) async fn in_workspace<T: Send + 'static>(
    root: PathBuf,
    work: impl FnOnce(&Workspace) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    crate::blocking(move || work(&Workspace::open(root, CancellationToken::new(), None)?)).await
}
