//! A call that is carried out on another machine, through the system's OpenSSH.
//!
//! This binary runs there too, for one call, and does what a worker would do here. Each side writes lines of JSON. The far
//! side ends the call when its input closes or falls silent, so neither a stop, this host's death nor a cut link leaves a
//! process there.

mod link;
mod serving;

use std::time::Duration;

use kernel::capability::{ShellUse, ToolOutput};
use kernel::isolation::{Elsewhere, Environment, EnvironmentKind, Guarantee};
use kernel::media::Image;
use kernel::{Failure, fail};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Invocation, Sandbox, isolation};
pub(crate) use serving::serve;

pub(crate) const SERVE: &str = "--serve-far-call";
const BEAT: Duration = Duration::from_secs(2);
/// After this the far side gives up. It is less than ssh waits here for a silent machine.
const SILENCE: Duration = Duration::from_secs(12);

#[derive(Serialize, Deserialize)]
enum Sent {
    /// With what commands are required to be kept from.
    Probe(Vec<Guarantee>),
    Call(Box<Call>),
    Input(String),
    Beat,
}

#[derive(Serialize, Deserialize)]
struct Call {
    tool: String,
    args: Value,
    timeout: Duration,
    seen: Option<String>,
    sandbox: Sandbox,
    secrets: Vec<(String, String)>,
    has_input: bool,
}

#[derive(Serialize, Deserialize)]
enum Heard {
    /// With its version.
    Ready(String),
    Output(String),
    Probed(Result<Environment, Failure>),
    Done(Result<Done, Failure>),
}

/// All of a result that another machine is believed about.
#[derive(Serialize, Deserialize)]
struct Done {
    remedy: Option<kernel::Remedy>,
    text: String,
    exit_code: Option<i32>,
    shell: Option<ShellUse>,
    images: Vec<Image>,
    stamp: Option<String>,
}

pub async fn invoke(tool: &str, changes: bool, call: Invocation) -> Result<ToolOutput, Failure> {
    let Invocation { args, timeout, seen, sandbox, secrets, input, output, cancel, .. } = call;
    let Some((elsewhere, sandbox)) = sandbox.and_then(|it| Some((it.elsewhere.clone()?, it))) else {
        fail!(Isolation, "No machine was chosen, so nothing ran.")
    };
    let secrets = secrets.into_iter().map(|(name, value)| (name, value.expose_secret().into())).collect();
    let sent = Sent::Call(Box::new(Call {
        tool: tool.into(),
        args,
        timeout,
        seen,
        sandbox,
        secrets,
        has_input: input.is_some(),
    }));
    match link::open(&elsewhere, &cancel).await?.exchange(sent, input, &*output, &cancel).await {
        Ok(Heard::Done(done)) => done.map(|Done { text, exit_code, shell, images, stamp, remedy }| {
            ToolOutput { remedy, text, exit_code, shell, images, stamp, ..ToolOutput::default() }
        }),
        lost if changes => fail!(
            OutcomeUnknown,
            "The connection was lost, so this may have been done in part. It ends there within seconds. Check its effects before you do it again. {}",
            lost.err().unwrap_or_default()
        ),
        lost => fail!(Failed, "The connection was lost. {}", lost.err().unwrap_or_default()),
    }
}

/// What a command in a container or on another machine would be confined by. It blocks, for as long as that takes to reach.
pub fn probe(elsewhere: &Elsewhere) -> Environment {
    match elsewhere {
        Elsewhere::Container { .. } => isolation::report(EnvironmentKind::Container, Some(elsewhere.clone())),
        Elsewhere::Ssh { .. } => probe_by_ssh(elsewhere)
            .unwrap_or_else(|failure| isolation::unavailable(EnvironmentKind::Ssh, failure.message, None)),
    }
}

fn probe_by_ssh(elsewhere: &Elsewhere) -> Result<Environment, Failure> {
    let (Elsewhere::Ssh { host, required, .. }, cancel) = (elsewhere, CancellationToken::new()) else {
        fail!(Invalid, "That is no other machine.")
    };
    let ask = async {
        Ok::<_, Failure>(
            link::open(elsewhere, &cancel)
                .await?
                .exchange(Sent::Probe(required.clone()), None, &|_| {}, &cancel)
                .await,
        )
    };
    match tokio::runtime::Handle::current().block_on(ask)? {
        Ok(Heard::Probed(found)) => found.map(|found| Environment {
            kind: EnvironmentKind::Ssh,
            detail: format!("On {host}, by {}: {}", kernel::name_of(&found.kind), found.detail),
            ..found
        }),
        lost => fail!(Failed, "The connection to {host} was lost. {}", lost.err().unwrap_or_default()),
    }
}

fn line(frame: &impl Serialize) -> Vec<u8> {
    (serde_json::json!(frame).to_string() + "\n").into_bytes()
}
