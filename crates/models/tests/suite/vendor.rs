//! A scripted vendor on loopback, and the values that tests share.

use std::convert::Infallible;
use std::sync::Arc;

use abide_models::{Client, Delta, encode};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use kernel::model::*;
use serde_json::{Value, json};

pub const APIS: [Api; 3] = [Api::OpenaiChat, Api::Anthropic, Api::OpenaiResponses];
pub const KEY: &str = "sk-test-0123456789";

pub async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let service = router.into_make_service_with_connect_info::<std::net::SocketAddr>();
    tokio::spawn(async { axum::serve(listener, service).await.unwrap() });
    url
}

#[derive(Clone)]
pub struct Script {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
    pub chunk: usize,
}

impl Script {
    pub fn new(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self {
            status,
            headers: vec![("content-type", content_type.into())],
            body: body.into(),
            chunk: 1 << 16,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let body: String = events.into_iter().map(|event| format!("data: {event}\n\n")).collect();
        Self::new(200, "text/event-stream; charset=utf-8", body)
    }

    /// A Chat Completions stream of these deltas.
    pub fn chat(deltas: impl IntoIterator<Item = Value>, finish: Option<&str>) -> Self {
        let chunks = deltas.into_iter().map(|delta| json!({ "choices": [{ "delta": delta }] }));
        Self::events(chunks.chain([json!({ "choices": [{ "delta": {}, "finish_reason": finish }] })]))
    }

    /// A Messages stream of these blocks, each with its deltas.
    pub fn anthropic(blocks: &[(Value, &[Value])], stop: &str) -> Self {
        let usage = json!({ "input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 1 });
        let mut events = vec![json!({ "type": "message_start", "message": { "usage": usage } })];
        for (index, (block, deltas)) in blocks.iter().enumerate() {
            events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
            let event = |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
            events.extend(deltas.iter().map(event));
        }
        let (delta, usage) =
            (json!({ "stop_reason": stop }), json!({ "input_tokens": null, "output_tokens": 7 }));
        events.push(json!({ "type": "message_delta", "delta": delta, "usage": usage }));
        Self::events(events.into_iter().chain([json!({ "type": "message_stop" })]))
    }

    pub fn response(self) -> Response {
        let chunks: Vec<_> = self.body.chunks(self.chunk).map(|chunk| self.body.slice_ref(chunk)).collect();
        let mut response = Response::builder().status(self.status);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(Body::from_stream(stream::iter(chunks).map(Ok::<_, Infallible>))).unwrap()
    }

    /// The outcome of a call to this script, and the text that was shown on the way.
    pub async fn answer(
        self,
        endpoint: &Endpoint,
        request: &Request,
    ) -> (Result<Reply, AttemptFailure>, String) {
        let url = serve(Router::new().fallback(async move |_: Bytes| self.response())).await;
        let mut shown = String::new();
        let mut on = |delta: Delta<'_>| {
            if let Delta::Text(piece) = delta {
                shown += piece;
            }
        };
        let body = encode(endpoint, request).unwrap();
        (
            Client::new().send(endpoint, &url, Some(&KEY.into()), body, &Default::default(), &mut on).await,
            shown,
        )
    }

    pub async fn read(self, api: Api) -> Result<Reply, AttemptFailure> {
        self.answer(&endpoint(api), &request([])).await.0
    }
}

pub fn endpoint(api: Api) -> Endpoint {
    let url = Some("https://vendor.example/v1".into());
    Endpoint {
        api,
        url,
        model: "m".into(),
        tools: ToolStyle::Native,
        vision: true,
        context_tokens: 8000,
        max_output: 100,
        extra: Default::default(),
        preset: None,
        sampling: Default::default(),
    }
}

/// "hi", then these entries, with one tool on offer.
pub fn request(entries: impl IntoIterator<Item = Entry>) -> Request {
    let entries = [Entry::Message("hi".into())].into_iter().chain(entries).map(Arc::new).collect();
    let input = json!({ "type": "object", "properties": { "path": { "type": "string" } } });
    let tools = vec![ToolContract { name: "read".into(), description: "Reads.".into(), input }];
    Request {
        instructions: "Be brief.".into(),
        entries,
        tools: tools.into(),
        output: None,
        effort: None,
        must_call: Vec::new(),
    }
}

/// The parts as they come back from storage, each call with the result "ok".
pub fn exchange(endpoint: &Endpoint, parts: &[Part]) -> Entry {
    let results = proposals(parts).map(|_| CallResult { content: "ok".into(), failed: false }).collect();
    let parts = serde_json::from_str(&serde_json::to_string(parts).unwrap()).unwrap();
    Entry::Exchange { binding: endpoint.binding(), parts, results }
}

pub fn sent(endpoint: &Endpoint, request: &Request) -> Value {
    serde_json::from_slice(&encode(endpoint, request).unwrap().bytes).unwrap()
}

pub fn text(text: &str) -> Part {
    Part::Text { text: text.into(), opaque: None }
}

pub fn call(id: &str, arguments: &str) -> Part {
    let (id, name, arguments) = (id.into(), "read".into(), arguments.into());
    Part::Call(Proposal { id, name, arguments, malformed: None, opaque: None })
}
