//! From a query to the reading that answers it.

use capabilities::checkpoints;
use engine::flow::control::progress;
use engine::flow::{approvals, presets, relay};
use engine::policy::{budgets, isolation};
use engine::state::conversations::{prompt, standing};
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::settings::{self, Settings, file};
use engine::state::{self, minds, operations, secrets};
use features::discovery::{self, listing};
use features::evaluations::{self, from_run};
use features::events::{self, sources};
use features::growth::{self, learning};
use features::memory::retrieval::{hits, providers};
use features::memory::{self, materials};
use features::programs::{self, builds, declared, library};
use features::team::signals;
use features::{backups, chats, concerns, effects, episodes, questions, skills, trials, workspace};
use kernel::artifact::Visibility;
use kernel::run::Purpose;
use kernel::{OperationId, Scope};
use store::Db;
use views::{cost, lines, rounds, runs, tasks};
use wire::{Answer, ModelsAnswer, PromptAnswer, Query, Secret, SecretsAnswer};

use super::Whose;
use crate::{Result, Runtime};

pub(super) fn answer(runtime: &Runtime, db: &Db, query: Query) -> Result<Answer> {
    let (facts, now) = (&runtime.facts, runtime.now());
    Ok(match query {
        Query::Status => Answer::Status(views::status::status(db, facts, now)?),
        Query::Runs(filter) => Answer::Runs(runs::list(db, &filter)?),
        Query::Run { run } => Answer::Run(runs::one(db, &run)?),
        Query::Rounds { run, before, limit } => Answer::Rounds(rounds::page(db, &run, before, limit)?),
        Query::RunHistory { run, after } => Answer::RunHistory(lines::of_run(db, &run, after)?),
        Query::Ledger(filter) => Answer::Ledger(lines::of_home(db, &filter)?),
        Query::Verify => Answer::Verify(lines::verify(db)?),
        Query::Backups => {
            let all = backups::describe(db)?;
            let file = all.latest.as_ref().and_then(|(_, path)| std::fs::metadata(path).ok());
            Answer::Backups(wire::BackupsAnswer { bytes: file.map(|file| file.len()), ..all })
        }
        Query::Prompt { operation } => Answer::Prompt(sent(db, operation)?),
        Query::Content { locator, offset } => Answer::Content(lines::content(db, &locator, offset)?),
        Query::RunCosts { runs } => Answer::RunCosts(cost::of_runs(db, &runs)?),
        Query::CostView => Answer::CostView(cost::view(db)?),
        Query::Shells => Answer::Shells(cost::shells(db)?),
        Query::Conversations { before, search, id } => {
            Answer::Conversations(views::conversations::list(db, before, search.as_deref(), id.as_ref())?)
        }
        Query::Transcript { conversation, after } => views::transcript::page(db, &conversation, after)?,
        Query::File { run, agent, path, text } => {
            Answer::File(super::files::look(runtime, db, &Whose { run, agent }, &path, text == Some(true))?)
        }
        Query::Agents => Answer::Agents { agents: views::agents::list_agents(db)? },
        Query::Models => Answer::Models(ModelsAnswer {
            models: state::models::list(db, facts)?,
            selected: Settings::load(db)?.get(&MODEL_DEFAULT, &[Scope::Home]),
            presets: super::models::presets(),
            prices_dated: models::prices::DATE.into(),
        }),
        Query::Settings { scope } => {
            Answer::Settings { settings: settings::list(db, facts, &scope.unwrap_or(Scope::Home))? }
        }
        Query::SettingsExport => Answer::SettingsExport { toml: file::export(db, facts)? },
        Query::Budgets => Answer::Budgets(budgets::list(db, now)?),
        Query::Grants => Answer::Grants(presets::grants_in_force(db, now)?),
        Query::Approvals => Answer::Approvals { approvals: approvals::pending(db, facts)? },
        Query::Findings => Answer::Findings { findings: features::oversight::audits::findings(db)? },
        Query::Controls => Answer::Controls { controls: progress::list(db)? },
        Query::Control { control } => Answer::Control(progress::describe(db, &control)?),
        Query::Secrets => {
            let secrets = secrets::all(db)?.into_iter().map(|secret| Secret {
                login: runtime.vault.login(&secret).map(|login| login.to),
                id: secret.id,
                name: secret.name,
                set: secret.set,
            });
            Answer::Secrets(SecretsAnswer { secrets: secrets.collect(), uses: lines::secret_uses(db)? })
        }
        Query::Catalogue(filter) => Answer::Catalogue { entries: listing::list(db, facts, &filter, now)? },
        Query::McpHealth { server } => {
            Answer::McpHealth { servers: crate::servers::health(runtime, db, server.as_deref())? }
        }
        Query::Programs { agent } => {
            Answer::Programs(programs::list(db, &programs::agent_at(db, agent.as_deref())?.id)?)
        }
        Query::Build { run } => Answer::Build(builds::of_run(db, &run)?),
        Query::Artifact { agent, artifact } => {
            Answer::Artifact(programs::describe(db, &programs::agent_at(db, agent.as_deref())?.id, artifact)?)
        }
        Query::State { agent } => {
            let agent = programs::agent_at(db, agent.as_deref())?.id;
            Answer::State { state: declared::list(db, &agent, Visibility::Owner)? }
        }
        Query::Callables { agent } => {
            let mind = minds::at(db, agent.as_deref())?;
            Answer::Callables { callables: discovery::callables(db, facts, (&mind.agent, &mind.id))? }
        }
        Query::Library(question) => {
            let mind = minds::at(db, question.agent.as_deref())?;
            Answer::Library {
                text: library::read(db, (&mind.agent, &mind.id), &question, (Visibility::Owner, now))?,
            }
        }
        Query::Standing { agent } => Answer::Standing(growth::standing(db, facts, agent.as_deref())?),
        Query::Learning { agent } => Answer::Learning(learning::describe(db, agent.as_deref(), now)?),
        Query::Skills => Answer::Skills(skills::list(db)?),
        Query::SkillFile { digest, path } => {
            Answer::SkillFile(crate::skills::file(runtime, &digest, path.as_deref())?)
        }
        Query::SkillUsage { skill, before } => {
            Answer::SkillUsage(views::usage::skills(db, skill.as_deref(), before)?)
        }
        Query::McpUsage { server, before } => {
            Answer::McpUsage(views::usage::servers(db, server.as_deref(), before)?)
        }
        Query::UsageExport { what, format, after } => {
            Answer::UsageExport(views::usage::export::page(db, what, format, after)?)
        }
        Query::Sources => {
            let sources = sources::all(db)?.into_iter().map(|source| sources::describe(db, facts, source));
            Answer::Sources { sources: sources.collect::<Result<_>>()? }
        }
        Query::FiredAlarms => {
            let alarms = sources::fired_alarms(db)?.into_iter().map(|it| sources::describe(db, facts, it));
            Answer::FiredAlarms { alarms: alarms.collect::<Result<_>>()? }
        }
        Query::Forecast { trigger } => Answer::Forecast(sources::forecast(db, trigger, now)?),
        Query::Devices => Answer::Devices { devices: features::devices::list(db)? },
        Query::Events { source, before } => Answer::Events(events::list(db, source.as_deref(), before)?),
        Query::Promises => Answer::Promises(wire::PromisesAnswer {
            episodes: episodes::list(db)?,
            concerns: concerns::list(db)?,
            questions: questions::list(db)?,
        }),
        Query::Channels => {
            let described = |channel: chats::Channel| {
                let health = runtime.chats.health(&channel.id);
                chats::describe(db, channel, health)
            };
            let channels = chats::all(db)?.into_iter().map(described).collect::<Result<_>>()?;
            let setups =
                runtime.assembly.channels.iter().map(|kind| crate::chats::setup::describe(kind)).collect();
            Answer::Channels(wire::ChannelsAnswer {
                channels,
                kinds: runtime.assembly.channel_kinds(),
                setups,
            })
        }
        Query::Effects => Answer::Effects { effects: effects::list(db)? },
        Query::Inbox { address } => Answer::Inbox(signals::inbox(db, address.as_deref())?),
        Query::Search(search) => Answer::Search(hits::search(db, &search, now)?),
        Query::Memories(filter) => Answer::Memories(memory::list(db, &filter)?),
        Query::Memory { id } => Answer::Memory(memory::describe(db, &id)?),
        Query::Materials { folder } => Answer::Materials { materials: materials::list(db, folder.as_ref())? },
        Query::Fragments { material, revision, from } => {
            Answer::Fragments(materials::fragments(db, &material.0, revision, from)?)
        }
        Query::Providers => Answer::Providers { providers: providers::list(db)? },
        Query::Tokens => Answer::Tokens { tokens: features::access::tokens::list(db)? },
        Query::People => Answer::People { people: views::agents::people(db)? },
        Query::Plans => Answer::Plans(tasks::plans(db, now)?),
        Query::Evidence { run } => Answer::Evidence(tasks::evidence(db, run)?),
        Query::CostOf { node } => Answer::CostOf(tasks::cost_of(db, node)?),
        Query::Checkpoints { run, before } => {
            Answer::Checkpoints(workspace::checkpoints::list(db, run.as_ref(), before)?)
        }
        Query::Changes { base, head } => Answer::Changes(wire::ChangesAnswer {
            files: runtime.checkpoints.changes(&base, &head)?,
            base,
            head,
        }),
        Query::Patch { base, head, path } => {
            let patch = runtime.checkpoints.patch(&base, &head, &path)?;
            Answer::Patch { patch: runtime.vault.scrubber().text(&patch).into_owned() }
        }
        Query::Preview(what) => {
            let (reversal, run) = workspace::checkpoints::reversal(db, &what)?;
            let (branch, folder) = workspace::checkpoints::place_of(db, &run)?;
            std::fs::create_dir_all(&folder).map_err(crate::home::cannot_use(folder.as_ref()))?;
            Answer::Preview(
                checkpoints::Tree::workspace(runtime.checkpoints.clone(), &branch, folder.into())
                    .preview(&reversal)?,
            )
        }
        Query::HeldInstructions => {
            let shown = |(folder, accepted, held): (String, _, kernel::Locator)| {
                Ok(wire::HeldInstructions {
                    diff: checkpoints::unified(&db.text(&accepted)?, &db.text(&held)?)?,
                    revision: held.0,
                    folder,
                })
            };
            Answer::HeldInstructions {
                held: features::provenance::instructions::held(db)?
                    .into_iter()
                    .map(shown)
                    .collect::<Result<_>>()?,
            }
        }
        Query::Commit { oid } => {
            let (run, at, previous) = workspace::checkpoints::announced(db, &oid)?;
            let (parents, b3) = (runtime.checkpoints.parents(&oid)?, lines::hash_of(db, at)?);
            Answer::Commit(wire::CommitAnswer { oid, run, at, previous, parents, b3 })
        }
        Query::Trials => Answer::Trials { trials: trials::list(db, facts)? },
        Query::Case { run } => Answer::Case(Box::new(from_run::case(db, facts, &run)?)),
        Query::Evaluations { run } => {
            Answer::Evaluations { evaluations: evaluations::list(db, run.as_ref())? }
        }
        Query::Evaluation { evaluation } => {
            Answer::Evaluation(Box::new(runtime.with_diff(db, evaluations::get(db, &evaluation)?)?))
        }
        Query::Revision { thing } => {
            Answer::Revision { revision: views::things::revision(db, facts, &thing)? }
        }
        Query::Consequences { thing } => {
            let mut consequences = views::things::consequences(db, facts, &thing)?;
            if let wire::Thing::Kept(_) = thing {
                consequences.push("Files in a workspace, attached ones too, their checkpoints, your backups and text that only says the same in other words are not changed.".into());
                let copies = runtime.home.earlier_stores().into_iter();
                consequences.extend(copies.map(|path| {
                    format!("This copy of an earlier store keeps it until you remove it: {}", path.display())
                }));
            }
            Answer::Consequences { consequences }
        }
        Query::Trial { .. }
        | Query::InTrial { .. }
        | Query::Difference { .. }
        | Query::Suites { .. }
        | Query::ReadSuite { .. }
        | Query::Estimate { .. } => kernel::fail!(NotSupported, "A trial has no trials of its own."),
        Query::Environments => return answer(runtime, db, Query::EnvironmentsOf { agent: None }),
        Query::EnvironmentsOf { agent } => {
            let (settings, agent) =
                (Settings::load(db)?, engine::state::agents::named(db, agent.as_deref())?);
            let scopes = [Scope::Home, Scope::Agent(agent.id)];
            let elsewhere = isolation::described(facts, &settings, &scopes)
                .map(|kind| isolation::elsewhere(kind, &agent.name, &settings, &scopes));
            let mut found = isolation::describe(
                facts,
                &settings,
                &scopes,
                elsewhere.iter().flatten().flatten().map(capabilities::far::probe).next(),
            );
            if let Some(Err(unset)) = elsewhere {
                (found.chosen, found.refusal) = (None, Some(unset.message));
            }
            Answer::Environments(found)
        }
    })
}

pub(super) fn is_for_lab(query: &Query) -> bool {
    matches!(
        query,
        Query::Trial { .. }
            | Query::InTrial { .. }
            | Query::Difference { .. }
            | Query::Suites { .. }
            | Query::ReadSuite { .. }
            | Query::Estimate { .. }
    )
}

fn sent(db: &Db, operation: OperationId) -> Result<PromptAnswer> {
    let (prompt, endpoint) = lines::prompt(db, &operation)?;
    if standing::is_erased(db, &operations::run_and_turn(db, &operation)?.0)? {
        kernel::fail!(NotFound, "That conversation has been erased, and its prompts with it.");
    }
    if operations::purpose(db, &operation)?.is_some_and(Purpose::is_audio) {
        kernel::fail!(
            NotSupported,
            "A transcript or a piece of speech has no prompt. Its run shows what was sent."
        );
    }
    if relay::is_a_trials(db, &operation)? {
        kernel::fail!(NotSupported, "That call was made for a trial, whose own store has the prompt.");
    }
    let body = models::encode(&endpoint, &prompt::assemble(db, &prompt, &mut prompt::Entries::default())?)?;
    Ok(PromptAnswer { operation, endpoint, body: String::from_utf8_lossy(&body.bytes).into() })
}
