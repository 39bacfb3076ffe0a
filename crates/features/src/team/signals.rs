//! Messages from one mind to another, and waiting for a reply.

use engine::flow::lifecycle::Start;
use engine::prelude::*;
use engine::state::inputs::{self, Body};
use engine::state::minds::Mind;
use kernel::SignalId;
use kernel::record::SignalEnqueued;
use kernel::team::{HandbackNote, Landing, ReplyEnd, SignalKind};
use wire::{AwaitedReply, InboxAnswer, SignalLine};

use super::{delegation, tasks};

/// From one mind to another within a family, and also how deep knocks may go. So every exchange comes to an end.
const MAX_SIGNALS: usize = 16;
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_QUEUED: i64 = 100;

table! {
    struct Signal in "signals" {
        id: SignalId,
        sender: RunId,
        recipient: MindId,
        kind: SignalKind,
        text: Locator,
        t: Millis,
        consumed_by: Option<RunId>,
    }
}

table! {
    struct Wait in "waits" {
        run: RunId,
        mind: MindId,
        until: Millis,
    }
}

pub(crate) struct Send<'a> {
    pub to: &'a Mind,
    pub kind: SignalKind,
    pub text: &'a str,
    /// How long to wait for a reply.
    pub wait_ms: Option<Millis>,
    pub operation: &'a OperationId,
}

pub(super) fn send(cx: &Cx, run: &Run, send: &Send) -> Result<Landing> {
    let Send { to, kind, text, wait_ms, operation } = *send;
    if to.id == run.mind {
        fail!(Invalid, "That is your own address.");
    }
    let sent = "SELECT id FROM signals WHERE origin = ?1 AND recipient = ?2 AND kind <> 'handback'";
    if cx.column::<SignalId>(sent, (origin(run), &to.id))?.len().max(run.ancestors().count()) >= MAX_SIGNALS {
        fail!(
            NotAllowed,
            "This exchange has gone back and forth {MAX_SIGNALS} times, which is all that it may. Finish with what you have."
        );
    }
    if wait_ms.is_some() && wait_of(cx, &run.id)?.is_some() {
        fail!(Conflict, "A run waits for one reply at a time. Send this one without `wait`.");
    }
    if wait_ms.is_some() && kind == SignalKind::Note {
        fail!(Invalid, "A note wakes nobody, so no reply would come. Send a message, or do not wait.");
    }
    if text.trim().is_empty() || text.len() > MAX_TEXT_BYTES {
        fail!(Invalid, "A signal holds 1 byte to {} KiB of text. Put more in a file.", MAX_TEXT_BYTES >> 10);
    }
    let signal = enqueue(cx, run, &to.id, kind, text, None)?;
    let landing = match (kind, live_run(cx, run, to)?) {
        (SignalKind::Note, _) => Landing::Queued,
        (_, Some(live)) if inputs::unread_messages(cx, &live.id)? >= MAX_QUEUED as usize => {
            return Err(full(to));
        }
        (_, Some(live)) => consume(cx, &signal, &live).map(|()| Landing::Delivered)?,
        (_, None) if controls::holds_mind(cx, to)? => Landing::Queued,
        (_, None) if knock(cx, &signal, to)? => Landing::Knocked,
        (_, None) => fail!(
            Blocked,
            "Too many runs are active for {} to start one (budget.queue), so this was not sent.",
            to.address
        ),
    };
    if cx.value::<i64>(
        "SELECT count(*) FROM signals WHERE recipient = ?1 AND consumed_by IS NULL",
        (&to.id,),
    )? > Some(MAX_QUEUED)
    {
        return Err(full(to));
    }
    cx.append(
        run.place(Who::Host),
        &Record::SignalLanded { signal: signal.id, operation: operation.clone(), landing },
    )?;
    if let Some(until) = wait_ms.map(|wait| cx.now + wait) {
        cx.run("INSERT INTO waits VALUES (?1, ?2, ?3, ?4)", (&run.id, &to.id, until, run.turns))?;
        cx.append(run.place(run.who()), &Record::SignalWaitStarted { on: to.address.clone(), until })?;
    }
    Ok(landing)
}

