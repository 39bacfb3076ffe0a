//! Which model suits this machine, and what models are called.

use kernel::{Failure, fail};

const GIB: u64 = 1 << 30;

/// Best first, with the memory that each needs. A machine reports a little less than its nominal size.
const MODELS: [(&str, u64); 5] = [
    ("gpt-oss:20b", 30 * GIB),
    ("qwen3.5:9b", 15 * GIB),
    ("qwen3.5:4b", 7 * GIB),
    ("qwen3:1.7b", 7 * GIB / 2),
    (SMOLLM3, 7 * GIB),
];

/// The best that needs no registry but Hugging Face.
const SMOLLM3: &str = "HuggingFaceTB/SmolLM3-3B";
pub const LAST_RESORT: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

pub fn fitting(memory: u64) -> impl Iterator<Item = &'static str> {
    MODELS.into_iter().filter(move |(_, needs)| memory >= *needs).map(|(model, _)| model)
}

/// It has tool calls of its own, and does far more of the suite `everyday` without them.
pub fn prefers_json(model: &str) -> bool {
    model.eq_ignore_ascii_case(SMOLLM3)
}

pub fn is_tiny(model: &str) -> bool {
    short_name(model).starts_with(&short_name(LAST_RESORT))
}

pub fn context(memory: u64) -> u32 {
    if memory >= 15 * GIB { 32_768 } else { 16_384 }
}

pub fn note(taken: &str, missed: Option<(&str, Failure)>) -> Option<String> {
    let caveat = if taken == LAST_RESORT { ", a tiny model that makes many mistakes" } else { "" };
    match missed {
        Some((best, why)) => Some(format!("Using {taken}{caveat}, in place of {best}. {why}")),
        None if taken == LAST_RESORT => Some(format!("Using {taken}{caveat}: no better one fits in memory.")),
        None => None,
    }
}

/// A name goes into addresses, so it may hold nothing that changes one.
pub fn checked(model: &str) -> Result<&str, Failure> {
    let model = model.trim();
    let plain = |piece: &str| {
        piece.starts_with(|c: char| c.is_ascii_alphanumeric())
            && piece.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if !model.split(['/', ':']).all(plain) {
        fail!(
            Invalid,
            "{model:?} is not a model's name. Give NAME:TAG for Ollama or OWNER/NAME for Hugging Face."
        );
    }
    Ok(model)
}

/// `OWNER/NAME` with a tag, or after a host, is for Ollama to fetch.
pub fn is_on_hub(model: &str) -> bool {
    model.matches('/').count() == 1 && !model.contains(':')
}

pub fn short_name(model: &str) -> String {
    let name = model.rsplit_once('/').map_or(model, |(_, name)| name);
    name.trim_end_matches(":latest").replace(':', "-").to_lowercase()
}

/// The machine's memory in bytes, or its container's if that is less.
#[cfg(target_os = "linux")]
pub async fn memory() -> u64 {
    let machine = rustix::system::sysinfo();
    let total = u128::from(machine.totalram) * u128::from(machine.mem_unit);
    let limit = tokio::fs::read_to_string("/sys/fs/cgroup/memory.max").await.unwrap_or_default();
    limit.trim().parse().unwrap_or(u64::MAX).min(total.try_into().unwrap_or(u64::MAX))
}

#[cfg(not(target_os = "linux"))]
pub async fn memory() -> u64 {
    let output = tokio::process::Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).output().await;
    output.ok().and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse().ok()).unwrap_or(0)
}
