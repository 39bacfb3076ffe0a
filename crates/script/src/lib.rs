//! Compiles a TypeScript module to QuickJS bytecode, and runs it in a fresh VM that holds only the
//! language and the functions that the caller passes in.

mod compile;
mod guard;
mod json;
mod places;
mod screen;
mod vm;

pub use compile::{Program, compile};
pub use guard::Limits;
pub use vm::run;

use kernel::failure::Origin;
use kernel::{Code, Failure};

fn fault(message: impl Into<String>) -> Failure {
    Failure::new(Code::Program, message).by(Origin::Program)
}
