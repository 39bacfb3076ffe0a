//! An evaluation, for people and for CI.

use kernel::name_of;
use runtime::Result;
use wire::{
    Answer, CaseAttempt, CaseResult, Change, Evaluation, EvaluationEstimate, EvaluationVerdict, Score,
};

use crate::cli::view;
use crate::{answer, terminal};

pub fn estimate(estimate: &EvaluationEstimate) -> String {
    let EvaluationEstimate { cases, measured, attempts, calls, tokens, usd, unknown_tools, .. } = estimate;
    let usd = usd.map_or("at no known price".into(), |usd| format!("or {usd}"));
    let basis = match *measured {
        0 => "A rough guess at the cost, since none has been run before".into(),
        all if all == *cases => "The cost, by earlier attempts".into(),
        some => format!("A guess at the cost, by earlier attempts at {some} of them"),
    };
    let lacks = |tool| format!("\nThe agent has no tool {tool:?}, so no call will fit it. Is that its name?");
    let lacking: String = unknown_tools.iter().map(lacks).collect();
    let (cases, attempts) = (terminal::counted(*cases, "case"), terminal::counted(*attempts, "attempt"));
    format!("{cases}, {attempts}. {basis}: {calls} model calls and {tokens} tokens, {usd}.{lacking}")
}

fn change(change: &Change) -> String {
    match change {
        Change::Model(name) => format!("model {name}"),
        Change::Setting { key, .. } => format!("setting {key}"),
        Change::Instructions(_) => "instructions".into(),
        Change::Skill { name, .. } => format!("skill {name}"),
        Change::Program(artifact) => artifact.to_string(),
        Change::KnowHow(_) => "know-how".into(),
    }
}

fn verdict(evaluation: &Evaluation) -> String {
    match evaluation.conclusion.as_ref().map(|conclusion| (conclusion.verdict, evaluation.rules.compare)) {
        Some((EvaluationVerdict::Meets, false)) => "passed".into(),
        Some((EvaluationVerdict::Regressed, false)) => "failed".into(),
        Some((verdict, _)) => name_of(&verdict).replace('_', " "),
        None => format!("running, {} of {}", evaluation.done, evaluation.total),
    }
}

pub fn list(answer: Answer) -> Result<()> {
    let row = |it: Evaluation| {
        let (what, verdict) = (it.change.as_ref().map(change).unwrap_or_default(), verdict(&it));
        [it.id.0, terminal::time(it.started), what, it.suites.join(", "), verdict]
    };
    let all = answer!(answer, Answer::Evaluations { evaluations } => evaluations);
    terminal::table(
        ["evaluation", "started", "change", "suites", "verdict"],
        all.into_iter().map(row),
        "No evaluations.",
    );
    Ok(())
}

pub fn suites(answer: Answer) -> Result<()> {
    let row = |kept: wire::KeptSuite| {
        let from = if kept.agent.is_some() { "" } else { "comes with Abide" };
        [kept.suite.name, kept.suite.cases.len().to_string(), from.into()]
    };
    let all = answer!(answer, Answer::Suites { suites } => suites);
    terminal::table(["suite", "cases", ""], all.into_iter().map(row), "No suites.");
    Ok(())
}

fn tally(side: &[CaseAttempt]) -> String {
    let counted = side.iter().filter(|attempt| attempt.fault.is_none()).count();
    let labelled = if side.iter().any(|attempt| attempt.model_labelled) { " (model-labelled)" } else { "" };
    if side.is_empty() {
        String::new()
    } else {
        format!("{}/{counted}{labelled}", side.iter().filter(|it| it.passed).count())
    }
}

/// Of the candidate's first attempt that did not pass.
fn reasons(case: &CaseResult) -> String {
    let failed = case.candidate.iter().find(|attempt| !attempt.passed);
    let all = failed.iter().flat_map(|it| it.fault.iter().chain(&it.broken).chain(&it.failures));
    all.cloned().collect::<Vec<_>>().join(" ")
}

