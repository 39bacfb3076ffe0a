//! `abide chat`.

mod resume;
mod undo;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use kernel::control::ControlAction;
use kernel::run::Completion;
use kernel::{ConversationId, RunId, Scope, fail};
use runtime::{Mode, Result};
use tokio::signal::unix::Signal;
use wire::{Answer, Closing, Command, Query, RunFilter, RunSummary};

use super::choices::{self, Choices};
use super::completion::{self, Completion as Tab};
use super::follow::{self, Manner};
use super::keyboard::{self, Typed};
use super::session::Session;
use super::{attach, control, input, model, news, view};
use crate::{answer, terminal};

const COMMANDS: [(&str, &str); 13] = [
    ("/new", "Start a new conversation"),
    ("/resume [WORDS]", "Go back to an earlier conversation"),
    ("/undo", "Undo the last reply's changes to files"),
    ("/file FILE", "Attach any file to your next message"),
    ("/image FILE", "Attach an image to your next message"),
    ("/here", "Work in the current folder, in this conversation"),
    ("/model [NAME]", "List the models, or select one for this chat"),
    ("/status", "What runs now, and what needs you"),
    ("/cost", "What this conversation and this day have cost"),
    ("/compact", "Replace the conversation so far with a summary"),
    ("/stop", "Stop the run; so does Ctrl-C"),
    ("/help", "List these commands"),
    ("/quit", "Leave; so does Ctrl-D"),
];

const HINTS: &str = "@PATH attaches a file of the workspace. Tab completes paths and commands.
What you type while the agent works steers it.";

#[derive(clap::Args, Default)]
pub struct Args {
    /// Go on with this conversation, or with the latest one
    #[arg(long, short, value_name = "ID", num_args = 0..=1, default_missing_value = "", visible_alias = "continue", short_alias = 'c')]
    resume: Option<String>,
    /// An agent, or AGENT/MIND [default: the first agent]
    #[arg(long, value_name = "NAME", conflicts_with = "resume")]
    agent: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

/// What the next message goes to, and goes with.
struct Chat {
    conversation: Option<ConversationId>,
    agent: Option<String>,
    next: attach::Message,
    /// The runs that /undo has dealt with.
    undone: HashSet<RunId>,
}

pub async fn run(session: &mut Session, args: Args) -> Result<()> {
    session.client(Mode::Serve).await?;
    if args.agent.is_some() {
        session.scope(args.agent.as_deref()).await?;
    }
    // History comes from the ledger, so no second copy of it lies in a file. Longer messages are cut there.
    let earlier = runs(session, RunFilter { limit: Some(200), ..RunFilter::default() }).await?;
    for run in earlier.iter().rev().filter(|run| run.requested && !run.task.ends_with('…')) {
        keyboard::remember(&terminal::inert(&run.task))?;
    }
    let conversation = match args.resume {
        Some(id) => Some(resume::by_id(session, id).await?),
        None => None,
    };
    let mut chat =
        Chat { conversation, agent: args.agent, next: attach::Message::default(), undone: HashSet::new() };
    if args.choices.any() || choices::is_in_a_project() {
        args.choices.apply(session, &mut chat.conversation, &chat.agent).await?.announce();
    }
    if input::is_keyboard() {
        let status = answer!(session.query(Query::Status).await?, Answer::Status(status) => status);
        view::needs_you(&status);
        news::show_as_it_comes(session.home.clone(), &status)?;
        terminal::remark("Type a message. /help lists the commands.");
    }
    loop {
        // Without a host there is still a prompt, and the next message starts another.
        if input::is_keyboard()
            && let Ok(workspace) = workspace(session, &chat.conversation, &chat.agent).await
        {
            keyboard::complete_with(Tab { commands: &COMMANDS, workspace })?;
        }
        let line = match keyboard::line()? {
            Typed::Line(line) if !["/quit", "/exit"].contains(&line.to_lowercase().as_str()) => line,
            Typed::Line(_) | Typed::End => return Ok(()),
            Typed::CtrlC => {
                terminal::remark("To leave, press Ctrl-D or type /quit.");
                continue;
            }
        };
        if let Err(failure) = take(session, &line, &mut chat).await {
            terminal::error(&terminal::told(&failure));
            if !input::is_keyboard() {
                session.status = ExitCode::FAILURE;
            }
        }
    }
}

async fn workspace(
    session: &mut Session,
    conversation: &Option<ConversationId>,
    agent: &Option<String>,
) -> Result<PathBuf> {
    if conversation.is_some() {
        return Ok(Choices::default()
            .apply(session, &mut conversation.clone(), agent)
            .await?
            .workspace
            .into());
    }
    let name = agent.as_deref().and_then(|address| address.split('/').next()).map(str::to_lowercase);
    let agents = answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents);
    let is_it = |it: &wire::Agent| {
        name.as_ref().is_none_or(|name| [&it.name.to_lowercase(), &it.id.0].contains(&name))
    };
    Ok(agents.into_iter().find(is_it).map(|it| it.workspace).unwrap_or_default().into())
}

