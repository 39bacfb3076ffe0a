//! `abide trial`.

use std::path::PathBuf;
use std::process::ExitCode;

use kernel::authority::Decision;
use kernel::{ConversationId, Millis, TrialId, fail, name_of};
use runtime::Result;
use serde_json::json;
use wire::{
    AgentPart, Answer, Command as Wire, Difference, Fixture, InjectedEvent, NewReplay, NewTrial, OtherAction,
    Query, RunAt, Substitute, TrialDetail, TrialOutput,
};

use super::eval::Candidate;
use super::keyboard::{self, Typed};
use super::session::Session;
use super::{ask, input, named, view};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a paused copy of an agent, and print its id
    #[command(
        after_help = "Examples:\n  abide trial create cheap --model haiku\n  abide trial create --fixture start.yaml"
    )]
    Create {
        name: Option<String>,
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// What to copy: program, settings, skills, know-how, memory, state, schedules, workspace [default: all]
        #[arg(long, value_delimiter = ',', value_parser = named::<AgentPart>)]
        parts: Option<Vec<AgentPart>>,
        /// A YAML or JSON file with what a case has under `start`
        #[arg(long, value_name = "FILE")]
        fixture: Option<PathBuf>,
        /// Begin with the workspace as it was at this checkpoint
        #[arg(long, value_name = "OID")]
        checkpoint: Option<String>,
        #[command(flatten)]
        candidate: Candidate,
    },
    /// Talk with a trial's agent; with a message, only send that
    Chat {
        trial: String,
        text: Option<String>,
        /// Begin a new conversation [default: go on with the latest]
        #[arg(long)]
        new: bool,
    },
    /// Let a trial run: for a span of virtual time such as 7d or, with none, up to the next thing that is due
    Advance { trial: String, span: Option<String> },
    /// Give a trial an event, and let it run
    Inject {
        trial: String,
        payload: String,
        /// What the agent is to do with it
        #[arg(long, required_unless_present = "source")]
        task: Option<String>,
        /// One of the trial's own sources
        #[arg(long, value_name = "ID", conflicts_with = "task")]
        source: Option<String>,
    },
    /// Allow an operation that waits in a trial, and let the trial run
    Approve {
        trial: String,
        operation: String,
        /// Also allow the same need until this run and its delegates have ended
        #[arg(long)]
        for_run: bool,
    },
    /// Deny an operation that waits in a trial, and let the trial run
    Deny { trial: String, operation: String },
    /// Run a real run again in a trial: from its record, or from a turn on with a model
    Replay(Replay),
    /// Show where two runs first differ; a run in a trial is TRIAL/RUN, and a replay alone meets its original
    Diff { a: String, b: Option<String> },
    /// List the trials
    List,
    /// Show a trial's clock, capabilities and outputs
    Show { trial: String },
    /// Keep a trial; any other is deleted after a week
    Keep { trial: String },
    /// Delete a trial and its files
    Delete { trial: String },
}