pub fn show(evaluation: &Evaluation) {
    let cases = || evaluation.cases.iter().zip(1u32..);
    if evaluation.rules.compare {
        let row = |(it, number): (&CaseResult, u32)| {
            [number.to_string(), it.name.clone(), tally(&it.baseline), tally(&it.candidate), reasons(it)]
        };
        terminal::table(["", "case", "baseline", "candidate", ""], cases().map(row), "");
    } else {
        let row = |(it, number): (&CaseResult, u32)| {
            [number.to_string(), it.name.clone(), tally(&it.candidate), reasons(it)]
        };
        terminal::table(["", "case", "passed", ""], cases().map(row), "");
    }
    let score = |side: &str, Score { passed, attempts, cost, took_ms }: &Score| {
        let seconds = *took_ms as f64 / 1000.0;
        terminal::line(format!(
            "{side}: {passed} of {attempts} passed, in {seconds:.1} s, for {}",
            view::cost(cost)
        ));
    };
    terminal::line("");
    evaluation.baseline.iter().for_each(|baseline| score("Baseline", baseline));
    score(if evaluation.change.is_some() { "Candidate" } else { "The agent" }, &evaluation.candidate);
    if let Some(conclusion) = &evaluation.conclusion {
        if let Some(wire::Interval { low, observed, high }) = conclusion.difference {
            let sure = evaluation.rules.confidence;
            terminal::line(format!(
                "Difference: {observed:+} points, from {low:+} to {high:+} (each end {sure}% sure)"
            ));
        }
        terminal::line(format!("{}: {}. {}", evaluation.id, verdict(evaluation), conclusion.reason));
    }
    let place = |side: &[CaseAttempt]| {
        side.iter().find_map(|it| Some(format!("{}/{}", it.trial.as_ref()?, it.run.as_ref()?)))
    };
    if let Some((a, b)) =
        evaluation.cases.iter().find_map(|case| place(&case.baseline).zip(place(&case.candidate)))
    {
        terminal::remark(format!("To see where a pair first differs: abide trial diff {a} {b}"));
    }
}

fn escaped(text: &str) -> String {
    let inert = terminal::inert(text).replace(['\u{fffe}', '\u{ffff}'], "");
    inert.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// One test for each case, which fails if the candidate ever did, and in a comparison one for the verdict.
pub fn junit(evaluation: &Evaluation) -> String {
    let mut tests = Vec::new();
    for case in &evaluation.cases {
        let flaw = match () {
            () if case.candidate.is_empty() => Some("skipped"),
            () if case.candidate.iter().any(|it| !it.passed && it.fault.is_none()) => Some("failure"),
            () => case.candidate.iter().any(|it| !it.passed).then_some("error"),
        };
        let message = format!("{} passed. {}", tally(&case.candidate), reasons(case));
        let took = case.candidate.iter().map(|attempt| attempt.took_ms).sum();
        tests.push((case.suite.as_deref().unwrap_or("cases"), case.name.as_str(), took, flaw, message));
    }
    if let Some(conclusion) = evaluation.conclusion.as_ref().filter(|_| evaluation.rules.compare) {
        let flaw = match conclusion.verdict {
            EvaluationVerdict::Meets => None,
            EvaluationVerdict::Invalid => Some("error"),
            _ => Some("failure"),
        };
        tests.push((
            "comparison",
            "verdict",
            0u64,
            flaw,
            format!("{}. {}", verdict(evaluation), conclusion.reason),
        ));
    }
    let count = |kind| tests.iter().filter(|test| test.3 == Some(kind)).count();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
        evaluation.id,
        tests.len(),
        count("failure"),
        count("error"),
        count("skipped"),
    );
    for (suite, name, took_ms, flaw, message) in &tests {
        let flaw = flaw.map_or(String::new(), |kind| format!("<{kind} message=\"{}\"/>", escaped(message)));
        let (suite, name, seconds) = (escaped(suite), escaped(name), *took_ms as f64 / 1000.0);
        xml += &format!(
            "<testcase classname=\"{suite}\" name=\"{name}\" time=\"{seconds}\">{flaw}</testcase>\n"
        );
    }
    xml + "</testsuite>\n</testsuites>\n"
}