/// A path such as /etc/hosts is a message, not a command.
pub fn is_command(line: &str) -> bool {
    let name = line.split(' ').next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| name.chars().all(char::is_alphabetic))
}

async fn take(
    session: &mut Session,
    line: &str,
    Chat { conversation, agent, next, undone }: &mut Chat,
) -> Result<()> {
    // The host may have gone while the prompt was waiting, and the line must not be lost with it.
    if session.query(Query::Agents).await.is_err() {
        session.close().await;
    }
    session.client(Mode::Serve).await?;
    let command = match (line.to_lowercase().as_str(), conversation.clone()) {
        ("", _) => return Ok(()),
        ("/new" | "/clear", _) => {
            Choices::begin_anew(session, conversation, agent).await?;
            terminal::remark("A new conversation.");
            return Ok(());
        }
        (lower, _) if lower.split(' ').next() == Some("/resume") => {
            *conversation =
                resume::pick(session, line["/resume".len()..].trim()).await?.or(conversation.take());
            return Ok(());
        }
        ("/undo", Some(conversation)) => {
            let told = undo::last(session, conversation, undone).await?;
            next.parts.push(told);
            return Ok(());
        }
        ("/compact" | "/stop" | "/undo", None) => fail!(Conflict, "This conversation has not begun yet."),
        ("/compact", Some(conversation)) => Command::Compact { conversation },
        ("/stop", Some(conversation)) => return stop(session, conversation).await,
        ("/here", _) => {
            return Choices { here: true, model: None }
                .apply(session, conversation, agent)
                .await
                .map(|place| place.announce());
        }
        ("/image" | "/file", _) => fail!(Invalid, "Name the file, as in: {line} photo.png"),
        (lower, _) if lower.starts_with("/image ") || lower.starts_with("/file ") => {
            // A terminal puts quotes around the path of a file that is dropped on it.
            let path = line.split_once(' ').unwrap_or_default().1.trim().trim_matches(['\'', '"']);
            let path = &completion::with_home(path);
            if lower.starts_with("/image ") {
                next.images.push(input::image(path)?);
            } else {
                let place = Choices::default().apply(session, conversation, agent).await?;
                next.attach(attach::open(path)?, place.workspace.as_ref()).await?;
            }
            terminal::remark("It goes with your next message.");
            return Ok(());
        }
        (lower, None) if lower.split(' ').next() == Some("/model") => {
            Choices::default().apply(session, conversation, agent).await?;
            return inform(session, line, conversation.as_ref()).await;
        }
        _ if is_command(line) => return inform(session, line, conversation.as_ref()).await,
        (_, conversation) => {
            if line.contains('@') {
                let root = workspace(session, &conversation, agent).await?;
                for path in completion::mentioned(line, &root) {
                    let root = root.canonicalize().map_err(runtime::home::cannot_use(&root))?;
                    next.attach(attach::open(&path)?, &root).await?;
                    terminal::remark(format!(
                        "· attached {}",
                        path.strip_prefix(&root).unwrap_or(&path).display()
                    ));
                }
            }
            next.parts.insert(0, line.into());
            std::mem::take(next).say(conversation, agent.clone())
        }
    };
    let interrupt = follow::interrupts();
    let (run, id) = session.start(command).await?;
    *conversation = Some(id.clone());
    see_through(session, run, id, interrupt).await
}

