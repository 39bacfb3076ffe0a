//! Asks the providers of a policy. One that fails never passes for one that has found nothing.

use std::sync::Arc;

use capabilities::Invocation;
use features::memory::retrieval::jobs::{Added, Embedder, Peer};
use features::memory::retrieval::question::Question;
use features::memory::retrieval::rank::{self, Ranking};
use features::memory::retrieval::{Within, hits, providers, reranking, vectors};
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
    pub reranker: Option<String>,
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
        let (mut consulted, rankings): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
        let mut hits = rank::fuse(&Vec::from_iter(rankings.into_iter().flatten()));
        if let Some(provider) = self.reranker.clone().filter(|_| hits.len() > 1) {
            // Without it the same hits come in another order, so the coverage is no less.
            let order = patiently(self.reranked(hits.clone())).await;
            let reason =
                order.as_ref().err().map(|failure| format!("The hits are not reranked. {}", failure.message));
            consulted.push(Consulted {
                provider,
                coverage: Coverage::Complete,
                reason,
                substitute_for: None,
            });
            rank::rerank(&mut hits, &order.unwrap_or_default());
        }
        Ok(Haul::Found { hits, consulted })
    }

    async fn reranked(&self, hits: Vec<(i64, Vec<Way>)>) -> Result<Vec<i64>> {
        let (search, query, within) = (self.call.operation.clone(), self.query.clone(), self.within.clone());
        let mut head = self.runtime.head();
        let asked = self.runtime.write(move |cx| reranking::ask(cx, &search, (&query, &within), &hits));
        let Some(id) = asked.await? else { return Ok(Vec::new()) };
        loop {
            let id = id.clone();
            if let Some(order) = self.runtime.read(move |_, db| reranking::order(db, &id)).await? {
                return Ok(order);
            }
            head.changed().await.map_err(crate::bug)?;
        }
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
        let query = self.query.clone();
        let reach = move |_: &Runtime, db: &store::Db| {
            Ok((provider.reach(db, &model, &within)?, Question::read(db, &query, within.now)?))
        };
        let ((holds_any, lacks), question) = runtime.read(reach).await?;
        let mut nearest = Vec::new();
        if holds_any {
            let embedding = async || {
                let (texts, mut spent) = ([question.topic(&self.query)], Spent::Tokens(None));
                let vectors =
                    patiently(embed(runtime, self.call, self.embedder.as_ref(), &texts, &mut spent)).await;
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
                    None => runtime.read(move |_, db| vectors::nearest(db, &within, &bytes)).await,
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
        let within = self.within.clone();
        let passages = runtime.read(move |_, db| rank::by_meaning(db, &within, &question, &nearest)).await?;
        Ok((
            Ranking { way: Way { provider: peer.provider.name.clone(), by: MatchedBy::Meaning }, passages },
            coverage,
            reason,
        ))
    }
}
