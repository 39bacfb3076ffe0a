//! The end of what a server has logged. It holds whole lines only, so that no secret is cut in two before
//! it is scrubbed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::lock;

const MAX_BYTES: usize = 32 << 10;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<VecDeque<u8>>>);

/// One stream's way into a log.
pub struct Lines {
    log: Log,
    line: Vec<u8>,
}

impl Log {
    pub fn lines(&self) -> Lines {
        Lines { log: self.clone(), line: Vec::new() }
    }

    pub fn add(&self, line: &[u8]) {
        let line = if line.len() < MAX_BYTES { line.trim_ascii_end() } else { b"[A long line is left out.]" };
        let mut kept = lock(&self.0);
        kept.extend(line);
        kept.push_back(b'\n');
        while kept.len() > MAX_BYTES {
            let end = kept.iter().position(|byte| *byte == b'\n').unwrap_or_default();
            kept.drain(..=end);
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(lock(&self.0).make_contiguous()).into_owned()
    }

    /// A few last lines, to go after a sentence about a failure.
    pub fn ending(&self) -> String {
        let text = self.text();
        let mut lines: Vec<&str> = text.lines().rev().filter(|line| line.len() <= 1024).take(12).collect();
        lines.reverse();
        if lines.is_empty() { String::new() } else { format!(" Its log ends:\n{}", lines.join("\n")) }
    }
}

impl Lines {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(&piece[..piece.len().min(MAX_BYTES - self.line.len())]);
            if piece.ends_with(b"\n") {
                self.log.add(&self.line);
                self.line.clear();
            }
        }
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        if !self.line.is_empty() {
            self.log.add(&self.line);
        }
    }
}
