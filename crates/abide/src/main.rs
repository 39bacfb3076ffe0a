//! The `abide` binary: the command line, and the server that it starts.

mod cli;
mod client;
mod follow;
mod import;
#[cfg(test)]
mod pinned;
mod server;
mod terminal;

use std::process::ExitCode;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    capabilities::helper_main();
    let cli = cli::help::parse();
    // The MCP library logs addresses and answers as they are, and either may hold a secret.
    let logged = Targets::new().with_default(LevelFilter::WARN).with_target("rmcp", LevelFilter::OFF);
    tracing_subscriber::fmt().with_writer(|| server::log::Tee).finish().with(logged).init();
    let mut builder = if cli.is_host() {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    let tokio = builder.enable_all().build().expect("the system gives a process its first threads");
    let result = tokio.block_on(cli.run());
    // A step that overran may still hold a thread, which is no reason to wait.
    tokio.shutdown_background();
    result.unwrap_or_else(|failure| {
        terminal::error(&terminal::told(&failure));
        ExitCode::FAILURE
    })
}
