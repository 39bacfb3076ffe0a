//! What SQLite's errors mean to the owner.

use kernel::{Code, Failure};
use rusqlite::ErrorCode;

pub(crate) fn storage(error: rusqlite::Error) -> Failure {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Failure::new(
            Code::Storage,
            format!("The store cannot be written ({error}). Free some disk space."),
        )
        .retryable(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            let message = format!("The store cannot be read: its file is damaged ({error}).");
            Failure {
                file_damaged: true,
                ..Failure::new(Code::Storage, message).cured_by(kernel::Remedy::RestoreBackup)
            }
        }
        _ => damaged(error),
    }
}

pub fn damaged(cause: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Storage, format!("The store cannot be read: {cause}."))
        .cured_by(kernel::Remedy::Verify)
}

/// Whether a failure is of the whole store, so that no other work would fare better.
pub fn is_fatal(failure: &Failure) -> bool {
    failure.file_damaged || (failure.code == Code::Storage && failure.retry)
}
