//! A client of the wire.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::TcpStream;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::PATIENCE;

pub struct Socket {
    socket: WebSocket<TcpStream>,
    pushes: VecDeque<Value>,
}

impl Socket {
    /// Connects, and says nothing yet.
    pub fn open(address: &str, token: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let request = ClientRequestBuilder::new(format!("ws://{address}/api/ws").parse().unwrap())
            .with_header("authorization", format!("Bearer {token}"));
        Self { socket: tungstenite::client(request, stream).unwrap().0, pushes: VecDeque::new() }
    }

    pub fn greeted(mut self) -> Self {
        self.send(&json!({ "hello": { "wire_v": 1 } }));
        assert!(self.receive()["welcome"].is_object());
        self
    }

    pub fn send(&mut self, frame: &Value) {
        self.socket.send(Message::text(frame.to_string())).unwrap();
    }

    /// For what no well-behaved client would send.
    pub fn stream(&mut self) -> &mut TcpStream {
        self.socket.get_mut()
    }

    /// Reads on until the host has closed the connection.
    pub fn until_closed(mut self) {
        let error = std::iter::repeat_with(|| self.socket.read()).find_map(Result::err).unwrap();
        assert!(
            !matches!(&error, tungstenite::Error::Io(io) if io.kind() == ErrorKind::WouldBlock),
            "it stays open"
        );
    }

    /// The next frame that is no push. Those may come at any time, and are kept for [`Self::push`].
    pub fn receive(&mut self) -> Value {
        loop {
            let mut frame = self.frame();
            match frame.get_mut("push").map(Value::take) {
                Some(push) => self.pushes.push_back(push),
                None => return frame,
            }
        }
    }

    fn frame(&mut self) -> Value {
        serde_json::from_str(self.socket.read().expect("the awaited frame never came").to_text().unwrap())
            .unwrap()
    }

    pub fn query(&mut self, query: &Value) -> Value {
        self.send(&json!({ "query": { "id": 0, "query": query } }));
        self.answer()
    }

    pub fn command(&mut self, command: &Value) -> Value {
        self.send(&json!({ "command": { "id": 0, "command": command } }));
        self.answer()
    }

    /// Sends a message in a new conversation, and returns its run.
    pub fn say(&mut self, text: &str) -> String {
        self.command(&json!({ "say": { "text": text } }))["started"]["run"].as_str().unwrap().into()
    }

    pub fn push(&mut self) -> Value {
        self.pushes.pop_front().unwrap_or_else(|| self.frame()["push"].take())
    }

    /// Asks again each time that the ledger grows, until the answer is good enough. Returns it untagged.
    pub fn until(&mut self, query: &Value, enough: impl Fn(&Value) -> bool) -> Value {
        let began = std::time::Instant::now();
        loop {
            self.pushes.retain(|push| push["head"].is_null());
            let answer = untagged(self.query(query));
            if enough(&answer) {
                return answer;
            }
            assert!(began.elapsed() < 2 * crate::PATIENCE, "the answer was still {answer:#}");
            while self.pushes.iter().all(|push| push["head"].is_null()) {
                let frame = self
                    .socket
                    .read()
                    .unwrap_or_else(|error| panic!("{error}, while the answer was still {answer:#}"));
                self.pushes.push_back(
                    serde_json::from_str::<Value>(frame.to_text().unwrap()).unwrap()["push"].take(),
                );
            }
        }
    }

    pub fn rounds_until(&mut self, run: &str, enough: impl Fn(&Value) -> bool) -> Value {
        self.until(&json!({ "rounds": { "run": run } }), enough)
    }

    pub fn ended(&mut self, run: &str) -> Value {
        self.rounds_until(run, |rounds| rounds["closing"].is_object())
    }

    fn answer(&mut self) -> Value {
        let mut frame = self.receive();
        assert!(frame["answer"].is_object(), "{frame}");
        frame["answer"]["answer"].take()
    }
}

pub(crate) fn untagged(answer: Value) -> Value {
    answer.as_object().and_then(|tagged| tagged.values().next()).unwrap_or(&answer).clone()
}
