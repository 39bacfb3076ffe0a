//! How well memory is searched, on LoCoMo, and how fast, on 100,000 memories.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Home, Response, Server};

use crate::{judge, percentile, show};

const MEMORIES: usize = 100_000;
const DIMENSIONS: usize = 384;

/// The ranking's weights were chosen on these conversations alone.
const TUNED_ON: [&str; 3] = ["26", "41", "42"];

struct Conversation {
    is_tuned_on: bool,
    turns: Vec<Value>,
    /// Each with the turns that hold its answer.
    questions: Vec<(String, HashSet<String>)>,
}

fn locomo() -> Vec<Conversation> {
    let folder = std::env::var("ABIDE_TEST_DATA")
        .expect("ABIDE_TEST_DATA names the folder that holds locomo/")
        + "/locomo";
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
        .iter()
        .map(|file| {
            let is_tuned_on = TUNED_ON.iter().any(|name| file.file_stem().unwrap() == *name);
            conversation(&serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap(), is_tuned_on)
        })
        .collect()
}

fn conversation(data: &Value, is_tuned_on: bool) -> Conversation {
    let (mut turns, text) = (Vec::new(), |value: &Value| value.as_str().unwrap_or_default().to_owned());
    for (number, session) in
        (1..).map_while(|number| Some((number, data[format!("session_{number}")].as_array()?)))
    {
        let at = jiff::civil::DateTime::strptime(
            "%I:%M %p on %d %B, %Y",
            text(&data[format!("session_{number}_date_time")]),
        )
        .unwrap();
        turns.extend(session.iter().map(|turn| {
            let said = format!("{} {}", text(&turn["text"]), text(&turn["blip_caption"]));
            json!({ "id": turn["dia_id"], "text": said, "speaker": turn["speaker"], "at": format!("{at}Z") })
        }));
    }
    let question = |asked: &Value| {
        let exists = |id: &&Value| turns.iter().any(|turn| turn["id"] == **id);
        let evidence: HashSet<String> =
            asked["evidence"].as_array()?.iter().filter(exists).map(text).collect();
        (asked["category"].as_u64()? <= 4 && !evidence.is_empty())
            .then(|| (text(&asked["question"]), evidence))
    };
    Conversation {
        questions: data["qa"].as_array().unwrap().iter().filter_map(question).collect(),
        turns,
        is_tuned_on,
    }
}

fn written(home: &Home, turns: impl Iterator<Item = Value>) -> String {
    let file = home.scratch.path().join("memories.jsonl");
    std::fs::write(&file, turns.map(|turn| format!("{turn}\n")).collect::<String>()).unwrap();
    file.to_str().unwrap().into()
}

fn bare_home() -> Home {
    Home::bare(env!("CARGO_BIN_EXE_abide"))
}

/// Each conversation is imported into a home of its own, since a word's weight depends on all that a home holds.
pub fn recall() {
    let (conversations, cache) = (locomo(), tempfile::tempdir().unwrap());
    let reranker = std::env::var("ABIDE_RERANK_URL").ok();
    // For the conversations that were not tuned on and for the others, each question's share under each set-up.
    let mut shares: [[Vec<f64>; 3]; 2] = Default::default();
    for Conversation { turns, questions, is_tuned_on } in &conversations {
        let (home, [by_words, hybrid, reranked]) = (bare_home(), &mut shares[usize::from(*is_tuned_on)]);
        let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
        serve.env("XDG_CACHE_HOME", cache.path());
        let _host = home.start(serve);
        home.ok(&["memory", "import", &written(&home, turns.iter().cloned())]);
        let share = |(question, evidence): &(String, HashSet<String>)| {
            let found = home.run(&["memory", "search", "--limit", "10", "--json", "--", question]).json();
            assert_eq!(found["coverage"], "complete");
            assert!(
                found["providers"].as_array().unwrap().iter().all(|it| it["reason"].is_null()),
                "{found}"
            );
            let hits = found["hits"].as_array().unwrap().iter();
            hits.filter(|hit| evidence.contains(hit["id"].as_str().unwrap())).count() as f64
                / evidence.len() as f64
        };
        by_words.extend(questions.iter().map(share));
        home.ok(&["model", "pull", "sentence-transformers/all-MiniLM-L6-v2"]);
        home.ok(&["memory", "provider", "add", "vectors"]);
        hybrid.extend(questions.iter().map(share));
        if let Some(url) = &reranker {
            add_model(&home, "cross-encoder/ms-marco-MiniLM-L6-v2", url, "model.rerank");
            reranked.extend(questions.iter().map(share));
        }
    }
    for (which, shares) in ["not tuned on", "tuned on"].into_iter().zip(shares) {
        show(&format!("questions of the conversations {which}"), shares[0].len() as f64, "");
        let setups = [("no model", 0.79), ("all-MiniLM-L6-v2", 0.85), ("that and the reranker", 0.85)];
        for ((what, target), shares) in setups.into_iter().zip(shares).filter(|(_, it)| !it.is_empty()) {
            let recall = shares.iter().sum::<f64>() / shares.len() as f64;
            let verdict = if recall >= target { "met" } else { "MISSED" };
            println!(
                "  {:<52}{recall:>10.3}     target {target}: {verdict}",
                format!("recall@10 with {what}")
            );
        }
    }
}

