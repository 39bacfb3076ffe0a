//! Every address here is a server that the test starts on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use abide_capabilities::Invocation;
use kernel::{Code, Failure};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use crate::{Site, invoke};

struct Server {
    origin: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Gives each connection the next reply and closes it. After the last it accepts and is silent.
    async fn start(replies: Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let log = requests.clone();
        tokio::spawn(async move {
            for reply in replies {
                let (mut stream, _) = listener.accept().await.unwrap();
                let mut request = Vec::new();
                while !is_whole(&String::from_utf8_lossy(&request)) {
                    assert_ne!(stream.read_buf(&mut request).await.unwrap(), 0);
                }
                log.lock().unwrap().push(String::from_utf8(request).unwrap());
                let _ = stream.write_all(&reply).await;
            }
            std::future::pending::<()>().await;
        });
        Self { origin, requests }
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn is_whole(request: &str) -> bool {
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    request.split_once("\r\n\r\n").is_some_and(|(_, body)| body.len() >= length.unwrap_or(0))
}

fn reply(status: u16, header: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("HTTP/1.1 {status} X\r\n{header}\r\nconnection: close\r\n\r\n").as_bytes(), body.as_ref()]
        .concat()
}

fn redirect(status: u16, to: &str) -> Vec<u8> {
    reply(status, &format!("location: {to}"), "")
}

fn call(args: Value, origins: &[&str]) -> Invocation {
    let mut call = Site::new().call(args);
    call.origins = origins.iter().map(|&it| it.into()).collect();
    call.named = call.origins.clone();
    call.secrets = vec![("KEY".into(), "hush".into())];
    call
}

async fn fetch(args: Value, origins: &[&str]) -> Result<String, Failure> {
    Ok(invoke("fetch", call(args, origins)).await?.text)
}

async fn page(status: u16, content_type: &str, body: impl AsRef<[u8]>) -> Result<String, Failure> {
    let server = Server::start(vec![reply(status, &format!("content-type: {content_type}"), body)]).await;
    fetch(json!({"url": server.origin}), &[&server.origin]).await
}

#[tokio::test]
async fn an_answer_is_readable_text() {
    let html = b"<style>p{}</style><script>x()</script><h1>Caf\xe9</h1><p>One &amp; two";
    assert_eq!(page(200, "Text/HTML; charset=\"latin1\"", html).await.unwrap(), "# Café\n\nOne & two\n");
    assert_eq!(page(200, "application/json", "{\"a\":\"<b>\"}").await.unwrap(), "{\"a\":\"<b>\"}");
    assert_eq!(page(404, "text/plain", "gone").await.unwrap(), "404 Not Found\n\ngone");
    assert_eq!(
        page(200, "image/png", "\0\0").await.unwrap(),
        "[2 bytes of type image/png, which is not text.]"
    );
}

#[tokio::test]
async fn large_and_deep_pages_are_bounded() {
    let long = page(200, "text/plain", "x".repeat(6 << 20)).await.unwrap();
    assert!(
        long == "x".repeat(5 << 20)
            + "\n[The answer is cut here, at 5 MiB. For all of it, download it with a command.]"
    );

    assert_eq!(page(200, "text/html", "<div>".repeat(500_000)).await.unwrap_err().code, Code::TooLarge);
    let table = format!("<table>{}", "<tr><td colspan=999999999 rowspan=65534>cell".repeat(200));
    for html in [table, "<span>".repeat(20_000) + "cell"] {
        match page(200, "text/html", html).await {
            Ok(text) => assert!(text.contains("cell")),
            Err(failure) => assert_eq!(failure.code, Code::TooLarge),
        }
    }
}

#[tokio::test]
async fn loopback_needs_an_origin_that_names_it() {
    let server = Server::start(vec![reply(200, "a: b", "hello")]).await;
    let by_name = server.origin.replace("127.0.0.1", "localhost");

    for url in [&server.origin, &by_name] {
        let failure = fetch(json!({"url": url}), &["*"]).await.unwrap_err();
        assert_eq!(failure.code, Code::NotAllowed);
        let need = kernel::authority::Need::new(kernel::authority::Right::Fetch, url);
        assert_eq!(failure.remedy(), Some(&kernel::Remedy::Grant { need, holder: None }));
    }
    assert!(server.requests().is_empty());
    assert_eq!(fetch(json!({"url": by_name}), &["*", &server.origin]).await.unwrap(), "hello");
}

#[tokio::test]
async fn a_redirect_is_checked_like_the_first_request() {
    let other = Server::start(vec![reply(200, "a: b", "")]).await;
    let server = Server::start(vec![redirect(302, &format!("{}/next", other.origin)); 2]).await;

    let failure = fetch(json!({"url": server.origin}), &[&server.origin]).await.unwrap_err();
    assert_eq!(failure.code, Code::NotAllowed);
    assert!(failure.message.contains(&format!("{}/next", other.origin)));
    let failure = fetch(json!({"url": server.origin}), &[&server.origin, "*"]).await.unwrap_err();
    assert_eq!(failure.code, Code::NotAllowed);
    assert!(other.requests().is_empty());

    let circle = Server::start(vec![redirect(301, "/"); 9]).await;
    let failure = fetch(json!({"url": circle.origin}), &[&circle.origin]).await.unwrap_err();
    assert_eq!((failure.code, circle.requests().len()), (Code::NotFetched, 6));
}

#[tokio::test]
async fn another_origin_gets_no_secret_header_or_body() {
    let other = Server::start(vec![reply(200, "a: b", "done")]).await;
    let server = Server::start(vec![redirect(307, "/again"), redirect(307, &other.origin)]).await;
    let secret = json!({"name": "KEY", "prefix": "Bearer "});
    let args = json!({"url": server.origin, "body": "payload", "headers": {"X-Own": "1"}, "secret": secret});

    let text = fetch(args, &[&server.origin, &other.origin]).await.unwrap();

    assert_eq!(text, format!("200 OK\n[Redirected: this answers GET {}/]\n\ndone", other.origin));
    for part in ["POST ", "authorization: Bearer hush", "x-own: 1", "payload"] {
        assert!(server.requests()[1].contains(part), "{part}");
        assert!(!other.requests()[0].contains(part), "{part}");
    }
}

#[tokio::test]
async fn a_change_without_an_answer_has_an_unknown_outcome() {
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = format!("http://{}", closed.local_addr().unwrap());
    let hangs_up = Server::start(vec![Vec::new(); 2]).await;
    let silent = Server::start(Vec::new()).await;

    for (origin, method, code) in [
        (&closed, "POST", Code::NotFetched),
        (&hangs_up.origin, "GET", Code::NotFetched),
        (&hangs_up.origin, "POST", Code::OutcomeUnknown),
        (&silent.origin, "GET", Code::Timeout),
        (&silent.origin, "POST", Code::OutcomeUnknown),
    ] {
        let mut call = call(json!({"url": origin, "method": method}), &[origin]);
        if *origin == silent.origin {
            call.timeout = Duration::from_millis(500);
        }
        assert_eq!(invoke("fetch", call).await.unwrap_err().code, code, "{method} {origin}");
    }
}
