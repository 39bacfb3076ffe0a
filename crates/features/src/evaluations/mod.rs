//! Evaluations: their terms, each attempt's result, and their verdicts.

pub mod from_run;
pub mod suites;

use engine::prelude::*;
use engine::state::settings::definitions::AGENT;
use kernel::EvaluationId;
use kernel::program::Work;
use wire::{
    Answer, Case, CaseAttempt, CaseResult, Change, Conclusion, EvaluationRules, EvaluationVerdict,
    NewEvaluation, Score,
};

use crate::programs::functions;
use crate::trials::{self, copy};

engine::settings! {
    pub EVALUATION_REPEATS: u32 = preference("evaluation.repeats", ValueKind::Count { min: 1, max: 100 }, "5", AGENT, "How often a comparison runs each case, on each side.").titled(SettingGroup::Learning, "Repeats of each case");
    pub EVALUATION_MARGIN: u32 = preference("evaluation.margin", ValueKind::Count { min: 0, max: 50 }, "10", AGENT, "The points of pass rate that a candidate may be worse by, and still meet.").titled(SettingGroup::Learning, "Allowed drop in pass rate");
    pub EVALUATION_CONFIDENCE: u32 = preference("evaluation.confidence", ValueKind::Count { min: 80, max: 99 }, "95", AGENT, "How sure a verdict must be, in percent.").titled(SettingGroup::Learning, "Confidence of a verdict");
    pub EVALUATION_JUDGE: Option<String> = preference("evaluation.judge", ValueKind::Model, "null", AGENT, "The model that judges cases which ask for it. With none, the agent's own.").titled(SettingGroup::Learning, "Model that judges");
    pub EVALUATION_PARALLEL: usize = preference("evaluation.parallel", ValueKind::Count { min: 1, max: 32 }, "2", AGENT, "The cases that an evaluation runs at once.").titled(SettingGroup::Learning, "Cases at once");
    pub EVALUATION_ATTEMPT_CALLS: u32 = preference("evaluation.attempt_calls", ValueKind::Count { min: 1, max: 100_000 }, "200", AGENT, "The model calls after which an attempt at a case has failed.").titled(SettingGroup::Learning, "Model calls for one attempt");
    pub EVALUATION_ATTEMPT_SECONDS: u64 = preference("evaluation.attempt_seconds", ValueKind::Count { min: 1, max: 86_400 }, "1800", AGENT, "The real time after which an attempt at a case has failed.").titled(SettingGroup::Learning, "Seconds for one attempt");
}

engine::hooks! {
    /// Refuses a candidate that this run could not adopt, so that no trial is paid for.
    pub Comparing: fn(&Cx, &Run, &Change) -> Result<()>;
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
}

pub const EVALUATE: &str = "evaluate";
const MAX_ATTEMPTS: usize = 20_000;

table! {
    struct Row in "evaluations" {
        id: EvaluationId,
        operation: OperationId,
        run: RunId,
        agent: AgentId,
        started: Millis,
        baseline: String,
        terms: Locator,
        conclusion: Option<Locator>,
        adopted: Option<Millis>,
    }
}

/// What is fixed before the first attempt.
#[derive(Serialize, Deserialize)]
struct Terms {
    rules: EvaluationRules,
    change: Option<Change>,
    by_owner: bool,
    suites: Vec<String>,
    /// The suite, the name and the text of each.
    cases: Vec<(Option<String>, String, Locator)>,
}

/// An evaluation that has begun.
pub struct Begun {
    pub id: EvaluationId,
    pub agent: AgentId,
    pub baseline: String,
    pub rules: EvaluationRules,
    pub change: Option<Change>,
    pub cases: Vec<(Case, Locator)>,
}

pub fn request(cx: &Cx, agent: Option<&str>, new: &NewEvaluation) -> Result<Answer> {
    let what = new.suites.iter().map(String::as_str).chain((!new.cases.is_empty()).then_some("cases"));
    let task = format!("Evaluate: {}", what.collect::<Vec<_>>().join(", "));
    let work = Work::Tool { name: EVALUATE.into(), args: serde_json::json!(new) };
    requests::direct_for(cx, &agents::named(cx, agent)?.id, &task, &work)
}

