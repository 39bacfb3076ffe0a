//! `search`: the web, through the provider that the owner chose.
//!
//! A search is one `fetch`, so it needs the same rights and keeps the same rules on addresses and secrets.

mod provider;

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::fetch::Fetch;
use crate::{Capability, Invocation, arguments};
use provider::{Hit, Period, Provider, Query};

const USUAL_COUNT: usize = 8;
/// These three are Brave's.
const MAX_COUNT: usize = 20;
const MAX_QUERY_CHARS: usize = 400;
const MAX_QUERY_WORDS: usize = 50;

pub struct Search;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    query: String,
    /// How many results, up to 20
    count: Option<usize>,
    /// Only pages of the past day, week, month or year
    within: Option<Period>,
    /// The host sets this from its settings, over whatever the caller gave.
    #[schemars(skip)]
    provider: Option<Provider>,
}

impl Args {
    fn parts(&self) -> Result<(&Provider, Query<'_>), Failure> {
        let Some(provider) = &self.provider else {
            fail!(NotSupported, "No search provider is set up. The owner can set `search.provider`.");
        };
        let (words, count) = (self.query.trim(), self.count.unwrap_or(USUAL_COUNT));
        if !(1..=MAX_QUERY_CHARS).contains(&words.chars().count())
            || words.split_whitespace().count() > MAX_QUERY_WORDS
        {
            fail!(
                Invalid,
                "A query is 1 to {MAX_QUERY_CHARS} characters, in at most {MAX_QUERY_WORDS} words."
            );
        }
        if !(1..=MAX_COUNT).contains(&count) {
            fail!(Invalid, "count is from 1 to {MAX_COUNT}.");
        }
        Ok((provider, Query { words, count, within: self.within }))
    }
}

impl Contract for Search {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "search".into(),
            description: "Search the web. Gives titles, addresses and excerpts; read a page with fetch."
                .into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Egress,
            render: RenderIntent::Generic,
            offer: Offer::Catalogue,
            isolated: false,
            outside: true,
            traits: Traits::outside(WorksOn::WebSearch),
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let args: Args = arguments::parse(args)?;
        let (provider, query) = args.parts()?;
        Ok(Intent { subject: Some(query.words.into()), ..Fetch.intent(&provider.request(&query)?)? })
    }

    fn usual_need(&self) -> Option<kernel::authority::Need> {
        Fetch.usual_need()
    }
}

impl Capability for Search {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let args: Args = arguments::parse(&call.args)?;
            let (provider, query) = args.parts()?;
            let fetched = Fetch.invoke(Invocation { args: provider.request(&query)?, ..call }).await?;
            if fetched.fleeting {
                return Err(provider.refusal(fetched.text.get(..3).unwrap_or_default()));
            }
            // A note of a redirect may come before the body.
            let body = fetched.text.find('{').map_or("", |start| &fetched.text[start..]);
            let (hits, gap) = provider.read(body)?;
            let mut lines: Vec<_> = hits.iter().take(query.count).zip(1..).map(listed).collect();
            if lines.is_empty() {
                lines.push("No results.".into());
            }
            let fleeting = gap.is_some();
            lines.extend(gap.map(|gap| format!("[{}]", line(&gap, 300))));
            Ok(ToolOutput { text: lines.join("\n\n"), fleeting, ..ToolOutput::default() })
        })
    }
}

fn listed((Hit { title, url, date, excerpt }, number): (&Hit, usize)) -> String {
    let day = date.get(..10).map(|day| format!(" ({})", line(day, 10))).unwrap_or_default();
    format!("{number}. {}{day}\n{}\n{}", line(title, 200), line(url, 2000), line(excerpt, 500))
        .trim_end()
        .into()
}

/// On one line, so that a page cannot pass its words off as another result.
fn line(text: &str, most: usize) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(most).collect()
}
