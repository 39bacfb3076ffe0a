//! `abide memory provider`.

use kernel::memory::ProviderKind;
use kernel::name_of;
use runtime::Result;
use wire::{Answer, Command as Wire, NewProvider, Provider, Query};

use crate::cli::session::Session;
use crate::cli::{ask, input};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the providers, and how far each is prepared
    List,
    /// Add a provider, and prepare it; pgvector reads its connection string from standard input
    Add {
        /// vectors or pgvector
        #[arg(value_parser = super::named::<ProviderKind>)]
        kind: ProviderKind,
        /// [default: its kind]
        #[arg(long)]
        name: Option<String>,
        /// Give it this agent's passages only
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Give it only what is for everyone
        #[arg(long)]
        public_only: bool,
    },
    /// Bring every provider up to date now
    Prepare,
    /// Stop using a provider
    Remove { name: String },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Providers, list).await,
            Self::Add { kind, name, agent, public_only } => {
                let url = (kind == ProviderKind::Pgvector)
                    .then(|| input::secret("Its connection string"))
                    .transpose()?;
                let new = NewProvider { kind, name, url, agent, public_only: Some(public_only) };
                session.change(Wire::AddProvider(new), "Added.").await?;
                catch_up(session).await
            }
            Self::Prepare => catch_up(session).await,
            Self::Remove { name } => {
                let table = added(session)
                    .await?
                    .into_iter()
                    .find(|it| it.name.eq_ignore_ascii_case(&name))
                    .and_then(|it| it.table);
                let left =
                    table.map_or(String::new(), |table| format!(" Its table {table} is yours to drop."));
                session
                    .remove(
                        wire::Thing::Provider(name.clone()),
                        Wire::RemoveProvider { name },
                        format!("Removed.{left}"),
                    )
                    .await
            }
        }
    }
}

pub(super) async fn added(session: &mut Session) -> Result<Vec<Provider>> {
    let all = answer!(session.query(Query::Providers).await?, Answer::Providers { providers } => providers);
    Ok(all.into_iter().filter(|provider| provider.kind != ProviderKind::Text).collect())
}

/// Returns once every provider has all that it is to hold, and nothing else. One that fails holds up no other.
pub async fn catch_up(session: &mut Session) -> Result<()> {
    let mut failed = Vec::new();
    let behind = |it: &Provider| it.pending + it.unerased > 0 || it.failure.is_some();
    while let Some(Provider { name, pending, .. }) = added(session)
        .await?
        .into_iter()
        .find(|it| behind(it) && failed.iter().all(|(name, _)| *name != it.name))
    {
        terminal::remark(format!("{name}: {pending} to prepare."));
        if let Err(failure) = ask::result_of(session, Wire::PrepareProvider { name: name.clone() }).await {
            failed.push((name, failure));
        }
    }
    failed.pop().map_or(Ok(()), |(_, failure)| Err(failure))
}

fn list(answer: Answer) -> Result<()> {
    let row = |Provider { name, kind, model, searchable, pending, unerased, failure, .. }| {
        let counts = [searchable, pending, unerased].map(|count| count.to_string());
        let [searchable, pending, unerased] = counts;
        [
            name,
            name_of(&kind),
            model.unwrap_or_default(),
            searchable,
            pending,
            unerased,
            failure.unwrap_or("ready".into()),
        ]
    };
    let providers = answer!(answer, Answer::Providers { providers } => providers);
    terminal::table(
        ["name", "kind", "model", "searchable", "pending", "to delete", "state"],
        providers.into_iter().map(row),
        "",
    );
    Ok(())
}
