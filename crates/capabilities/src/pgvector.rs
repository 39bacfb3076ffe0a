//! PostgreSQL with pgvector, as a retrieval provider. It is given vectors and their scopes, and never any text.

use std::time::Duration;

use kernel::{Code, Failure};
use rustls_platform_verifier::ConfigVerifierExt;
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::{Client, Config};
use tokio_util::task::AbortOnDropHandle;

const CONNECT: Duration = Duration::from_secs(10);

/// Dropping it hangs up.
pub struct Table {
    client: Client,
    /// The host has made it, of letters, digits and underscores.
    name: String,
    _connection: AbortOnDropHandle<()>,
}

pub struct Row<'a> {
    pub passage: i64,
    /// The agent, the audience and the corpus.
    pub scope: [&'a str; 3],
    pub vector: &'a [f32],
}

fn failed(error: tokio_postgres::Error) -> Failure {
    let cause = std::error::Error::source(&error).map_or(String::new(), |cause| format!(": {cause}"));
    Failure::new(Code::Failed, format!("PostgreSQL: {error}{cause}."))
}

pub fn config(url: &str) -> Result<Config, Failure> {
    let wrong = |_| {
        Failure::new(
            Code::Invalid,
            "That is no connection string. Give one such as postgres://user:password@host/database.",
        )
    };
    url.trim().parse().map_err(wrong)
}

fn literal(vector: &[f32]) -> String {
    format!("{vector:?}")
}

impl Table {
    pub async fn open(url: &SecretString, name: String) -> Result<Self, Failure> {
        let tls = rustls::ClientConfig::with_platform_verifier()
            .map_err(|error| Failure::new(Code::Failed, format!("TLS cannot be set up: {error}.")))?;
        let mut config = config(url.expose_secret())?;
        let connect =
            config.connect_timeout(CONNECT).connect(tokio_postgres_rustls::MakeRustlsConnect::new(tls));
        let (client, connection) = connect.await.map_err(failed)?;
        // What goes wrong with the connection is told to whichever request it ends.
        let _connection = AbortOnDropHandle::new(tokio::spawn(async move { drop(connection.await) }));
        Ok(Self { client, name, _connection })
    }

    /// All of it or none. Doing it again does no harm. With `afresh`, the table is made or emptied first.
    pub async fn change(&mut self, afresh: bool, rows: &[Row<'_>], removals: &[i64]) -> Result<(), Failure> {
        let (table, tx) = (&self.name, self.client.transaction().await.map_err(failed)?);
        if afresh {
            let make = format!(
                "CREATE EXTENSION IF NOT EXISTS vector; DROP TABLE IF EXISTS {table};
                 CREATE TABLE {table} (passage bigint PRIMARY KEY, agent text, audience text, corpus text, embedding vector)"
            );
            tx.batch_execute(&make).await.map_err(failed)?;
        }
        let insert =
            format!("INSERT INTO {table} VALUES ($1, $2, $3, $4, $5::text::vector) ON CONFLICT DO NOTHING");
        let insert = tx.prepare(&insert).await.map_err(failed)?;
        for Row { passage, scope: [agent, audience, corpus], vector } in rows {
            tx.execute(&insert, &[passage, agent, audience, corpus, &literal(vector)])
                .await
                .map_err(failed)?;
        }
        tx.execute(&format!("DELETE FROM {table} WHERE passage = ANY($1)"), &[&removals])
            .await
            .map_err(failed)?;
        tx.commit().await.map_err(failed)
    }

    /// The scan is exact: an approximate index would apply the scope only to what it had found.
    pub async fn nearest(
        &self,
        (agent, audience, corpora): (&str, Option<&str>, &[String]),
        vector: &[f32],
        limit: usize,
    ) -> Result<Vec<i64>, Failure> {
        let nearest = format!(
            "SELECT passage FROM {} WHERE agent = $1 AND ($2::text IS NULL OR audience IN ('everyone', $2)) AND corpus = ANY($3)
             ORDER BY embedding <=> $4::text::vector LIMIT {limit}",
            self.name
        );
        let rows = self
            .client
            .query(&nearest, &[&agent, &audience, &corpora, &literal(vector)])
            .await
            .map_err(failed)?;
        rows.iter().map(|row| row.try_get(0).map_err(failed)).collect()
    }
}
