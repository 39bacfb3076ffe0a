//! A run's events, as the updates that an editor shows.

use std::path::PathBuf;

use agent_client_protocol::v1::schema::{
    ContentChunk, Diff, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionId, SessionNotification,
    SessionUpdate, ToolCall, ToolCallContent, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use kernel::capability::{Effect, RenderIntent};
use kernel::run::Speaker;
use kernel::team::TaskState;
use kernel::{ConversationId, OperationId, RunId};
use runtime::Result;
use serde_json::Value;
use wire::{Answer, Approval, Call, Checkpoint, Held, Note, Outcome, Query};

use crate::cli::view;
use crate::client::Client;
use crate::follow::Event;
use crate::{answer, terminal};

pub(super) type Connection = agent_client_protocol::v1::ConnectionTo<agent_client_protocol::Client>;

pub(super) struct Editor {
    pub connection: Connection,
    pub session: SessionId,
    folder: PathBuf,
    /// The last update was words, so a fresh reply needs a gap before it.
    pub mid_reply: bool,
    running: Vec<OperationId>,
    /// The line of the last checkpoint that was shown as a diff.
    diffed: kernel::Seq,
    plan: Vec<PlanEntry>,
}

impl Editor {
    pub fn new(connection: Connection, session: SessionId, folder: PathBuf) -> Self {
        Self {
            connection,
            session,
            folder,
            mid_reply: false,
            running: Vec::new(),
            diffed: 0,
            plan: Vec::new(),
        }
    }

    pub fn conversation(&self) -> ConversationId {
        self.session.to_string().into()
    }

    /// An editor that has gone is noticed where its messages are read.
    pub fn send(&mut self, update: SessionUpdate) {
        self.mid_reply = matches!(update, SessionUpdate::AgentMessageChunk(_));
        let _ = self.connection.send_notification(SessionNotification::new(self.session.clone(), update));
    }

    pub fn words(&mut self, text: &str, fresh: bool) {
        let gap = if fresh && self.mid_reply { "\n\n" } else { "" };
        self.send(SessionUpdate::AgentMessageChunk(ContentChunk::new(format!("{gap}{text}").into())));
    }

    pub fn remark(&mut self, text: &str) {
        self.send(SessionUpdate::AgentThoughtChunk(ContentChunk::new(format!("{text}\n").into())));
    }

    pub async fn show(&mut self, client: &mut Client, run: &RunId, event: Event) -> Result<()> {
        let may_plan = matches!(&event, Event::Answered(call) if matches!(call.render, RenderIntent::Generic | RenderIntent::Delegate));
        match event {
            Event::Held(held)
                if !matches!(held, Held::Approval | Held::Message | Held::Background { .. }) =>
            {
                self.remark(&format!("The run is {}.", view::held(&held)))
            }
            event => self.replay(client, run, event).await?,
        }
        if may_plan { self.show_plan(client).await } else { Ok(()) }
    }

    /// What is shown of a run, whether it goes on or is loaded.
    pub async fn replay(&mut self, client: &mut Client, run: &RunId, event: Event) -> Result<()> {
        match event {
            Event::Words { text, fresh } => self.words(&text, fresh),
            Event::Thought { text, .. } => {
                self.send(SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())))
            }
            Event::Note(Note::Remark { text, remedy, .. }) => {
                self.remark(&crate::terminal::cured(&text, remedy.as_ref()))
            }
            Event::Note(Note::Arrived { said: Some(said), by: Speaker::User, .. }) => {
                self.send(SessionUpdate::UserMessageChunk(ContentChunk::new(said.into())));
            }
            Event::Called(call) => {
                let args = arguments(client, &call).await?;
                let title = format!(
                    "{} {}",
                    call.tool,
                    terminal::brief(call.subject.as_deref().unwrap_or_default(), 200)
                );
                let file = args["path"].as_str().map(|path| ToolCallLocation::new(self.folder.join(path)));
                let shown = ToolCall::new(call.operation.0.clone(), title.trim_end())
                    .kind(kind(call.render, call.effect.as_ref()))
                    .status(ToolCallStatus::InProgress)
                    .locations(Vec::from_iter(file))
                    .raw_input(args);
                self.running.push(call.operation.clone());
                self.send(SessionUpdate::ToolCall(shown));
            }
            Event::Answered(call) => {
                self.running.retain(|other| *other != call.operation);
                let failed = call.outcome == Outcome::Failed || call.exit_code.is_some_and(|code| code != 0);
                let mut content = match call.render == RenderIntent::Diff && !failed {
                    true => match arguments(client, &call).await? {
                        args if replaces(&args) || args.is_null() => {
                            self.recorded_diffs(client, run, &call).await?
                        }
                        args => self.diffs(&args),
                    },
                    false => Vec::new(),
                };
                if let Some(output) = &call.output {
                    let more = if output.cut > 0 {
                        format!("\n… {} more", terminal::counted(output.cut, "line"))
                    } else {
                        String::new()
                    };
                    content.push(fenced(&format!("{}{more}", output.head)));
                }
                let status = if failed { ToolCallStatus::Failed } else { ToolCallStatus::Completed };
                let fields = ToolCallUpdateFields::new().status(status).content(content);
                self.send(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(call.operation.0, fields)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Called when a run has ended, which stops the calls that it had left.
    pub fn end_calls(&mut self) {
        for operation in std::mem::take(&mut self.running) {
            let fields = ToolCallUpdateFields::new().status(ToolCallStatus::Failed);
            self.send(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(operation.0, fields)));
        }
    }

    /// A delegate's call is new to the editor, so this says all of it.
    pub fn to_approve(&self, approval: &Approval) -> ToolCallUpdate {
        let args: Value = serde_json::from_str(&approval.arguments).unwrap_or_default();
        let mut content = if approval.render == RenderIntent::Diff { self.diffs(&args) } else { Vec::new() };
        content.push(fenced(&approval.question()));
        let needs = Vec::from_iter(approval.questions.iter().map(|question| question.need.to_string()));
        let fields = ToolCallUpdateFields::new()
            .title(format!("{} needs {}", approval.tool, needs.join(", ")))
            .status(ToolCallStatus::Pending)
            .content(content)
            .raw_input(args);
        ToolCallUpdate::new(approval.operation.0.clone(), fields)
    }

    /// The conversation's latest plan, if it has changed.
    pub async fn show_plan(&mut self, client: &mut Client) -> Result<()> {
        let plans = answer!(client.query(Query::Plans).await?, Answer::Plans(all) => all.plans);
        if plans.is_empty() {
            return Ok(());
        }
        let mut episodes =
            answer!(client.query(Query::Promises).await?, Answer::Promises(all) => all.episodes);
        episodes.retain(|episode| episode.conversation == self.conversation());
        let own = plans.into_iter().filter(|plan| episodes.iter().any(|it| it.id == plan.episode));
        let entry = |task: wire::Task| {
            let status = match task.state {
                TaskState::Dropped => return None,
                TaskState::Finished => PlanEntryStatus::Completed,
                TaskState::Claimed => PlanEntryStatus::InProgress,
                TaskState::Waiting | TaskState::Ready | TaskState::Stopped => PlanEntryStatus::Pending,
            };
            Some(PlanEntry::new(task.title, PlanEntryPriority::Medium, status))
        };
        let latest = own.max_by(|a, b| a.episode.0.cmp(&b.episode.0));
        let entries = Vec::from_iter(latest.into_iter().flat_map(|plan| plan.tasks).filter_map(entry));
        if std::mem::replace(&mut self.plan, entries.clone()) != entries {
            self.send(SessionUpdate::Plan(Plan::new(entries)));
        }
        Ok(())
    }

    /// What a file held before it was written whole is only in the checkpoints. With none, no diff is shown.
    async fn recorded_diffs(
        &mut self,
        client: &mut Client,
        run: &RunId,
        call: &Call,
    ) -> Result<Vec<ToolCallContent>> {
        let file = self.folder.join(call.subject.as_deref().unwrap_or_default());
        let made = Query::Checkpoints { run: Some(run.clone()), before: None };
        let made = answer!(client.query(made).await?, Answer::Checkpoints(page) => page);
        // A later page may hold an earlier change to that file.
        if made.before.is_some_and(|oldest| oldest > call.at) {
            return Ok(Vec::new());
        }
        let path = String::from(file.strip_prefix(&self.folder).unwrap_or(&file).to_string_lossy());
        for Checkpoint { oid, previous, at, .. } in made.checkpoints.into_iter().rev() {
            let Some(base) = previous.filter(|_| at > call.at.max(self.diffed)) else { continue };
            // It is an error if that checkpoint has not changed the file, or has been pruned.
            if let Ok(Answer::Patch { patch }) =
                client.query(Query::Patch { base, head: oid, path: path.clone() }).await
            {
                self.diffed = at;
                let diff = |hunk: &str| {
                    let side = |other: char| {
                        let lines = hunk
                            .split_inclusive('\n')
                            .skip(1)
                            .filter(|line| !line.starts_with([other, '\\']));
                        String::from_iter(lines.filter_map(|line| line.get(1..)))
                    };
                    Diff::new(&file, side('-'))
                        .old_text((!hunk.starts_with("-0,0 ")).then(|| side('+')))
                        .into()
                };
                return Ok(patch
                    .split_inclusive("\n@@ ")
                    .skip(1)
                    .map(|hunk| diff(hunk.trim_end_matches("@@ ")))
                    .collect());
            }
        }
        Ok(Vec::new())
    }

    /// A whole file's old text is the one on disk, which is right until the call has run.
    fn diffs(&self, args: &Value) -> Vec<ToolCallContent> {
        let path = self.folder.join(args["path"].as_str().unwrap_or_default());
        let diff = |change: &Value| {
            let new = change["new"].as_str().or(change["content"].as_str())?;
            let old = match replaces(change) {
                true => path.is_file().then(|| std::fs::read_to_string(&path).unwrap_or_default()),
                false => Some(change["old"].as_str().unwrap_or_default().into()),
            };
            Some(Diff::new(&path, new).old_text(old).into())
        };
        [args].into_iter().chain(args["edits"].as_array().into_iter().flatten()).filter_map(diff).collect()
    }
}

fn replaces(args: &Value) -> bool {
    args["content"].is_string() && args["append"] != true
}

/// Null, if they are too long for one reading or have been erased.
async fn arguments(client: &mut Client, call: &Call) -> Result<Value> {
    let whole = Query::Content { locator: call.arguments_at.clone(), offset: None };
    Ok(serde_json::from_str(&answer!(client.query(whole).await?, Answer::Content(it) => it.text))
        .unwrap_or_default())
}

fn kind(render: RenderIntent, effect: Option<&Effect>) -> ToolKind {
    match (render, effect) {
        (RenderIntent::Terminal, _) => ToolKind::Execute,
        (RenderIntent::Diff, _) => ToolKind::Edit,
        (_, Some(Effect::Read)) => ToolKind::Read,
        (_, Some(Effect::Egress)) => ToolKind::Fetch,
        _ => ToolKind::Other,
    }
}

/// Editors read content as Markdown, and a tool's text must stay text.
fn fenced(text: &str) -> ToolCallContent {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{text}\n{fence}").into()
}
