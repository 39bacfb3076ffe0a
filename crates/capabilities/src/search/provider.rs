//! What each provider is asked, and how its answer is read.

use kernel::{Code, Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

const BRAVE: &str = "https://api.search.brave.com";
const BRAVE_SECRET: &str = "BRAVE_API_KEY";

#[derive(Deserialize)]
pub struct Provider {
    kind: Kind,
    /// Where it is. Brave has a usual address.
    url: Option<String>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Searxng,
    Brave,
}

#[derive(Deserialize, JsonSchema, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    Week,
    Month,
    Year,
}

pub struct Query<'a> {
    pub words: &'a str,
    pub count: usize,
    pub within: Option<Period>,
}

pub struct Hit {
    pub title: String,
    pub url: String,
    /// In ISO 8601, or empty.
    pub date: String,
    pub excerpt: String,
}

impl Provider {
    /// The arguments of the `fetch` that makes this search.
    pub fn request(&self, query: &Query) -> Result<Value, Failure> {
        let base = self.url.as_deref().or((self.kind == Kind::Brave).then_some(BRAVE));
        let Some(mut url) = base.and_then(|base| Url::parse(base).ok()) else {
            fail!(
                Invalid,
                "The search provider's address is missing or not valid. The owner can set `search.url`."
            );
        };
        let path = url.path().trim_end_matches('/').trim_end_matches("/search").to_owned();
        let period = query.within.map(|period| match period {
            Period::Day => ("day", "pd"),
            Period::Week => ("week", "pw"),
            Period::Month => ("month", "pm"),
            Period::Year => ("year", "py"),
        });
        url.query_pairs_mut().clear().append_pair("q", query.words);
        Ok(match self.kind {
            Kind::Searxng => {
                url.set_path(&format!("{path}/search"));
                let range = period.map(|(range, _)| ("time_range", range));
                url.query_pairs_mut().append_pair("format", "json").extend_pairs(range);
                json!({ "url": url.as_str() })
            }
            Kind::Brave => {
                url.set_path(&format!("{path}/res/v1/web/search"));
                url.query_pairs_mut()
                    .append_pair("count", &query.count.to_string())
                    .append_pair("text_decorations", "false")
                    .extend_pairs(period.map(|(_, freshness)| ("freshness", freshness)));
                let secret = json!({ "name": BRAVE_SECRET, "header": "X-Subscription-Token" });
                json!({ "url": url.as_str(), "headers": { "Accept": "application/json" }, "secret": secret })
            }
        })
    }

    /// A failure marks no run, so it quotes nothing of the answer but its status.
    pub fn refusal(&self, status: &str) -> Failure {
        let failure =
            |code, advice| Failure::new(code, format!("The search provider answered {status}. {advice}"));
        match (self.kind, status) {
            (Kind::Searxng, "403") => {
                failure(Code::NotFetched, "Its owner must add json to `search.formats` in its settings.yml.")
            }
            (Kind::Brave, "401" | "403" | "422") => {
                failure(Code::NotFetched, &format!("The owner should check the secret {BRAVE_SECRET}."))
            }
            (_, "429") => failure(Code::NotFetched, "It wants fewer searches. Try again later.").retryable(),
            _ if status.starts_with('5') => failure(Code::NotFetched, "Try again later.").retryable(),
            _ => failure(Code::NotFetched, "The owner should check `search.url`."),
        }
    }

    /// The hits, and what the provider says is missing from them.
    pub fn read(&self, body: &str) -> Result<(Vec<Hit>, Option<String>), Failure> {
        let answer: Value = serde_json::from_str(body).unwrap_or_default();
        let (results, [date, excerpt], clean): (_, _, fn(&str) -> String) = match self.kind {
            Kind::Searxng if answer["results"].is_array() => {
                (&answer["results"], ["publishedDate", "content"], str::to_owned)
            }
            // With no hits, there is no `web`.
            Kind::Brave if answer["type"] == "search" => {
                (&answer["web"]["results"], ["page_age", "description"], unescaped)
            }
            _ => fail!(
                NotFetched,
                "The search provider gave no list of results. The owner should check `search.url`."
            ),
        };
        let hit = |result: &Value| {
            let text = |name: &str| clean(result[name].as_str().unwrap_or_default());
            let url = result["url"].as_str()?.into();
            Some(Hit { title: text("title"), url, date: text(date), excerpt: text(excerpt) })
        };
        let hits: Vec<_> = results.as_array().into_iter().flatten().filter_map(hit).collect();
        let silent = answer["unresponsive_engines"].as_array().into_iter().flatten();
        let silent: Vec<_> = silent.filter_map(|engine| engine[0].as_str()).collect();
        let gap =
            format!("Results may be missing, because these engines did not answer: {}", silent.join(", "));
        Ok((hits, (!silent.is_empty()).then_some(gap)))
    }
}

/// Brave's texts are escaped for a page.
fn unescaped(html: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'"), ("&amp;", "&")];
    entities.iter().fold(html.to_owned(), |text, (entity, symbol)| text.replace(entity, symbol))
}
