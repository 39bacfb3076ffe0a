//! `ask_secret`: a link at which the owner enters a key, so that it never passes through a chat.

use kernel::capability::{Effect, Offer};
use serde_json::json;

use super::{Call, Served, descriptor};
use crate::{Cx, Result, access, secrets};

pub(super) fn tool() -> Served {
    let input =
        json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] });
    let description = "Makes a link at which the owner can enter a key or a password, such as GITHUB_TOKEN. You never see the value. \
                       Once the owner grants it, name it in `secret` of fetch or `secrets` of exec.";
    Served {
        descriptor: descriptor("ask_secret", description, Offer::Catalogue, Effect::Govern, input),
        subject: "name",
        perform: Some(perform),
        ..Served::plain()
    }
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let name = call.args["name"].as_str().unwrap_or_default();
    if !call.run.audience.is_owner() {
        kernel::fail!(NotAllowed, "Only the owner is asked for a secret, and in a private chat.");
    }
    // The model reads the link, so the link must not be able to replace a value that the owner has set.
    if secrets::find(cx, name)?.is_some() {
        return Ok(format!(
            "{name} is set already. The owner can replace it with `abide secret set {name}`."
        ));
    }
    Ok(format!(
        "Give the owner this link. It works once, for 15 minutes: {}",
        access::secret_link(cx, name)?.0
    ))
}
