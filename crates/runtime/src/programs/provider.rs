//! Builds a provider: installs it in isolation, starts it once, and takes down its tools.

use std::sync::{Arc, Mutex};

use capabilities::mcp::{Hooks, Launch, Server};
use capabilities::{Invocation, Sandbox};
use features::programs::providers;
use kernel::artifact::{Diagnostic, Kind, Manifest, Provider, Source};
use kernel::isolation::Network;
use kernel::mcp::{Local, Transport};
use kernel::{ArtifactId, Code, Failure};
use wire::BuildReport;

use super::build::{Checked, exec, lay_out, within};
use crate::home::cannot_use;
use crate::{Result, Runtime, bug, lock};

const SHOWN_BYTES: usize = 800;

pub(super) async fn build(
    runtime: &Runtime,
    (id, source): (&ArtifactId, &Source),
    earlier: Option<(Manifest, BuildReport)>,
    call: &Invocation,
    report: &mut BuildReport,
) -> Result<Checked> {
    report.checks.push("locks".into());
    let Provider { name, install, command, env, .. } = match providers::parse(source) {
        Ok(provider) => provider,
        Err(flaws) => return Ok(Err(flaws)),
    };
    let flaw = |key: &str, message: String| {
        let text = &source.files[&source.entry];
        Ok(Err(vec![Diagnostic::at(
            &source.entry,
            text,
            text.find(&format!("\"{key}\"")).unwrap_or(0),
            &message,
        )]))
    };
    let (granted, scratch) =
        (call.sandbox.as_ref().ok_or_else(|| bug("no environment"))?, tempfile::tempdir().map_err(bug)?);
    let folder = providers::folder(&runtime.facts).join(&id.0);
    // It gets nothing of the agent's: no granted folder, and a private one that goes with the build.
    let sandbox = |network: bool, readable| Sandbox {
        private: scratch.path().join("private"),
        readable,
        writable: Vec::new(),
        network: match &granted.network {
            _ if !network => Network::default(),
            // Only the proxy can keep an install from a host that is denied.
            Network::Hosts(hosts) if !hosts.denied.is_empty() => granted.network.clone(),
            _ => Network::Open,
        },
        ..granted.clone()
    };
    let (environment, mark) = (kernel::name_of(&granted.environment), folder.with_extension("installed"));
    let _alone = runtime.programs.installing.lock().await;
    if let Some((manifest, earlier)) = earlier.filter(|_| mark.exists()) {
        *report = BuildReport { cached: true, ..earlier };
        return Ok(Ok(manifest));
    }
    if !mark.exists() {
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(cannot_use(&folder))?;
        }
        lay_out(&folder, source.files.iter().map(|(path, text)| (&**path, &**text)))?;
        if let Some(install) = &install {
            report.checks.push(format!("install in {environment}"));
            let output = exec(runtime, call, (&folder, sandbox(true, Vec::new())), install).await?;
            if output.exit_code != Some(0) {
                let end = &output.text
                    [output.text.ceil_char_boundary(output.text.len().saturating_sub(SHOWN_BYTES))..];
                return flaw("install", format!("This command failed: {end}"));
            }
            report.checks.push("installed as locked".into());
            let (installed, files) = (folder.clone(), source.files.clone());
            if let Some(breach) =
                crate::blocking(move || Ok(capabilities::locks::breach(&installed, &files))).await?
            {
                return flaw(
                    "install",
                    format!(
                        "This command does not keep to the lock file: {breach}. Use one that does, such as `npm ci`."
                    ),
                );
            }
        }
        std::fs::write(&mark, "").map_err(cannot_use(&mark))?;
    }

    report.checks.push(format!("start in {environment}"));
    let tools = Arc::new(Mutex::new(Vec::new()));
    let listed = tools.clone();
    let hooks = Hooks {
        token: Box::new(|_| Box::pin(async { Ok(None) })),
        challenged: Box::new(|_| Box::pin(async { Ok("it wants a sign-in".into()) })),
        listed: Box::new(move |now| {
            *lock(&listed) = now;
            Box::pin(async { Ok(()) })
        }),
        ask: Box::new(|_, _| {
            Box::pin(async { Err(Failure::new(Code::NotSupported, "Nobody can be asked during a build.")) })
        }),
        changed: Box::new(|| {}),
    };
    let local = Local { command, env, folder: Some(folder.to_string_lossy().into()), ..Local::default() };
    let launch = Launch {
        transport: Transport::Stdio(local),
        sandbox: Some(sandbox(false, vec![folder.clone()])),
        folder: scratch.path().join("work"),
    };
    let server = Server::new(&name, None, hooks);
    let started = server
        .call(launch, (None, true), &within(call, &folder, serde_json::json!({ "action": "about" }), None))
        .await;
    server.stop().await;
    match started {
        Err(failure) if failure.code == Code::Cancelled => Err(failure),
        Err(failure) => flaw(
            "command",
            format!("It did not start as an MCP server, with no network and no secret. {failure}"),
        ),
        Ok(_) => Ok(Ok(Manifest { tools: lock(&tools).clone(), ..Manifest::new(Kind::Provider) })),
    }
}
