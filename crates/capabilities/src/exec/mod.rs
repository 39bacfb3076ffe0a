//! `exec`: a shell command in an isolated environment.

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
    /// True for a long one: you go on, and are told when it ends
    background: Option<bool>,
    /// True if it needs the network
    network: Option<bool>,
    /// Names of secrets to set as environment variables
    secrets: Option<Vec<String>>,
}

impl Contract for Exec {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "exec".into(),
            description: "Run a sh command in the workspace. Its child processes end with it. \
                          Use $TMPDIR, not /tmp."
                .into(),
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
        let Args { command, timeout, background, network, secrets } = arguments::parse(args)?;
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
        needs.extend((network == Some(true)).then(|| Need::new(Right::Network, "*")));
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

async fn exec(call: Invocation) -> Result<ToolOutput, Failure> {
    let args: Args = arguments::parse(&call.args)?;
    let Some(sandbox) = &call.sandbox else {
        fail!(Isolation, "No environment was chosen, so the command did not run.");
    };
    let unstarted = |why: String| {
        let name = kernel::name_of(&sandbox.environment);
        let advice = "`abide doctor` shows what this machine offers.";
        let message =
            format!("The command did not run, because the {name} environment failed: {why}. {advice}");
        Failure::new(Code::Isolation, message)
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
    let ending = isolation::run(&plan, stop, |bytes| output.push(bytes)).await?;
    output.finish();
    match ending {
        Ending::Exited(code) => Ok(ToolOutput {
            shell: Some(ShellUse { interpreter: "system".into(), failure: output.failure(code) }),
            exit_code: Some(code),
            text: output.into_text(),
            ..ToolOutput::default()
        }),
        Ending::Signalled(signal) => {
            let mut text = output.into_text();
            text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let hint = if signal == libc::SIGKILL { " It may have run out of memory." } else { "" };
            text += &format!("The command was ended by signal {signal}.{hint}");
            Ok(text.into())
        }
        Ending::Stopped if call.cancel.is_cancelled() => {
            fail!(Cancelled, "The command was cancelled. {}", output.so_far())
        }
        Ending::Stopped => fail!(
            Timeout,
            "The command was stopped after {} s. Give it a longer timeout if it needs one. {}",
            call.timeout.as_secs_f64(),
            output.so_far()
        ),
        Ending::Unstarted(why) => Err(unstarted(why)),
    }
}