/// Only the owner has a say in the rules of a comparison.
pub fn rules(db: &Db, agent: &AgentId, new: &NewEvaluation, by_owner: bool) -> Result<EvaluationRules> {
    let (settings, scopes) = (Settings::load(db)?, [Scope::Home, Scope::Agent(agent.clone())]);
    let rule =
        |given: Option<u32>, key| given.filter(|_| by_owner).unwrap_or_else(|| settings.get(key, &scopes));
    let compare = new.compare.unwrap_or(new.candidate.is_some());
    let rules = EvaluationRules {
        compare,
        repeats: if compare { rule(new.repeats, &EVALUATION_REPEATS) } else { new.repeats.unwrap_or(1) },
        margin: rule(new.margin, &EVALUATION_MARGIN),
        confidence: rule(new.confidence, &EVALUATION_CONFIDENCE),
    };
    if compare && new.candidate.is_none() {
        fail!(Invalid, "A comparison needs a candidate. Name the change.");
    }
    if !(1..=100).contains(&rules.repeats) || rules.margin > 50 || !(80..=99).contains(&rules.confidence) {
        fail!(
            Invalid,
            "Repeats are 1 to 100, the margin is 0 to 50 points, and the confidence 80 to 99 percent."
        );
    }
    Ok(rules)
}

/// After a crash, the same operation gets the evaluation that it had begun. `shipped` come with Abide.
pub fn begin(
    cx: &Cx,
    operation: &OperationId,
    new: &NewEvaluation,
    shipped: &[wire::Suite],
) -> Result<Begun> {
    if let Some(row) = cx.find("WHERE operation = ?1", (operation,))? {
        return begun(cx, row);
    }
    let operation = operations::get(cx, operation)?;
    let run = runs::get(cx, &operation.run)?;
    if !run.audience.is_owner() || !run.guests.is_empty() {
        fail!(NotAllowed, "A trial holds what is the owner's, so none runs for a conversation with others.");
    }
    new.candidate.iter().try_for_each(|change| cx.fire(Comparing, |check| check(cx, &run, change)))?;
    let by_owner = run.is_owners_call();
    let (mut cases, mut names) = (Vec::new(), Vec::new());
    let put = |case: &Case| cx.put(&run.conversation, &json(case));
    for name in &new.suites {
        let name = trials::checked_name(name)?;
        if names.contains(&name) {
            continue;
        }
        let mut found = suites::cases(cx, &run.agent, &name)?;
        if let Some(shipped) = shipped.iter().find(|suite| found.is_empty() && suite.name == name) {
            found = shipped.cases.iter().map(|case| Ok((case.clone(), put(case)?))).collect::<Result<_>>()?;
        } else if found.is_empty() {
            return Err(suites::missing(&name));
        }
        cases.extend(found.into_iter().map(|(case, text)| (Some(name.clone()), case.name, text)));
        names.push(name);
    }
    for case in &new.cases {
        cases.push((None, case.name.clone(), put(case)?));
    }
    let rules = rules(cx, &run.agent, new, by_owner)?;
    let terms = Terms { rules, change: new.candidate.clone(), by_owner, suites: names, cases };
    if !(1..=MAX_ATTEMPTS).contains(&terms.attempts()) {
        fail!(
            Invalid,
            "An evaluation has 1 to {MAX_ATTEMPTS} attempts. Give cases or name a suite, or repeat less."
        );
    }
    let (id, baseline): (EvaluationId, _) = (cx.mint(), baseline(cx, &run.agent)?);
    let (change, terms) = (terms.change.as_ref().map(digest), cx.put(&run.conversation, &json(&terms))?);
    let started = Record::EvaluationStarted {
        evaluation: id.clone(),
        change: change.clone(),
        baseline: baseline.clone(),
        terms: terms.clone(),
    };
    let seq = cx.append(operation.place(Who::Host), &started)?;
    cx.run(
        "INSERT INTO evaluations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, NULL, ?9)",
        (&id, &operation.id, &run.id, &run.agent, cx.now, change, baseline, terms, seq),
    )?;
    begun(cx, row(cx, &id)?)
}

fn begun(db: &Db, row: Row) -> Result<Begun> {
    let Terms { rules, change, cases, .. } = db.parsed(&row.terms)?;
    let cases = cases.into_iter().map(|(.., text)| Ok((db.parsed(&text)?, text))).collect::<Result<_>>()?;
    Ok(Begun { id: row.id, agent: row.agent, baseline: row.baseline, rules, change, cases })
}

impl Terms {
    fn attempts(&self) -> usize {
        self.cases.len() * self.rules.repeats as usize * (1 + usize::from(self.rules.compare))
    }
}

/// The digest of what a comparison's baseline is made of.
pub fn baseline(db: &Db, agent: &AgentId) -> Result<String> {
    Ok(copy::take(db, agent, copy::CHARACTER)?.digest())
}

pub(crate) fn digest(change: &Change) -> String {
    blake3::hash(json(change).as_bytes()).to_string()
}

/// `case` is its place among the evaluation's cases.
pub fn attempted(cx: &Cx, id: &EvaluationId, case: u32, candidate: bool, result: &CaseAttempt) -> Result<()> {
    let (place, attempt) = file(cx, id, result)?;
    cx.run(
        "INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?5)",
        (id, case, candidate, result.repeat, &attempt),
    )?;
    let (evaluation, passed) = (id.clone(), result.passed);
    cx.append(place, &Record::CaseAttempted { evaluation, case, candidate, passed, attempt }).map(drop)
}