fn origin(run: &Run) -> String {
    format!("{} {}", run.root(), run.mind)
}

fn full(to: &Mind) -> Failure {
    Failure::new(
        Code::TooLarge,
        format!("{} has {MAX_QUEUED} signals that it has not read, so this one was not sent.", to.address),
    )
}

/// The host sends it for a delegate that has ended. If the parent has ended too, it is filed and wakes nothing.
pub(super) fn hand_back(cx: &Cx, child: &Run, parent: &Run, text: &str, note: &HandbackNote) -> Result<()> {
    let signal = enqueue(cx, child, &parent.mind, SignalKind::Handback, text, Some(note))?;
    if parent.phase == runs::Phase::Ended {
        mark_read(cx, &signal, &parent.id)
    } else {
        consume(cx, &signal, parent)
    }
}

fn enqueue(
    cx: &Cx,
    run: &Run,
    to: &MindId,
    kind: SignalKind,
    text: &str,
    handback: Option<&HandbackNote>,
) -> Result<Signal> {
    let (id, text): (SignalId, _) = (cx.mint(), cx.put(&run.conversation, text)?);
    let handback = handback.map(|note| cx.put(&run.conversation, &json(note))).transpose()?;
    let enqueued = SignalEnqueued {
        signal: id.clone(),
        from: run.address.clone(),
        to: minds::get(cx, to)?.address,
        kind,
        text: text.clone(),
        handback,
    };
    let seq = cx.append(run.place(run.who()), &Record::SignalEnqueued(enqueued))?;
    cx.run(
        "INSERT INTO signals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL)",
        (&id, seq, &run.id, to, kind, &text, cx.now, origin(run)),
    )?;
    Ok(Signal { id, sender: run.id.clone(), recipient: to.clone(), kind, text, t: cx.now, consumed_by: None })
}

/// The recipient's run that is on the same matter: one that waits for the sender, or one of its family.
/// A run on another matter is never steered, since it works on another person's rights and budget.
fn live_run(db: &Db, sender: &Run, to: &Mind) -> Result<Option<Run>> {
    let mut family = family::active_within(db, &Scope::Run(sender.root().clone()))?;
    family.retain(|run| run.mind == to.id && !run.direct && run.phase != runs::Phase::Attended);
    for run in &family {
        if wait_of(db, &run.id)?.is_some_and(|wait| wait.mind == sender.mind) {
            return Ok(Some(run.clone()));
        }
    }
    Ok(family.into_iter().max_by_key(|run| sender.descends_from(&run.id)))
}

/// The run that it starts descends from the sender's: it has no wider rights, and is stopped with it.
/// Says whether that run could stay.
fn knock(cx: &Cx, signal: &Signal, to: &Mind) -> Result<bool> {
    let (sender, conversation) = (runs::get(cx, &signal.sender)?, conversations::create_with(cx, to)?);
    let task = cx.put(&conversation.id, &cx.text(&signal.text)?)?;
    let run = lifecycle::start(
        cx,
        Start { by: sender.who(), parent: Some(&sender), ..Start::of(&conversation, task) },
        |run| consume(cx, signal, run),
    )?;
    mark_read(cx, signal, &run.id)?;
    tasks::share_claim(cx, &sender, &run)?;
    Ok(runs::get(cx, &run.id)?.phase != runs::Phase::Ended)
}

fn mark_read(cx: &Cx, signal: &Signal, run: &RunId) -> Result<()> {
    cx.run("UPDATE signals SET consumed_by = ?2 WHERE id = ?1", (&signal.id, run)).map(drop)
}

