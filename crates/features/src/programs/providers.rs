//! A provider that an agent has adopted is a server whose command and folder come from its artifact.

use std::path::PathBuf;

use engine::flow::granting;
use engine::prelude::*;
use kernel::artifact::{Diagnostic, Provider, Source, refusal};
use kernel::authority::Terms;
use kernel::mcp::{Local, Server as Config, Transport};

use super::{Package, trust};
use crate::mcp::{self, Server, tools};

/// Each file that names dependencies, with the files that can lock them.
const LOCKS: &[(&str, &[&str])] = &[
    (
        "package.json",
        &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
    ),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pylock.toml", "requirements.txt"]),
    ("Cargo.toml", &["Cargo.lock"]),
    ("go.mod", &["go.sum"]),
    ("Gemfile", &["Gemfile.lock"]),
];

/// It holds those that have been built. Trials share it, and only read it.
pub fn folder(facts: &Facts) -> PathBuf {
    facts.real_beside.join("providers")
}

pub fn parse(Source { entry, files }: &Source) -> Result<Provider, Vec<Diagnostic>> {
    let text = &files[entry];
    let provider: Provider =
        serde_json::from_str(text).map_err(|error| vec![Diagnostic::of_json(entry, &error)])?;
    let at = |key: &str, message: &str| {
        Diagnostic::at(entry, text, text.find(&format!("\"{key}\"")).unwrap_or(0), message)
    };
    let mut flaws =
        Vec::from_iter(mcp::checked_label(&provider.name).err().map(|failure| at("name", &failure.message)));
    flaws.extend(
        provider
            .command
            .is_empty()
            .then(|| at("command", "Name the program that speaks MCP, and its arguments.")),
    );
    for (file, locks) in LOCKS
        .iter()
        .filter(|(file, locks)| files.contains_key(*file) && !locks.iter().any(|it| files.contains_key(*it)))
    {
        flaws.push(Diagnostic::at(
            file,
            "",
            0,
            &format!("Its dependencies are not locked; add {}.", locks[0]),
        ));
    }
    for (line, number) in files.get("requirements.txt").into_iter().flat_map(|text| text.lines().zip(1..)) {
        if line.starts_with(char::is_alphanumeric) && !line.contains("==") {
            let message = "This dependency is not locked; pin it as NAME==VERSION.".into();
            flaws.push(Diagnostic { file: "requirements.txt".into(), line: number, column: 1, message });
        }
    }
    if flaws.is_empty() { Ok(provider) } else { Err(flaws) }
}

/// Called whenever a name is bound. With no package, a provider of that name goes.
pub(super) fn bind(cx: &Cx, agent: &AgentId, label: &str, package: Option<&Package>) -> Result<()> {
    let old = mcp::find(cx, label)?;
    let is_own = old.as_ref().is_some_and(|old| old.agent.as_ref() == Some(agent));
    let Some(Package { artifact, source, manifest, .. }) = package else {
        return if is_own { mcp::delete(cx, label.into()) } else { Ok(()) };
    };
    if old.is_some() && !is_own {
        fail!(Conflict, "There is an MCP server {label} already. Give the provider another name.");
    }
    let Provider { command, env, network, .. } = parse(source).map_err(|flaws| refusal(&flaws))?;
    let folder = Some(self::folder(cx.facts).join(&artifact.0).to_string_lossy().into());
    let transport = Transport::Stdio(Local { command, env, folder, offline: !network, ..Local::default() });
    let config = Config::new(transport);
    mcp::check(cx, &config)?;
    // A new line makes it another server, with a private folder of its own.
    let record = Record::ServerSet { label: label.into(), config: cx.put(&Scope::Home, &json(&config))? };
    let seq = cx.append(Place::home(Who::Host), &record)?;
    cx.run("DELETE FROM servers WHERE label = ?1", (label,))?;
    cx.run(
        "INSERT INTO servers VALUES (?1, ?2, ?3, ?4, NULL, ?5, ?6, NULL)",
        (label, config, seq, cx.now, agent, artifact),
    )?;
    tools::listed(cx, label, seq, &manifest.tools)?;
    cx.act(Action::Listen);
    if is_own {
        return Ok(());
    }
    let holder = Scope::Agent(agent.clone());
    let terms = Terms { when_marked: true, ..Terms::allowing(holder, Need::new(Right::Mcp, label)) };
    granting::give(cx, terms, Some("Adopted by the agent")).map(drop)
}

/// Its secrets and its network are its artifact's to be trusted with.
pub(super) fn permits(db: &Db, server: &Server) -> Result<()> {
    let (Some(agent), Some(artifact), Transport::Stdio(local)) =
        (&server.agent, &server.artifact, &server.config.transport)
    else {
        return Ok(());
    };
    let secrets =
        server.config.transport.secrets().into_iter().map(|name| Need::new(Right::SecretRelease, name));
    secrets
        .chain((!local.offline).then(|| Need::new(Right::Network, "*")))
        .try_for_each(|need| trust::require(db, agent, artifact, &need))
}

pub(super) fn forget_agent(cx: &Cx, agent: &AgentId) -> Result<()> {
    cx.column("SELECT label FROM servers WHERE agent = ?1", (agent,))?
        .into_iter()
        .try_for_each(|label| mcp::delete(cx, label))
}
