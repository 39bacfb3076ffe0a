//! The one place where tokens become money.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::UsdMicros;
use crate::model::Usage;

/// The price of a million tokens of each kind. An absent cache price is the input price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Price {
    pub input: UsdMicros,
    pub output: UsdMicros,
    pub cache_read: Option<UsdMicros>,
    pub cache_write: Option<UsdMicros>,
}

impl Price {
    /// Rounds up, so that many small calls never cost nothing.
    pub fn of(&self, used: &Usage) -> UsdMicros {
        let (read, written) = (used.cached.unwrap_or(0), used.cache_write.unwrap_or(0));
        let parts = [
            (used.input.saturating_sub(read).saturating_sub(written), self.input),
            (read, self.cache_read.unwrap_or(self.input)),
            (written, self.cache_write.unwrap_or(self.input)),
            (used.output, self.output),
        ];
        let total: u128 =
            parts.iter().map(|&(tokens, price)| u128::from(tokens) * price.0.max(0) as u128).sum();
        UsdMicros(total.div_ceil(1_000_000).try_into().unwrap_or(i64::MAX))
    }
}

/// What a price table says about one model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The vendor's id for the model, after `PRESET/` where gateways price it differently.
    pub model: String,
    pub price: Price,
    pub context_tokens: Option<u32>,
    pub max_output: Option<u32>,
}
