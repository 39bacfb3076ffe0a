//! Choosing the environment for a command.

use kernel::isolation::{Elsewhere, Environment, EnvironmentKind, first_fit};
use kernel::{Code, Failure, Scope};
use store::Result;
use wire::EnvironmentsAnswer;

use crate::Facts;
use crate::state::settings::Settings;
use crate::state::settings::keys::{
    CONTAINER_IMAGE, ISOLATION_ENVIRONMENT, ISOLATION_REQUIRE, SSH_CONFIG, SSH_FOLDER, SSH_HOST,
};

/// One that the owner has described. It is only for an agent's own commands, and never for a trial's.
pub fn described(facts: &Facts, settings: &Settings, scopes: &[Scope]) -> Option<EnvironmentKind> {
    settings.get(&ISOLATION_ENVIRONMENT, scopes).filter(|kind| kind.is_described() && !facts.is_trial)
}

pub fn elsewhere(
    kind: EnvironmentKind,
    agent: &str,
    settings: &Settings,
    scopes: &[Scope],
) -> Result<Option<Elsewhere>> {
    let unset = |key: &str| {
        Failure::new(Code::Isolation, format!("Nothing ran, because `{key}` is not set."))
            .cured_by(kernel::Remedy::ChangeSetting { key: key.into(), value: None })
    };
    Ok(match kind {
        EnvironmentKind::Container => Some(Elsewhere::Container {
            image: settings.get(&CONTAINER_IMAGE, scopes).ok_or_else(|| unset("container.image"))?,
        }),
        EnvironmentKind::Ssh => Some(Elsewhere::Ssh {
            host: settings.get(&SSH_HOST, scopes).ok_or_else(|| unset("ssh.host"))?,
            folder: settings.get(&SSH_FOLDER, scopes).unwrap_or_else(|| format!("abide/{agent}")),
            config: settings.get(&SSH_CONFIG, scopes),
            required: settings.get(&ISOLATION_REQUIRE, scopes),
        }),
        _ => None,
    })
}

/// One of this machine's own.
pub fn choose<'a>(facts: &'a Facts, settings: &Settings, scopes: &[Scope]) -> Result<&'a Environment> {
    let only = settings.get(&ISOLATION_ENVIRONMENT, scopes).filter(|kind| !kind.is_described());
    first_fit(
        facts.environments.iter().filter(|it| only.is_none_or(|kind| kind == it.kind)),
        &settings.get(&ISOLATION_REQUIRE, scopes),
    )
}

pub fn for_commands(facts: &Facts, settings: &Settings, scopes: &[Scope]) -> Result<EnvironmentKind> {
    match described(facts, settings, scopes) {
        Some(kind @ EnvironmentKind::Container)
            if settings
                .get(&ISOLATION_REQUIRE, scopes)
                .contains(&kernel::isolation::Guarantee::Resources) =>
        {
            kernel::fail!(
                Isolation,
                "{} does not enforce resources, which `isolation.require` asks for, so nothing ran.",
                kernel::name_of(&kind)
            )
        }
        Some(kind) => Ok(kind),
        None => choose(facts, settings, scopes).map(|it| it.kind),
    }
}

/// `probed` is the one that the owner has described, if it has been tried.
pub fn describe(
    facts: &Facts,
    settings: &Settings,
    scopes: &[Scope],
    probed: Option<Environment>,
) -> EnvironmentsAnswer {
    let required = settings.get(&ISOLATION_REQUIRE, scopes);
    let choice = probed.as_ref().map_or_else(
        || for_commands(facts, settings, scopes),
        |it| first_fit([it], &required).map(|it| it.kind),
    );
    EnvironmentsAnswer {
        environments: probed.into_iter().chain(facts.environments.iter().cloned()).collect(),
        chosen: choice.as_ref().ok().copied(),
        // This answer is the list that another remedy would lead to.
        remedy: choice
            .as_ref()
            .err()
            .and_then(Failure::remedy)
            .filter(|it| !matches!(it, kernel::Remedy::See(_)))
            .cloned(),
        refusal: choice.err().map(|failure| failure.message),
        required,
    }
}