pub fn conclude(cx: &Cx, id: &EvaluationId, conclusion: &Conclusion) -> Result<()> {
    let (verdict, (place, conclusion)) = (kernel::name_of(&conclusion.verdict), file(cx, id, conclusion)?);
    cx.run("UPDATE evaluations SET conclusion = ?2 WHERE id = ?1", (id, &conclusion))?;
    cx.append(place, &Record::EvaluationConcluded { evaluation: id.clone(), verdict, conclusion }).map(drop)
}

/// An evaluation's texts are its run's, and are erased with that run's conversation.
fn file(cx: &Cx, id: &EvaluationId, value: &impl Serialize) -> Result<(kernel::record::Place, Locator)> {
    let operation = operations::get(cx, &row(cx, id)?.operation)?;
    Ok((operation.place(Who::Host), cx.put(&runs::get(cx, &operation.run)?.conversation, &json(value))?))
}

fn row(db: &Db, id: &EvaluationId) -> Result<Row> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(row) => Ok(row),
        None => fail!(NotFound => Remedy::See(Things::Evaluations), "There is no evaluation {id}."),
    }
}

/// Nothing, if it has been erased.
fn readable<T: serde::de::DeserializeOwned>(db: &Db, text: &Locator) -> Result<Option<T>> {
    Ok(db.find_text(text)?.and_then(|text| serde_json::from_str(&text).ok()))
}

pub fn get(db: &Db, id: &EvaluationId) -> Result<wire::Evaluation> {
    match describe(db, row(db, id)?)? {
        Some(evaluation) => Ok(evaluation),
        None => fail!(NotFound, "{id} has been erased, with the conversation that asked for it."),
    }
}

pub fn change_of(db: &Db, id: &EvaluationId) -> Result<(AgentId, Change)> {
    match get(db, id)? {
        wire::Evaluation { agent, change: Some(change), .. } => Ok((agent, change)),
        _ => fail!(Invalid, "{id} had no candidate, so there is nothing to adopt."),
    }
}

fn describe(db: &Db, row: Row) -> Result<Option<wire::Evaluation>> {
    let Some(terms) = readable::<Terms>(db, &row.terms)? else { return Ok(None) };
    let (total, Terms { rules, change, by_owner, suites, cases }) = (terms.attempts() as u32, terms);
    let result = |(suite, name, _)| CaseResult { name, suite, baseline: Vec::new(), candidate: Vec::new() };
    let (mut cases, mut done): (Vec<_>, _) = (cases.into_iter().map(result).collect(), 0);
    let attempts = "SELECT place, candidate, attempt FROM attempts WHERE evaluation = ?1 ORDER BY repeat";
    for (place, candidate, attempt) in db.all::<(u32, bool, Locator)>(attempts, (&row.id,))? {
        let case = &mut cases[place as usize];
        if candidate { &mut case.candidate } else { &mut case.baseline }.extend(readable(db, &attempt)?);
        done += 1;
    }
    let score = |side: fn(&CaseResult) -> &Vec<CaseAttempt>| {
        let all = || cases.iter().flat_map(side);
        Score {
            passed: all().filter(|it| it.passed).count() as u32,
            attempts: all().filter(|it| it.fault.is_none()).count() as u32,
            cost: all().map(|it| it.cost.clone()).sum(),
            took_ms: all().map(|it| it.took_ms).sum(),
        }
    };
    let conclusion = match &row.conclusion {
        Some(conclusion) => readable(db, conclusion)?,
        None => (!operations::get(db, &row.operation)?.is_live()).then(|| Conclusion {
            verdict: EvaluationVerdict::Invalid,
            reason: format!("It was stopped after {done} of {total} attempts. Its run says why."),
            difference: None,
        }),
    };
    let Row { id, agent, run, started, adopted, .. } = row;
    Ok(Some(wire::Evaluation {
        baseline: rules.compare.then(|| score(|case| &case.baseline)),
        candidate: score(|case| &case.candidate),
        id,
        agent,
        run,
        by_owner,
        started,
        change,
        suites,
        rules,
        done,
        total,
        conclusion,
        cases,
        adopted,
        diff: None,
        undo: None,
    }))
}

/// Newest first, and without their cases.
pub fn list(db: &Db, run: Option<&RunId>) -> Result<Vec<wire::Evaluation>> {
    let rows = match run {
        Some(run) => db.list("WHERE run = ?1 ORDER BY seq DESC", (run,))?,
        None => db.list("ORDER BY seq DESC LIMIT 100", ())?,
    };
    let described = rows.into_iter().filter_map(|row| describe(db, row).transpose());
    described.map(|found| Ok(wire::Evaluation { cases: Vec::new(), ..found? })).collect()
}

