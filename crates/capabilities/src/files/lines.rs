//! The part of a text that a `read` asks for.

use std::io::BufRead;
use std::num::NonZeroU64;

use kernel::capability::ToolOutput;
use kernel::{Failure, fail};
use serde_json::Value;

use super::read::Args;
use super::workspace::explain;
use crate::arguments;

const MAX_BYTES: usize = 4 << 20;

/// The part of `text` that the arguments of a `read` ask for.
pub fn lines(text: &str, args: &Value) -> Result<ToolOutput, Failure> {
    let bytes = select(text.as_bytes(), &arguments::parse(args)?, || Ok(()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned().into())
}

/// Holds only the chosen lines, however long the lines before them are.
pub(super) fn select(
    mut source: impl BufRead,
    args: &Args,
    still_wanted: impl Fn() -> Result<(), Failure>,
) -> Result<Vec<u8>, Failure> {
    let from = args.from_line.map_or(1, NonZeroU64::get);
    let to = args.to_line.map_or(u64::MAX, NonZeroU64::get);
    if to < from {
        fail!(Invalid, "to_line ({to}) is before from_line ({from}). Give the number of the last line.");
    }
    let from_byte = args.from_byte.unwrap_or(0);
    let (mut chosen, mut line, mut last_seen, mut offset) = (Vec::new(), 1, 0, 0);
    loop {
        still_wanted()?;
        let block = source.fill_buf().map_err(|error| explain(args.path.as_ref(), error))?;
        if block.is_empty() {
            break;
        }
        for piece in block.split_inclusive(|&byte| byte == b'\n') {
            last_seen = line;
            if line >= from {
                let wanted = piece.get(from_byte.saturating_sub(offset)..).unwrap_or_default();
                // A character that has begun is finished.
                let room = MAX_BYTES.saturating_sub(chosen.len());
                let begins_character = |at: &usize| wanted[*at] & 0xc0 != 0x80 || *at > room + 2;
                if let Some(end) = (room..wanted.len()).find(begins_character) {
                    let next = offset + piece.len() - wanted.len() + end;
                    chosen.extend(&wanted[..end]);
                    let path = &args.path;
                    let note = format!(
                        "\n[Cut at 4 MiB, in line {line}. To go on, read {path} with from_byte {next}.]"
                    );
                    chosen.extend(note.bytes());
                    return Ok(chosen);
                }
                chosen.extend(wanted);
            }
            offset += piece.len();
            line += u64::from(piece.ends_with(b"\n"));
            if line > to {
                return Ok(chosen);
            }
        }
        let length = block.len();
        source.consume(length);
    }
    if from > last_seen.max(1) {
        fail!(Invalid, "from_line is {from}, but {} ends at line {last_seen}.", args.path);
    }
    if from_byte > offset {
        fail!(Invalid, "from_byte is {from_byte}, but {} ends at byte {offset}.", args.path);
    }
    Ok(chosen)
}
