//! The passage that a caller most likely meant, so that its next try needs no read.

use std::collections::HashSet;

use crate::files::excerpt;

const MAX_LINES: usize = 30;
const LINE_BYTES: usize = 400;
const MAX_SEARCHED_BYTES: usize = 2 << 20;

fn trigrams(line: &str) -> HashSet<&[u8]> {
    line.trim().as_bytes().windows(3).collect()
}

pub fn advice(text: &str, old: &str) -> String {
    let wanted: HashSet<_> = old.lines().flat_map(trigrams).collect();
    let lines: Vec<&str> = text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)].lines().collect();
    // A long line shares much with anything, so what it does not share counts against it.
    let score = |line: &&str| {
        let own = trigrams(line);
        own.intersection(&wanted).count().pow(2) as f64 / (own.len().max(1) as f64).sqrt()
    };
    let scores: Vec<f64> = lines.iter().map(score).collect();
    let height = old.trim().lines().count().min(lines.len()).clamp(1, MAX_LINES);
    let sums = scores.windows(height).map(|window| window.iter().sum::<f64>()).enumerate();
    let Some((first, _)) = sums.rev().filter(|(_, sum)| *sum > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return "Nothing in it is like old. Read the file.".into();
    };
    let quote = |line: &&str| {
        let longest = old.split_whitespace().filter(|word| line.contains(word)).max_by_key(|word| word.len());
        excerpt(line, longest.and_then(|word| line.find(word)).unwrap_or(0), LINE_BYTES)
    };
    let quoted: Vec<_> = lines[first..first + height].iter().map(quote).collect();
    format!("The nearest text is at line {}:\n{}", first + 1, quoted.join("\n"))
}
