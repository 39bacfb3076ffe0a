//! Prometheus's text format.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use engine::policy::budgets;
use features::backups;
use store::Db;
use wire::{Budget, Cost, Unit};

use crate::{Result, Runtime};

type Labels = Vec<(&'static str, String)>;

#[derive(Default)]
struct Page(String);

impl Page {
    /// A name that ends in `_total` is a counter's.
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (Labels, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP abide_{name} {help}\n# TYPE abide_{name} {kind}");
        for (labels, value) in samples {
            let pair = |(key, value): &(&str, String)| {
                format!("{key}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
            };
            let labels = labels.iter().map(pair).collect::<Vec<_>>().join(",");
            let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
            let _ = writeln!(self.0, "abide_{name}{labels} {value}");
        }
    }

    /// What is not known has no sample.
    fn one(&mut self, name: &str, help: &str, value: impl Into<Option<f64>>) {
        self.family(name, help, value.into().map(|value| (Vec::new(), value)));
    }
}

impl Runtime {
    pub async fn metrics(self: &Arc<Self>) -> Result<String> {
        self.read(|runtime, db| {
            let mut page = Page::default();
            page.family(
                "build_info",
                "The running version.",
                [(vec![("version", env!("CARGO_PKG_VERSION").into())], 1.0)],
            );
            work(&mut page, db)?;
            spending(&mut page, runtime, db)?;
            storage(&mut page, runtime, db)?;
            Ok(page.0)
        })
        .await
    }
}

fn work(page: &mut Page, db: &Db) -> Result<()> {
    let counts = views::status::counts(db)?;
    let by = |label: &'static str, rows: Vec<(&str, u64)>| -> Vec<(Labels, f64)> {
        rows.into_iter().map(|(value, count)| (vec![(label, value.into())], count as f64)).collect()
    };
    page.family("runs_total", "Runs that have ended.", by("completion", counts.ended));
    page.one("runs_active", "Runs that have not ended.", counts.active as f64);
    page.family("operations", "Operations that are queued or in flight.", by("state", counts.operations));
    page.family("waiting_for_owner", "What only the owner can settle.", by("kind", counts.for_owner));
    Ok(())
}

fn spending(page: &mut Page, runtime: &Runtime, db: &Db) -> Result<()> {
    let costs = views::cost::by_agent_and_model(db)?;
    let mut meter = |name, help, value: fn(&Cost) -> f64| {
        let sample = |((agent, model), cost): &((String, String), Cost)| {
            (vec![("agent", agent.clone()), ("model", model.clone())], value(cost))
        };
        page.family(name, help, costs.iter().map(sample));
    };
    meter("model_calls_total", "Attempts that were charged.", |cost| cost.calls as f64);
    meter("model_unpriced_calls_total", "Those of them that had no known price.", |cost| {
        cost.unpriced as f64
    });
    meter("model_tokens_total", "Tokens charged, with estimates for calls that reported none.", |cost| {
        cost.tokens as f64
    });
    meter("model_dollars_total", "Dollars charged.", |cost| cost.spent.0 as f64 / 1e6);

    let budgets = budgets::list(db, runtime.now())?.limits;
    let sample = |budget: &Budget, amount: i64| {
        let labels = vec![("scope", budget.scope.to_string()), ("budget", budget.key.clone())];
        (labels, amount as f64 / if budget.unit == Unit::UsdMicros { 1e6 } else { 1.0 })
    };
    page.family(
        "budget_used",
        "How much of a budget is used, in its setting's unit.",
        budgets.iter().map(|it| sample(it, it.used)),
    );
    page.family(
        "budget_limit",
        "Its limit, if it has one.",
        budgets.iter().filter_map(|it| Some(sample(it, it.limit?))),
    );
    Ok(())
}

fn storage(page: &mut Page, runtime: &Runtime, db: &Db) -> Result<()> {
    let (counts, size) = (&runtime.writer.counts, std::fs::metadata(runtime.home.store()).ok());
    page.one("ledger_lines_total", "Lines in the ledger.", db.head()? as f64);
    page.one("store_bytes", "The size of the store's file.", size.map(|file| file.len() as f64));
    page.one(
        "disk_free_bytes",
        "Free space on the home's disk.",
        runtime.free_bytes().map(|free| free as f64),
    );
    page.one("commits_total", "Transactions since the host started.", counts.commits.load(Relaxed) as f64);
    page.one(
        "statements_total",
        "SQL statements that those have run.",
        counts.statements.load(Relaxed) as f64,
    );
    page.one("commit_failures_total", "Transactions that failed.", counts.failures.load(Relaxed) as f64);
    page.one(
        "commit_seconds_total",
        "The time that the one writer has spent on them.",
        counts.busy_us.load(Relaxed) as f64 / 1e6,
    );
    let backup = backups::latest_backup(db)?.map(|(taken, _)| taken as f64 / 1e3);
    page.one("last_backup_timestamp_seconds", "When the latest backup was taken.", backup);
    Ok(())
}