fn add_model(home: &Home, model: &str, url: &str, setting: &str) {
    home.ok(&["model", "add", "added", "--api", "openai-chat", "--url", url, "--model", model]);
    home.ok(&["config", "set", setting, "added"]);
}

/// It answers at once, with a vector that follows from the text, so that only the host's own time is measured.
fn embedder() -> Server {
    Server::new(|request| {
        let item = |(index, input): (usize, &Value)| {
            let mut bytes = [0; DIMENSIONS];
            blake3::Hasher::new().update(input.to_string().as_bytes()).finalize_xof().fill(&mut bytes);
            json!({ "index": index, "embedding": bytes.map(|byte| byte as i8)[..] })
        };
        let data: Vec<Value> =
            request.json()["input"].as_array().unwrap().iter().enumerate().map(item).collect();
        Response::json(200, &json!({ "data": data, "usage": { "prompt_tokens": 1 } }))
    })
}

pub fn search() {
    let (conversations, embedder) = (locomo(), embedder());
    let filled = |count: usize| {
        let (home, turns) = (bare_home(), conversations.iter().flat_map(|it| &it.turns).cycle().take(count));
        let lines = turns.enumerate().map(
            |(id, it)| json!({ "id": id, "text": it["text"], "speaker": it["speaker"], "at": it["at"] }),
        );
        let (host, file) = (home.serve(), written(&home, lines));
        let began = Instant::now();
        home.ok(&["memory", "import", &file]);
        (began.elapsed(), home, host)
    };
    let tenth = percentile(&[(); 3].map(|()| filled(MEMORIES / 10).0), 50) / 1000.0;
    let (took, home, host) = filled(MEMORIES);
    show("importing 10,000 memories, median", tenth, "s");
    show("importing 100,000", took.as_secs_f64(), "s");
    judge("ten times the memories cost an import", took.as_secs_f64() / tenth, "×", 12.0);
    let (mut socket, questions) = (host.socket(), conversations.iter().flat_map(|it| &it.questions));
    let mut time = |ask: &dyn Fn(&mut testkit::Socket, Value) -> Value| -> Vec<Duration> {
        let one = |(question, _): &(String, _)| {
            let began = Instant::now();
            assert!(ask(&mut socket, json!({ "text": question }))["hits"][9].is_object());
            began.elapsed()
        };
        questions.clone().step_by(3).map(one).collect()
    };

    let by_words = time(&|socket, search| socket.query(&json!({ "search": search }))["search"].take());
    judge("a full-text search, median", percentile(&by_words, 50), "ms", 20.0);
    show("a full-text search, p99", percentile(&by_words, 99), "ms");

    add_model(&home, "small", &format!("{}/v1", embedder.origin), "model.embedding");
    let began = Instant::now();
    home.ok(&["memory", "provider", "add", "vectors"]);
    show("preparing their vectors", began.elapsed().as_secs_f64(), "s");
    let hybrid = time(&|socket, search| {
        let run = socket.command(&json!({ "recall": search }))["started"]["run"].take();
        socket.ended(run.as_str().unwrap())["prelude"]["notes"][0]["found"]["found"].take()
    });
    judge("a hybrid search, median", percentile(&hybrid, 50), "ms", 30.0);
    show("a hybrid search, p99", percentile(&hybrid, 99), "ms");
    show("the host's memory", crate::memory_of(&host, "VmRSS"), "MiB");
    show("the host's memory, at its peak", crate::memory_of(&host, "VmHWM"), "MiB");
}
