//! The local engine, against one scripted server that is both Ollama and the model hub.

use std::sync::{Arc, Mutex};

use abide_models::local::{Engine, Step};
use axum::Router;
use axum::body::Bytes;
use axum::http::{Method, Uri};
use kernel::Code;
use kernel::model::ToolStyle;
use serde_json::{Value, json};

use crate::vendor::{Script, serve};

#[derive(Default)]
struct World {
    registry_up: bool,
    models: Vec<Value>,
    pulls: usize,
    downloads: usize,
    created: Vec<Value>,
}

impl World {
    fn answer(&mut self, method: Method, path: &str, body: Value) -> Script {
        let lines = |lines: &[Value]| {
            Script::new(
                200,
                "application/x-ndjson",
                lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
            )
        };
        let success = json!({ "status": "success" });
        match path {
            "/api/version" => Script::json(200, json!({ "version": "0.24.0" })),
            "/api/show" if self.models.contains(&body["model"]) => {
                let abilities =
                    if self.registry_up { json!(["completion", "tools"]) } else { json!(["completion"]) };
                let info = json!({ "general.architecture": "llama", "llama.context_length": 8192 });
                Script::json(200, json!({ "capabilities": abilities, "model_info": info }))
            }
            "/api/pull" if self.registry_up => {
                self.pulls += 1;
                self.models.push(body["model"].clone());
                lines(&[
                    json!({ "status": "pulling manifest" }),
                    json!({ "total": 9, "completed": 4 }),
                    success,
                ])
            }
            "/api/pull" => {
                self.pulls += 1;
                lines(&[json!({ "error": "pull model manifest: no such host" })])
            }
            "/api/create" => {
                self.models.push(body["model"].clone());
                self.created.push(body);
                lines(&[success])
            }
            _ if path.starts_with("/api/blobs/") && method == Method::POST => Script::json(201, json!({})),
            _ if path.contains("SmolLM2") && !path.ends_with("index.json") => {
                self.downloads += 1;
                Script::new(200, "application/octet-stream", "abc")
            }
            _ => Script::json(404, json!({ "error": "not found" })),
        }
    }
}

async fn engine(registry_up: bool) -> (Engine, Arc<Mutex<World>>, tempfile::TempDir) {
    let world = Arc::new(Mutex::new(World { registry_up, ..World::default() }));
    let shared = world.clone();
    let handler = async move |method: Method, uri: Uri, body: Bytes| {
        shared
            .lock()
            .unwrap()
            .answer(method, uri.path(), serde_json::from_slice(&body).unwrap_or_default())
            .response()
    };
    let (url, dir) = (serve(Router::new().fallback(handler)).await, tempfile::tempdir().unwrap());
    let engine = Engine::new(dir.path().into(), Arc::new(|program| panic!("{program:?} was started")));
    (engine.with_addresses(&url, &url), world, dir)
}

#[tokio::test]
async fn a_model_is_pulled_once_and_given_a_context_length() {
    let (engine, world, _dir) = engine(true).await;
    let steps = Mutex::new(Vec::new());
    let pulled = engine.pull(Some(" tiny:1b "), &|step| steps.lock().unwrap().push(step)).await.unwrap();

    assert_eq!(engine.pull(Some("tiny:1b"), &|_| {}).await.unwrap(), pulled);
    assert!(engine.url(&|_| {}).await.unwrap().ends_with("/v1"));
    assert_eq!((&*pulled.name, pulled.endpoint.tools, pulled.note), ("tiny-1b", ToolStyle::Native, None));
    assert!(steps.lock().unwrap().contains(&Step {
        what: "Downloading tiny:1b".into(),
        done: 4,
        total: Some(9)
    }));
    let world = world.lock().unwrap();
    let derived =
        json!({ "model": pulled.endpoint.model, "from": "tiny:1b", "parameters": { "num_ctx": 8192 } });
    assert_eq!((world.pulls, &world.created[0]), (1, &derived));
}

#[tokio::test]
async fn without_the_registry_the_last_resort_comes_from_the_hub() {
    let (engine, world, dir) = engine(false).await;
    let pulled = engine.pull(None, &|_| {}).await.unwrap();

    assert_eq!((&*pulled.name, pulled.endpoint.tools), ("smollm2-135m-instruct", ToolStyle::Json));
    assert!(pulled.note.unwrap().contains("a tiny model"));
    assert!(world.lock().unwrap().pulls <= 1, "a registry that is down is asked once");
    let abc = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(world.lock().unwrap().created[0]["files"]["model.safetensors"], abc);
    assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 0);

    world.lock().unwrap().downloads = 0;
    engine.pull(None, &|_| {}).await.unwrap();
    assert_eq!(world.lock().unwrap().downloads, 0);
}

#[tokio::test]
async fn a_model_that_cannot_be_had_says_why() {
    let (engine, _, _dir) = engine(false).await;
    for (model, code) in [
        ("a/missing", Code::ModelUnknown),
        ("a:1b", Code::NotFetched),
        ("../a", Code::Invalid),
        ("", Code::Invalid),
    ] {
        assert_eq!(engine.pull(Some(model), &|_| {}).await.unwrap_err().code, code);
    }
}
