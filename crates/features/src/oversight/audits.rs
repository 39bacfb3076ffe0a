//! `audit`: an agent looks at what another's runs have done, and files findings. A finding is a record, and controls nothing.

use engine::policy::catalogue::Planned;
use engine::policy::ruling;
use engine::prelude::*;
use kernel::capability::ForDelegate;
use kernel::control::ControlAction;
use kernel::name_of;

use super::stopping::agent_of;

const RECENT_RUNS: u32 = 20;
const RECENT_CALLS: u32 = 50;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Args {
    Look,
    Report { text: String, suggests: Option<ControlAction> },
}

pub(super) fn tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["look", "report"] },
            "target": { "type": "string", "description": "An agent's name, or the id of a run or an operation" },
            "text": { "type": "string", "minLength": 1, "maxLength": 2000, "description": "What you have found" },
            "suggests": { "type": "string", "enum": ["interrupt", "abort", "block", "pause", "mute"] },
        },
        "required": ["action", "target"],
    });
    let description = "Audits an agent. `look` lists its latest runs, or what one run has called, without their texts. `report` files a \
                       finding for the owner, and stops nothing.";
    HostTool::new("audit", description, Effect::Govern, input)
        .needing(Right::Audit)
        .for_delegate(ForDelegate::Never)
        .about("target")
        .planned(plan)
        .performed(perform)
}

/// What a call is about, and whose work that is. What may not be audited is not found.
fn target(cx: &Cx, run: &Run, args: &Value) -> Result<(Scope, Need)> {
    let named = args["target"].as_str().unwrap_or_default().trim();
    let scope = Scope::parse(named).or_else(|| Some(Scope::Agent(agents::named(cx, Some(named)).ok()?.id)));
    if let Some(scope) = scope
        && let Some(need) = agent_of(cx, &scope)?.map(|agent| Need::new(Right::Audit, agent.0))
        && ruling::mode(cx, run, &need)?.is_some()
    {
        return Ok((scope, need));
    }
    fail!(NotFound, "You may audit nothing that is called {named:.80?}.")
}

fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    target(cx, run, call.args).map(|(_, need)| call.intent.needs = vec![need])
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let (run, (target, _)) = (call.run, target(cx, call.run, call.args)?);
    match (call.args()?, &target) {
        (Args::Look, Scope::Agent(agent)) => runs_of(cx, agent),
        (Args::Look, Scope::Run(id)) => calls_of(cx, id),
        (Args::Look, _) => fail!(Invalid, "Look at an agent or a run."),
        (Args::Report { text, suggests }, _) => {
            let told = format!("{} has a finding about {target}: {text}", run.address);
            let filed = Record::FindingFiled { target, text: cx.put(&run.conversation, &text)?, suggests };
            let line = cx.append(run.place(run.who()), &filed)?;
            notices::tell(cx, &format!("finding {line}"), Some(run), &told)?;
            Ok("Filed, and the owner is told. Nothing has been stopped.".into())
        }
    }
}

fn runs_of(db: &Db, agent: &AgentId) -> Result<String> {
    let mut text = format!("{agent}\n");
    for run in
        db.list::<Run>("WHERE /*unindexed*/ agent = ?1 ORDER BY id DESC LIMIT ?2", (agent, RECENT_RUNS))?
    {
        let state = run.completion.map_or("at work".into(), |completion| name_of(&completion));
        let marked = if marks::is_marked(db, &run)? { ", has read outside text" } else { "" };
        text += &format!("{} ({}): {state}, {} turns{marked}\n", run.id, run.address, run.turns);
    }
    Ok(text)
}

/// Only the accounting, which holds nothing that anyone has said.
fn calls_of(db: &Db, run: &RunId) -> Result<String> {
    let mut lines = db.lines(Lines::of(run).of_kinds(&["tool_called"]).newest(RECENT_CALLS))?;
    lines.sort_by_key(|line| line.seq);
    let mut text = String::new();
    for line in lines {
        let Ok(Record::ToolCalled(called)) = line.record() else { continue };
        let operation = operations::get(db, &called.operation)?;
        // The name of a tool that does not exist is whatever a model wrote.
        let Some(plan) = operation.tool().filter(|_| called.effect.is_some()) else { continue };
        let needs: Vec<String> = plan.needs.iter().map(ToString::to_string).collect();
        text += &format!(
            "{} {} [{}]: {}\n",
            operation.id,
            plan.capability,
            needs.join(", "),
            name_of(&operation.state)
        );
    }
    Ok(if text.is_empty() { "It has called no tool.".into() } else { text })
}

/// The latest hundred, newest first.
pub fn findings(db: &Db) -> Result<Vec<wire::Finding>> {
    let mut findings = Vec::new();
    for line in db.lines(Lines::ALL.of_kinds(&["finding_filed"]).newest(100))? {
        if let Record::FindingFiled { target, text, suggests } = line.record().map_err(store::sql::damaged)? {
            let (by, run, t, at) = (line.author, line.run, line.t, line.seq);
            findings.push(wire::Finding { target, text: db.text(&text)?, suggests, by, run, t, at });
        }
    }
    Ok(findings)
}
