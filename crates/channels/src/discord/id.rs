//! Discord's ids. Each holds the time at which it was made, so they sort by age.

use std::fmt;
use std::str::FromStr;

use kernel::{Code, Failure, Millis};
use serde::{Deserialize, Serialize};

/// The start of 2015.
const EPOCH: Millis = 1_420_070_400_000;
const BITS_BELOW_TIME: u32 = 22;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Id(u64);

impl Id {
    /// The lowest id of that time.
    pub fn at(time: Millis) -> Self {
        Self(u64::try_from(time - EPOCH).unwrap_or(0) << BITS_BELOW_TIME)
    }

    pub fn now() -> Self {
        Self::at(jiff::Timestamp::now().as_millisecond())
    }

    pub fn time(self) -> Millis {
        (self.0 >> BITS_BELOW_TIME) as Millis + EPOCH
    }

    pub fn earlier_by(self, span: Millis) -> Self {
        Self::at(self.time() - span)
    }
}

impl FromStr for Id {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let why = || format!("\"{text}\" is no id of Discord's.");
        text.parse().map(Self).map_err(|_| {
            Failure::new(Code::Invalid, why()).cured_by(kernel::Remedy::PairAccount { channel: None })
        })
    }
}

impl TryFrom<String> for Id {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self, Failure> {
        text.parse()
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Anything of which only the id matters.
#[derive(Deserialize)]
pub struct Identified {
    pub id: Id,
}
