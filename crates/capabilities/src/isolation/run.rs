//! The host's side of one supervised command.

use std::io;
use std::os::fd::AsFd;
use std::pin::pin;

use kernel::{Failure, fail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{Ending, Plan};

/// Returns when the command and all its descendants have ended, which `stop` brings about early.
/// Dropping the future ends them too.
pub async fn run(
    plan: &Plan,
    stop: impl Future<Output = ()>,
    mut output: impl FnMut(&[u8]),
) -> Result<Ending, Failure> {
    let start = || {
        let mut supervisor = super::plan_supervisor();
        plan.streams.into_iter().for_each(|streams| super::sys::pass_on(&mut supervisor, streams));
        io::Result::Ok((plan.to_line()?, tokio::process::Command::from(supervisor).spawn()?))
    };
    let (line, mut supervisor) = match start() {
        Ok(started) => started,
        Err(error) => return Ok(Ending::Unstarted(format!("its supervisor did not start: {error}"))),
    };
    let pipes = (supervisor.stdin.take(), supervisor.stdout.take(), supervisor.stderr.take());
    let (Some(mut lifeline), Some(mut stdout), Some(stderr)) = pipes else { unreachable!("all are piped") };

    let mut hold_lifeline = pin!(async move {
        // If this fails the supervisor has ended, and its report says why.
        let _ = lifeline.write_all(&line).await;
        stop.await;
        drop(lifeline);
    });
    let (mut held, mut open) = (true, true);
    let mut block = vec![0; 64 << 10];
    loop {
        tokio::select! {
            () = &mut hold_lifeline, if held => held = false,
            read = stdout.read(&mut block), if open => match read {
                Ok(length @ 1..) => output(&block[..length]),
                _ => open = false,
            },
            _ = supervisor.wait() => break,
        }
    }
    drain(&stdout, &mut block, output);
    let mut report = Vec::new();
    drain(&stderr, &mut block, |bytes| report.extend(bytes));
    match serde_json::from_slice(&report) {
        Ok(ending) => Ok(ending),
        Err(_) => fail!(
            OutcomeUnknown,
            "The command's supervisor ended without a report, so the command may have run in part. \
             Check its effects before you run it again."
        ),
    }
}

/// Takes what a pipe holds now. It does not wait for the end, which an escaped process could withhold.
fn drain(pipe: impl AsFd, block: &mut [u8], mut take: impl FnMut(&[u8])) {
    const LARGEST_PIPE: usize = 1 << 20;
    for _ in 0..=LARGEST_PIPE / block.len() {
        let Ok(length @ 1..) = rustix::io::read(&pipe, &mut *block) else { return };
        take(&block[..length]);
    }
}