#[derive(clap::Args)]
pub struct Replay {
    run: String,
    /// Call a model again from this turn on: a re-evaluation
    #[arg(long, value_name = "N")]
    from_turn: Option<u32>,
    /// At that turn the agent makes this call instead, as in 'read {"path":"a.txt"}': a counterfactual
    #[arg(long, value_name = "CALL", conflicts_with = "say")]
    call: Option<String>,
    /// At that turn the agent says this instead: a counterfactual
    #[arg(long, value_name = "TEXT")]
    say: Option<String>,
    /// From that turn on a tool gives this result: a counterfactual; may be repeated
    #[arg(long, value_name = "TOOL=TEXT")]
    result: Vec<String>,
    #[command(flatten)]
    candidate: Candidate,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Create { name, agent, parts, fixture, checkpoint, candidate } => {
                let mut start = match fixture {
                    Some(path) => lab::suite::parse_fixture(&input::file(&path)?)?,
                    None => Fixture { parts: Some(everything()), ..Fixture::default() },
                };
                start.parts = parts.or(start.parts);
                start.checkpoint = checkpoint.map(Into::into).or(start.checkpoint);
                let new = NewTrial { change: candidate.change(session, &agent).await?, name, agent, start };
                let made = session.command(Wire::CreateTrial(Box::new(new))).await?;
                session.print(made, |made| {
                    terminal::line(answer!(made, Answer::Trial(made) => made.trial.id.0));
                    Ok(())
                })
            }
            Self::Chat { trial, text, new } => chat(session, &trial, text, new).await,
            Self::Advance { trial, span } => {
                let now = detail(session, &trial).await?.trial.now;
                let until = span.map(|span| lab::suite::span(&span)).transpose()?.map(|span| now + span);
                go_on(session, &trial, None, (until, until.is_none())).await.map(drop)
            }
            Self::Inject { trial, payload, task, source } => {
                let event = InjectedEvent {
                    source: source.map(Into::into),
                    task,
                    payload: input::argument(payload)?,
                };
                let inject = Wire::InjectEvent { trial: trial.clone(), event };
                go_on(session, &trial, Some(inject), (None, false)).await.map(drop)
            }
            Self::Approve { trial, operation, for_run } => {
                decide(session, &trial, operation, super::grant::allowing(for_run, false)).await
            }
            Self::Deny { trial, operation } => decide(session, &trial, operation, Decision::Deny).await,
            Self::Replay(args) => replay(session, args).await,
            Self::Diff { a, b } => diff(session, a, b).await,
            Self::List => session.show(Query::Trials, list).await,
            Self::Show { trial } => show(session, &trial).await,
            Self::Keep { trial } => session.change(Wire::KeepTrial { trial, kept: true }, "Kept.").await,
            Self::Delete { trial } => session.change(Wire::DeleteTrial { trial }, "Deleted.").await,
        }
    }
}

fn everything() -> Vec<AgentPart> {
    use AgentPart::*;
    vec![Program, Settings, Skills, Memory, State, Schedules, Workspace]
}

async fn detail(session: &mut Session, trial: &str) -> Result<TrialDetail> {
    Ok(answer!(session.query(Query::Trial { trial: trial.into() }).await?, Answer::Trial(detail) => *detail))
}

async fn inside(session: &mut Session, trial: &str, query: Query) -> Result<Answer> {
    session.query(Query::InTrial { trial: trial.into(), query: Box::new(query) }).await
}

async fn decide(session: &mut Session, trial: &str, operation: String, decision: Decision) -> Result<()> {
    let command = Box::new(Wire::Decide { operation: operation.into(), decision });
    go_on(session, trial, Some(Wire::InTrial { trial: trial.into(), command }), (None, false)).await.map(drop)
}

/// Carries out a command, lets the trial run, and shows what came out. Returns the command's answer.
async fn go_on(
    session: &mut Session,
    trial: &str,
    first: Option<Wire>,
    (until, step): (Option<Millis>, bool),
) -> Result<Option<Answer>> {
    session.client(runtime::Mode::Serve).await?;
    let seen = detail(session, trial).await?.outputs.pop().map_or(0, |last| last.at);
    let answer = match first {
        Some(command) => Some(session.command(command).await?),
        None => None,
    };
    let paused =
        ask::result_of(session, Wire::RunTrial { trial: trial.into(), until, step: Some(step) }).await?;
    let TrialDetail { trial: shown, mut outputs, next, .. } = detail(session, trial).await?;
    outputs.retain(|output| output.at > seen);
    let approvals = approvals(session, trial).await?;
    let (mut run, mut closing) = (None, None);
    if let Some(Answer::Started { run: id, .. }) = &answer {
        let rounds =
            inside(session, trial, Query::Rounds { run: id.clone(), before: Some(1), limit: None }).await?;
        (run, closing) = (Some(id), answer!(rounds, Answer::Rounds(rounds) => rounds.closing));
    }
    let (reply, reason, remedy) = closing.map(|it| (it.reply, it.reason, it.remedy)).unwrap_or_default();
    if session.json {
        terminal::json(&json!({
            "trial": shown.id, "now": shown.now, "next": next, "run": run, "reply": reply, "reason": reason,
            "outputs": outputs, "approvals": approvals,
        }));
    } else {
        outputs.iter().for_each(output);
        approvals.iter().for_each(|approval| request(&shown.name, approval));
        terminal::remark(paused);
    }
    if let Some(reason) = reason {
        terminal::error(&terminal::cured(&reason, remedy.as_ref()));
        session.status = ExitCode::FAILURE;
    }
    Ok(answer)
}

