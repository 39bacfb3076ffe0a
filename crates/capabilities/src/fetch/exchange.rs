//! One request and its redirects, each checked before anything connects.

use std::error::Error;
use std::net::SocketAddr;

use kernel::authority::{Need, Right, covers_origin, denies_site};
use kernel::capability::ToolOutput;
use kernel::failure::Status;
use kernel::{Code, Failure, fail};
use reqwest::header::{CONTENT_TYPE, HOST, HeaderMap, LOCATION};
use reqwest::{Client, Method, Response, StatusCode};
use url::{Host, Position, Url};

use super::reply;
use crate::Invocation;
use crate::address;
use crate::http::{self, CONNECT_TIMEOUT};
use crate::isolation::Loopback;

const MAX_REDIRECTS: usize = 5;

pub struct Request {
    pub url: Url,
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

impl Request {
    pub fn is_read_only(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD) && self.body.is_none()
    }

    /// Another origin gets a bare read: only the first was granted the body, the headers and the secret.
    fn redirect(&mut self, status: StatusCode, url: Url) {
        let elsewhere = url.origin() != self.url.origin();
        let see_other = match status.as_u16() {
            301 | 302 => self.method == Method::POST,
            other => other == 303,
        };
        if elsewhere {
            self.headers.clear();
        }
        if (elsewhere || see_other) && !self.is_read_only() {
            self.method = Method::GET;
            self.body = None;
            self.headers.remove(CONTENT_TYPE);
        }
        self.url = url;
    }
}

/// How far a request that may change something has come.
enum Change {
    Unsent,
    Unanswered,
    Answered(StatusCode),
}

pub struct Exchange<'a> {
    call: &'a Invocation,
    request: Request,
    change: Change,
}

impl<'a> Exchange<'a> {
    pub fn new(call: &'a Invocation, request: Request) -> Self {
        Self { call, request, change: Change::Unsent }
    }

    pub async fn run(mut self) -> Result<ToolOutput, Failure> {
        let result = super::bounded(self.call, self.follow()).await;
        result.map_err(|failure| match self.change {
            Change::Unsent => failure,
            Change::Unanswered => Failure::new(
                Code::OutcomeUnknown,
                format!("{failure} It may have taken effect, so check before you send it again."),
            ),
            Change::Answered(status) => Failure {
                status: Status::Failed,
                retry: false,
                message: format!(
                    "The request was sent and answered with {status}, so do not repeat it. {failure}"
                ),
                ..failure
            },
        })
    }

    /// The status and the text of the first answer. The caller bounds its time, and follows no redirect.
    pub async fn once(&mut self) -> Result<(StatusCode, String), Failure> {
        let response = self.send().await?;
        Ok((response.status(), reply::text(response, &self.request.method).await?))
    }

    /// Whether a request that may change something has left this machine.
    pub fn was_sent(&self) -> bool {
        !matches!(self.change, Change::Unsent)
    }

    async fn follow(&mut self) -> Result<ToolOutput, Failure> {
        let is_page = self.request.is_read_only() && self.request.method == Method::GET;
        let mut note = String::new();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send().await?;
            let status = response.status();
            let location = response.headers().get(LOCATION).map(|it| String::from_utf8_lossy(it.as_bytes()));
            let Some(location) = location.filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308)) else {
                let kind = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
                let is_html = kind.is_some_and(|kind| kind.to_lowercase().contains("html"));
                let body = reply::text(response, &self.request.method).await.inspect_err(|failure| {
                    // An answer that breaks off may have been about to report a failure.
                    if failure.code == Code::NotFetched && !self.request.is_read_only() {
                        self.change = Change::Unanswered;
                    }
                })?;
                let body = if is_html { with_whole_links(&body, &self.request.url) } else { body };
                let heading = match status {
                    StatusCode::OK if is_page => String::new(),
                    _ => format!("{} {}\n", status.as_str(), status.canonical_reason().unwrap_or("")),
                };
                let gap = if heading.is_empty() && note.is_empty() || body.is_empty() { "" } else { "\n" };
                let text = [&heading, &note, gap, &body].concat();
                return Ok(ToolOutput {
                    text,
                    fleeting: !status.is_success() || own_server(&self.request.url, self.call).is_some(),
                    ..ToolOutput::default()
                });
            };
            let url = super::web_address(self.request.url.join(&location)).map_err(|why| {
                Failure::new(Code::NotFetched, format!("The server's redirect cannot be followed. {why}"))
            })?;
            self.request.redirect(status, url);
            note = format!("[Redirected: this answers {} {}]\n", self.request.method, self.request.url);
        }
        fail!(NotFetched, "There were over {MAX_REDIRECTS} redirects. Try another address.")
    }

    async fn send(&mut self) -> Result<Response, Failure> {
        let Request { url, method, headers, body } = &self.request;
        let (client, mut target, mut headers) =
            (self.client(&checked_addresses(&self.request, self.call).await?)?, url.clone(), headers.clone());
        if let Some(own) = own_server(url, self.call).filter(|_| url.domain().is_none()) {
            headers
                .extend(url[Position::BeforeHost..Position::AfterPort].parse().ok().map(|host| (HOST, host)));
            let _ = target.set_ip_host(own.ip());
        }
        let mut request = client.request(method.clone(), target).headers(headers);
        if let Some(body) = body {
            request = request.body(body.clone());
        }
        if self.request.is_read_only() {
            return request.send().await.map_err(|error| not_fetched(url, &error));
        }
        let before = std::mem::replace(&mut self.change, Change::Unanswered);
        let result = request.send().await;
        match &result {
            Ok(response) => self.change = Change::Answered(response.status()),
            Err(error) if error.is_connect() => self.change = before,
            Err(_) => {}
        }
        result.map_err(|error| not_fetched(url, &error))
    }

    /// It can reach only `addresses`: it has no proxy, resolves nothing and follows nothing.
    fn client(&self, addresses: &[SocketAddr]) -> Result<Client, Failure> {
        let url = &self.request.url;
        let builder = http::builder()
            .no_proxy()
            .resolve_to_addrs(url.host_str().unwrap_or_default(), addresses)
            // Giving up on the connection first tells a request that was never sent from a lost one.
            .connect_timeout(CONNECT_TIMEOUT.min(self.call.timeout / 2));
        // Loading the system's certificates is slow, and plain HTTP needs none.
        let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        builder.build().map_err(|error| not_fetched(url, &error))
    }
}

