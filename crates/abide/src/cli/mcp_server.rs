//! `abide mcp serve`: an agent, its memory and its runs, as the tools of an MCP server on standard input and output.

use kernel::{ConversationId, RunId, arguments, fail};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use runtime::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use wire::{Answer, Command, Note, Query, RoundsAnswer, RunFilter, Search};

use super::bridge::{Bridge, Turn};
use super::session::Session;
use crate::client::Client;
use crate::follow::{self, Event};
use crate::server::failed;
use crate::{answer, terminal};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ask {
    /// What to ask or have done, in plain words
    text: String,
    /// To go on with an earlier answer's conversation, or to answer its question
    conversation: Option<ConversationId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchMemory {
    /// Words, or a question
    text: String,
    /// 10, or up to 100
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListRuns {
    /// Words that a run's task or reply must have
    search: Option<String>,
    /// 20, or up to 100
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadRun {
    run: RunId,
    /// For earlier turns: the `before` of the last answer
    before: Option<u32>,
}

struct Server(Bridge);

pub async fn serve(session: &mut Session, agent: Option<String>) -> Result<()> {
    let bridge = Bridge::open(session, agent).await?;
    let running = Server(bridge.clone()).serve(rmcp::transport::stdio()).await;
    let ended = running.map_err(failed("No MCP client spoke on standard input"))?.waiting().await;
    bridge.abort_all("The MCP client has gone.").await?;
    ended.map(drop).map_err(failed("The MCP server failed"))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("abide", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![
            tool::<Ask>(
                "ask",
                "Ask the user's own agent, which has their memory, files, schedules and tools, and wait for its reply.",
                false,
            ),
            tool::<SearchMemory>(
                "search_memory",
                "Search what the user's agent remembers, and what they have said to it.",
                true,
            ),
            tool::<ListRuns>("list_runs", "List what the user's agent has done, the newest first.", true),
            tool::<ReadRun>(
                "read_run",
                "Read one run of the user's agent: its task, its turns, its tool calls and its reply.",
                true,
            ),
        ]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let args = Value::Object(request.arguments.unwrap_or_default());
        let result = match &*request.name {
            "ask" => self.ask(&args, &context).await,
            "search_memory" => self.search_memory(&args).await.map(CallToolResult::structured),
            "list_runs" => self.list_runs(&args).await.map(CallToolResult::structured),
            "read_run" => self.read_run(&args).await.map(CallToolResult::structured),
            other => return Err(ErrorData::invalid_params(format!("There is no tool {other}."), None)),
        };
        Ok(result
            .unwrap_or_else(|failure| {
                CallToolResult::error(vec![ContentBlock::text(kernel::remedy::for_model(
                    &failure.message,
                    failure.remedy(),
                ))])
            })
            .into())
    }
}

fn tool<T: JsonSchema + 'static>(name: &'static str, description: &'static str, read_only: bool) -> Tool {
    let tool = Tool::new(name, description, serde_json::Map::new()).with_input_schema::<T>();
    tool.annotate(ToolAnnotations::new().read_only(read_only))
}

/// The caller is another model, so it cannot approve anything, and reads only what a prompt of the owner's could hold.
impl Server {
    async fn ask(&self, args: &Value, context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
        let Ask { text, conversation } = arguments(args)?;
        let conversation = conversation.filter(|id| !id.0.trim().is_empty());
        let say = Command::Say { text, images: None, conversation, agent: Some(self.0.agent.clone()) };
        let (mut turn, mut steps, mut stopped) = (self.0.start(say).await?, 0.0, false);
        let (reply, waits, how) = loop {
            let event = tokio::select! {
                event = turn.next() => event?,
                () = context.ct.cancelled(), if !stopped => {
                    stopped = true;
                    turn.abort("The MCP client cancelled it.").await?;
                    continue;
                }
            };
            let news = match event {
                Event::Called(call) => {
                    format!("{} {}", call.tool, terminal::brief(&call.subject.unwrap_or_default(), 100))
                }
                Event::Note(Note::Remark { text, .. }) => text,
                Event::Asks(approval) => {
                    format!("Waiting for the owner: abide approve {}", approval.operation)
                }
                Event::Question(question) => break (question, true, "That is a question. To answer it"),
                Event::Replied(reply) => {
                    break (
                        reply,
                        false,
                        "A command goes on in the background, and `read_run` will show its end. To go on",
                    );
                }
                Event::Closed(closing) => break (follow::outcome(closing, false)?, false, "To go on"),
                _ => continue,
            };
            if let Some(token) = context.meta.get_progress_token() {
                steps += 1.0;
                // A client that has gone is noticed where its messages are read.
                let _ = context
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, steps).with_message(news))
                    .await;
            }
        };
        let Turn { conversation, follower, .. } = &turn;
        let how = format!(
            "[{how}, give `ask` the conversation {conversation}. This was the run {}.]",
            follower.run
        );
        let mut result = CallToolResult::success(vec![ContentBlock::text(&*reply), ContentBlock::text(how)]);
        result.structured_content = Some(
            json!({ "reply": reply, "question": waits, "conversation": conversation, "run": follower.run }),
        );
        Ok(result)
    }

    async fn search_memory(&self, args: &Value) -> Result<Value> {
        let SearchMemory { text, limit } = arguments(args)?;
        let (agent, audience) = (Some(self.0.agent.clone()), Some("owner".into()));
        let search = Search { text, agent, audience, limit, ..Search::default() };
        let mut turn = self.0.start(Command::Recall(search)).await?;
        loop {
            if let Event::Closed(closing) = turn.next().await? {
                follow::outcome(closing, false)?;
                break;
            }
        }
        let notes = rounds(&mut turn.client, turn.follower.run.clone(), None).await?.prelude.notes;
        let hits = notes
            .into_iter()
            .flat_map(|note| if let Note::Found { found, .. } = note { found.hits } else { Vec::new() });
        let shown = |hit: wire::Hit| json!({ "id": hit.id, "text": hit.text, "speaker": hit.speaker, "time": hit.at.map(terminal::time) });
        Ok(json!({ "hits": Vec::from_iter(hits.map(shown)) }))
    }

    async fn list_runs(&self, args: &Value) -> Result<Value> {
        let ListRuns { search, limit } = arguments(args)?;
        let (mut client, limit) = (self.0.connect().await?, limit.unwrap_or(20).min(100) as usize);
        let filter =
            RunFilter { agent: Some(self.0.agent.clone()), search, limit: Some(500), ..RunFilter::default() };
        let mut runs = answer!(client.query(Query::Runs(filter)).await?, Answer::Runs(page) => page.runs);
        runs.retain(|run| run.for_owner);
        let shown = |run: wire::RunSummary| {
            json!({ "run": run.run, "task": run.task, "started": terminal::time(run.started), "completion": run.completion,
                    "conversation": run.conversation, "cost": super::view::cost(&run.cost) })
        };
        Ok(json!({ "runs": Vec::from_iter(runs.into_iter().take(limit).map(shown)) }))
    }

    async fn read_run(&self, args: &Value) -> Result<Value> {
        let ReadRun { run, before } = arguments(args)?;
        let mut client = self.0.connect().await?;
        let summary =
            answer!(client.query(Query::Run { run: run.clone() }).await?, Answer::Run(summary) => summary);
        if !summary.for_owner || summary.agent != self.0.agent_id {
            fail!(
                NotAllowed,
                "That run was for someone else, or another agent's. `list_runs` shows those that can be read."
            );
        }
        let RoundsAnswer { opening, turns, closing, before, .. } = rounds(&mut client, run, before).await?;
        let call = |call: wire::Call| json!({ "tool": call.tool, "subject": call.subject, "outcome": super::view::outcome(&call), "output": call.output.map(|it| it.head) });
        let turn = |turn: wire::Turn| json!({ "said": turn.said, "calls": Vec::from_iter(turn.calls.into_iter().map(call)) });
        let (reply, reason) = closing.map(|it| (it.reply, it.reason)).unwrap_or_default();
        Ok(
            json!({ "task": opening.map(|it| it.task), "turns": Vec::from_iter(turns.into_iter().map(turn)), "before": before,
                   "completion": summary.completion, "reply": reply, "reason": reason, "cost": super::view::cost(&summary.cost) }),
        )
    }
}

async fn rounds(client: &mut Client, run: RunId, before: Option<u32>) -> Result<RoundsAnswer> {
    Ok(
        answer!(client.query(Query::Rounds { run, before, limit: Some(20) }).await?, Answer::Rounds(rounds) => rounds),
    )
}