/// What an attempt has used.
pub struct Spent {
    /// The change that it ran with.
    pub change: Option<Change>,
    /// The agent was as it is now.
    pub current: bool,
    pub cost: wire::Cost,
}

/// For each case, its sound attempts in the agent's latest evaluations.
pub fn spent_on(db: &Db, agent: &AgentId, cases: &[Case]) -> Result<Vec<Vec<Spent>>> {
    let (now, texts) = (baseline(db, agent)?, cases.iter().map(json).collect::<Vec<_>>());
    let mut spent: Vec<Vec<Spent>> = cases.iter().map(|_| Vec::new()).collect();
    for row in db.list::<Row>("WHERE agent = ?1 ORDER BY seq DESC LIMIT 20", (agent,))? {
        let Some(terms) = readable::<Terms>(db, &row.terms)? else { continue };
        for ((.., text), place) in terms.cases.iter().zip(0u32..) {
            let text = db.find_text(text)?;
            let Some(case) = texts.iter().position(|it| Some(it) == text.as_ref()) else { continue };
            let attempts = "SELECT candidate, attempt FROM attempts WHERE evaluation = ?1 AND place = ?2";
            for (candidate, attempt) in db.all::<(bool, Locator)>(attempts, (&row.id, place))? {
                if let Some(CaseAttempt { cost, fault: None, .. }) = readable(db, &attempt)? {
                    let change = terms.change.clone().filter(|_| candidate);
                    spent[case].push(Spent { change, current: row.baseline == now, cost });
                }
            }
        }
    }
    Ok(spent)
}

pub fn has_tool(db: &Db, facts: &Facts, agent: &agents::Agent, name: &str) -> Result<bool> {
    let (owner, lower) = (catalogue::Caller::Owner, name.to_lowercase());
    Ok([name, &lower].iter().any(|name| catalogue::find(db, facts, name, owner).is_ok())
        || functions::all(db, (&agent.id, &agent.lead))?
            .iter()
            .any(|it| it.function.id.eq_ignore_ascii_case(name)))
}

/// Of the comparisons that count and that came to a finding, the latest decides.
fn met_by(
    db: &Db,
    agent: &AgentId,
    change: &Change,
    counts: impl Fn(&Terms) -> bool,
) -> Result<Option<EvaluationId>> {
    let same = "WHERE change = ?1 AND agent = ?2 AND baseline = ?3 ORDER BY seq DESC";
    for row in db.list::<Row>(same, (digest(change), agent, baseline(db, agent)?))? {
        let terms = readable::<Terms>(db, &row.terms)?.filter(|terms| terms.rules.compare && counts(terms));
        let conclusion = row.conclusion.map(|it| readable::<Conclusion>(db, &it)).transpose()?.flatten();
        match terms.and(conclusion).map(|conclusion| conclusion.verdict) {
            Some(EvaluationVerdict::Meets) => return Ok(Some(row.id)),
            Some(EvaluationVerdict::Regressed) => return Ok(None),
            _ => {}
        }
    }
    Ok(None)
}

pub fn mark_adopted(cx: &Cx, id: &EvaluationId) -> Result<()> {
    cx.run("UPDATE evaluations SET adopted = ?2 WHERE id = ?1", (id, cx.now)).map(drop)
}

/// A change has been undone. `at` is when it was adopted, where it is recorded in another form than it was evaluated in.
pub(crate) fn unmark_adopted(cx: &Cx, agent: &AgentId, change: &Change, at: Option<Millis>) -> Result<()> {
    for row in cx.list::<Row>("WHERE agent = ?1 AND adopted IS NOT NULL", (agent,))? {
        let evaluated = readable::<Terms>(cx, &row.terms)?.and_then(|terms| terms.change);
        if row.adopted == at || evaluated.as_ref() == Some(change) {
            cx.run("UPDATE evaluations SET adopted = NULL WHERE id = ?1", (&row.id,))?;
        }
    }
    Ok(())
}

/// Notes the comparison that a change has met, and says whether there is one. An agent cannot pass with cases of its
/// own choosing: its comparison must have had every case that is kept for it.
pub(crate) fn note_adopted(cx: &Cx, agent: &AgentId, change: &Change) -> Result<bool> {
    let kept = suites::texts(cx, agent)?;
    let counts = |terms: &Terms| {
        terms.by_owner || kept.iter().all(|text| terms.cases.iter().any(|(.., used)| used == text))
    };
    let met = met_by(cx, agent, change, counts)?;
    Ok(cx.run("UPDATE evaluations SET adopted = ?2 WHERE id = ?1", (met, cx.now))? > 0)
}
