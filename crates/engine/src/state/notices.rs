//! What the host tells the owner. No model takes part.

use store::prelude::*;

use super::hooks::Telling;
use super::runs::Run;
use crate::{Cx, Hook};

/// The owner is told of each `topic` once.
pub fn tell(cx: &Cx, topic: &str, run: Option<&Run>, text: &str) -> Result<()> {
    advise(cx, topic, run, text, None)
}

/// Tells the owner, with what they can do about it.
pub fn advise(cx: &Cx, topic: &str, run: Option<&Run>, text: &str, remedy: Option<&Remedy>) -> Result<()> {
    if cx.exists("SELECT 1 FROM notices WHERE topic = ?1", (topic,))? {
        return Ok(());
    }
    // The notice is kept, even if it cannot be passed on.
    let _ =
        cx.atomically(|| cx.fire(Telling, |handle| handle(cx, &kernel::remedy::in_words(text, remedy))))?;
    let (owner, place) = match run {
        Some(run) => (run.conversation.to_string(), run.place(Who::Host)),
        None => (Scope::Home.to_string(), Place::home(Who::Host)),
    };
    let (text, remedy) = (cx.put(&owner, text)?, cx.put_remedy(&owner, remedy)?);
    let id = cx.append(place, &Record::OwnerTold { text: text.clone(), remedy })?;
    cx.run(
        "INSERT INTO notices VALUES (?1, ?2, ?3, ?4, ?5, false)",
        (id, topic, cx.now, run.map(|run| &run.id), text),
    )
    .map(drop)
}

pub fn dismiss(cx: &Cx, id: i64) -> Result<()> {
    if cx.run("UPDATE notices SET dismissed = true WHERE id = ?1", (id,))? == 0 {
        kernel::fail!(NotFound => Remedy::See(Things::Notices), "There is no notice {id}.");
    }
    cx.append(Place::home(Who::Person), &Record::NoticeDismissed { notice: id }).map(drop)
}

/// What the owner was told of `topic` no longer holds.
pub fn withdraw(cx: &Cx, topic: &str) -> Result<()> {
    for notice in cx.column(
        "UPDATE notices SET dismissed = true WHERE topic = ?1 AND NOT dismissed RETURNING id",
        (topic,),
    )? {
        cx.append(Place::home(Who::Host), &Record::NoticeDismissed { notice })?;
    }
    Ok(())
}

/// Withdraws each topic that begins so.
pub fn withdraw_under(cx: &Cx, start: &str) -> Result<()> {
    let open =
        "SELECT topic FROM notices WHERE NOT dismissed AND substr(topic, 1, length(?1)) = ?1 ORDER BY id";
    cx.column::<String>(open, (start,))?.iter().try_for_each(|topic| withdraw(cx, topic))
}

/// Withdraws each topic that has this word, such as those about a limit that has been changed.
pub(crate) fn withdraw_naming(cx: &Cx, word: &str) -> Result<()> {
    let open: Vec<String> = cx.column("SELECT topic FROM notices WHERE NOT dismissed ORDER BY id", ())?;
    open.iter()
        .filter(|topic| topic.split(' ').any(|it| it == word))
        .try_for_each(|topic| withdraw(cx, topic))
}

pub fn open(db: &Db) -> Result<Vec<wire::Notice>> {
    open_under(db, "")
}

/// Those whose topics begin so.
pub fn open_under(db: &Db, start: &str) -> Result<Vec<wire::Notice>> {
    db.all::<(i64, Millis, Option<RunId>, Locator)>(
        "SELECT id, t, run, text FROM notices WHERE NOT dismissed AND substr(topic, 1, length(?1)) = ?1 ORDER BY id DESC LIMIT 50",
        (start,),
    )?
    .into_iter()
    .map(|(id, t, run, text)| Ok(wire::Notice { id, t, run, text: db.text(&text)?, remedy: remedy_of(db, id)? }))
    .collect()
}

fn remedy_of(db: &Db, notice: Seq) -> Result<Option<Remedy>> {
    match db.line(notice)?.map(|line| line.record()) {
        Some(Ok(Record::OwnerTold { remedy, .. })) => wire::reading::remedy_in(remedy, |it| db.text(it)),
        _ => Ok(None),
    }
}

/// Tells each handler what has happened. One that fails undoes only its own work, and the owner is told of it.
pub(crate) fn announce<H: Hook>(
    cx: &Cx,
    run: &Run,
    hook: H,
    call: impl Fn(&H::Entry) -> Result<()>,
) -> Result<()> {
    cx.fire(hook, |handler| {
        let Err(failure) = cx.atomically(|| call(handler))? else { return Ok(()) };
        advise(
            cx,
            &format!("upkeep {}", run.id),
            Some(run),
            &format!("Some upkeep after {} was left undone. {failure}", run.id),
            failure.remedy(),
        )
    })
}
