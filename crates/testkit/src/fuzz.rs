//! Seeded fuzzing: good samples, each spoiled a little. `ABIDE_FUZZ=N` tries N times as many.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

const TOKENS: [&str; 30] = [
    "\u{feff}",
    "\r\n",
    "\n\n",
    "\r",
    "\0",
    "\t",
    " ",
    "é",
    "字",
    "😀",
    "\u{301}",
    "İ",
    "\"",
    "\\",
    "\\ud83d",
    "${",
    "}",
    "[",
    "]",
    "*",
    "`",
    "```",
    "---",
    "#",
    ":",
    ",",
    "/",
    "-1",
    "99999999999999999999",
    "1e999",
];

struct Spoiler(u64);

/// `check` gets each input, and must not panic. A failure prints the input.
pub fn each(samples: &[impl AsRef<[u8]>], rounds: u64, mut check: impl FnMut(&[u8])) {
    let times: u64 = std::env::var("ABIDE_FUZZ").map_or(1, |times| times.parse().unwrap());
    for seed in 0..rounds * times {
        let mut spoiler = Spoiler(seed);
        let mut input = samples[seed as usize % samples.len()].as_ref().to_vec();
        for _ in 0..=spoiler.below(3) {
            let other = samples[spoiler.below(samples.len())].as_ref();
            input = spoiler.within_json(&input).unwrap_or_else(|| spoiler.bytes(input, other));
        }
        if catch_unwind(AssertUnwindSafe(|| check(&input))).is_err() {
            panic!("seed {seed} gave: {:?}", String::from_utf8_lossy(&input));
        }
    }
}

pub fn each_text(samples: &[impl AsRef<[u8]>], rounds: u64, mut check: impl FnMut(&str)) {
    each(samples, rounds, |bytes| check(&String::from_utf8_lossy(bytes)));
}

impl Spoiler {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn span(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.below(length + 1);
        start..length.min(start + self.below(24))
    }

    fn bytes(&mut self, mut input: Vec<u8>, other: &[u8]) -> Vec<u8> {
        let (span, token) = (self.span(input.len()), TOKENS[self.below(TOKENS.len())].as_bytes());
        let (at, new) = match self.below(10) {
            0 => (span, Vec::new()),
            1 => (span.start..input.len(), Vec::new()),
            2 => (span.clone(), input[span].repeat(2 + self.below(200))),
            3 => (span, other[self.span(other.len())].into()),
            4 => (span.start..input.len().min(span.start + 1), vec![self.below(256) as u8]),
            5 => (span, token.into()),
            _ => (span.start..span.start, token.into()),
        };
        input.splice(at, new);
        input
    }

    /// Mostly a spoiled byte would only end in the JSON library. So one value is spoiled, of the whole or of an event.
    fn within_json(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        let text = str::from_utf8(input).ok().filter(|_| self.below(5) > 0)?;
        let events: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
        let old = if events.is_empty() { text } else { events[self.below(events.len())] };
        let mut value: Value = serde_json::from_str(old).ok()?;
        self.value(&mut value);
        Some(text.replacen(old, &value.to_string(), 1).into())
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::Object(fields) if !fields.is_empty() && self.below(12) > 0 => {
                let key = fields.keys().nth(self.below(fields.len())).unwrap().clone();
                if self.below(12) == 0 { drop(fields.remove(&key)) } else { self.value(&mut fields[&key]) }
            }
            Value::Array(items) if !items.is_empty() && self.below(12) > 0 => {
                let at = self.below(items.len());
                if self.below(8) == 0 { items.push(items[at].clone()) } else { self.value(&mut items[at]) }
            }
            Value::String(text) if self.below(4) > 0 => {
                *text = String::from_utf8_lossy(&self.bytes(text.clone().into(), text.as_bytes())).into();
            }
            Value::Number(_) if self.below(4) > 0 => {
                let edges = json!([0, 1, 7, -1, 0.5, 65_535, u32::MAX, i64::MAX, i64::MIN, u64::MAX, 1e300]);
                *value = edges[self.below(11)].clone();
            }
            _ => *value = json!([null, true, 0, "", [], {}, [null], { "": [[]] }])[self.below(8)].clone(),
        }
    }
}
