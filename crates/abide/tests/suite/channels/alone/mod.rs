//! Each channel at its interface, with no host behind it.

mod hearing;
mod media;
mod sending;
mod webhook;

use std::sync::Arc;

use capabilities::channels::{self, Channel, File, Link};
use kernel::Failure;
use kernel::channel::Outgoing;

fn channel(kind: &str) -> Arc<dyn Channel> {
    channels::all().into_iter().find(|channel| channel.kind() == kind).unwrap()
}

fn link(url: &str, secret: &str) -> Link {
    Link { url: Some(url.into()), lookup_url: None, secret: secret.into() }
}

fn outgoing(text: &str) -> Outgoing {
    Outgoing {
        key: "op_1".into(),
        run: kernel::RunId("run_1".into()),
        address: super::DANA.to_string(),
        text: text.into(),
        markdown: true,
        choices: Vec::new(),
    }
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

fn send(kind: &str, link: &Link, message: &Outgoing, file: Option<File>) -> Result<(), Failure> {
    runtime().block_on(channel(kind).send(link, message, file))
}

/// An address that refuses connections, for as long as the socket lives.
fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", socket.local_addr().unwrap());
    (socket, origin)
}