async fn see_through(session: &mut Session, run: RunId, id: ConversationId, interrupt: Signal) -> Result<()> {
    let follow::End::Closed(Closing { completion, reply, reason, remedy, .. }) =
        follow::join(session, run, id, Manner::Chat, interrupt).await?.end
    else {
        return Ok(());
    };
    match completion {
        Completion::Done if reply.is_none() => terminal::remark("· ended with no reply"),
        Completion::Done => {}
        Completion::Stopped => {
            terminal::remark(terminal::cured(&reason.unwrap_or_default(), remedy.as_ref()))
        }
        Completion::Failed | Completion::Limit => fail!(Failed => remedy, "{}", reason.unwrap_or_default()),
    }
    terminal::line("");
    Ok(())
}

/// The commands that also work while a run is going on.
pub async fn inform(session: &mut Session, line: &str, conversation: Option<&ConversationId>) -> Result<()> {
    let (name, argument) =
        line.split_once(' ').map_or((line, ""), |(name, argument)| (name, argument.trim()));
    match name.to_lowercase().as_str() {
        "/" | "/help" => {
            COMMANDS.iter().for_each(|(usage, does)| terminal::line(format!("{usage:18}{does}")));
            terminal::line(HINTS);
        }
        "/model" => {
            let choices =
                Choices { model: Some(argument.to_owned()).filter(|name| !name.is_empty()), here: false };
            if choices.model.is_none() {
                model::list(session).await?;
            }
            let model = choices.apply(session, &mut conversation.cloned(), &None).await?.model;
            terminal::remark(format!("This chat thinks with {}.", model.as_deref().unwrap_or("no model")));
        }
        "/status" => view::status(session, false).await?,
        "/cost" => {
            if let Some(id) = conversation {
                let runs = runs(
                    session,
                    RunFilter { conversation: Some(id.clone()), limit: Some(500), ..RunFilter::default() },
                )
                .await?;
                terminal::line(format!(
                    "This conversation: {}",
                    view::cost(&runs.into_iter().map(|run| run.total.unwrap_or(run.cost)).sum())
                ));
            }
            terminal::line(format!(
                "Today: {}",
                view::cost(
                    &answer!(session.query(Query::Status).await?, Answer::Status(status) => status.today)
                )
            ));
        }
        "/new" | "/clear" | "/resume" | "/undo" | "/compact" | "/here" | "/file" | "/image" | "/quit"
        | "/exit" => {
            fail!(Conflict, "A run is going on. Wait for it, or /stop it first.")
        }
        _ => fail!(NotFound, "There is no command {name}. /help lists them."),
    }
    Ok(())
}

async fn stop(session: &mut Session, conversation: ConversationId) -> Result<()> {
    match runs(
        session,
        RunFilter { conversation: Some(conversation), active: Some(true), ..RunFilter::default() },
    )
    .await?
    .pop()
    {
        Some(run) => control::apply(session, Scope::Run(run.run), ControlAction::Abort, None)
            .await
            .map(|_| terminal::remark("Stopped.")),
        None => fail!(Conflict, "Nothing is running in this conversation."),
    }
}

async fn runs(session: &mut Session, filter: RunFilter) -> Result<Vec<RunSummary>> {
    Ok(answer!(session.query(Query::Runs(filter)).await?, Answer::Runs(answer) => answer.runs))
}