async fn approvals(session: &mut Session, trial: &str) -> Result<Vec<wire::Approval>> {
    Ok(answer!(inside(session, trial, Query::Approvals).await?, Answer::Approvals { approvals } => approvals))
}

fn request(trial: &str, approval: &wire::Approval) {
    let how = format!("To answer: abide trial approve|deny {trial} {}", approval.operation);
    terminal::line(format!("[trial] {}\n{how}", approval.question()));
}

fn output(TrialOutput { t, tool, text, .. }: &TrialOutput) {
    let tool = tool.as_ref().map_or(String::new(), |tool| format!("not sent: {tool} "));
    terminal::line(format!("[trial {}] {tool}{text}", terminal::time(*t)));
}

async fn chat(session: &mut Session, trial: &str, text: Option<String>, new: bool) -> Result<()> {
    let runs = answer!(inside(session, trial, Query::Runs(Default::default())).await?, Answer::Runs(all) => all.runs);
    let mut conversation = runs.into_iter().find(|run| run.requested && !new).map(|run| run.conversation);
    if let Some(text) = text {
        return say(session, trial, input::argument(text)?, &mut conversation).await;
    }
    terminal::remark(
        "This is a trial. Nothing real is touched, but its model calls are paid for. Ctrl-D leaves.",
    );
    loop {
        match keyboard::line()? {
            Typed::Line(line) if line.is_empty() => {}
            Typed::Line(line) if !line.eq_ignore_ascii_case("/quit") => {
                say(session, trial, line, &mut conversation).await?
            }
            _ => return Ok(()),
        }
    }
}

async fn say(
    session: &mut Session,
    trial: &str,
    text: String,
    within: &mut Option<ConversationId>,
) -> Result<()> {
    let command = Box::new(Wire::Say { text, images: None, conversation: within.clone(), agent: None });
    let say = Wire::InTrial { trial: trial.into(), command };
    if let Some(Answer::Started { conversation, .. }) =
        go_on(session, trial, Some(say), (None, false)).await?
    {
        *within = Some(conversation);
    }
    Ok(())
}

async fn replay(session: &mut Session, args: Replay) -> Result<()> {
    let call =
        |call: String| match call.split_once(' ').map(|(tool, args)| (tool, serde_json::from_str(args))) {
            Some((tool, Ok(args))) => Ok(OtherAction::Call { tool: tool.into(), args }),
            _ => fail!(
                Invalid,
                r#"A call is a tool's name and its JSON arguments, such as 'read {{"path":"a.txt"}}'."#
            ),
        };
    let substitute = |given: &String| match given.split_once('=') {
        Some((tool, result)) => {
            Ok(Substitute { tool: tool.into(), with: None, result: result.into(), fails: None })
        }
        None => fail!(Invalid, "A result is given as TOOL=TEXT, such as 'fetch=The shop is closed.'"),
    };
    let instead: Result<Option<OtherAction>> = args.call.map(call).transpose();
    let run: kernel::RunId = args.run.trim().to_owned().into();
    let agent =
        answer!(session.query(Query::Run { run: run.clone() }).await?, Answer::Run(run) => run.agent.0);
    let new = NewReplay {
        run,
        from_turn: args.from_turn,
        change: args.candidate.change(session, &Some(agent)).await?,
        instead: instead?.or(args.say.map(OtherAction::Say)),
        substitutes: args.result.iter().map(substitute).collect::<Result<_>>()?,
    };
    let id = ask::result_of(session, Wire::Replay(Box::new(new))).await?;
    let trial = detail(session, &id).await?.trial;
    let report = answer!(trial.replay, Some(report) => report);
    if session.json {
        let mut shown = json!(report);
        (shown["trial"], shown["kind"]) = (json!(trial.id), json!(trial.kind));
        terminal::json(&shown);
        return Ok(());
    }
    report.reply.iter().for_each(terminal::line);
    terminal::remark(format!(
        "A {}, in the trial {id}: {} answered from the record, and {}. {}",
        name_of(&trial.kind).replace('_', "-"),
        terminal::counted(report.replayed, "call"),
        terminal::counted(report.model_calls, "real model call"),
        if report.same_reply {
            "The reply is the same.".into()
        } else {
            format!("The reply differs: abide trial diff {id}")
        },
    ));
    report.not_covered.iter().for_each(|gap| terminal::remark(format!("Not covered: {gap}")));
    Ok(())
}

