//! The `abide` binary: the command line, and the server that it starts.

mod cli;
mod client;
mod server;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    capabilities::isolation::supervisor_main();
    let cli = cli::Cli::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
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
        terminal::error(&failure.message);
        ExitCode::FAILURE
    })
}
