//! One message, as however many calls it takes.

use std::time::Duration;

use kernel::channel::Outgoing;
use kernel::{Code, Failure, fail};
use reqwest::StatusCode;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::Api;
use super::styled::{Part, Styled};
use super::{destination, markdown};
use crate::channels::File;

/// In UTF-16 units.
const MAX_TEXT: usize = 4096;
const MAX_CAPTION: usize = 1024;
const MAX_UPLOAD_MB: usize = 50;
/// How long one part waits, in all, for Telegram to take it.
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn send(api: &Api<'_>, message: &Outgoing, file: Option<File>) -> Result<(), Failure> {
    let destination = destination(&message.address)?;
    let mut parts = if message.markdown { markdown::render(&message.text).split(MAX_TEXT) } else { vec![] };
    // Some Markdown, such as a link's definition alone, renders as nothing.
    if parts.is_empty() {
        parts = Styled::plain(&message.text).split(MAX_TEXT);
    }
    if let Some(file) = &file {
        if file.bytes.len() > MAX_UPLOAD_MB << 20 {
            fail!(TooLarge, "Telegram takes a file of at most {MAX_UPLOAD_MB} MB.");
        }
        // The file goes with the first part, so that refusing it leaves nothing half delivered.
        if !matches!(&parts[..], [only] if only.plain.encode_utf16().count() <= MAX_CAPTION) {
            parts.insert(0, Part::default());
        }
    }
    if parts.is_empty() {
        fail!(Invalid, "Telegram takes no empty message.");
    }
    for (done, part) in parts.iter().enumerate() {
        let mut fields = destination.clone();
        if done + 1 == parts.len() && !message.choices.is_empty() {
            let rows =
                message.choices.iter().map(|it| json!([{ "text": it.label, "callback_data": it.data }]));
            fields["reply_markup"] = json!({ "inline_keyboard": rows.collect::<Value>() });
        }
        match send_part(api, &fields, part, file.as_ref().filter(|_| done == 0), done > 0).await {
            Ok(()) => {}
            Err(failure) if done == 0 => return Err(failure),
            Err(failure) => {
                let message = format!("{done} of {} parts were delivered. {failure}", parts.len());
                return Err(Failure::new(Code::OutcomeUnknown, message));
            }
        }
    }
    Ok(())
}

/// Once a message has `begun`, nobody else can try again without repeating its start.
async fn send_part(
    api: &Api<'_>,
    fields: &Value,
    part: &Part,
    file: Option<&File>,
    begun: bool,
) -> Result<(), Failure> {
    let (mut html, mut waited) = (part.html.as_ref(), Duration::ZERO);
    loop {
        let mut fields = fields.clone();
        fields[if file.is_some() { "caption" } else { "text" }] = html.unwrap_or(&part.plain).as_str().into();
        if html.is_some() {
            fields["parse_mode"] = "HTML".into();
        }
        let result: Result<IgnoredAny, _> = match file {
            Some(file) => api.send_file(&fields, file).await,
            None => {
                // A preview would have Telegram fetch any address that a model was led to write.
                fields["link_preview_options"] = json!({ "is_disabled": true });
                api.call("sendMessage", &fields).await
            }
        };
        let Err(fault) = result else { return Ok(()) };
        // Telegram words a refusal of markup in many ways, all under this status.
        if fault.status == Some(StatusCode::BAD_REQUEST) && html.take().is_some() {
            continue;
        }
        let pause = fault.retry_after.unwrap_or(waited).max(Duration::from_secs(1));
        waited += pause;
        if !fault.failure.retry || waited > PATIENCE || !begun && fault.retry_after.is_none() {
            return Err(fault.failure);
        }
        tokio::time::sleep(pause).await;
    }
}
