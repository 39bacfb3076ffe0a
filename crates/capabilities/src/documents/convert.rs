//! HTML, PDF and office files as readable text.
//!
//! A crafted document can make any conforming parser take quadratic time and memory. So the work is done
//! by this binary run again, which has limits of its own and can be killed.

use std::io::{self, Read, Write};
use std::process::Stdio;

use kernel::{Failure, fail};
use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::AsyncWriteExt;

use super::office::{self, Refusal};
use crate::isolation;

pub const HTML: &str = "--convert-html";
pub const PDF: &str = "--convert-pdf";
pub const OFFICE: &str = "--convert-office";

/// The exit codes by which the converter says why it gave no text.
const FOREIGN: i32 = 3;
const HUGE: i32 = 4;

pub(super) const MAX_TEXT_BYTES: usize = 10 << 20;
const CPU_SECONDS: u64 = 10;
const MEMORY_BYTES: u64 = 1 << 30;
const MAX_DEPTH: usize = 1000;
const COLUMNS: usize = 200;

pub async fn html(html: &str) -> Result<String, Failure> {
    if nests_too_deep(html) {
        fail!(
            TooLarge,
            "The page nests over {MAX_DEPTH} levels deep, so it cannot be read. Try another source."
        );
    }
    apart(HTML, html.as_bytes(), "The page is too complex to turn into text. Try another source.").await
}

pub async fn office(file: &[u8]) -> Result<String, Failure> {
    apart(OFFICE, file, "The document is damaged or too complex to turn into text.").await
}

pub async fn pdf(pdf: &[u8]) -> Result<String, Failure> {
    apart(PDF, pdf, "The PDF is damaged, encrypted or too complex to turn into text.").await
}

async fn apart(format: &str, document: &[u8], refusal: &str) -> Result<String, Failure> {
    let convert = async {
        let mut command = tokio::process::Command::from(isolation::this_binary(format));
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut converter = command.kill_on_drop(true).spawn()?;
        // It prints nothing until it has read everything. If it dies first, its status says so.
        let _ = converter.stdin.take().expect("it is piped").write_all(document).await;
        converter.wait_with_output().await
    };
    match convert.await {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) if output.status.code() == Some(FOREIGN) => {
            fail!(NotSupported, "It is a ZIP file, but no office document. Unpack it with a command.")
        }
        Ok(output) if output.status.code() == Some(HUGE) => {
            fail!(
                TooLarge,
                "The document unpacks to over {} MiB. Split it.",
                office::MAX_UNPACKED_BYTES >> 20
            )
        }
        Ok(_) => fail!(TooLarge, "{refusal}"),
        Err(error) => fail!(Failed, "It could not be turned into text: {error}."),
    }
}

/// The whole life of the converting process.
pub fn convert(format: &str) -> i32 {
    for (resource, limit) in
        [(Resource::Cpu, CPU_SECONDS), (Resource::Data, MEMORY_BYTES), (Resource::Core, 0)]
    {
        // This fails where a lower limit holds already, or the system has no such limit.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    // Raw mode puts each cell on a line of its own, where a laid-out table would break up its words.
    let style = html2text::config::plain().raw_mode(true).allow_width_overflow().no_link_wrapping();
    let mut document = Vec::new();
    let text = io::stdin().read_to_end(&mut document).map_err(Refusal::from).and_then(|_| match format {
        PDF => Ok(pdf_extract::extract_text_from_mem(&document)?),
        OFFICE => office::text(&document),
        _ => Ok(style.string_from_read(&document[..], COLUMNS)?),
    });
    let mut text = match text {
        Ok(text) => text,
        Err(Refusal::Foreign) => return FOREIGN,
        Err(Refusal::Huge) => return HUGE,
        Err(Refusal::Damaged) => return 1,
    };
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text += "\n[The text is cut here, at 10 MiB.]";
    }
    i32::from(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()).is_err())
}

/// Refuses the plain case at once. It counts only elements that are never closed by implication.
fn nests_too_deep(html: &str) -> bool {
    const NESTING: [&str; 8] = ["div", "section", "blockquote", "table", "ul", "ol", "dl", "article"];
    let mut depth = 0usize;
    html.split('<').skip(1).any(|tag| {
        let name = tag.trim_start_matches('/').split(|it: char| !it.is_ascii_alphanumeric()).next();
        if name.is_some_and(|name| NESTING.iter().any(|it| it.eq_ignore_ascii_case(name))) {
            depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + 1 };
        }
        depth > MAX_DEPTH
    })
}
