//! `abide stop` and `abide control`.

use std::time::{Duration, Instant};

use kernel::control::ControlAction;
use kernel::{Scope, fail, name_of};
use runtime::Result;
use wire::{Answer, Command as Wire, Control, Query};

use super::session::Session;
use crate::{answer, terminal};

/// Leaves room, within two seconds, for starting and for saying what has not stopped.
const PATIENCE: Duration = Duration::from_millis(1600);

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Stop {
    /// `abide status` shows the active ones
    run: Option<String>,
    /// Abort every run, and block the home until you lift that block
    #[arg(long)]
    all: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the controls in force, and the latest others
    List,
    /// Drop the model call in flight, and have the run consider the reason
    Shift(Order),
    /// Stop the work in flight; the run goes on at the next message
    Interrupt(Order),
    /// Stop the work in flight, and end the run
    Abort(Order),
    /// Stop the work in flight, and refuse new work until it is lifted
    Block(Order),
    /// Stop the work in flight, and keep messages waiting until it is lifted
    Pause(Order),
    /// Withhold replies until it is lifted
    Mute(Order),
    /// Lift a block, a pause or a mute
    Lift { control: String },
    /// List what auditors have reported
    Findings,
}

#[derive(clap::Args)]
pub struct Order {
    /// `home`, an agent, AGENT/MIND, task_NUMBER, or the id of a request, episode, run or operation (OPERATION#N for one attempt)
    target: String,
    #[arg(long)]
    reason: Option<String>,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let (action, order) = match self {
            Self::List => return session.show(Query::Controls, list).await,
            Self::Findings => return session.show(Query::Findings, findings).await,
            Self::Lift { control } => {
                return session.change(Wire::Lift { control: control.into() }, "Lifted.").await;
            }
            Self::Shift(order) => (ControlAction::ShiftAttention, order),
            Self::Interrupt(order) => (ControlAction::Interrupt, order),
            Self::Abort(order) => (ControlAction::Abort, order),
            Self::Block(order) => (ControlAction::Block, order),
            Self::Pause(order) => (ControlAction::Pause, order),
            Self::Mute(order) => (ControlAction::Mute, order),
        };
        let target = session.scope(Some(&order.target)).await?;
        let control = apply(session, target, action, order.reason).await?;
        report(session, control)
    }
}

pub async fn stop(session: &mut Session, stop: Stop) -> Result<()> {
    let control = match stop.run {
        Some(run) => apply(session, Scope::Run(run.into()), ControlAction::Abort, None).await?,
        None => see_stopped(session, Wire::StopEverything).await?,
    };
    report(session, control)
}

pub async fn apply(
    session: &mut Session,
    target: Scope,
    action: ControlAction,
    reason: Option<String>,
) -> Result<Control> {
    see_stopped(session, Wire::Control { target, action, reason }).await
}

async fn see_stopped(session: &mut Session, command: Wire) -> Result<Control> {
    let began = Instant::now();
    let mut control = answer!(session.command(command).await?, Answer::Control(control) => control);
    while control.cleaned.is_none() {
        if began.elapsed() > PATIENCE {
            let running: Vec<String> = control.running.into_iter().map(|operation| operation.0).collect();
            fail!(
                Timeout,
                "The stop is accepted, but these have not ended yet: {}. `abide control list` shows when they do.",
                running.join(", ")
            );
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
        control = answer!(session.query(Query::Control { control: control.id }).await?, Answer::Control(control) => control);
    }
    Ok(control)
}

fn report(session: &Session, control: Control) -> Result<()> {
    let lift = if control.action.lasts() {
        format!(" The {} holds until: abide control lift {}", name_of(&control.action), control.id)
    } else {
        String::new()
    };
    let unseen: Vec<&str> = control.unknown.iter().map(|operation| operation.0.as_str()).collect();
    let done = match control.action {
        _ if !unseen.is_empty() => {
            format!("Accepted, but nobody saw how these ended: {}.", unseen.join(", "))
        }
        ControlAction::Mute => "Muted.".into(),
        ControlAction::ShiftAttention => "Passed on.".into(),
        ControlAction::Interrupt => "Interrupted. Work goes on at the next message.".into(),
        ControlAction::Abort | ControlAction::Block | ControlAction::Pause => "Stopped.".into(),
    };
    let text = done + &lift;
    session.print(Answer::Control(control), |_| {
        terminal::line(text);
        Ok(())
    })
}

fn list(answer: Answer) -> Result<()> {
    let row = |control: Control| {
        let after = |t: Option<kernel::Millis>, otherwise: &str| {
            t.map_or(otherwise.into(), |t| format!("+{} ms", t - control.requested))
        };
        let stopped = after(control.stopped, if control.unknown.is_empty() { "not yet" } else { "unknown" });
        let state = match (control.action.lasts(), control.lifted) {
            (true, None) => "in force",
            (true, Some(_)) => "lifted",
            (false, _) => "",
        };
        let (accepted, cleaned) = (after(Some(control.accepted), ""), after(control.cleaned, "not yet"));
        [
            control.id.0,
            name_of(&control.action),
            control.target.to_string(),
            control.source.to_string(),
            terminal::time(control.requested),
            accepted,
            stopped,
            cleaned,
            state.into(),
        ]
    };
    let controls = answer!(answer, Answer::Controls { controls } => controls);
    terminal::table(
        ["id", "action", "target", "by", "requested", "accepted", "stopped", "cleaned", ""],
        controls.into_iter().map(row),
        "No controls.",
    );
    Ok(())
}

fn findings(answer: Answer) -> Result<()> {
    let row = |wire::Finding { target, text, suggests, by, t, .. }| {
        [
            terminal::time(t),
            by.to_string(),
            target.to_string(),
            suggests.as_ref().map(name_of).unwrap_or_default(),
            terminal::brief(&text, 2000),
        ]
    };
    let findings = answer!(answer, Answer::Findings { findings } => findings);
    terminal::table(
        ["when", "by", "about", "suggests", "finding"],
        findings.into_iter().map(row),
        "No findings.",
    );
    Ok(())
}