fn consume(cx: &Cx, signal: &Signal, run: &Run) -> Result<()> {
    let sender = runs::get(cx, &signal.sender)?;
    mark_read(cx, signal, &run.id)?;
    if marks::is_marked(cx, &sender)? {
        marks::mark(cx, run, None)?;
    }
    let line = cx.append(run.place(Who::Host), &Record::SignalConsumed { signal: signal.id.clone() })?;
    if wait_of(cx, &run.id)?.is_some_and(|wait| wait.mind == sender.mind) && signal.kind != SignalKind::Note {
        end_wait(cx, run, ReplyEnd::Reply)?;
    }
    let whole = cx.text(&signal.text)?;
    let mut text = format!(
        "[A {} from {}, another mind and not a person]\n{}",
        kernel::name_of(&signal.kind),
        sender.address,
        &whole[..whole.floor_char_boundary(MAX_TEXT_BYTES)]
    );
    if whole.len() > MAX_TEXT_BYTES {
        text += &format!("…\n[For all of it, read the path {}.]", cx.put(&run.conversation, &whole)?);
    }
    runs::give(
        cx,
        run,
        line,
        &Body::Message { text: cx.put(&run.conversation, &text)?, from: Speaker::Resident },
    )
}

/// Called when a run starts: it reads the notes that wait for its mind, from runs of the same audience.
pub(super) fn read_notes(cx: &Cx, run: &Run) -> Result<()> {
    let notes: Vec<Signal> = cx.list(
        "WHERE recipient = ?1 AND consumed_by IS NULL AND kind = 'note' ORDER BY /*unindexed*/ seq",
        (&run.mind,),
    )?;
    for note in notes {
        if runs::get(cx, &note.sender)?.audience == run.audience {
            consume(cx, &note, run)?;
        }
    }
    Ok(())
}

/// Called when a control is lifted. A message becomes a note if its sender was stopped meanwhile, or was a
/// delegate that has handed back.
pub(super) fn release(cx: &Cx) -> Result<()> {
    for signal in
        cx.list::<Signal>("WHERE consumed_by IS NULL AND kind = 'message' ORDER BY /*unindexed*/ seq", ())?
    {
        let (to, sender) = (minds::get(cx, &signal.recipient)?, runs::get(cx, &signal.sender)?);
        let homeless = sender.phase == runs::Phase::Ended && delegation::governing(cx, &sender)?.is_some();
        if sender.is_cut_short() || homeless || to.gone {
            cx.run("UPDATE signals SET kind = 'note' WHERE id = ?1", (&signal.id,))?;
        } else if !controls::holds_mind(cx, &to)? {
            live_run(cx, &sender, &to)?
                .map_or_else(|| knock(cx, &signal, &to).map(drop), |live| consume(cx, &signal, &live))?;
        }
    }
    Ok(())
}

/// Called when a run ends. If the run that knocked is still active, the last reply is its answer.
pub(super) fn run_ended(cx: &Cx, run: &Run, reason: Option<&str>) -> Result<()> {
    let Some(parent) = run.parent().map(|parent| runs::get(cx, parent)).transpose()? else { return Ok(()) };
    let reply = run.reply.as_ref().filter(|_| reason.is_none()).map(|reply| cx.text(reply)).transpose()?;
    let waits = wait_of(cx, &parent.id)?.is_some_and(|wait| wait.mind == run.mind);
    if !waits && (reply.is_none() || matches!(parent.phase, runs::Phase::Ended | runs::Phase::Attended)) {
        return Ok(());
    }
    let text = reply.unwrap_or_else(|| format!("It ended with no reply. {}", reason.unwrap_or_default()));
    consume(cx, &enqueue(cx, run, &parent.mind, SignalKind::Message, &text, None)?, &parent)
}

/// The line goes to the turn in which the wait began.
pub(super) fn end_wait(cx: &Cx, run: &Run, by: ReplyEnd) -> Result<Option<Seq>> {
    let end = || cx.value("DELETE FROM waits WHERE run = ?1 RETURNING turn", (&run.id,));
    let Some(turn) = (if cx.has_rows("waits")? { end()? } else { None }) else { return Ok(None) };
    cx.append(kernel::record::Place { turn, ..run.place(Who::Host) }, &Record::SignalWaitEnded { by })
        .map(Some)
}

