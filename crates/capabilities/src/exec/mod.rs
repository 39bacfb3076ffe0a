//! `exec`: a shell command in an isolated environment.

mod hosts;
mod output;

use std::num::NonZeroU64;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ShellUse, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::{Code, Failure, fail};
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::Value;

use crate::isolation::{self, Ending, Plan};
use crate::{Capability, Invocation, arguments};
use output::Output;

const DEFAULT_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 24 * 60 * 60;
/// Linux passes no longer argument to a program.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

pub struct Exec;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    command: String,
    /// Seconds, default 120
    timeout: Option<NonZeroU64>,
    /// True for a server or a long one: you go on, and are told when it ends
    background: Option<bool>,
    /// True if it needs the network
    network: Option<bool>,
    /// Those it must reach, if you know
    hosts: Option<Vec<String>>,
    /// Names of secrets to set as environment variables
    secrets: Option<Vec<String>>,
}

impl Contract for Exec {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "exec".into(),
            description: "Run a bash command in the workspace. Its child processes end with it.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Spawn,
            render: RenderIntent::Terminal,
            offer: Offer::Always,
            isolated: true,
            outside: false,
            traits: Traits::local(WorksOn::Other),
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let Args { command, timeout, background, network, hosts, secrets } = arguments::parse(args)?;
        let background = background == Some(true);
        if command.trim().is_empty() || command.contains('\0') {
            fail!(Invalid, "The command is empty or holds a NUL character. Give a shell command.");
        }
        if command.len() > MAX_COMMAND_BYTES {
            fail!(TooLarge, "The command is over 128 KiB. Write it to a file, and run that.");
        }
        let seconds = timeout.map_or(if background { MAX_SECONDS } else { DEFAULT_SECONDS }, NonZeroU64::get);
        if seconds > MAX_SECONDS {
            fail!(Invalid, "timeout is in seconds, and can be at most {MAX_SECONDS}.");
        }
        let mut needs = vec![Need::new(Right::Exec, "*")];
        let hosts = hosts::wanted(&command, network == Some(true), hosts.unwrap_or_default())?;
        needs.extend(hosts.into_iter().map(|host| Need::new(Right::Network, host)));
        for name in secrets.unwrap_or_default() {
            if name.is_empty() || name.contains(['=', '\0']) {
                fail!(Invalid, "secrets holds the names of stored secrets, with no values.");
            }
            needs.push(Need::new(Right::SecretRelease, name));
        }
        Ok(Intent {
            subject: Some(command),
            needs,
            background,
            timeout_ms: Some(seconds * 1000),
            ..Intent::default()
        })
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Exec, "*"))
    }
}

impl Capability for Exec {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(exec(call))
    }
}

async fn exec(mut call: Invocation) -> Result<ToolOutput, Failure> {
    let (args, input): (Args, _) = (arguments::parse(&call.args)?, call.input.take());
    let Some(sandbox) = &call.sandbox else {
        fail!(Isolation, "No environment was chosen, so the command did not run.");
    };
    let unstarted = |why: String| {
        let name = kernel::name_of(&sandbox.environment);

        let message = format!("The command did not run, because the {name} environment failed: {why}.");
        Failure::new(Code::Isolation, message).cured_by(kernel::Remedy::See(kernel::Things::Environments))
    };
    let mut plan =
        Plan::new(&args.command, &call.workspace, sandbox).map_err(|it| unstarted(it.to_string()))?;
    for name in args.secrets.unwrap_or_default() {
        let value = call.secret(&name)?.expose_secret().to_owned();
        plan.variables.push((name, value));
    }
    if call.cancel.is_cancelled() {
        fail!(Cancelled, "The command was cancelled before it started.");
    }

    let mut output = Output::new(&*call.output, &call.secrets);
    let stop = async {
        let _ = tokio::time::timeout(call.timeout, call.cancel.cancelled()).await;
    };
    plan.has_input = input.is_some();
    let ending = isolation::run(&plan, input, stop, |bytes| output.push(bytes)).await?;
    output.finish();
    let (mut notes, remedy) = plan.refusals(output.kept(), ending != Ending::Exited(0));
    match ending {
        Ending::Exited(code) => Ok(ToolOutput {
            shell: Some(ShellUse { interpreter: "system".into(), failure: output.failure(code) }),
            exit_code: Some(code),
            text: with_notes(output.into_text(), &notes),
            remedy,
            ..ToolOutput::default()
        }),
        Ending::Signalled(signal) => {
            let hint = if signal == libc::SIGKILL { " It may have run out of memory." } else { "" };
            notes.insert(0, format!("The command was ended by signal {signal}.{hint}"));
            Ok(ToolOutput { remedy, ..with_notes(output.into_text(), &notes).into() })
        }
        Ending::Stopped if call.cancel.is_cancelled() => {
            fail!(Cancelled, "The command was cancelled. {}", output.so_far())
        }
        Ending::Stopped => fail!(Timeout => remedy,
            "{}The command was stopped after {} s. Give it a longer timeout, or background if it is a server. {}",
            with_notes(String::new(), &notes),
            call.timeout.as_secs_f64(),
            output.so_far()
        ),
        Ending::Unstarted(why) => Err(unstarted(why)),
    }
}

fn with_notes(mut text: String, notes: &[String]) -> String {
    for note in notes {
        text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        text += &format!("[{note}]\n");
    }
    text
}
