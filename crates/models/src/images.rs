//! Making an image, in OpenAI's format. It is one attempt, and dropping the future cancels it.

use kernel::model::{AttemptFailure, Endpoint, Usage};
use secrecy::SecretString;
use serde_json::json;

use crate::Client;
use crate::client::{accepted, whole};
use crate::failures::Attempt;

impl Client {
    /// Returns the image in base64, with the usage if the vendor counts tokens.
    pub async fn draw(
        &self,
        endpoint: &Endpoint,
        url: &str,
        key: Option<&SecretString>,
        (prompt, size): (&str, Option<&str>),
    ) -> Result<(String, Option<Usage>), AttemptFailure> {
        let attempt = Attempt::new(endpoint, url, key)?;
        let mut body = json!({ "model": endpoint.model, "prompt": prompt });
        if let Some(size) = size {
            body["size"] = size.into();
        }
        // These always answer in base64, and refuse the field. Others would answer with a link.
        if !endpoint.model.contains("gpt-image") {
            body["response_format"] = "b64_json".into();
        }
        endpoint.extra.iter().for_each(|(name, value)| body[name] = value.clone());
        let response = accepted(&attempt, self.post(&attempt, "images/generations")?.json(&body)).await?;
        let answer = attempt.parse(&whole(&attempt, response).await?)?;
        let image = answer["data"][0]["b64_json"]
            .as_str()
            .ok_or_else(|| attempt.broken("it holds no image in base64"))?;
        let counted = answer["usage"]["input_tokens"].as_u64().zip(answer["usage"]["output_tokens"].as_u64());
        Ok((image.into(), counted.map(|(input, output)| Usage { input, output, ..Usage::default() })))
    }
}