async fn diff(session: &mut Session, a: String, b: Option<String>) -> Result<()> {
    let at = |text: String| match text.split_once('/') {
        Some((trial, run)) => RunAt { trial: Some(TrialId(trial.into())), run: run.to_owned().into() },
        None => RunAt { trial: None, run: text.into() },
    };
    let (a, b) = match b {
        Some(b) => (at(a), at(b)),
        None => match detail(session, &a).await?.trial {
            wire::Trial { id, replay: Some(report), .. } => {
                (RunAt { trial: None, run: report.original }, RunAt { trial: Some(id), run: report.run })
            }
            _ => fail!(Invalid, "{a} is no replay. Name two runs."),
        },
    };
    let show = |answer| {
        let Difference { a, b, first } = answer!(answer, Answer::Difference(difference) => difference);
        let first = first.map_or(a.len(), |first| first as usize);
        for (mark, moments) in [(' ', &a[..first]), ('-', &a[first..]), ('+', &b[first..])] {
            for moment in moments {
                let kind = name_of(&moment.kind);
                terminal::line(format!(
                    "{mark} {:>2} {kind:<6} {}",
                    moment.turn,
                    terminal::brief(&moment.text, 100)
                ));
            }
        }
        if a.len().max(b.len()) == first {
            terminal::remark("They do not differ.");
        }
        Ok(())
    };
    session.show(Query::Difference { a, b }, show).await
}

fn list(answer: Answer) -> Result<()> {
    let row = |trial: wire::Trial| {
        let state = trial.running.map_or("paused".into(), |run| format!("running in {run}"));
        let until = trial.expires.map_or("kept".into(), terminal::time);
        let of = trial.evaluation.map_or(String::new(), |evaluation| format!(" of {evaluation}"));
        [trial.name, name_of(&trial.kind).replace('_', "-") + &of, state, terminal::time(trial.now), until]
    };
    let trials = answer!(answer, Answer::Trials { trials } => trials);
    terminal::table(
        ["trial", "kind", "state", "its time", "deleted"],
        trials.into_iter().map(row),
        "No trials.",
    );
    Ok(())
}

async fn show(session: &mut Session, trial: &str) -> Result<()> {
    session.show(Query::Trial { trial: trial.into() }, overview).await?;
    if !session.json {
        for source in
            answer!(inside(session, trial, Query::Sources).await?, Answer::Sources { sources } => sources)
        {
            terminal::line(format!("Source {}: {}", source.id, terminal::brief(&source.task, 60)));
        }
        approvals(session, trial).await?.iter().for_each(|approval| request(trial, approval));
    }
    Ok(())
}

fn overview(answer: Answer) -> Result<()> {
    let TrialDetail { trial, next, outputs, cost, capabilities } =
        answer!(answer, Answer::Trial(detail) => *detail);
    terminal::line(format!(
        "The trial {} ({}), at {}",
        trial.name,
        name_of(&trial.kind).replace('_', "-"),
        terminal::time(trial.now)
    ));
    next.into_iter().for_each(|next| terminal::line(format!("Next due: {}", terminal::time(next))));
    terminal::line(format!("Cost: {}", view::cost(&cost)));
    for mode in
        [wire::CapabilityMode::Real, wire::CapabilityMode::Substituted, wire::CapabilityMode::Unsupported]
    {
        let names: Vec<&str> =
            capabilities.iter().filter(|it| it.mode == mode).map(|it| it.name.as_str()).collect();
        terminal::line(format!("{}: {}", name_of(&mode), names.join(", ")));
    }
    outputs.iter().for_each(output);
    Ok(())
}
