//! From a command to the rule that carries it out.

use std::path::Path;

use engine::Cx;
use engine::flow::control::{self, Order, progress};
use engine::flow::{approvals, granting, presets, removal, requests};
use engine::state::conversations::choices;
use engine::state::settings::{self, file};
use engine::state::{self, agents, minds, notices, people, secrets};
use features::chats::{self, accounts};
use features::evaluations::{self, suites};
use features::events::sources::{self, firing};
use features::events::subscriptions;
use features::growth::{self, adopting, birth, changes};
use features::mcp::questions;
use features::memory::retrieval;
use features::memory::retrieval::providers::{self, preparation};
use features::memory::{self, materials};
use features::programs::{self, declared, jobs, trust};
use features::provenance::instructions;
use features::skills::outside;
use features::workspace::checkpoints;
use features::{access, backups, concerns, effects, episodes, erasure, trials, voice};
use kernel::authority::Right;
use kernel::media::{Audio, Image};
use kernel::program::Work;
use kernel::run::Who;
use kernel::{Scope, SourceId, fail};
use wire::{Answer, Command, Reversible};

use super::{Rule, mcp, skills};
use crate::home::{cannot_use, resolved};
use crate::workers::{PullModel, TestModel};
use crate::{Result, Runtime};

macro_rules! for_lab {
    () => {
        Command::CreateTrial(_)
            | Command::InTrial { .. }
            | Command::InjectEvent { .. }
            | Command::RunTrial { .. }
            | Command::Replay(_)
            | Command::SetSuite { .. }
            | Command::Evaluate { .. }
    };
}

fn rule(rule: impl Fn(&Cx) -> Result<Answer> + Send + 'static) -> Rule {
    Box::new(rule)
}

fn done(work: impl Fn(&Cx) -> Result<()> + Send + 'static) -> Rule {
    rule(move |cx| work(cx).map(|()| Answer::Done))
}

