//! Notifications on the owner's devices. Each device follows the ledger from a line of its own, so a push service
//! that is away holds up no other, and a host that is killed loses nothing.

mod protocol;
mod sender;

use std::sync::Arc;
use std::time::Duration;

use features::devices;
use features::devices::news::{self, Kind, News};
use kernel::Seq;
use wire::{Answer, NewDevice};

use self::protocol::{Signer, Subscription};
use self::sender::Sender;
use crate::{Result, Rule, Runtime};

/// A busy host's ledger is looked at no more often than this.
const GATHER: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// After so many lines with no news the place is saved, so that a start need not read them again.
const UNSAVED_LINES: Seq = 10_000;

/// A key that the master key no longer opens, as after a restore without that, is replaced.
pub(crate) fn public_key(runtime: &Runtime) -> Result<Rule> {
    let (vault, private) = (runtime.vault.clone(), Signer::generate()?);
    let (public, sealed) = (Signer::with(private.as_bytes())?.public(), vault.seal_unscrubbed(&private)?);
    Ok(Box::new(move |cx| match devices::signing_key(cx)? {
        Some((key, sealed)) if vault.decrypt(&sealed).is_some() => Ok(Answer::PushKey { key }),
        _ => devices::set_signing_key(cx, &public, &sealed).map(|()| Answer::PushKey { key: public.clone() }),
    }))
}

pub(crate) fn add(runtime: &Runtime, new: NewDevice) -> Result<Rule> {
    Subscription::of(&new)?;
    let sealed = runtime.vault.seal_unscrubbed(&store::sql::json(&new))?;
    let name = runtime.scrubbed(new.name)?;
    Ok(Box::new(move |cx| devices::add(cx, &new.key, &name, &sealed).map(|()| Answer::Done)))
}

pub(crate) async fn test(runtime: &Arc<Runtime>, key: String) -> Result<()> {
    let news = News { kind: Kind::Test, from: String::new(), text: String::new(), path: "/".into(), line: 0 };
    Sender::new(runtime.clone(), key).send(news).await
}

pub(crate) async fn follow(runtime: Arc<Runtime>, key: String) {
    let (mut sender, mut head) = (Sender::new(runtime.clone(), key.clone()), runtime.head());
    let (mut seen, mut pause) = (0, GATHER);
    while head.wait_for(|head| *head > seen).await.is_ok() {
        tokio::time::sleep(pause).await;
        pause = match catch_up(&runtime, &mut sender, &key, &mut seen).await {
            Ok(()) => GATHER,
            Err(_) => (pause * 2).max(sender.asked_pause).min(LONGEST_PAUSE),
        };
    }
}

/// News that is refused for good is passed over. It fails at news that is worth another attempt.
async fn catch_up(runtime: &Arc<Runtime>, sender: &mut Sender, key: &str, seen: &mut Seq) -> Result<()> {
    loop {
        let (device, after) = (key.to_owned(), *seen);
        let look = move |runtime: &Runtime, db: &store::Db| {
            let (saved, end) = (devices::get(db, &device)?.sent, db.head()?);
            Ok((saved, end, news::next(db, after.max(saved), end, runtime.now())?))
        };
        let (saved, end, news) = runtime.read(look).await?;
        let (through, has_news) = (news.as_ref().map_or(end, |news| news.line), news.is_some());
        if let Some(news) = news {
            sender.send(news).await.or_else(|failure| if failure.retry { Err(failure) } else { Ok(()) })?;
        }
        *seen = through;
        if has_news || through - saved > UNSAVED_LINES {
            let key = key.to_owned();
            runtime.write(move |cx| devices::note_sent(cx, &key, through)).await?;
        }
        if !has_news {
            return Ok(());
        }
    }
}
