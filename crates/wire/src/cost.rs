//! What was spent and used.

use std::collections::BTreeMap;

use kernel::{RunId, UsdMicros};

use crate::{RunSummary, values};

values! {
    /// A sum over attempts at model calls.
    #[derive(Default)]
    pub struct Cost {
        /// For the calls that had a price.
        pub spent: UsdMicros,
        pub calls: u64,
        /// The calls with no known price.
        pub unpriced: u64,
        /// What limits have counted for those.
        #[serde(default)]
        pub assumed: UsdMicros,
        /// The calls that reported no usage, and were charged by an estimate.
        pub estimated: u64,
        /// All that was charged, estimates included.
        pub tokens: u64,
        pub input: u64,
        pub output: u64,
        /// Absent when no call reported a cache count.
        pub cached: Option<u64>,
        /// The input of the calls that did report one. The hit rate is `cached` over this.
        pub cache_input: u64,
        /// An estimate of what vendors' caches have saved, less what writing to them has cost. It is no part of `spent`.
        #[serde(default)]
        pub saved: UsdMicros,
    }

    pub struct CostAnswer {
        pub total: Cost,
        /// By the agent's present name.
        pub by_agent: Vec<(String, Cost)>,
        pub by_model: Vec<(String, Cost)>,
        /// By the owner's date, oldest first.
        pub by_day: Vec<(String, Cost)>,
        /// The 50 costliest runs.
        pub by_run: Vec<RunSummary>,
        #[serde(default)]
        pub reused: Reused,
    }

    /// The tool calls that did no work of their own.
    #[derive(Default)]
    pub struct Reused {
        /// They joined an equal call in flight.
        pub shared: u64,
        /// They took an earlier result that was still fresh.
        pub cached: u64,
    }

    pub struct RunCostsAnswer {
        /// Each run, what it spent, and how many of its calls had no known price.
        pub runs: Vec<(RunId, UsdMicros, u64)>,
    }

    pub struct ShellsAnswer {
        pub interpreters: Vec<ShellCalls>,
    }

    pub struct ShellCalls {
        pub interpreter: String,
        /// The calls that had an exit code.
        pub calls: u64,
        /// By class: `command_not_found`, `syntax` or `encoding`.
        pub failures: BTreeMap<String, u64>,
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |a, b| Self {
            spent: UsdMicros(a.spent.0 + b.spent.0),
            calls: a.calls + b.calls,
            unpriced: a.unpriced + b.unpriced,
            assumed: UsdMicros(a.assumed.0 + b.assumed.0),
            estimated: a.estimated + b.estimated,
            tokens: a.tokens + b.tokens,
            input: a.input + b.input,
            output: a.output + b.output,
            cached: a.cached.into_iter().chain(b.cached).reduce(|a, b| a + b),
            cache_input: a.cache_input + b.cache_input,
            saved: UsdMicros(a.saved.0 + b.saved.0),
        })
    }
}
