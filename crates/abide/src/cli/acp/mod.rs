//! `abide acp`: the Agent Client Protocol on standard input and output. A session is a conversation in the editor's folder.

mod prompt;
mod session;
mod updates;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, ContentChunk, Implementation, InitializeRequest,
    InitializeResponse, LoadSessionRequest, LoadSessionResponse, McpServer, NewSessionRequest,
    NewSessionResponse, PromptCapabilities, PromptRequest, SessionId, SessionUpdate,
};
use agent_client_protocol::{Agent, Error, ErrorCode, Stdio, on_receive_notification, on_receive_request};
use kernel::{Code, ConversationId, Failure, fail};
use runtime::{Result, lock};
use session::Order;
use tokio::sync::mpsc;
use updates::{Connection, Editor};
use wire::{Answer, Command, Query, RunFilter};

use super::bridge::Bridge;
use super::session::Session;
use crate::client::Client;
use crate::follow::Reading;
use crate::server::failed;
use crate::{answer, terminal};

type Sessions = Arc<Mutex<HashMap<SessionId, mpsc::UnboundedSender<Order>>>>;

#[derive(Clone)]
struct Server {
    bridge: Bridge,
    sessions: Sessions,
}

pub async fn serve(session: &mut Session, agent: Option<String>) -> Result<()> {
    let server = Server { bridge: Bridge::open(session, agent).await?, sessions: Sessions::default() };
    let [opening, loading, prompting, cancelling] = std::array::from_fn(|_| server.clone());
    // A handler holds up all later messages, so a prompt is answered apart from it.
    let served = Agent
        .v1()
        .on_receive_request(
            async |_: InitializeRequest, responder, _| responder.respond(introduce()),
            on_receive_request!(),
        )
        .on_receive_request(
            async move |request: NewSessionRequest, responder, connection| {
                let opened = opening.open(None, &request.cwd, &request.mcp_servers, connection).await;
                let id = opened.map(|(editor, _)| opening.keep(editor));
                responder.respond_with_result(id.map(NewSessionResponse::new).map_err(refusal))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async move |request: LoadSessionRequest, responder, connection| {
                let loaded = loading.load(request, connection).await;
                responder.respond_with_result(loaded.map(|()| LoadSessionResponse::new()).map_err(refusal))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async move |PromptRequest { session_id, prompt, .. }: PromptRequest, responder, _| match lock(
                &prompting.sessions,
            )
            .get(&session_id)
            {
                Some(orders) => {
                    orders.send(Order::Prompt(prompt, responder.into())).map_err(|_| Error::internal_error())
                }
                None => {
                    let message =
                        format!("The session {session_id} is not open. Load it, or begin a new one.");
                    responder.respond_with_error(Error::new(ErrorCode::RESOURCE_NOT_FOUND, message))
                }
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |notification: CancelNotification, _| {
                if let Some(orders) = lock(&cancelling.sessions).get(&notification.session_id) {
                    let _ = orders.send(Order::Cancel);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_with(Stdio::new(), async |connection: Connection| {
            connection.incoming_closed().await;
            Ok(())
        })
        .await;
    server.bridge.abort_all("The editor has gone.").await?;
    served.map_err(failed("The editor's connection failed"))
}

fn introduce() -> InitializeResponse {
    let prompts = PromptCapabilities::new().image(true).embedded_context(true);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(AgentCapabilities::new().load_session(true).prompt_capabilities(prompts))
        .agent_info(Implementation::new("abide", env!("CARGO_PKG_VERSION")))
}

fn refusal(failure: Failure) -> Error {
    let code = match failure.code {
        Code::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        Code::Invalid | Code::TooLarge | Code::NotSupported => ErrorCode::INVALID_PARAMS,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    Error::new(code, terminal::told(&failure))
}

impl Server {
    async fn open(
        &self,
        conversation: Option<ConversationId>,
        folder: &Path,
        servers: &[McpServer],
        connection: Connection,
    ) -> Result<(Editor, Client)> {
        if !servers.is_empty() {
            terminal::remark(
                "The editor's MCP servers are not started: an agent uses only those that you have granted it. Add them with `abide mcp add`.",
            );
        }
        let (agent, workspace) = (Some(self.bridge.agent.clone()), Some(folder.to_string_lossy().into()));
        let mut client = self.bridge.connect().await?;
        let set =
            client.command(Command::SetConversation { conversation, agent, workspace, model: None }).await?;
        let id = SessionId::new(answer!(set, Answer::Conversation { conversation, .. } => conversation.0));
        Ok((Editor::new(connection, id, folder.into()), client))
    }

    fn keep(&self, editor: Editor) -> SessionId {
        let id = editor.session.clone();
        lock(&self.sessions).insert(id.clone(), session::open(self.bridge.clone(), editor));
        id
    }

    /// The editor is sent all of the conversation again.
    async fn load(&self, request: LoadSessionRequest, connection: Connection) -> Result<()> {
        let conversation = Some(ConversationId::from(request.session_id.to_string()));
        let (mut client, mut runs) = (self.bridge.connect().await?, Vec::new());
        let mut filter =
            RunFilter { conversation: conversation.clone(), limit: Some(500), ..RunFilter::default() };
        loop {
            let page = answer!(client.query(Query::Runs(filter.clone())).await?, Answer::Runs(page) => page);
            runs.extend(page.runs);
            filter.before = page.before;
            if filter.before.is_none() {
                break;
            }
        }
        if runs.iter().any(|run| !run.for_owner) {
            fail!(
                NotAllowed,
                "That conversation is a guest's or a group's, so it cannot work in your editor's folder."
            );
        }
        let (mut editor, mut client) =
            self.open(conversation, &request.cwd, &request.mcp_servers, connection).await?;
        for run in runs.into_iter().rev() {
            let (mut pages, mut before) = (Vec::new(), None);
            while pages.is_empty() || before.is_some() {
                let query = Query::Rounds { run: run.run.clone(), before, limit: Some(500) };
                let page = answer!(client.query(query).await?, Answer::Rounds(page) => page);
                before = page.before;
                // Each page has the run's end, which belongs after the newest.
                let closing = page.closing.filter(|_| pages.is_empty());
                pages.push(wire::RoundsAnswer { closing, ..page });
            }
            if let Some(opening) = pages[0].opening.as_ref().filter(|_| run.requested) {
                editor.send(SessionUpdate::UserMessageChunk(ContentChunk::new(opening.task.as_str().into())));
            }
            let mut reading = Reading::after(0);
            for event in pages.iter().rev().flat_map(|page| reading.rounds(page)).collect::<Vec<_>>() {
                editor.replay(&mut client, &run.run, event).await?;
            }
        }
        editor.show_plan(&mut client).await?;
        editor.mid_reply = false;
        self.keep(editor);
        Ok(())
    }
}
