//! Compiles TypeScript modules to descriptors and QuickJS bytecode, and runs them in a fresh VM that holds
//! only the language and the functions that the caller passes in.

mod comments;
mod compile;
mod describe;
mod guard;
mod heap;
mod json;
mod machine;
mod modules;
mod places;
mod program;
mod schema;
mod screen;
mod vm;
mod watch;

pub use compile::{build, compile, imported};
pub use guard::Limits;
pub use program::Program;
pub use vm::run;
pub use watch::Watch;

use kernel::failure::Origin;
use kernel::{Code, Failure};

fn fault(message: impl Into<String>) -> Failure {
    Failure::new(Code::Program, message).by(Origin::Program)
}
