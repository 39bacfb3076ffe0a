//! `question`: asks the person something, in the middle of the work.

use kernel::capability::{Effect, Offer};
use serde_json::json;

use super::{Served, descriptor};
use crate::questions;

pub(super) fn tool() -> Served {
    let input = json!({ "type": "object", "properties": { "text": { "type": "string", "minLength": 1 } }, "required": ["text"] });
    Served {
        descriptor: descriptor(
            "question",
            "Asks the person something that you need to go on, and waits for the answer.",
            Offer::Catalogue,
            Effect::Read,
            input,
        ),
        subject: "text",
        perform: Some(|cx, call| {
            questions::ask(cx, call.run, call.args["text"].as_str().unwrap_or_default())?;
            Ok("Asked. The person's next message is the answer.".into())
        }),
        ..Served::plain()
    }
}
