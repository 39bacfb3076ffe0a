//! Imports a safetensors model from Hugging Face into Ollama.

use std::collections::BTreeSet;
use std::path::Path;

use kernel::{Code, Failure, fail};
use reqwest::{Response, StatusCode};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use super::ollama::{Ollama, blob_name};
use super::{Progress, Step, catalog, smollm3, unwritable};
use crate::http::{self, IDLE};

const REQUIRED: [&str; 3] = ["config.json", "tokenizer.json", "tokenizer_config.json"];
const OPTIONAL: [&str; 6] = [
    "generation_config.json",
    "modules.json",
    "1_Pooling/config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "tokenizer.model",
];

struct Repository<'a> {
    http: reqwest::Client,
    hub: &'a str,
    model: &'a str,
}

pub async fn import(
    hub: &str,
    model: &str,
    dir: &Path,
    ollama: &Ollama,
    progress: Progress<'_>,
) -> Result<(), Failure> {
    // This client carries no key, so it may follow the hub's redirects to its storage.
    let http = http::builder().read_timeout(IDLE).build().map_err(|error| lost(model, &error))?;
    let repository = Repository { http, hub: hub.trim_end_matches('/'), model };
    progress(Step::begun(format!("Downloading {model}")));
    let (mut files, mut kept) = (Map::new(), Vec::new());
    let mut config = Value::Null;
    let weights = repository.weights().await?;
    for name in REQUIRED.into_iter().chain(OPTIONAL).chain(weights.iter().map(String::as_str)) {
        let Some(response) = repository.get(name).await? else {
            if OPTIONAL.contains(&name) {
                continue;
            }
            fail!(
                ModelUnknown,
                "Hugging Face has no public {model} with a {name}; check the name, or for a GGUF model pull hf.co/{model}."
            );
        };
        let report = |done, total| {
            if weights.contains(name) {
                progress(Step { what: format!("Downloading {model} ({name})"), done, total });
            }
        };
        let (digest, mut file) = save(response, dir, model, report).await?;
        if name == "config.json" {
            let mut text = Vec::new();
            file.read_to_end(&mut text).await.and(file.rewind().await).map_err(unwritable(dir))?;
            config = serde_json::from_slice(&text).unwrap_or_default();
        }
        if smollm3::is_one(&config) {
            kept.push((name.to_owned(), file.into_std().await));
        } else {
            ollama.upload(&digest, file, model).await?;
            files.insert(name.into(), digest.into());
        }
    }
    progress(Step::begun(format!("Converting {model}")));
    if !smollm3::is_one(&config) {
        return ollama.convert(model, files, None).await;
    }
    let (digest, file) = smollm3::repack(config, kept, dir).await?;
    ollama.upload(&digest, file, model).await?;
    ollama
        .convert(
            model,
            Map::from_iter([("model.gguf".into(), digest.into())]),
            Some((smollm3::TEMPLATE, smollm3::parameters())),
        )
        .await
}

impl Repository<'_> {
    /// `None` for a file that is missing or private, which the hub does not tell apart.
    async fn get(&self, name: &str) -> Result<Option<Response>, Failure> {
        let url = format!("{}/{}/resolve/main/{name}", self.hub, self.model);
        let response = self.http.get(url).send().await.map_err(|error| lost(self.model, &error))?;
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => Ok(None),
            _ => response.error_for_status().map(Some).map_err(|error| lost(self.model, &error)),
        }
    }

    /// Large models come in shards, which an index names.
    async fn weights(&self) -> Result<BTreeSet<String>, Failure> {
        let Some(response) = self.get("model.safetensors.index.json").await? else {
            return Ok(["model.safetensors".into()].into());
        };
        let index: Value = response.json().await.map_err(|error| lost(self.model, &error))?;
        let shards = index["weight_map"].as_object().into_iter().flat_map(Map::values);
        Ok(shards.filter_map(|shard| catalog::checked(shard.as_str()?).ok()).map(Into::into).collect())
    }
}

/// Streams a download into a file with no name, so one that is cancelled leaves nothing behind.
async fn save(
    mut response: Response,
    dir: &Path,
    model: &str,
    report: impl Fn(u64, Option<u64>),
) -> Result<(String, File), Failure> {
    let scratch = std::fs::create_dir_all(dir).and_then(|()| tempfile::tempfile_in(dir));
    let mut file = File::from_std(scratch.map_err(unwritable(dir))?);
    let (total, mut hasher, mut done, mut reported) = (response.content_length(), Sha256::new(), 0, 0);
    while let Some(chunk) = response.chunk().await.map_err(|error| lost(model, &error))? {
        hasher.update(&chunk);
        file.write_all(&chunk).await.map_err(unwritable(dir))?;
        done += chunk.len() as u64;
        if done - reported >= 1 << 20 || Some(done) == total {
            report(done, total);
            reported = done;
        }
    }
    file.flush().await.map_err(unwritable(dir))?;
    file.rewind().await.map_err(unwritable(dir))?;
    Ok((blob_name(hasher), file))
}

fn lost(model: &str, error: &reqwest::Error) -> Failure {
    let cause = kernel::failure::cause(error);
    let message = format!("Hugging Face did not deliver {model} ({cause}); check the network.");
    Failure::new(Code::NotFetched, message)
        .retryable()
        .cured_by(kernel::Remedy::PullModel { model: Some(model.into()) })
}
