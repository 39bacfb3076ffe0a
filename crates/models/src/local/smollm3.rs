//! SmolLM3, which Ollama can run and cannot import. Its published weights are repacked here, at eight bits.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use kernel::{Code, Failure};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::gguf::{self, Field, Precision, Tensor};
use super::ollama::blob_name;
use super::unwritable;
use crate::reading::{items, text};

/// The model's own turns and words for tools, with its thinking off. Unlike its own template, it keeps earlier calls,
/// and has the tools first, so that the engine reads them once.
pub const TEMPLATE: &str = include_str!("../../data/smollm3.tmpl");

/// Ollama's own penalty on repeats makes it misspell the lines and numbers that it copies. The rest is its makers' advice.
pub fn parameters() -> Value {
    json!({ "repeat_penalty": 1, "temperature": 0.6, "top_p": 0.95 })
}

/// The published name of each kind of tensor, and its name in GGUF.
const NAMES: [(&str, &str); 11] = [
    ("embed_tokens", "token_embd"),
    ("norm", "output_norm"),
    ("input_layernorm", "attn_norm"),
    ("q_proj", "attn_q"),
    ("k_proj", "attn_k"),
    ("v_proj", "attn_v"),
    ("o_proj", "attn_output"),
    ("post_attention_layernorm", "ffn_norm"),
    ("gate_proj", "ffn_gate"),
    ("up_proj", "ffn_up"),
    ("down_proj", "ffn_down"),
];

/// The same for each setting that is a count.
const COUNTS: [(&str, &str); 7] = [
    ("num_hidden_layers", "smollm3.block_count"),
    ("max_position_embeddings", "smollm3.context_length"),
    ("hidden_size", "smollm3.embedding_length"),
    ("intermediate_size", "smollm3.feed_forward_length"),
    ("num_attention_heads", "smollm3.attention.head_count"),
    ("num_key_value_heads", "smollm3.attention.head_count_kv"),
    ("eos_token_id", "tokenizer.ggml.eos_token_id"),
];

pub fn is_one(config: &Value) -> bool {
    config["model_type"] == "smollm3"
}

/// Returns the digest and the file. Dropping the future ends the work at the next tensor.
pub async fn repack(
    config: Value,
    files: Vec<(String, File)>,
    dir: &Path,
) -> Result<(String, tokio::fs::File), Failure> {
    let (file, stop) = (tempfile::tempfile_in(dir).map_err(unwritable(dir))?, CancellationToken::new());
    let _guard = stop.clone().drop_guard();
    let work = move || {
        let mut out = Hashed(file, Sha256::new());
        convert(&config, &files, &mut out, &stop)?;
        out.0.rewind().map(|()| (blob_name(out.1), out.0.into()))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
        Failure::new(
            Code::Failed,
            format!("The model could not be converted ({error}). It needs 10 GB free in {}.", dir.display()),
        )
    })
}

struct Hashed(File, Sha256);

