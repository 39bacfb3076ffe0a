//! The export of traces, which the runtime makes.

use engine::Sealed;
use engine::prelude::*;
use engine::state::settings::definitions::{self, HOME, Switch};

engine::settings! {
    pub TRACES_URL: Option<String> = definitions::preference("traces.url", ValueKind::Url, "null", HOME, "An OTLP/HTTP receiver for OpenTelemetry traces. With none, none are sent.").listened_to().titled(SettingGroup::Host, "Receiver of traces");
    pub TRACES_TEXT: Switch = definitions::preference("traces.text", ValueKind::Choice(&["on", "off"]), r#""off""#, HOME, "Whether traces hold messages, and the arguments and results of tools.").listened_to().titled(SettingGroup::Host, "Text in traces");
}

/// The secret that holds the receiver's headers, as OpenTelemetry's variable of that name would.
pub const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
}

/// Releases that secret to the exporter of traces, on the record.
pub fn release_headers(cx: &Cx, target: &str) -> Result<Sealed> {
    let (secret, mut given_for) = (secrets::get(cx, HEADERS)?, None);
    for line in cx.lines(Lines::ALL.of_kinds(&["secret_set", "traces_authorised"]))? {
        match line.record() {
            Ok(Record::SecretSet { secret: set, .. }) if set == secret.id => given_for = None,
            Ok(Record::TracesAuthorised { target, .. }) => given_for = Some(target),
            _ => {}
        }
    }
    if let Some(first) = given_for.filter(|first| first != target) {
        fail!(
            NotAllowed,
            "The secret {HEADERS} was given for {first}, so it does not go to {target}. Set it again, or revoke it."
        );
    }
    let released = Record::TracesAuthorised { secret: secret.id.clone(), target: target.into() };
    cx.append(Place::home(Who::Host), &released).map(|_| secret)
}
