//! The export of traces, which the runtime makes.

use engine::Sealed;
use engine::prelude::*;
use engine::state::settings::definitions::{self, HOME, Switch};

engine::settings! {
    pub TRACES_URL: Option<String> = definitions::preference("traces.url", ValueKind::Url, "null", HOME, "An OTLP/HTTP receiver for OpenTelemetry traces. With none, none are sent.").listened_to();
    pub TRACES_TEXT: Switch = definitions::preference("traces.text", ValueKind::Choice(&["on", "off"]), r#""off""#, HOME, "Whether traces hold messages, and the arguments and results of tools.").listened_to();
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
}

/// Releases a secret to the exporter of traces, on the record.
pub fn release_secret(cx: &Cx, name: &str, target: &str) -> Result<Sealed> {
    let secret = secrets::get(cx, name)?;
    let released = Record::TracesAuthorised { secret: secret.id.clone(), target: target.into() };
    cx.append(Place::home(Who::Host), &released).map(|_| secret)
}
