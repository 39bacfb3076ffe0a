//! Connections to the daemon, which carry one JSON-RPC message on each line.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use capabilities::http::CONNECT_TIMEOUT;
use kernel::{Code, Failure, fail};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UnixStream, lookup_host};
use tokio::time::timeout;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub struct Daemon {
    socket: String,
    pub number: String,
}

pub struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    /// What has come of the next line.
    line: Vec<u8>,
}

/// For an answer that is not the one that was wanted.
pub fn complaint(answer: &Value) -> String {
    let words = answer["error"]["message"].as_str().unwrap_or("nothing of use").trim_end_matches('.');
    let advice = if answer["error"]["code"] == -32602 { " Check its `number`, and register it." } else { "" };
    format!("signal-cli answered: {words}.{advice}")
}

fn cut(error: io::Error) -> Failure {
    Failure::new(Code::OutcomeUnknown, format!("The connection to signal-cli has ended: {error}."))
}

/// The protocol has neither encryption nor a password.
fn is_near(address: &SocketAddr) -> bool {
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_private(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local(),
    }
}

impl Daemon {
    pub fn new(socket: &str, number: &str) -> Result<Self, Failure> {
        let has_port = socket.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if !socket.starts_with('/') && (!has_port || socket.contains('/')) {
            fail!(
                Invalid,
                "Its `socket` is HOST:PORT or a full path. Run the daemon with --tcp or --socket, not --http."
            );
        }
        Ok(Self { socket: socket.into(), number: number.into() })
    }

    async fn open(&self) -> io::Result<Box<dyn Stream>> {
        if self.socket.starts_with('/') {
            return Ok(Box::new(UnixStream::connect(&self.socket).await?));
        }
        let near = Vec::from_iter(lookup_host(&self.socket).await?.filter(is_near));
        if near.is_empty() {
            return Err(io::Error::other("it is neither on this machine nor on a private network"));
        }
        Ok(Box::new(TcpStream::connect(&near[..]).await?))
    }

    pub async fn connect(&self) -> Result<Connection, Failure> {
        match timeout(CONNECT_TIMEOUT, self.open()).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(stream) => Ok(Connection { stream: BufReader::new(stream), line: Vec::new() }),
            Err(error) => {
                let why =
                    format!("signal-cli cannot be reached at {}: {error}. Start its daemon.", self.socket);
                Err(Failure::new(Code::NotFetched, why).retryable())
            }
        }
    }

    /// On a connection of its own, since a kept one may have died unseen. Returns the whole answer.
    pub async fn call(&self, method: &str, mut params: Value, patience: Duration) -> Result<Value, Failure> {
        params["account"] = json!(self.number);
        self.connect().await?.call(method, params, patience).await
    }
}

impl Connection {
    /// Its id is its method.
    pub async fn ask(&mut self, method: &str, params: Value) -> Result<(), Failure> {
        let request = json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params });
        self.stream.write_all(format!("{request}\n").as_bytes()).await.map_err(cut)
    }

    /// Null for a line that makes no sense. Nothing is lost if the wait is given up.
    pub async fn next(&mut self) -> Result<Value, Failure> {
        self.stream.read_until(b'\n', &mut self.line).await.map_err(cut)?;
        if !self.line.ends_with(b"\n") {
            return Err(cut(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default())
    }

    pub async fn call(&mut self, method: &str, params: Value, patience: Duration) -> Result<Value, Failure> {
        let exchange = async {
            self.ask(method, params).await?;
            loop {
                let line = self.next().await?;
                // A request that could not be parsed is answered with no id.
                if line["id"] == method || line["error"].is_object() {
                    return Ok(line);
                }
            }
        };
        timeout(patience, exchange).await.unwrap_or_else(|late| Err(cut(late.into())))
    }
}
