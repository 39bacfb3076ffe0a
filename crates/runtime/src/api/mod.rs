//! The wire's commands and queries, and the few entrances that a browser needs before it is signed in.

mod agents;
mod chat_apps;
mod commands;
mod entrances;
mod files;
mod mcp;
mod memory;
mod models;
mod queries;
mod skills;

use crate::queue::Rule;
use std::sync::Arc;

pub use chat_apps::{Chat, ChatMessage, ChatRole, ChatTrail};
use engine::Cx;
use engine::state::{receipts, secrets, settings};
use features::access::{self, SERVER_PUBLIC_ORIGIN};
pub use files::Whose;
use kernel::Scope;
use kernel::control::ControlAction;
use kernel::text::entered;
use kernel::{Code, Locator, fail};
use wire::{Answer, Command, Query};

use crate::backup::Contents;
use crate::logins::signing;
use crate::queue::Priority;
use crate::scrub::MIN_SECRET_BYTES;
use crate::{Result, Runtime, blocking};

const MAX_SECRET_BYTES: usize = 16 << 10;

impl Runtime {
    pub async fn query(self: &Arc<Self>, query: Query) -> Answer {
        let answer = match self.assembly.lab.as_ref().filter(|_| queries::is_for_lab(&query)) {
            Some(lab) => lab.query(self, query).await,
            None => self.read(|runtime, db| queries::answer(runtime, db, query)).await,
        };
        match answer {
            Ok(answer) => answer,
            Err(failure) if failure.code == Code::Storage => {
                Answer::Unavailable { reason: failure.message, remedy: failure.remedy.map(|it| *it) }
            }
            Err(failure) => Answer::Error(failure),
        }
    }

    pub async fn command(self: &Arc<Self>, key: Option<String>, command: Command) -> Answer {
        drop(self.starting.read().await);
        self.carry_out(key, command).await.unwrap_or_else(|mut failure| {
            self.vault.scrubber().in_place(&mut failure.message);
            Answer::Error(failure)
        })
    }

    async fn carry_out(self: &Arc<Self>, key: Option<String>, command: Command) -> Result<Answer> {
        let keyed = key.map(|key| (key, self.vault.digest(&store::sql::json(&command))));
        let (mut command, mut conditions) = (command, Vec::new());
        while let Command::IfUnchanged { thing, revision, command: inner } = command {
            conditions.push((thing, revision));
            command = *inner;
        }
        let (removes, forgets) =
            (matches!(command, Command::DeleteTrial { .. }), matches!(command, Command::Forget { .. }));
        let stores_secret = matches!(
            command,
            Command::SetSecret { .. }
                | Command::SetModel(_)
                | Command::SetChannel(_)
                | Command::SetServer(_)
                | Command::ImportServers { .. }
                | Command::AddProvider(_)
                | Command::FinishLogin { .. }
        );
        match command {
            Command::Say { .. } | Command::Resend { .. } => crate::skills::try_scan(self).await,
            Command::ScanShelves | Command::AuditSkill { .. } => crate::skills::scan(self).await?,
            Command::ListServedModels(server) => {
                return models::served(self, &server).await.map(|models| Answer::ServedModels { models });
            }
            Command::AddMaterial(ref new) => memory::check_upload(new).await?,
            Command::TestDevice { key } => return crate::push::test(self, key).await.map(|()| Answer::Done),
            Command::BeginLogin(new) => return signing::begin(self, new).await,
            Command::BackUp { path, with_key } => {
                let contents = if with_key == Some(true) { Contents::WithKey } else { Contents::WithoutKey };
                let made = match path {
                    Some(path) => self.back_up(kernel::run::Who::Person, path.into(), contents).await,
                    None => self.back_up_in_the_usual_place(contents).await,
                };
                return made.map(Answer::BackedUp);
            }
            _ => {}
        }
        let stops = match &command {
            Command::Control { target: Scope::Run(run), action: ControlAction::Abort, reason: None } => {
                Some(Some(run.clone()))
            }
            Command::StopEverything => Some(None),
            _ => None,
        };
        // With a key or a condition it may turn out to change nothing.
        let stops = stops.filter(|_| keyed.is_none() && conditions.is_empty());
        let (priority, rule) = match command {
            _ if let Some(lab) = self.assembly.lab.as_ref().filter(|_| commands::is_for_lab(&command)) => {
                let key = keyed.as_ref().map(|(key, _)| key.clone());
                (Priority::Ordinary, lab.prepare(self, key, command).await?)
            }
            Command::SetModel(model) => (Priority::Ordinary, models::prepare(self, model).await?),
            Command::FinishLogin { to, address } => {
                (Priority::Ordinary, signing::finish(self, &to, &address).await?)
            }
            Command::Control { .. } | Command::StopEverything | Command::ReadNow { .. } => {
                (Priority::Control, commands::prepare(self, command)?)
            }
            _ => {
                let runtime = self.clone();
                (Priority::Ordinary, blocking(move || commands::prepare(&runtime, command)).await?)
            }
        };
        let key = keyed.as_ref().map(|(key, _)| key.clone());
        let rule = move |cx: &Cx| {
            conditions
                .iter()
                .try_for_each(|(thing, revision)| is_unchanged(cx, thing, revision))
                .and_then(|()| rule(cx))
        };
        let once = move |cx: &Cx| match &keyed {
            Some((key, digest)) => receipts::once(cx, key, digest, || rule(cx)),
            None => rule(cx),
        };
        let turn = if forgets { Some(self.erasing.turn().await) } else { None };
        let (erasures, answer) = (self.erasing.count(), self.writer.submit(priority, once));
        stops.iter().for_each(|run| self.workers.stop_ahead(run.as_ref()));
        let mut answer = answer.await?;
        if let Some(turn) = turn {
            answer = self.erase(&turn, None).await?.map_or(answer, Answer::Forgotten);
            let kept = answer.clone();
            self.write(move |cx| key.iter().try_for_each(|key| receipts::amend(cx, key, &kept))).await?;
        } else if stores_secret && erasures != self.erasing.count() {
            self.finish_erasures().await?;
        }
        if removes {
            self.sweep_trials().await;
        }
        Ok(answer)
    }

