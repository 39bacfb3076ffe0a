//! `concern`: what the agent keeps in mind.

use kernel::ConcernId;
use kernel::authority::Right;
use kernel::capability::{Effect, Offer};
use serde::Deserialize;
use serde_json::json;

use super::{Call, Served, descriptor, sources};
use crate::{Cx, Result, concerns};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Args {
    Keep { concern: Option<ConcernId>, text: String, revisit_in_minutes: Option<f64> },
    Drop { concern: ConcernId },
}

pub(super) fn tool() -> Served {
    let input = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["keep", "drop"] },
            "concern": { "type": "string", "description": "The id of one that you have" },
            "text": { "type": "string" },
            "revisit_in_minutes": { "type": "number" },
        },
        "required": ["action"],
    });
    let description = "Keeps something that you care about, or an open question, before you in every conversation. With \
                       `revisit_in_minutes` you wake to think about it again.";
    // A concern is as lasting as a schedule, and outside text must not plant one unasked.
    Served {
        descriptor: descriptor("concern", description, Offer::Catalogue, Effect::Govern, input),
        right: Some(Right::Schedule),
        subject: "text",
        perform: Some(perform),
        ..Served::plain()
    }
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    match call.args()? {
        Args::Keep { concern, text, revisit_in_minutes } => {
            let revisit = revisit_in_minutes.map(|minutes| sources::after(cx, minutes));
            Ok(format!("Kept as {}.", concerns::keep(cx, call.run, concern, &text, revisit)?))
        }
        Args::Drop { concern } => {
            crate::minds::must_lead(cx, call.run)?;
            concerns::remove(cx, call.run.who(), Some(&call.run.agent), &concern).map(|()| "Dropped.".into())
        }
    }
}
