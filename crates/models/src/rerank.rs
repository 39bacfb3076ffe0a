//! Reranking, in the format of Cohere, Jina, vLLM and llama.cpp. Voyage names its list `data`.

use kernel::model::{AttemptFailure, Endpoint, Usage};
use secrecy::SecretString;
use serde_json::{Value, json};

use crate::Client;
use crate::client::{accepted, whole};
use crate::failures::Attempt;

impl Client {
    /// The places of the documents, the best for the query first. A server may leave out the worst.
    pub async fn rerank(
        &self,
        (endpoint, url, key): (&Endpoint, &str, Option<&SecretString>),
        query: &str,
        documents: &[String],
    ) -> Result<(Vec<usize>, Option<Usage>), AttemptFailure> {
        let attempt = Attempt::new(endpoint, url, key)?;
        let body = json!({ "model": endpoint.model, "query": query, "documents": documents });
        let request = self.post(&attempt, "rerank")?.json(&body);
        let answer = attempt.parse(&whole(&attempt, accepted(&attempt, request).await?).await?)?;
        let scored = |item: &Value| {
            let place = usize::try_from(item["index"].as_u64()?).ok().filter(|it| *it < documents.len())?;
            Some((place, item["relevance_score"].as_f64().or(item["score"].as_f64())?))
        };
        let items = [&answer["results"], &answer["data"], &answer].into_iter().find_map(Value::as_array);
        let mut scores: Vec<(usize, f64)> = items
            .and_then(|items| items.iter().map(scored).collect::<Option<Vec<_>>>())
            .filter(|scores| !scores.is_empty())
            .ok_or_else(|| attempt.broken("it does not hold a score for each document"))?;
        scores.sort_by(|(a, of_a), (b, of_b)| of_b.total_cmp(of_a).then(a.cmp(b)));
        let input = answer["usage"]["total_tokens"].as_u64().or(answer["usage"]["prompt_tokens"].as_u64());
        let usage = input.map(|input| Usage { input, ..Usage::default() });
        Ok((scores.into_iter().map(|(place, _)| place).collect(), usage))
    }
}