/// Called when a run has ended, and has given what answer it had. Nobody in its family waits for it any longer.
pub(super) fn end_waits_on(cx: &Cx, ended: &Run) -> Result<()> {
    let family = family::active_within(cx, &Scope::Run(ended.root().clone()))?;
    for run in family.iter().filter(|_| family.iter().all(|run| run.mind != ended.mind)) {
        if let Some(wait) = wait_of(cx, &run.id)?.filter(|wait| wait.mind == ended.mind) {
            give_up(cx, &wait, ReplyEnd::Left, "has ended its run without a reply")?;
        }
    }
    Ok(())
}

fn give_up(cx: &Cx, wait: &Wait, by: ReplyEnd, why: &str) -> Result<()> {
    let run = runs::get(cx, &wait.run)?;
    let Some(line) = end_wait(cx, &run, by)? else { return Ok(()) };
    let text = format!("[From the host] {} {why}. Go on without it.", minds::get(cx, &wait.mind)?.address);
    runs::give(
        cx,
        &run,
        line,
        &Body::Message { text: cx.put(&run.conversation, &text)?, from: Speaker::Host },
    )
}

pub fn next_timeout(db: &Db) -> Result<Option<Millis>> {
    Ok(db.value("SELECT min(until) FROM waits", ())?.flatten())
}

fn wait_of(db: &Db, run: &RunId) -> Result<Option<Wait>> {
    db.kept(run, || db.find("WHERE run = ?1", (run,)))
}

pub fn awaited(db: &Db, run: &RunId) -> Result<Option<AwaitedReply>> {
    wait_of(db, run)?
        .map(|wait| Ok(AwaitedReply { on: minds::get(db, &wait.mind)?.address, until: wait.until }))
        .transpose()
}

/// The line that enqueued a signal.
pub fn line_of(db: &Db, id: &SignalId) -> Result<Seq> {
    Ok(db.one::<(Seq,)>("SELECT seq FROM signals WHERE id = ?1", (id,))?.0)
}

pub fn inbox(db: &Db, address: Option<&str>) -> Result<InboxAnswer> {
    let mind = address.map(|address| minds::at(db, Some(address))).transpose()?.map(|mind| mind.id);
    let shown = |Signal { id, sender, recipient, kind, text, t, consumed_by, .. }| {
        let start = db.text_start(&text, 1024)?.unwrap_or_default();
        let first_line = start.split('\n').next().unwrap_or_default().trim_end_matches('\r').into();
        let (from, to) = (runs::get(db, &sender)?.address, minds::get(db, &recipient)?.address);
        Ok(SignalLine { id, from, to, kind, first_line, text, t, session: sender, consumed_by })
    };
    let read = db.list(
        "WHERE /*unindexed*/ consumed_by IS NOT NULL AND (?1 IS NULL OR recipient = ?1) ORDER BY seq DESC LIMIT 100",
        (&mind,),
    )?;
    let waiting =
        db.list("WHERE consumed_by IS NULL AND (?1 IS NULL OR recipient = ?1) AND recipient IN (SELECT m.id FROM minds m JOIN agents a ON a.id = m.agent WHERE NOT (m.removed OR a.removed)) ORDER BY /*unindexed*/ seq", (&mind,))?;
    let all_shown = |signals: Vec<Signal>| signals.into_iter().map(shown).collect::<Result<_>>();
    Ok(InboxAnswer { waiting: all_shown(waiting)?, read: all_shown(read)? })
}

pub(super) const OVERDUE: ItemKind = ItemKind {
    what: "end the wait for a reply of",
    due: |cx, most| agenda::listed(cx, "SELECT until, run FROM waits ORDER BY until", most),
    perform: |cx, run| {
        let wait = wait_of(cx, &run.to_owned().into())?;
        wait.iter().try_for_each(|wait| give_up(cx, wait, ReplyEnd::Timeout, "has not replied in time"))
    },
};
