//! Asks the providers of a policy. One that fails never passes for one that has found nothing.

use std::sync::Arc;

use capabilities::Invocation;
use features::memory::retrieval::jobs::{Added, Embedder, Peer};
use features::memory::retrieval::rank::{self, Ranking};
use features::memory::retrieval::{Within, hits, providers};
use kernel::memory::{Consulted, Coverage, Haul, Manner, MatchedBy, Spent, Way};
use kernel::{Code, Failure};
use tokio::sync::OnceCell;

use super::{embed, packed, patiently, table};
use crate::{Result, Runtime};

pub(super) struct Search<'a> {
    pub runtime: &'a Arc<Runtime>,
    pub call: &'a Invocation,
    pub query: String,
    pub within: Within,
    pub limit: usize,
    pub embedder: Option<Embedder>,
}

/// The query is embedded once, when a provider first needs it.
type Vector = OnceCell<(Result<Vec<f32>>, Spent)>;

impl Search<'_> {
    pub async fn run(&self, manner: Manner, peers: &[Peer], spent: &mut Spent) -> Result<Haul> {
        let vector = Vector::new();
        let mut answers: Vec<(Consulted, Option<Ranking>)> = Vec::new();
        if manner == Manner::Parallel {
            answers =
                futures_util::future::join_all(peers.iter().map(|peer| self.consult(peer, &vector))).await;
        }
        for peer in &peers[answers.len()..] {
            let (mut consulted, ranking) = self.consult(peer, &vector).await;
            let answered = ranking.is_some();
            if manner == Manner::Substitute {
                consulted.substitute_for = answers.last().map(|(failed, _)| failed.provider.clone());
            }
            answers.push((consulted, ranking));
            let own = answers
                .iter()
                .flat_map(|(_, ranking)| ranking)
                .flat_map(|it| &it.passages)
                .filter(|(_, own)| *own);
            if answered && (manner == Manner::Substitute || own.count() >= self.limit) {
                break;
            }
        }
        *spent = vector.get().map_or(Spent::Nothing, |(_, spent)| *spent);
        let (consulted, rankings): (_, Vec<_>) = answers.into_iter().unzip();
        Ok(Haul::Found { hits: rank::fuse(&Vec::from_iter(rankings.into_iter().flatten())), consulted })
    }

    async fn consult(&self, peer: &Peer, vector: &Vector) -> (Consulted, Option<Ranking>) {
        let (query, within) = (self.query.clone(), self.within.clone());
        let (provider, answer) = match peer {
            Peer::Text => {
                let ranking = self.runtime.read(move |_, db| hits::by_words(db, &within, &query)).await;
                (providers::TEXT, ranking.map(|ranking| (ranking, Coverage::Complete, None)))
            }
            Peer::Added(added) => (added.provider.name.as_str(), self.by_meaning(added, vector).await),
            Peer::Unusable { name, reason } => (name.as_str(), Err(Failure::new(Code::Failed, reason))),
        };
        let (ranking, coverage, reason) = match answer {
            Ok((ranking, coverage, reason)) => (Some(ranking), coverage, reason.map(String::from)),
            Err(failure) => {
                (None, Coverage::Failed, Some(self.runtime.vault.scrubber().text(&failure.message).into()))
            }
        };
        (Consulted { provider: provider.into(), coverage, reason, substitute_for: None }, ranking)
    }

    async fn by_meaning(
        &self,
        peer: &Added,
        vector: &Vector,
    ) -> Result<(Ranking, Coverage, Option<&'static str>)> {
        let (runtime, Within { agent, audience, corpora, .. }) = (self.runtime, &self.within);
        let (provider, model, within) = (peer.provider.clone(), peer.model.clone(), self.within.clone());
        let (holds_any, lacks) = runtime.read(move |_, db| provider.reach(db, &model, &within)).await?;
        let mut nearest = Vec::new();
        if holds_any {
            let embedding = async || {
                let (texts, mut spent) = (std::slice::from_ref(&self.query), Spent::Tokens(None));
                let vectors =
                    patiently(embed(runtime, self.call, self.embedder.as_ref(), texts, &mut spent)).await;
                (vectors.map(|mut vectors| vectors.swap_remove(0)), spent)
            };
            let vector = vector.get_or_init(embedding).await.0.as_ref().map_err(Failure::clone)?;
            let (within, bytes) = (self.within.clone(), packed(vector));
            let corpora: Vec<String> = corpora.iter().map(kernel::name_of).collect();
            let scope =
                (agent.0.as_str(), audience.as_ref().map(|audience| audience.0.as_str()), &corpora[..]);
            nearest = patiently(async {
                match table(runtime, peer).await? {
                    Some(table) => table.nearest(scope, vector, rank::DEPTH).await,
                    None => runtime.read(move |_, db| rank::nearest(db, &within, &bytes)).await,
                }
            })
            .await?;
        }
        let (coverage, reason) = match lacks {
            _ if holds_any && nearest.is_empty() => {
                (Coverage::Unknown, Some("It has lost what it was given. Remove it, and add it again."))
            }
            Some(lacks) => (Coverage::Partial, Some(lacks)),
            None => (Coverage::Complete, None),
        };
        let (query, within) = (self.query.clone(), self.within.clone());
        let passages =
            runtime.read(move |_, db| rank::rank(db, &within, &query, &rank::clues_in(&nearest))).await?;
        Ok((
            Ranking { way: Way { provider: peer.provider.name.clone(), by: MatchedBy::Meaning }, passages },
            coverage,
            reason,
        ))
    }
}
