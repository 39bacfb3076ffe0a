//! The APIs that Abide speaks.

use kernel::model::Api;

use crate::vendor::Vendor;

pub fn vendor(api: Api) -> &'static dyn Vendor {
    match api {
        Api::OpenaiChat => &crate::chat::Chat,
        Api::Anthropic => &crate::anthropic::Messages,
        Api::OpenaiResponses => &crate::responses::Responses,
    }
}

/// As OpenTelemetry names the vendor of an API.
pub fn provider(api: Api) -> &'static str {
    vendor(api).terms().provider
}
