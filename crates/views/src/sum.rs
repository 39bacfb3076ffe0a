//! A cost that adds up, and can be stored.

use std::ops::Add;

use kernel::record::Charge;
use serde::{Deserialize, Serialize};
use wire::Cost;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Sum(pub Cost);

store::as_json!(Sum);

impl Sum {
    pub fn of(charge: &Charge) -> Self {
        let usage = charge.usage.unwrap_or_default();
        Self(Cost {
            spent: charge.usd.unwrap_or_default(),
            calls: 1,
            unpriced: charge.usd.is_none().into(),
            assumed: charge.assumed.unwrap_or_default(),
            estimated: charge.is_estimate().into(),
            tokens: charge.tokens,
            saved: charge.saved.unwrap_or_default(),
            input: usage.input,
            output: usage.output,
            cached: usage.cached,
            cache_input: usage.cached.map_or(0, |_| usage.input),
        })
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([self.0, other.0].into_iter().sum())
    }
}
