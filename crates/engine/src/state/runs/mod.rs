//! Runs, and the changes that touch nothing but the run itself.

pub mod family;

use kernel::growth::Cause;
use kernel::team::NodeId;
use kernel::{EpisodeId, RequestId};
use store::live::Live;
use store::prelude::*;

use super::inputs::{self, Body};
use super::spending;
use crate::Cx;

table! {
    pub struct Run in "(SELECT runs.*, a.name || CASE m.name WHEN '' THEN '' ELSE '/' || m.name END AS address, audience, guests
        FROM runs /*in order*/ JOIN minds m ON m.id = runs.mind /*in order*/ JOIN agents a ON a.id = m.agent
        /*in order*/ JOIN conversations c ON c.id = conversation) AS runs" {
        pub id: RunId,
        pub agent: AgentId,
        pub mind: MindId,
        pub conversation: ConversationId,
        pub request: Option<RequestId>,
        /// One operation was asked for, and no program takes part.
        pub direct: bool,
        pub phase: Phase,
        /// The last line when it came into that phase, which orders the runs that are ready.
        pub(crate) since: Seq,
        pub turns: u32,
        pub steps: u32,
        /// The last output that was delivered.
        pub reply: Option<Locator>,
        pub replied: Seq,
        pub task: Locator,
        pub episode: Option<EpisodeId>,
        /// The task that it works on.
        pub node: Option<NodeId>,
        /// The scopes of the runs that it descends from, as they were when it began.
        pub(crate) lineage: Vec<Scope>,
        pub(crate) root: RunId,
        pub cause: Cause,
        /// An event has reached it.
        pub woken: bool,
        pub completion: Option<Completion>,
        /// What woke it, if no person did.
        pub source: Option<SourceId>,
        pub changed: bool,
        /// The copy of the workspace that it works in.
        pub worktree: Option<String>,
        /// A fixed program of the host's leads it, and works on the agent itself.
        pub fixed: bool,
        pub address: String,
        pub audience: kernel::memory::Audience,
        /// The people besides the owner whose rights bind it.
        pub guests: Vec<kernel::PersonId>,
    }
}

impl Live for Run {
    const TABLE: &str = "runs";
    const JOINED: usize = 3;
    const LIVE: Option<&str> = Some("phase <> 'ended'");
    const ORDER: Option<&str> = Some("since");
    const GROUPS: &[&[&str]] = &[&["conversation"], &["root"], &["phase"]];
    const REFERRED_TO: bool = true;

    fn is_live(&self) -> bool {
        self.phase != Phase::Ended
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// It will step as soon as its mind is free.
    Ready,
    /// It would be ready, but for a block or a pause.
    Held,
    Stepping,
    /// For operations, or a message.
    Waiting,
    /// For a message alone.
    Listening,
    /// Only a person's word lets it go on.
    Interrupted,
    /// The host prepares, checks or merges this delegate's work.
    Attended,
    Ended,
}

store::as_name!(Phase);

impl Run {
    pub fn is_owners_call(&self) -> bool {
        self.direct && self.source.is_none()
    }

    pub fn place(&self, author: Who) -> Place {
        Place { run: Some(self.id.clone()), turn: self.turns, author }
    }

    pub fn who(&self) -> Who {
        Who::Address(self.address.clone())
    }

    /// No person's message started its family, and it has no budget of its own.
    pub fn is_background(&self) -> bool {
        matches!(self.cause, Cause::Event | Cause::Learning)
    }

    /// It has ended, and not as done.
    pub fn is_cut_short(&self) -> bool {
        self.completion.is_some_and(|completion| completion != Completion::Done)
    }
}

/// Gives a run an input that ends any wait.
pub fn give(cx: &Cx, run: &Run, cause: Seq, body: &Body) -> Result<()> {
    inputs::add(cx, run, cause, body)?;
    if matches!(get(cx, &run.id)?.phase, Phase::Waiting | Phase::Listening) {
        set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}

pub fn set_phase(cx: &Cx, id: &RunId, phase: Phase) -> Result<()> {
    let head = cx.head()?;
    change(cx, id, |run| {
        if run.is_live() {
            (run.phase, run.since) = (phase, head)
        }
    })
    .map(drop)
}

/// Returns the run as it is now.
pub fn change(cx: &Cx, id: &RunId, change: impl FnOnce(&mut Run)) -> Result<Run> {
    cx.change((id,), change)?.map_or_else(|| get(cx, id), Ok)
}

/// Called when the address of those runs has changed.
pub(super) fn rejoin(cx: &Cx, affected: impl Fn(&Run) -> bool) -> Result<()> {
    cx.pick(&[], (), usize::MAX, |run| affected(run).then(|| run.clone()))?
        .iter()
        .try_for_each(|run| cx.rejoin(run))
}

pub fn bind(cx: &Cx, id: &RunId, episode: &EpisodeId) -> Result<()> {
    if get(cx, id)?.episode.is_none() {
        spending::carry_over(cx, &Scope::Run(id.clone()), &Scope::Episode(episode.clone()))?;
    }
    change(cx, id, |run| run.episode = Some(episode.clone())).map(drop)
}

pub fn note_change(cx: &Cx, run: &Run) -> Result<()> {
    change(cx, &run.id, |run| run.changed |= run.source.is_some()).map(drop)
}

pub fn get(db: &Db, id: &RunId) -> Result<Run> {
    match db.row((id,))? {
        Some(run) => Ok(run),
        None => fail!(NotFound => Remedy::See(Things::Runs), "There is no run {id}."),
    }
}

pub fn active_in(db: &Db, conversation: &ConversationId) -> Result<Option<Run>> {
    Ok(db.live(&["conversation"], (conversation,))?.pop())
}

pub fn is_busy(db: &Db, mind: &MindId) -> Result<bool> {
    Ok(!db.pick(&[], (), 1, |run: &Run| (run.mind == *mind).then_some(()))?.is_empty())
}

pub fn count_active(db: &Db, agent: Option<&AgentId>) -> Result<usize> {
    let of = |agent: &AgentId| {
        Ok(db.pick(&[], (), usize::MAX, |run: &Run| (run.agent == *agent).then_some(()))?.len())
    };
    agent.map_or_else(|| db.count::<Run>(&[], ()), of)
}

pub fn of_episode(db: &Db, episode: &EpisodeId) -> Result<Vec<RunId>> {
    db.column("SELECT id FROM runs WHERE episode = ?1", (episode,))
}
