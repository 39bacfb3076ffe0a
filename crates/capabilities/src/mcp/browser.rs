//! Playwright's MCP server, set up to drive a browser that is on this machine already.

use kernel::mcp::{Local, Server, Transport};
use kernel::{Failure, fail};

use crate::isolation::Loopback;

pub const LABEL: &str = "browser";
const PACKAGE: &str = "@playwright/mcp@0.0.86";
const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub fn server(executable: Option<&str>) -> Result<Server, Failure> {
    let found = match executable {
        Some(named) => which::which(named).ok(),
        None => BROWSERS.iter().find_map(|name| which::which(name).ok()),
    };
    let Some(browser) = found else {
        fail!(NotFound, "No Chromium or Chrome was found. Install one, or name its program as `executable`.");
    };
    if which::which("npx").is_err() {
        fail!(
            NotFound,
            "The browser's server needs Node.js, and npx is not on PATH. Install Node.js 20 or later."
        );
    }
    // Chromium's own sandbox needs what Abide's takes away, and Abide's is around all of it.
    let command = [
        "npx",
        "--yes",
        "--prefer-offline",
        PACKAGE,
        "--headless",
        "--isolated",
        "--no-sandbox",
        // A snapshot that nobody asked for goes to a file that no agent can read.
        "--snapshot-mode=none",
        "--executable-path",
    ];
    let mut command = Vec::from(command.map(String::from));
    command.push(browser.to_string_lossy().into());
    // Chromium puts a socket there, whose whole path may have only 107 bytes.
    let short = cfg!(target_os = "linux").then(|| ("TMPDIR".to_owned(), "/proc/self/cwd".to_owned()));
    let transport = Transport::Stdio(Local { command, env: short.into_iter().collect(), ..Local::default() });
    Ok(Server { timeout_seconds: Some(120), ..Server::new(transport) })
}

/// To the browser, `localhost` is the machine's. So it is sent to the address at which the agent's own command serves.
pub fn to_own_server(args: &mut serde_json::Value, own: Loopback) {
    let Some(mut url) = args["url"].as_str().and_then(|url| url::Url::parse(url).ok()) else { return };
    if own.behind(&url).is_some_and(|address| url.set_ip_host(address.ip()).is_ok()) {
        args["url"] = url.as_str().into();
    }
}
