//! The system's randomness.

use crate::{Result, bug};

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(bug)?;
    Ok(bytes)
}

/// 256 random bits.
pub(crate) fn hex() -> Result<String> {
    Ok(blake3::Hash::from(bytes()?).to_string())
}
