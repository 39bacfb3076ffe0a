//! Choosing the environment for a command. There is no fallback to one that enforces too little.

use kernel::isolation::{EnvironmentKind, Guarantee};
use kernel::{Scope, fail, name_of};
use store::Result;
use wire::EnvironmentsAnswer;

use crate::Facts;
use crate::state::settings::Settings;
use crate::state::settings::keys::{ISOLATION_ENVIRONMENT, ISOLATION_REQUIRE};

pub fn choose(facts: &Facts, settings: &Settings, scopes: &[Scope]) -> Result<EnvironmentKind> {
    let required: Vec<Guarantee> = settings.get(&ISOLATION_REQUIRE, scopes);
    let only: Option<EnvironmentKind> = settings.get(&ISOLATION_ENVIRONMENT, scopes);
    let mut lacks = Vec::new();
    for environment in facts.environments.iter().filter(|it| only.is_none_or(|kind| kind == it.kind)) {
        let missing: Vec<String> =
            required.iter().filter(|it| !environment.enforces.contains(it)).map(name_of).collect();
        let name = name_of(&environment.kind);
        match (environment.available, missing.is_empty()) {
            (true, true) => return Ok(environment.kind),
            (true, false) => lacks.push(format!("{name} does not enforce {}", missing.join(" or "))),
            (false, _) => lacks.push(format!("{name} is not available")),
        }
    }
    fail!(
        Isolation,
        "No environment here meets `isolation.require`, so nothing ran: {}. `abide doctor` says what would help.",
        lacks.join("; ")
    )
}

pub fn describe(facts: &Facts, settings: &Settings, scopes: &[Scope]) -> EnvironmentsAnswer {
    let choice = choose(facts, settings, scopes);
    EnvironmentsAnswer {
        environments: facts.environments.clone(),
        required: settings.get(&ISOLATION_REQUIRE, scopes),
        chosen: choice.as_ref().ok().copied(),
        refusal: choice.err().map(|failure| failure.message),
    }
}