/// A page's links are listed at its end, as `[1]: TARGET`. A model can copy a whole address, and may misjudge a relative one.
fn with_whole_links(text: &str, page: &Url) -> String {
    // A long address, repeated for each of many links, must not swell the text without end.
    let mut room = super::MAX_BYTES;
    let mut whole = |line: &str| {
        let (number, target) = line.strip_prefix('[')?.split_once("]: ")?;
        let address = number.parse::<u32>().ok().and_then(|_| page.join(target.trim()).ok())?;
        room = room.checked_sub(address.as_str().len())?;
        Some(format!("[{number}]: {address}\n"))
    };
    // The list is the last block of lines, so the page's own words are left alone.
    let (words, list) = text.split_at(text.rfind("\n[1]: ").map_or(text.len(), |at| at + 1));
    list.split_inclusive('\n')
        .fold(words.into(), |text: String, line| text + whole(line).as_deref().unwrap_or(line))
}

/// One that a command of the agent's runs. A secret is meant for the owner's service on that port, and never goes there.
fn own_server(url: &Url, call: &Invocation) -> Option<SocketAddr> {
    Loopback::of(&call.sandbox.as_ref()?.private).behind(url).filter(|_| call.secrets.is_empty())
}

async fn checked_addresses(request: &Request, call: &Invocation) -> Result<Vec<SocketAddr>, Failure> {
    let url = &request.url;
    let origin = url.origin().ascii_serialization();
    if call.denied.iter().any(|pattern| denies_site(pattern, &origin)) {
        fail!(
            NotAllowed,
            "This call leads to {origin}, which the owner has denied. Do not try it another way."
        );
    }
    if !call.origins.iter().any(|pattern| covers_origin(pattern, &origin)) {
        fail!(
            NotAllowed,
            "This call leads to {url}, and may not reach {origin}. Fetch that address directly."
        );
    }
    if let Some(own) = own_server(url, call) {
        return Ok(vec![own]);
    }
    let port = url.port_or_known_default().unwrap_or_default();
    let found: Vec<SocketAddr> = match url.host() {
        Some(Host::Ipv4(ip)) => vec![(ip, port).into()],
        Some(Host::Ipv6(ip)) => vec![(ip, port).into()],
        _ => {
            let found = tokio::net::lookup_host((url.host_str().unwrap_or_default(), port)).await;
            found.map_err(|error| not_fetched(url, &error))?.collect()
        }
    };
    let (permitted, refused): (Vec<SocketAddr>, Vec<SocketAddr>) =
        found.iter().partition(|it| address::permitted(**it, &call.named));
    if let ([], [refused, ..]) = (&permitted[..], &refused[..]) {
        let mut exact = url.clone();
        if url.host_str() != Some("localhost") || !refused.ip().is_loopback() {
            let _ = exact.set_ip_host(refused.ip());
        }
        let right = if request.is_read_only() { Right::Fetch } else { Right::Send };
        let need = Need::new(right, exact.origin().ascii_serialization());
        fail!(NotAllowed => kernel::Remedy::Grant { need, holder: None }, "{origin} is at {refused}, which is not a public address, and no command of yours serves there.");
    }
    Ok(permitted)
}

/// It leaves out the path, which after a redirect is outside text.
pub fn not_fetched(url: &Url, error: &(dyn Error + 'static)) -> Failure {
    let cause = kernel::failure::cause(error);
    let origin = url.origin().ascii_serialization();
    Failure::new(Code::NotFetched, format!("No whole answer came from {origin}: {cause}.")).retryable()
}