/// Does here, off the writer's thread, whatever needs the file system, the compiler or the vault.
pub(super) fn prepare(runtime: &Runtime, command: Command) -> Result<Rule> {
    let (scrubber, requested) = (runtime.vault.scrubber(), runtime.now());
    let clean = |text: String| scrubber.text(&text).into_owned();
    Ok(match command {
        Command::Say { text, images, conversation, agent } => {
            let images = images.iter().flatten().map(|image| Image::from_base64(image));
            let (text, images) = (clean(text), images.collect::<Result<Vec<_>>>()?);
            rule(move |cx| requests::say(cx, agent.as_deref(), conversation.as_ref(), &text, &images))
        }
        Command::SetConversation { conversation, agent, workspace, model } => {
            let workspace = workspace.map(|path| folder(runtime, &path, false)).transpose()?;
            rule(move |cx| {
                let which = (conversation.as_ref(), agent.as_deref());
                choices::choose(cx, which, workspace.as_deref(), model.as_deref())
            })
        }
        Command::LabelConversation { conversation, title, pinned } => {
            let title = title.map(clean);
            done(move |cx| features::threads::label(cx, &conversation, title.as_deref(), pinned))
        }
        Command::Resend { run, text } => {
            let text = text.map(clean);
            rule(move |cx| features::threads::resend(cx, &run, text.as_deref()))
        }
        Command::ReadNow { run } => done(move |cx| control::read_now(cx, &run, requested)),
        Command::Transcribe { audio, agent } => {
            let audio = Audio::from_base64(&audio)?;
            rule(move |cx| voice::transcribe(cx, agent.as_deref(), &audio, None))
        }
        Command::Speak { text, agent } => {
            let text = clean(text);
            rule(move |cx| voice::speak(cx, agent.as_deref(), &text, None))
        }
        Command::Played { operation, ms, whole } => done(move |cx| voice::played(cx, &operation, ms, whole)),
        Command::Compact { conversation } => rule(move |cx| requests::compact(cx, &conversation)),
        Command::Control { target, action, reason } => {
            let reason = reason.map(clean);
            rule(move |cx| {
                let order = Order::new(&target, action, Who::Person, reason.as_deref(), requested);
                progress::describe(cx, &control::apply(cx, &order)?).map(Answer::Control)
            })
        }
        Command::StopEverything => rule(move |cx| {
            progress::describe(cx, &control::stop_everything(cx, requested)?).map(Answer::Control)
        }),
        Command::Lift { control } => done(move |cx| control::lift(cx, &control, Who::Person)),
        Command::Decide { operation, decision } => {
            done(move |cx| approvals::decide(cx, &operation, decision))
        }
        Command::DismissNotice { notice } => done(move |cx| notices::dismiss(cx, notice)),

        Command::CreateAgent { name, instructions, public_instructions, workspace, description } => {
            done(super::agents::create(
                runtime,
                name,
                [instructions, public_instructions, description].map(|text| text.map(clean)),
                workspace,
            )?)
        }
        Command::Undertake { agent, kind, review } => {
            rule(move |cx| growth::undertake(cx, agent.as_deref(), kind, review == Some(true)))
        }
        Command::ForgoBirth { agent } => done(move |cx| birth::forgo(cx, agents::named(cx, Some(&agent))?)),
        Command::UndoChange { change } => rule(move |cx| changes::undo(cx, change)),
        Command::SetAgent { agent, name, instructions, public_instructions, workspace } => {
            done(super::agents::change(
                runtime,
                agent,
                name,
                [instructions, public_instructions].map(|text| text.map(clean)),
                workspace,
            )?)
        }
        Command::RemoveAgent { agent } => {
            done(move |cx| removal::remove_mind(cx, &minds::at(cx, Some(&agent))?))
        }
        Command::RestoreCheckpoint { oid, from } => {
            rule(move |cx| checkpoints::reverse(cx, &Reversible::Restore(oid.clone()), from.as_ref()))
        }
        Command::UndoCheckpoint { oid } => {
            rule(move |cx| checkpoints::reverse(cx, &Reversible::Change(oid.clone()), None))
        }
        Command::UndoRun { run } => {
            rule(move |cx| checkpoints::reverse(cx, &Reversible::Run(run.clone()), None))
        }
        Command::Accept { path, revision } => {
            let (named, now) =
                (Path::new(&path), crate::workers::doubted::file_time(std::time::SystemTime::now()));
            // A file of instructions may be a link, or have been removed.
            let path = match named.parent().zip(named.file_name()).filter(|_| instructions::is_file(named)) {
                Some((folder, name)) => resolved(folder)?.join(name),
                None => named.canonicalize().map_err(cannot_use(named))?,
            };
            done(move |cx| {
                features::provenance::accept(cx, &path.to_string_lossy(), revision.as_deref(), now)
            })
        }
        Command::BuildProgram(new) => {
            let new = wire::NewBuild { source: runtime.scrubbed(new.source.clone().checked()?)?, ..new };
            rule(move |cx| jobs::request_build(cx, &new))
        }
        Command::AdoptProgram { agent, artifact } => {
            rule(move |cx| jobs::request_switch(cx, agent.as_deref(), "adopt", Some(&artifact), None))
        }
        Command::RollbackProgram { agent, name } => {
            rule(move |cx| jobs::request_switch(cx, agent.as_deref(), "rollback", None, name.as_deref()))
        }
        Command::RemoveProgram { agent, name } => {
            rule(move |cx| jobs::request_switch(cx, agent.as_deref(), "remove", None, Some(&name)))
        }
        Command::CallFunction { agent, name, args, revision } => {
            let args = runtime.scrubbed(args)?;
            rule(move |cx| jobs::request_call(cx, agent.as_deref(), &name, &args, revision.as_ref()))
        }
        Command::TrustArtifact { agent, artifact, need, trusted, policy } => done(move |cx| {
            let agent = programs::agent_at(cx, agent.as_deref())?.id;
            trust::set(cx, &agent, &artifact, &need, (trusted, policy == Some(true)))
        }),
        Command::SetState { agent, key, owner, value, version } => {
            let value = runtime.scrubbed(value.unwrap_or_default())?;
            done(move |cx| {
                let agent = programs::agent_at(cx, agent.as_deref())?;
                declared::edit(cx, &agent, (&key, owner.as_deref()), &value, version)
            })
        }

        Command::RemoveModel { name } => done(move |cx| state::models::remove(cx, &name)),
        Command::TestModel { name } => rule(move |cx| TestModel::request(cx, name.as_deref())),
        Command::PullModel { model } => {
            let task = format!("Pull {}", model.as_deref().unwrap_or("a local model"));
            let work =
                Work::Tool { name: PullModel::NAME.into(), args: serde_json::json!({ "model": model }) };
            rule(move |cx| requests::direct(cx, &task, &work))
        }
        Command::SetPrice { name, price } => {
            done(move |cx| state::models::set_price(cx, &name, price.clone()))
        }
        Command::ImportPrices { json } => {
            let listings = ::models::prices::from_litellm(&json)?;
            rule(move |cx| {
                state::models::import_prices(cx, &listings)
                    .map(|()| Answer::Imported { count: listings.len() as u32 })
            })
        }

        Command::SetSetting { key, value, scope } => {
            if key.trim().eq_ignore_ascii_case(backups::BACKUP_FOLDER.0.key) {
                runtime.check_backup_folder(value.as_ref())?;
            }
            done(move |cx| settings::set(cx, scope.as_ref().unwrap_or(&Scope::Home), &key, value.clone()))
        }
        Command::ImportSettings { toml } => {
            let values = file::parse(&toml)?;
            runtime.check_backup_folder(file::value_of(&values, backups::BACKUP_FOLDER.0.key))?;
            rule(move |cx| file::import(cx, &values).map(|count| Answer::Imported { count }))
        }

        Command::Grant { mut terms, purpose } => {
            if matches!(terms.right, Right::FolderRead | Right::FolderWrite) {
                terms.object = folder(runtime, &terms.object, false)?;
            }
            let purpose = purpose.map(clean);
            rule(move |cx| {
                granting::give(cx, terms.clone(), purpose.as_deref()).map(|grant| Answer::Granted { grant })
            })
        }
        Command::RevokeGrant { grant } => done(move |cx| granting::revoke(cx, &grant)),
        Command::ApplyPreset { preset } => done(move |cx| presets::apply(cx, preset)),

        Command::SetSecret { name, value } => {
            let sealed = runtime.seal_secret(&name, &value)?;
            done(move |cx| secrets::set(cx, &name, &sealed))
        }
        Command::RevokeSecret { name } => done(move |cx| granting::revoke_secret(cx, &name)),
        Command::SecretLink { name } => {
            rule(move |cx| access::secret_link(cx, &name).map(|(url, until)| Answer::Link { url, until }))
        }
        Command::SignInLink => rule(access::sign_in_link),
        Command::CreateToken { name, scope, person, agent } => {
            rule(move |cx| access::tokens::create(cx, &name, scope, person.as_deref(), agent.as_deref()))
        }
        Command::RevokeToken { name } => done(move |cx| access::tokens::revoke(cx, &name)),

        Command::AddSource { trigger, task, conversation, agent, paused, call } => {
            let (trigger, task) = (runtime.scrubbed(trigger)?, clean(task));
            rule(move |cx| {
                let id =
                    sources::add(cx, Who::Person, &trigger, &task, conversation.as_ref(), agent.as_deref())?;
                call.iter().try_for_each(|name| programs::route_to_call(cx, &id, name))?;
                if paused == Some(true) {
                    sources::pause(cx, Who::Person, &id, Some("It has not been turned on yet."))?;
                }
                source(cx, &id)
            })
        }
        Command::ChangeSource { source: id, trigger, task, paused } => {
            let (trigger, task) =
                (trigger.map(|trigger| runtime.scrubbed(trigger)).transpose()?, task.map(clean));
            rule(move |cx| {
                if trigger.is_some() || task.is_some() {
                    sources::change(cx, Who::Person, &id, trigger.as_ref(), task.as_deref())?;
                }
                paused.map_or(Ok(()), |paused| {
                    sources::pause(cx, Who::Person, &id, paused.then_some("The owner paused it."))
                })?;
                source(cx, &id)
            })
        }
        Command::FireSource { source } => done(move |cx| firing::fire_now(cx, &source)),
        Command::RemoveSource { source } => done(move |cx| sources::remove(cx, Who::Person, &source)),
        Command::Subscribe { source: id, conversation, kind, matching } => rule(move |cx| {
            subscriptions::add(
                cx,
                Who::Person,
                &id,
                conversation.as_ref(),
                kind.as_deref(),
                matching.as_deref(),
            )?;
            source(cx, &id)
        }),
        Command::Unsubscribe { subscription } => {
            done(move |cx| subscriptions::remove(cx, Who::Person, &subscription))
        }
        Command::WithdrawEpisode { episode, reason } => {
            let reason = reason.map(clean);
            done(move |cx| episodes::withdraw(cx, Who::Person, &episode, reason.as_deref()))
        }
        Command::DropConcern { concern } => done(move |cx| concerns::remove(cx, Who::Person, None, &concern)),

        Command::PushKey => crate::push::public_key(runtime)?,
        Command::AddDevice(new) => crate::push::add(runtime, new)?,
        Command::RemoveDevice { key } => done(move |cx| features::devices::remove(cx, Who::Person, &key)),

        Command::SetServer(new) => mcp::set(runtime, new)?,
        Command::ImportServers { json, agent } => mcp::import(runtime, &json, agent)?,
        Command::AddBrowser { executable, agent } => mcp::add_browser(runtime, executable.as_deref(), agent)?,
        Command::CheckServer { label } => rule(move |cx| mcp::check(cx, &label)),
        Command::RemoveServer { label } => done(move |cx| features::mcp::remove(cx, &label)),
        Command::AnswerServer { question, reply } => done(move |cx| questions::answer(cx, question, &reply)),

        Command::InstallSkill { source, agent } => skills::install(runtime, &source, agent)?,
        Command::RemoveSkill { name, agent } => {
            done(move |cx| features::skills::remove(cx, &name, agent.as_deref()))
        }
        Command::AuditSkill { name } => skills::audit(runtime, name.as_deref())?,
        Command::AddShelf { path } => skills::add_shelf(runtime, &path)?,
        Command::RemoveShelf { path } => {
            let path = resolved(Path::new(&path))?;
            done(move |cx| outside::remove(cx, &path.to_string_lossy()))
        }
        // The scan has been recorded by now.
        Command::ScanShelves => done(|_| Ok(())),

        Command::SetChannel(new) => {
            let checked = crate::chats::setup::check(runtime, new)?;
            done(move |cx| chats::set(cx, &checked))
        }
        Command::RouteChannel { name, agent } => done(move |cx| {
            chats::route(cx, &chats::get(cx, &name)?, Some(&agents::named(cx, Some(&agent))?.id))
        }),
        Command::RemoveChannel { name } => done(move |cx| chats::remove(cx, &name)),
        Command::PauseChannel { name, paused } => done(move |cx| chats::pause(cx, &name, paused)),
        Command::AllowAccount { name, account, person } => {
            let channel = runtime.readers.with(|db| chats::listening(db, &name))?;
            let kind = runtime.assembly.channel(&channel.kind)?;
            let Some(account) = (kind.account)(account.trim()) else {
                fail!(
                    Invalid => kernel::Remedy::PairAccount { channel: Some(name) },
                    "That is not the id of an account on {}. Pairing with a code needs none.",
                    kind.title
                )
            };
            done(move |cx| {
                let person = person.as_deref().map(|name| people::ensure(cx, name)).transpose()?;
                accounts::allow(cx, &name, &account, person.as_ref())
            })
        }
        Command::PairChannel { name, person } => {
            let channel = runtime.readers.with(|db| chats::listening(db, &name))?;
            rule(move |cx| {
                let person = person.as_deref().map(|name| people::ensure(cx, name)).transpose()?;
                let (code, until) = access::pairing_code(cx, Some(&channel.id), person.as_ref())?;
                Ok(Answer::Pairing { message: format!("{}start {code}", channel.manner.prefix), code, until })
            })
        }
        Command::Unpair { name, account } => done(move |cx| accounts::unpair(cx, &name, &account)),
        Command::SettleEffect { operation, applied } => {
            done(move |cx| effects::settle(cx, Who::Person, &operation, applied))
        }
        Command::LookUpEffect { operation } => done(move |cx| effects::look_up(cx, &operation)),

        Command::Remember { agent, mut memories, forgotten } => {
            memories.iter_mut().for_each(|memory| scrubber.in_place(&mut memory.text));
            let import =
                if forgotten == Some(true) { memory::import } else { memory::forgotten::import_the_rest };
            rule(move |cx| import(cx, agent.as_deref(), &memories))
        }
        Command::ReviseMemory { id, text, until, audience, profile } => {
            let text = text.map(clean);
            done(move |cx| {
                let audience = audience.as_deref().map(|name| people::audience(cx, name)).transpose()?;
                memory::revise(
                    cx,
                    None,
                    &id,
                    &memory::Change { text: text.as_deref(), until, audience, evidence: &[], profile },
                )
                .map(drop)
            })
        }
        Command::Recall(mut search) => {
            scrubber.in_place(&mut search.text);
            rule(move |cx| retrieval::jobs::search(cx, &search))
        }
        // The answer is filled in once the erasure has ended.
        Command::Forget { id } => rule(move |cx| {
            erasure::forget(cx, None, &id).map(|()| {
                Answer::Forgotten(wire::Forgotten { texts: 0, runs: Vec::new(), review: Vec::new() })
            })
        }),
        Command::AddMaterial(new) => super::memory::add_material(new)?,
        Command::ReadMaterial { material } => rule(move |cx| materials::read(cx, &material)),
        Command::AddProvider(new) => super::memory::add_provider(runtime, new)?,
        Command::RemoveProvider { name } => done(move |cx| providers::remove(cx, &name)),
        Command::PrepareProvider { name } => rule(move |cx| preparation::prepare(cx, &name)),
        Command::KeepTrial { trial, kept } => done(move |cx| trials::keep(cx, &trial, kept)),
        Command::DeleteTrial { trial } => done(move |cx| trials::delete(cx, &trial)),
        Command::RemoveSuite { agent, name } => {
            done(move |cx| suites::remove(cx, &agents::named(cx, agent.as_deref())?.id, &name))
        }
        Command::AddCase { run, suite, name } => rule(move |cx| {
            suites::add_run(cx, &suite, &run, name.as_deref()).map(|case| Answer::Case(Box::new(case)))
        }),
        Command::AdoptChange { evaluation } => {
            let (agent, change) = runtime.readers.with(|db| evaluations::change_of(db, &evaluation))?;
            if let wire::Change::Program(_) = change {
                return Ok(rule(move |cx| jobs::request_adoption_of(cx, &agent, &evaluation)));
            }
            let staged = runtime.stage(&agent, change)?;
            done(move |cx| adopting::apply(cx, &evaluation, &staged))
        }
        for_lab!() => fail!(NotSupported, "A trial has no trials of its own."),
        Command::BackUp { .. }
        | Command::SetModel(_)
        | Command::BeginLogin(_)
        | Command::FinishLogin { .. }
        | Command::TestDevice { .. }
        | Command::ListServedModels(_)
        | Command::IfUnchanged { .. } => {
            return Err(crate::bug("that command is prepared elsewhere"));
        }
        Command::ReleaseHeld { run } => done(move |cx| backups::release(cx, run.as_ref())),
        Command::DropHeld { run } => done(move |cx| backups::abandon(cx, run.as_ref())),
        Command::Reindex => done(|cx| views::index::rebuild(cx).and_then(|()| retrieval::rebuild(cx))),
    })
}

pub(super) fn is_for_lab(command: &Command) -> bool {
    matches!(command, for_lab!())
}

fn source(cx: &Cx, id: &SourceId) -> Result<Answer> {
    sources::describe(cx, cx.facts, sources::get(cx, id)?).map(Answer::Source)
}

/// A folder on the host's machine, with its links resolved, so that the rules can compare paths.
pub(super) fn folder(runtime: &Runtime, path: &str, create: bool) -> Result<String> {
    if !Path::new(path).is_absolute() {
        fail!(Invalid, "{path:?} is not an absolute path. Give the whole path, from /.");
    }
    let path = resolved(Path::new(path))?;
    if create && !path.starts_with(&runtime.home.path) {
        std::fs::create_dir_all(&path).map_err(cannot_use(&path))?;
    } else if !create && !path.is_dir() {
        fail!(NotFound, "{} is not a folder.", path.display());
    }
    Ok(path.to_string_lossy().into())
}
