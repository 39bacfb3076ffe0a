//! Ollama's own API, for managing models. Calls to a model go through the OpenAI format.

use std::time::Duration;

use kernel::failure;
use kernel::{Code, Failure, fail};
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use serde_json::{Map, Value, json};
use tokio::io::AsyncBufReadExt;
use tokio::time::timeout;

use super::{Progress, Step, catalog};
use crate::failures::quote;
use crate::http::{self, Connections, IDLE};
use crate::reading::{filled, items, text};

/// How long Ollama has to say what it knows, and its registry to start a download.
const MANIFEST: Duration = Duration::from_secs(20);
/// What Ollama's own API uses for a model that says nothing.
const USUAL_SAMPLING: [(&str, f64); 2] = [("temperature", 0.8), ("top_p", 0.9)];

#[derive(Clone)]
pub struct Ollama {
    base: Url,
    http: reqwest::Client,
}

/// What Ollama declares about a model.
pub struct Facts {
    pub chats: bool,
    pub embeds: bool,
    pub tools: bool,
    pub vision: bool,
    /// The most that it was trained for.
    pub context: Option<u32>,
    /// The context that the model itself asks for.
    pub own_context: Option<u32>,
    /// In the OpenAI format, Ollama sets these to 1 unless a request has them.
    pub sampling: Map<String, Value>,
}

impl Ollama {
    /// `host` is read as Ollama reads `OLLAMA_HOST`: the scheme, the host and the port are each optional.
    pub fn at(host: &str, connections: &Connections) -> Result<Self, Failure> {
        let Some(base) = base(host) else {
            fail!(Invalid, "OLLAMA_HOST is {host:?}, which is not an address such as 127.0.0.1:11434.");
        };
        Ok(Self { http: connections.to(&base).map_err(|error| lost(&error))?.clone(), base })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base.as_str().trim_end_matches('/'))
    }

    pub async fn answers(&self) -> bool {
        let version = async {
            let request = self.http.get(self.url("api/version")).timeout(Duration::from_secs(2));
            request.send().await?.json::<Value>().await
        };
        version.await.is_ok_and(|body| body["version"].is_string())
    }

    /// `None` when the model is not there.
    pub async fn show(&self, model: &str) -> Result<Option<Facts>, Failure> {
        let request = self.http.post(self.url("api/show")).json(&json!({ "model": model })).timeout(MANIFEST);
        let response = request.send().await.map_err(|error| lost(&error))?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let shown: Value = accepted(response, model).await?.json().await.map_err(|error| lost(&error))?;
        let (info, abilities) = (&shown["model_info"], items(&shown["capabilities"]));
        let context = info[format!("{}.context_length", text(&info["general.architecture"]))].as_u64();
        let parameter = |name: &str| {
            let mut lines = text(&shown["parameters"]).lines().filter_map(|line| line.split_once(' '));
            lines.find(|(key, _)| *key == name).and_then(|(_, value)| value.trim().parse::<f64>().ok())
        };
        let sampling =
            USUAL_SAMPLING.map(|(name, usual)| (name.into(), parameter(name).unwrap_or(usual).into()));
        Ok(Some(Facts {
            own_context: parameter("num_ctx").map(|tokens| tokens as u32),
            sampling: sampling.into_iter().collect(),
            chats: abilities.is_empty() || abilities.contains(&"completion".into()),
            embeds: abilities.contains(&"embedding".into()),
            tools: abilities.contains(&"tools".into()),
            vision: abilities.contains(&"vision".into()),
            context: context.and_then(|tokens| tokens.try_into().ok()),
        }))
    }

    /// Fails with `NotFetched` when the registry is out of reach, and so is of no use for other models.
    pub async fn pull(&self, model: &str, progress: Progress<'_>) -> Result<(), Failure> {
        let what = format!("Downloading {model}");
        progress(Step::begun(what.clone()));
        let request = self.http.post(self.url("api/pull")).json(&json!({ "model": model }));
        let mut started = false;
        let outcome = follow(request, model, MANIFEST, |line| {
            let Some(total) = line["total"].as_u64() else { return started };
            progress(Step {
                what: what.clone(),
                done: line["completed"].as_u64().unwrap_or(0),
                total: Some(total),
            });
            started = true;
            started
        });
        match outcome.await? {
            Ok(()) => Ok(()),
            Err(why) if why.contains("file does not exist") => {
                fail!(
                    ModelUnknown,
                    "Ollama's registry has no {model}; see https://ollama.com/library for names."
                )
            }
            Err(why) if started || why.contains("newer version") => {
                fail!(Failed, "Ollama could not fetch {model} ({why}).")
            }
            Err(why) => fail!(
                NotFetched => kernel::Remedy::PullModel { model: Some(model.into()) },
                "Ollama's registry did not deliver {model} ({why}); check the network."
            ),
        }
    }

    pub async fn upload(&self, digest: &str, file: tokio::fs::File, model: &str) -> Result<(), Failure> {
        let body = reqwest::Body::wrap_stream(tokio_util::io::ReaderStream::with_capacity(file, 1 << 20));
        let blob = self.url(&format!("api/blobs/{digest}"));
        // Ollama answers before it reads a blob that it has, which would break the upload.
        if self.http.head(&blob).send().await.is_ok_and(|response| response.status().is_success()) {
            return Ok(());
        }
        let response = self.http.post(blob).body(body).send().await.map_err(|error| lost(&error))?;
        accepted(response, model).await.map(drop)
    }

    /// Makes a model from uploaded files, given by name and digest. `own` is a template and parameters in place of Ollama's.
    pub async fn convert(
        &self,
        model: &str,
        files: Map<String, Value>,
        own: Option<(&str, Value)>,
    ) -> Result<(), Failure> {
        let (template, parameters) = own.unzip();
        self.create(
            model,
            json!({ "model": model, "files": files, "template": template, "parameters": parameters }),
        )
        .await
    }

    /// The OpenAI format cannot set a context length, so a derived model carries it. Returns that model's id.
    pub async fn derive(&self, from: &str, context: u32) -> Result<String, Failure> {
        let original = from.strip_prefix("abide/").and_then(|derived| derived.split(':').next());
        let size =
            if context.is_multiple_of(1024) { format!("{}k", context / 1024) } else { context.to_string() };
        let name = format!("abide/{}:{size}", original.map_or_else(|| catalog::short_name(from), Into::into));
        self.create(from, json!({ "model": name, "from": from, "parameters": { "num_ctx": context } }))
            .await
            .map(|()| name)
    }

    /// The context that the server has given a model, if it is loaded.
    pub async fn loaded_context(&self, model: &str) -> Option<u32> {
        let running: Value =
            self.http.get(self.url("api/ps")).timeout(MANIFEST).send().await.ok()?.json().await.ok()?;
        let is_it =
            |it: &&Value| text(&it["name"]).trim_end_matches(":latest") == model.trim_end_matches(":latest");
        items(&running["models"]).iter().find(is_it)?["context_length"].as_u64()?.try_into().ok()
    }

    async fn create(&self, model: &str, body: Value) -> Result<(), Failure> {
        let request = self.http.post(self.url("api/create")).json(&body);
        follow(request, model, IDLE, |_| true).await?.map_err(|why| refused(model, &why))
    }
}