    /// Trades the code of a sign-in link for that of a session, with the seconds that it lasts.
    pub async fn sign_in(&self, code: String) -> Result<(String, i64)> {
        Ok((self.write(move |cx| access::sign_in(cx, &code)).await?, access::SESSION_MS / 1000))
    }

    pub async fn is_session(self: &Arc<Self>, code: String) -> Result<bool> {
        self.read(move |runtime, db| access::is_session(db, &code, runtime.now())).await
    }

    pub async fn enter_secret(self: &Arc<Self>, name: String, code: String, value: &str) -> Result<()> {
        // The link is checked before the value is looked at, or anyone could have any word scrubbed.
        let (named, given) = (name.clone(), code.clone());
        self.read(move |runtime, db| access::check_secret_link(db, &named, &given, runtime.now())).await?;
        let sealed = self.seal_secret(&name, value)?;
        self.write(move |cx| access::enter_secret(cx, &name, &code, &sealed)).await?;
        self.finish_erasures().await
    }

    pub async fn asset(self: &Arc<Self>, locator: Locator) -> Result<String> {
        self.read(move |_, db| views::lines::whole_content(db, &locator)).await
    }

    /// The address that browsers use behind a reverse proxy.
    pub fn public_origin(&self) -> Result<Option<String>> {
        self.readers
            .with(|db| Ok(settings::Settings::load(db)?.get(&SERVER_PUBLIC_ORIGIN, &[kernel::Scope::Home])))
    }

    pub(crate) fn seal_secret(&self, name: &str, value: &str) -> Result<Vec<u8>> {
        let value = entered(value);
        if !(MIN_SECRET_BYTES..=MAX_SECRET_BYTES).contains(&value.len()) || value.contains('\0') {
            fail!(
                Invalid,
                "A secret is text of {MIN_SECRET_BYTES} bytes to 16 KiB. A shorter one could not be told from ordinary words."
            );
        }
        self.vault.seal(secrets::checked_name(name)?, value)
    }
}

fn is_unchanged(cx: &Cx, thing: &wire::Thing, revision: &Option<String>) -> Result<()> {
    match (revision, views::things::revision(cx, cx.facts, thing)?) {
        (then, now) if *then == now => Ok(()),
        (None, _) => fail!(
            Conflict,
            "That name is in use, so nothing was changed. Choose another, or change the one that is there."
        ),
        (_, None) => fail!(Conflict, "That has been removed since you opened it, so nothing was changed."),
        _ => fail!(
            Conflict,
            "That has been changed since you opened it, so nothing was saved. Open it again to see how it is now."
        ),
    }
}