impl Write for Hashed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|written| self.1.update(&bytes[..*written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn convert(
    config: &Value,
    files: &[(String, File)],
    out: &mut Hashed,
    stop: &CancellationToken,
) -> io::Result<()> {
    let (mut tensors, mut places, mut fields) = (Vec::new(), Vec::new(), settings(config));
    for (name, file) in files {
        if name == "tokenizer.json" {
            fields.extend(vocabulary(&serde_json::from_reader(BufReader::new(file))?));
        }
        if name.ends_with(".safetensors") {
            let length = u64::from_le_bytes(read(file, 0, 8)?.try_into().unwrap_or_default());
            let entries: Map<String, Value> = serde_json::from_slice(&read(file, 8, length)?)?;
            for (name, entry) in entries.iter().filter(|(name, _)| *name != "__metadata__") {
                let [start, end] = [0, 1].map(|at| entry["data_offsets"][at].as_u64().unwrap_or(0));
                tensors.push(
                    tensor(name, entry).ok_or_else(|| io::Error::other(format!("{name} is not known")))?,
                );
                places.push((file, 8 + length + start, end.saturating_sub(start)));
            }
        }
    }
    let head = config["hidden_size"].as_u64().zip(config["num_attention_heads"].as_u64());
    let head = head.and_then(|(width, heads)| width.checked_div(heads)).unwrap_or(2) as usize;
    gguf::write(out, &fields, &tensors, |index| {
        if stop.is_cancelled() {
            return Err(io::Error::other("it was stopped"));
        }
        let (Tensor { name, dimensions, .. }, (file, start, length)) = (&tensors[index], places[index]);
        let weights = read(file, start, length)?;
        let rotates = name.contains("attn_q") || name.contains("attn_k");
        Ok(if rotates { interleaved(&weights, dimensions[0] as usize * 2, head) } else { weights })
    })
}

fn read(file: &File, start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.min(file.metadata()?.len()) as usize];
    file.read_exact_at(&mut bytes, start).map(|()| bytes)
}

fn tensor(published: &str, entry: &Value) -> Option<Tensor> {
    let parts: Vec<&str> =
        published.strip_suffix(".weight").filter(|_| entry["dtype"] == "BF16")?.split('.').collect();
    let (_, kind) = NAMES.iter().find(|(own, _)| Some(own) == parts.last())?;
    let layer =
        if let ["model", "layers", layer, ..] = parts[..] { format!("blk.{layer}.") } else { String::new() };
    let dimensions: Vec<u64> = items(&entry["shape"]).iter().rev().filter_map(Value::as_u64).collect();
    let precision = if dimensions.len() == 1 { Precision::F32 } else { Precision::Q8 };
    Some(Tensor { name: format!("{layer}{kind}.weight"), dimensions, precision })
}

/// As published, a head's rows rotate in pairs half a head apart. GGUF has each pair side by side.
fn interleaved(weights: &[u8], row_bytes: usize, head_rows: usize) -> Vec<u8> {
    let mut rows = Vec::new();
    for head in weights.chunks(row_bytes * head_rows) {
        let (first, second) = head.split_at(head.len() / 2);
        rows.extend(
            first.chunks(row_bytes).zip(second.chunks(row_bytes)).flat_map(|(one, other)| [one, other]),
        );
    }
    rows.concat()
}

fn settings(config: &Value) -> Vec<(String, Field<'static>)> {
    let real = |name: &str| Field::Real(config[name].as_f64().unwrap_or_default() as f32);
    let counts =
        COUNTS.map(|(own, key)| (key, Field::Count(config[own].as_u64().unwrap_or_default() as u32)));
    let others = [
        ("general.architecture", Field::Text("smollm3")),
        ("smollm3.rope.freq_base", real("rope_theta")),
        ("smollm3.attention.layer_norm_rms_epsilon", real("rms_norm_eps")),
        ("tokenizer.ggml.model", Field::Text("gpt2")),
        ("tokenizer.ggml.pre", Field::Text("llama-bpe")),
        ("tokenizer.ggml.add_bos_token", Field::Flag(false)),
    ];
    others.into_iter().chain(counts).map(|(key, field)| (key.into(), field)).collect()
}

fn vocabulary(tokenizer: &Value) -> [(String, Field<'static>); 3] {
    let (ordinary, control, added) = (1, 3, 4);
    let words = tokenizer["model"]["vocab"].as_object().into_iter().flatten();
    let extra = items(&tokenizer["added_tokens"]).iter().map(|token| {
        (
            token["id"].as_u64(),
            (text(&token["content"]).to_owned(), if token["special"] == true { control } else { added }),
        )
    });
    let by_id: std::collections::BTreeMap<_, _> =
        words.map(|(word, id)| (id.as_u64(), (word.clone(), ordinary))).chain(extra).collect();
    let (tokens, kinds) = by_id.into_values().unzip();
    let merge = |pair: &Value| {
        pair.as_str().map_or_else(|| format!("{} {}", text(&pair[0]), text(&pair[1])), Into::into)
    };
    [
        ("tokenizer.ggml.tokens".into(), Field::Texts(tokens)),
        ("tokenizer.ggml.token_type".into(), Field::Numbers(kinds)),
        (
            "tokenizer.ggml.merges".into(),
            Field::Texts(items(&tokenizer["model"]["merges"]).iter().map(merge).collect()),
        ),
    ]
}
