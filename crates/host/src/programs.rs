//! Which program each agent runs.

use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, Locator, fail};
use store::Db;

use crate::{Cx, Result};

/// `source` has been compiled by the caller.
pub fn adopt(cx: &Cx, agent: &AgentId, file: &str, source: &str) -> Result<()> {
    let source = cx.put(agent, source)?;
    let seq = record(cx, agent, Some(source.clone()))?;
    cx.run("INSERT INTO programs VALUES (?1, ?2, ?3, ?4)", (seq, agent, file, source)).map(drop)
}

pub fn roll_back(cx: &Cx, agent: &AgentId) -> Result<()> {
    if cx
        .run("DELETE FROM programs WHERE seq = (SELECT max(seq) FROM programs WHERE agent = ?1)", (agent,))?
        == 0
    {
        fail!(Conflict, "This agent already runs the default program, so there is nothing to roll back.");
    }
    record(cx, agent, bound(cx, agent)?.map(|(_, source)| source)).map(drop)
}

fn record(cx: &Cx, agent: &AgentId, source: Option<Locator>) -> Result<kernel::Seq> {
    cx.append(Place::home(Who::Person), &Record::ProgramBound { agent: agent.clone(), source })
}

pub(crate) fn bound(db: &Db, agent: &AgentId) -> Result<Option<(String, Locator)>> {
    db.optional("SELECT file, source FROM programs WHERE agent = ?1 ORDER BY seq DESC LIMIT 1", (agent,))
}
