//! Paths as text.

use kernel::{Code, Failure, fail};

/// Removes `.`, `..` and doubled slashes without looking at the disk.
pub fn normalise(path: &str) -> Result<String, Failure> {
    if path.contains('\0') {
        fail!(Invalid, "A path cannot hold a NUL character.");
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or_else(|| outside(path))?),
            name => parts.push(name),
        }
    }
    Ok(match parts.join("/") {
        joined if path.starts_with('/') => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    })
}

fn outside(path: &str) -> Failure {
    Failure::new(Code::NotAllowed, format!("{path} is outside the workspace. Use a path inside it."))
}
