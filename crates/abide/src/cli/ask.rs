//! `abide ask` and `abide wait`.

use std::path::PathBuf;
use std::process::ExitCode;

use kernel::RunId;
use kernel::run::Completion;
use runtime::Result;
use serde_json::json;
use wire::{Answer, Closing, Command, Query};

use super::choices::Choices;
use super::follow::{self, End, Followed, Manner};
use super::session::Session;
use super::{attach, input};
use crate::{answer, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abide ask 'Summarise notes.txt'\n  git diff | abide ask 'Review this' --json\n  abide ask --file sales.xlsx 'Which month was best?'\n  abide ask --here 'Fix the failing test'"
)]
pub struct Args {
    /// The message. What is piped in is sent with it; - waits for that, however long it takes
    text: Option<String>,
    /// Attach any file; may be repeated
    #[arg(long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Show the agent a PNG, JPEG, GIF or WebP file; may be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Add the transcript of a recording to the message
    #[arg(long, value_name = "FILE")]
    audio: Option<PathBuf>,
    /// Print the run's id as soon as it has one, and leave it running
    #[arg(long)]
    detach: bool,
    /// Go on with this conversation, or steer its active run
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// An agent, or AGENT/MIND [default: the first agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

pub async fn ask(session: &mut Session, args: Args) -> Result<()> {
    let images = args.image.iter().map(|path| input::image(path)).collect::<Result<_>>()?;
    let mut message = attach::Message { images, ..attach::Message::default() };
    let mut files: Vec<_> = args.file.iter().map(|path| attach::open(path)).collect::<Result<_>>()?;
    let is_dash = |path: &PathBuf| path.as_os_str() == "-";
    let input_is_taken = args.text.as_deref() == Some("-")
        || args.image.iter().chain(&args.audio).chain(&args.file).any(is_dash);
    message.parts.extend(args.text.map(input::argument).transpose()?);
    if !input_is_taken {
        files.extend(message.take_piped()?);
    }
    if let Some(path) = args.audio {
        let transcribe = Command::Transcribe { audio: input::audio(&path)?, agent: args.agent.clone() };
        message.parts.push(result_of(session, transcribe).await?);
    }
    if message.parts.is_empty() && message.images.is_empty() && files.is_empty() {
        let problem = "There is no message. Give one, as in `abide ask 'Hello'`, or pipe one in.\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, problem).exit();
    }
    let mut conversation = args.conversation.map(Into::into);
    if args.choices.any() || !files.is_empty() {
        let place = args.choices.apply(session, &mut conversation, &args.agent).await?;
        for file in files {
            message.attach(file, place.workspace.as_ref()).await?;
        }
    }
    let say = message.say(conversation, args.agent);
    if !args.detach {
        let followed = follow::start(session, say, Manner::Own).await?;
        let conversation = followed.conversation.clone();
        print(session, followed);
        let sources = answer!(session.query(Query::Sources).await?, Answer::Sources { sources } => sources);
        if sources
            .iter()
            .flat_map(|source| &source.subscriptions)
            .any(|wakes| wakes.conversation == conversation)
        {
            session.warn_unless_lasting();
        }
        return Ok(());
    }
    let (run, conversation) = session.start(say).await?;
    if session.json {
        terminal::json(
            &json!({ "run": run, "reply": null, "completion": null, "conversation": conversation }),
        );
    } else {
        terminal::line(&run.0);
    }
    Ok(())
}

pub async fn wait(session: &mut Session, run: RunId) -> Result<()> {
    let rounds = answer!(session.query(Query::Rounds { run: run.clone(), before: Some(1), limit: None }).await?, Answer::Rounds(rounds) => rounds);
    let conversation = rounds.opening.map_or_else(|| String::new().into(), |opening| opening.conversation);
    let followed = match rounds.closing {
        Some(closing) => Followed { run, conversation, end: End::Closed(closing) },
        None => follow::join(session, run, conversation, Manner::Onlooker, follow::interrupts()).await?,
    };
    print(session, followed);
    Ok(())
}

/// Starts a run, shows it as it goes, and prints how it has ended.
pub async fn follow(session: &mut Session, command: Command) -> Result<()> {
    let followed = follow::start(session, command, Manner::Own).await?;
    print(session, followed);
    Ok(())
}

fn print(session: &mut Session, Followed { run, conversation, end }: Followed) {
    let (completion, reply, reason, remedy) = match end {
        End::Closed(Closing { completion, reply, reason, remedy, .. }) => {
            (Some(completion), reply, reason, remedy)
        }
        End::Replied(reply) => (None, Some(reply), None, None),
    };
    if session.json {
        // With no reply from the agent, what the person is told is the host's reason.
        let told = reply.as_ref().or(reason.as_ref()).map_or("", String::as_str);
        terminal::json(
            &json!({ "run": run, "reply": told, "completion": completion, "reason": reason, "remedy": remedy, "conversation": conversation }),
        );
    } else if let Some(reply) = reply {
        terminal::line(reply);
    }
    let Some(completion) = completion else {
        return terminal::remark(format!(
            "A command goes on in the background. To wait for it: abide wait {run}\nTo end it: abide stop {run}"
        ));
    };
    if completion != Completion::Done {
        let reason = reason.unwrap_or_else(|| format!("The run ended as {}.", kernel::name_of(&completion)));
        terminal::error(&terminal::cured(&reason, remedy.as_ref()));
        session.status = ExitCode::FAILURE;
    }
}

/// Follows a run that the owner asked for directly, and prints its result.
pub async fn direct(session: &mut Session, command: Command) -> Result<()> {
    result_of(session, command).await.map(terminal::line)
}

pub async fn result_of(session: &mut Session, command: Command) -> Result<String> {
    let (run, closing) = follow::direct(session, command).await?;
    if closing.completion != Completion::Done {
        return Err(closing.failure());
    }
    let prelude = Query::Rounds { run, before: Some(1), limit: None };
    let calls = answer!(session.query(prelude).await?, Answer::Rounds(rounds) => rounds.prelude.calls);
    Ok(terminal::cured(
        &closing.reply.unwrap_or_default(),
        calls.first().and_then(|call| call.remedy.as_ref()),
    ))
}