pub fn blob_name(content: sha2::Sha256) -> String {
    let hex: String = sha2::Digest::finalize(content).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

/// Reads a job's status lines to its success, or to the reason why it failed.
/// Each line may take `patience` until `each` says that the job is under way, and from then on any time.
async fn follow(
    request: RequestBuilder,
    model: &str,
    mut patience: Duration,
    mut each: impl FnMut(&Value) -> bool,
) -> Result<Result<(), String>, Failure> {
    let silent = || Ok(Err("no answer in time".into()));
    let Ok(response) = timeout(patience, request.send()).await else { return silent() };
    let response = accepted(response.map_err(|error| lost(&error))?, model).await?;
    let mut lines = http::body(response, usize::MAX).lines();
    loop {
        let Ok(line) = timeout(patience, lines.next_line()).await else { return silent() };
        let Some(line) = line.map_err(|error| lost(&error))? else {
            return Ok(Err("it stopped early".into()));
        };
        let line: Value = serde_json::from_str(&line).unwrap_or_default();
        if let Some(why) = filled(&line["error"]) {
            return Ok(Err(quote(why)));
        }
        if line["status"] == "success" {
            return Ok(Ok(()));
        }
        if each(&line) {
            patience = Duration::MAX;
        }
    }
}

async fn accepted(response: Response, model: &str) -> Result<Response, Failure> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let body: Value = response.json().await.unwrap_or_default();
    Err(refused(model, &format!("HTTP {}: {}", status.as_u16(), quote(text(&body["error"])))))
}

fn refused(model: &str, why: &str) -> Failure {
    Failure::new(
        Code::Failed,
        format!("Ollama could not prepare {model} ({why}); update Ollama, or pull another model."),
    )
}

fn lost(error: &dyn std::error::Error) -> Failure {
    let message = format!("Ollama stopped answering ({}); try again.", failure::cause(error));
    Failure::new(Code::ModelUnreachable, message).retryable()
}

fn base(host: &str) -> Option<Url> {
    let host = host.trim().trim_matches(['"', '\'']);
    let mut url = if host.contains("://") {
        Url::parse(host).ok()?
    } else {
        let (authority, path) = host.split_once('/').unwrap_or((host, ""));
        let (name, port) = match authority.rsplit_once(':') {
            Some((name, port)) if !authority.ends_with(']') => (name, port),
            _ => (authority, "11434"),
        };
        Url::parse(&format!("http://{}:{port}/{path}", if name.is_empty() { "127.0.0.1" } else { name }))
            .ok()?
    };
    // A server that listens everywhere is reached on loopback.
    if matches!(url.host_str()?, "0.0.0.0" | "[::]") {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ollama_host_is_read_in_all_its_forms() {
        for (host, expected) in [
            ("", "http://127.0.0.1:11434/"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            (":9", "http://127.0.0.1:9/"),
            (" \"box:80\" ", "http://box/"),
            ("[::1]", "http://[::1]:11434/"),
            ("https://box/ollama", "https://box/ollama"),
        ] {
            assert_eq!(super::base(host).unwrap().as_str(), expected);
        }
        assert_eq!(super::base("box:port"), None);
    }
}
