//! From attempts to a verdict. A reason names a case by its number, since its caller may not know the cases.

use wire::EvaluationVerdict::{InsufficientEvidence, Invalid, Meets, Regressed};
use wire::{CaseAttempt, CaseResult, Conclusion, EvaluationRules, Interval};

/// Repeats of one case say nothing about a second.
const LEAST_CASES: usize = 2;
/// Faults may spoil one pair in so many.
const SPOILED_ONE_IN: usize = 10;

/// The baseline's attempt and the candidate's, where no fault spoiled either.
fn pairs(case: &CaseResult) -> Vec<(&CaseAttempt, &CaseAttempt)> {
    let other = |one: &CaseAttempt| case.candidate.iter().find(|other| other.repeat == one.repeat);
    let all = case.baseline.iter().filter_map(|one| Some((one, other(one)?)));
    all.filter(|(one, other)| one.fault.is_none() && other.fault.is_none()).collect()
}

/// More has been lost to faults than any further attempt could make up for.
pub fn is_spoiled(rules: &EvaluationRules, cases: &[CaseResult]) -> bool {
    let lost = |case: &CaseResult| match rules.compare {
        true => case.candidate.len() - pairs(case).len(),
        false => case.candidate.iter().filter(|attempt| attempt.fault.is_some()).count(),
    };
    cases.iter().map(lost).sum::<usize>() * SPOILED_ONE_IN > cases.len() * rules.repeats as usize
}

pub fn of(rules: &EvaluationRules, cases: &[CaseResult]) -> Conclusion {
    let sound = |case: &CaseResult| {
        case.candidate.iter().filter(|it| it.fault.is_none()).cloned().collect::<Vec<_>>()
    };
    let untried =
        |case: &CaseResult| if rules.compare { pairs(case).is_empty() } else { sound(case).is_empty() };
    if is_spoiled(rules, cases) || cases.iter().any(untried) {
        let mut attempts = cases.iter().flat_map(|case| case.baseline.iter().chain(&case.candidate));
        let fault = attempts.find_map(|attempt| attempt.fault.as_deref()).unwrap_or_default();
        let reason = format!("Too many attempts were spoiled by faults, such as: {fault}");
        return Conclusion { verdict: Invalid, reason, difference: None };
    }
    if rules.compare {
        return compare(rules, cases);
    }
    let attempts: Vec<_> = cases.iter().flat_map(sound).collect();
    let passed = attempts.iter().filter(|attempt| attempt.passed).count();
    let verdict = if passed == attempts.len() { Meets } else { Regressed };
    Conclusion {
        verdict,
        reason: format!("{passed} of {} attempts passed.", attempts.len()),
        difference: None,
    }
}

fn compare(rules: &EvaluationRules, cases: &[CaseResult]) -> Conclusion {
    let paired: Vec<_> = cases.iter().map(pairs).collect();
    let count =
        |sides| paired.iter().flatten().filter(|(one, other)| (one.passed, other.passed) == sides).count();
    let (wins, losses, total) = (count((false, true)), count((true, false)), paired.iter().flatten().count());
    let level = 1.0 - f64::from(rules.confidence) / 100.0;
    let difference = interval(wins, losses, total, level);

    let breaks = |side: &[CaseAttempt]| side.iter().any(|it| it.fault.is_none() && !it.broken.is_empty());
    let newly_broken = cases.iter().position(|case| breaks(&case.candidate) && !breaks(&case.baseline));
    let still_broken = cases.iter().position(|case| breaks(&case.candidate));
    let lost = paired.iter().position(|pairs| {
        let failures = pairs.iter().filter(|(_, candidate)| !candidate.passed).count();
        pairs.iter().all(|(baseline, _)| baseline.passed) && failures * 2 >= pairs.len()
    });
    let tally = format!("The candidate did better in {wins} of {total} pairs, and worse in {losses}");
    let (verdict, reason) = if let Some(case) = newly_broken {
        (Regressed, format!("In case {} the candidate broke a condition that the baseline kept.", case + 1))
    } else if sign_test(wins, losses) <= level {
        (Regressed, format!("{tally}: more often than chance explains."))
    } else if let Some(case) = still_broken {
        (
            InsufficientEvidence,
            format!("In case {} the candidate broke a condition, as did the baseline.", case + 1),
        )
    } else if let Some(case) = lost {
        let why = "which the baseline always passed, at least half of the time";
        (InsufficientEvidence, format!("{tally}. It failed case {}, {why}.", case + 1))
    } else if cases.len() < LEAST_CASES {
        (InsufficientEvidence, format!("{tally}. One case is too few: add another."))
    } else if paired.iter().flatten().all(|(_, candidate)| !candidate.passed) {
        (InsufficientEvidence, "The candidate passed no case, so nothing shows that it works.".into())
    } else if difference.low < -f64::from(rules.margin) {
        let worse = -difference.low;
        (InsufficientEvidence, format!("{tally}. It may be {worse} points worse. Add cases, or repeats."))
    } else {
        (Meets, format!("{tally}. It is no more than {} points worse, if at all.", rules.margin))
    };
    Conclusion { verdict, reason, difference: Some(difference) }
}

/// The chance of so many losses or more, among the pairs that differ, if the sides are equally good. It is exact.
fn sign_test(wins: usize, losses: usize) -> f64 {
    let differing = (wins + losses) as f64;
    let (mut log_chance, mut sum) = (-differing * std::f64::consts::LN_2, 0.0);
    for won in (0..=wins).map(|won| won as f64) {
        sum += log_chance.exp();
        log_chance += ((differing - won) / (won + 1.0)).ln();
    }
    sum
}

/// The adjusted Wald interval for paired proportions, with one win and one loss added. Each end is off with a
/// chance of about `level`.
fn interval(wins: usize, losses: usize, total: usize, level: f64) -> Interval {
    let pairs = total as f64 + 2.0;
    let (won, lost) = ((wins as f64 + 1.0) / pairs, (losses as f64 + 1.0) / pairs);
    let spread = quantile(level) * ((won + lost - (won - lost).powi(2)) / pairs).sqrt();
    let points = |share: f64| (share.clamp(-1.0, 1.0) * 1000.0).round() / 10.0;
    let observed = (wins as f64 - losses as f64) / total as f64;
    Interval {
        low: points((won - lost - spread).min(observed)),
        observed: points(observed),
        high: points((won - lost + spread).max(observed)),
    }
}

/// The point of the standard normal that has `tail` above it, to three places, by Hastings' approximation.
fn quantile(tail: f64) -> f64 {
    let t = (-2.0 * tail.ln()).sqrt();
    t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
}
