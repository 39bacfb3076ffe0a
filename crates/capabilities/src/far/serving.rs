//! The whole life of this binary on the far side.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use kernel::capability::ToolOutput;
use kernel::isolation::{Elsewhere, first_fit};
use kernel::{Code, Failure, fail};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::{Call, Done, Heard, SILENCE, Sent, line};
use crate::checkpoints::Tree;
use crate::{Invocation, Sandbox, isolation};

/// How long a call that has been cancelled has to say how it ended.
const LAST_WORDS: std::time::Duration = std::time::Duration::from_secs(2);

fn say(heard: &Heard) {
    let mut out = io::stdout().lock();
    // If nobody hears, the silence ends the call.
    let _ = out.write_all(&line(heard)).and_then(|()| out.flush());
}

pub(crate) fn serve() -> i32 {
    let ((lines, sent), (inputs, input), cancel) =
        (mpsc::channel(), unbounded_channel(), CancellationToken::new());
    std::thread::spawn(move || {
        io::stdin()
            .lines()
            .map_while(|line| serde_json::from_str::<Sent>(&line.ok()?).ok())
            .try_for_each(|it| lines.send(it))
    });
    say(&Heard::Ready(env!("CARGO_PKG_VERSION").into()));
    // A large file may take long to come.
    let call = match sent.recv_timeout(SILENCE * 10) {
        Ok(Sent::Probe(required)) => {
            say(&Heard::Probed(first_fit(&isolation::probe(), &required).cloned()));
            return 0;
        }
        Ok(Sent::Call(call)) => call,
        _ => return 1,
    };
    let lost = cancel.clone();
    std::thread::spawn(move || {
        while let Ok(next) = sent.recv_timeout(SILENCE) {
            if let Sent::Input(text) = next {
                let _ = inputs.send(text);
            }
        }
        lost.cancel();
        // The call may be stuck in writing to a dead link. Its supervisor ends with this process.
        std::thread::sleep(LAST_WORDS);
        std::process::exit(1)
    });
    let Ok(tokio) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return 1 };
    let done = tokio.block_on(invoke(*call, input, cancel));
    say(&Heard::Done(done.map(|ToolOutput { text, exit_code, shell, images, stamp, remedy, .. }| Done {
        remedy,
        text,
        exit_code,
        shell,
        images,
        stamp,
    })));
    tokio.shutdown_background();
    0
}

async fn invoke(
    call: Call,
    input: UnboundedReceiver<String>,
    cancel: CancellationToken,
) -> Result<ToolOutput, Failure> {
    let (Call { tool, args, timeout, seen, sandbox, secrets, has_input }, account) =
        (call, std::env::home_dir().unwrap_or_default());
    let (Some(tool), Some(Elsewhere::Ssh { folder, required, .. })) =
        (crate::all().into_iter().find(|it| it.descriptor().name == tool), &sandbox.elsewhere)
    else {
        fail!(NotSupported, "The other machine's Abide cannot do that.");
    };
    let workspace: PathBuf = account.join(folder.strip_prefix("~/").unwrap_or(folder)).components().collect();
    // A command could change the account's keys and start-up files, and the copy of this binary.
    if account.starts_with(&workspace) {
        fail!(NotAllowed, "`ssh.folder` may not be all of the account's home. Name a folder in it.");
    }
    std::fs::create_dir_all(&workspace).map_err(|error| {
        Failure::new(Code::Failed, format!("{} cannot be made: {error}.", workspace.display()))
    })?;
    let environment = if tool.descriptor().isolated {
        first_fit(&isolation::probe(), required)?.kind
    } else {
        sandbox.environment
    };
    // The paths that were granted are those of the host's machine.
    let (elsewhere, readable, writable) = Default::default();
    let (private, hidden) = (
        account.join(".cache/abide/private").join(sandbox.private.file_name().unwrap_or_default()),
        account.join(".local/share/abide"),
    );
    let call = Invocation {
        run: String::new().into(),
        operation: String::new().into(),
        tree: Tree::unsaved(workspace.clone()),
        sandbox: Some(Sandbox { environment, elsewhere, private, readable, writable, hidden, ..sandbox }),
        origins: Vec::new(),
        named: Vec::new(),
        denied: Vec::new(),
        route: None,
        secrets: secrets.into_iter().map(|(name, value)| (name, value.into())).collect(),
        input: has_input.then_some(input),
        output: Arc::new(|text| say(&Heard::Output(text.into()))),
        progress: Arc::new(|_, _, _| {}),
        args,
        workspace,
        timeout,
        cancel,
        seen,
    };
    tool.invoke(call).await
}
