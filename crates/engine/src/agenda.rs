//! What is due, and doing it. Each item runs under a savepoint of its own. One that fails is parked, reported to
//! the owner and tried again later, and all else goes on.

use store::live::Live;
use store::prelude::*;

use crate::Cx;
use crate::state::notices;

/// Of one kind in one transaction, so that a stop never waits long for the next.
const AT_ONCE: usize = 32;
const FIRST_WAIT_MS: Millis = 1000;
const LONGEST_WAIT_MS: Millis = kernel::HOUR;
/// Stands for the list of a kind's items, when it is that which fails.
const ALL: &str = "(any)";

/// When it is due, and what its kind knows it by.
pub type Item = (Millis, String);

#[derive(Clone, Copy)]
pub struct ItemKind {
    /// It names the kind, and comes between "Abide could not" and an item's name.
    pub what: &'static str,
    /// The items, in the order in which they are to be done. Only so many need be given, if the soonest come first.
    pub due: fn(&Cx, usize) -> Result<Vec<Item>>,
    /// An item that has to wait for something else changes nothing.
    pub perform: fn(&Cx, &str) -> Result<()>,
}

crate::hooks! {
    /// Where several kinds are due, they are done in the order of their registration.
    pub Agenda: ItemKind;
}

table! {
    struct Parked in "parked" {
        duty: String,
        item: String,
        /// The last line before it first failed.
        since: Seq,
        failures: u32,
        retry_at: Millis,
    }
}

impl Live for Parked {
    const KEY: usize = 2;
    const GROUPS: &[&[&str]] = &[&["duty"]];
}

impl Parked {
    fn topic(&self) -> String {
        format!("parked {} {} {}", self.since, self.duty, self.item)
    }

    /// A clock that has gone back does not lengthen the wait.
    fn due(&self, now: Millis) -> Millis {
        if self.retry_at > now + LONGEST_WAIT_MS { now } else { self.retry_at }
    }
}

/// For a kind whose items lie in a table. `sql` gives each one's time and name, and is run again only after a change there.
pub fn listed(db: &Db, sql: &'static str, most: usize) -> Result<Vec<Item>> {
    db.kept((sql.as_ptr(), most), || db.all(&format!("{sql} LIMIT ?1"), (most as u64,)))
}

/// For a kind that has items only once they have failed.
pub fn parked(db: &Db, what: &str) -> Result<Vec<Item>> {
    db.pick(&["duty"], (what,), usize::MAX, |it: &Parked| Some((0, it.item.clone())))
}

/// Whether the items of some kind cannot even be listed, so that none of them is done.
pub fn is_stuck(db: &Db) -> Result<bool> {
    Ok(!db.pick(&[], (), 1, |it: &Parked| (it.item == ALL).then_some(()))?.is_empty())
}

pub fn count_parked(db: &Db) -> Result<usize> {
    db.count::<Parked>(&[], ())
}

/// Does what is due. Returns the time at which more will be, with no command between.
pub fn work(cx: &Cx) -> Result<Option<Millis>> {
    let mut kinds: Vec<_> = cx.facts.registry.all(Agenda).iter().map(|kind| (kind, AT_ONCE, None)).collect();
    // Once every kind in turn has changed nothing, none is left with anything to do.
    let mut quiet = 0;
    for at in (0..kinds.len()).cycle() {
        let (kind, left, next) = &mut kinds[at];
        quiet += 1;
        loop {
            let before = cx.tick();
            *next = do_first(cx, kind, *left > 0)?;
            if cx.tick() == before {
                break;
            }
            (*left, quiet) = (left.saturating_sub(1), 1);
        }
        if quiet == kinds.len() {
            break;
        }
    }
    Ok(kinds.iter().filter_map(|(.., next)| *next).min())
}

/// Does the first item that changes anything, if it `may`. Otherwise returns when one is due.
fn do_first(cx: &Cx, kind: &ItemKind, may: bool) -> Result<Option<Millis>> {
    let (parked, before): (Vec<Parked>, _) = (cx.live(&["duty"], (kind.what,))?, cx.tick());
    let not_before = |name: &str| parked.iter().find(|it| it.item == name).map_or(0, |it| it.due(cx.now));
    if not_before(ALL) > cx.now {
        return Ok(Some(not_before(ALL)));
    }
    let items = match (kind.due)(cx, parked.len() + 1) {
        Ok(items) => items,
        Err(failure) if store::is_fatal(&failure) => return Err(failure),
        Err(failure) => return park(cx, kind.what, ALL, &failure).map(|()| None),
    };
    if let Some(gone) =
        parked.iter().find(|it| items.iter().all(|(_, name)| *name != it.item) && it.due(cx.now) <= cx.now)
    {
        return release(cx, gone).map(|()| None);
    }
    let mut next = parked.iter().map(|it| it.due(cx.now)).filter(|at| *at > cx.now).min();
    for (at, name) in &items {
        let at = not_before(name).max(*at);
        if at > cx.now || !may {
            next = Some(next.unwrap_or(at).min(at).max(cx.now));
            continue;
        }
        match cx.atomically(|| (kind.perform)(cx, name))? {
            Ok(()) => parked.iter().filter(|it| it.item == *name).try_for_each(|it| release(cx, it))?,
            Err(failure) => park(cx, kind.what, name, &failure)?,
        }
        if cx.tick() != before {
            break;
        }
    }
    Ok(next)
}

/// The wait doubles with each failure.
pub fn park(cx: &Cx, what: &str, item: &str, failure: &Failure) -> Result<()> {
    let (since, failures) =
        cx.row::<Parked>((what, item))?.map_or((cx.head()?, 0), |it| (it.since, it.failures));
    let retry_at = cx.now + (FIRST_WAIT_MS << failures.min(20)).min(LONGEST_WAIT_MS);
    let parked = Parked { duty: what.into(), item: item.into(), since, failures: failures + 1, retry_at };
    let text = format!(
        "Abide could not {what} {item}. {failure} All else goes on, and this is tried again by itself."
    );
    // It is parked even if nobody can be told.
    let _ = cx.atomically(|| notices::advise(cx, &parked.topic(), None, &text, failure.remedy()))?;
    cx.save(parked)
}

fn release(cx: &Cx, parked: &Parked) -> Result<()> {
    cx.remove::<Parked>((&parked.duty, &parked.item))?;
    notices::withdraw(cx, &parked.topic())
}

/// Does all that is due of one kind, where the agenda is not worked on.
pub fn finish(cx: &Cx, kind: &ItemKind) -> Result<()> {
    loop {
        let before = cx.tick();
        do_first(cx, kind, true)?;
        if cx.tick() == before {
            return Ok(());
        }
    }
}
