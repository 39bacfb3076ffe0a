//! A run's question to a person. The run waits for the answer, and its mind serves others meanwhile.

use kernel::record::{Record, RequestOutcome};
use kernel::run::Completion;
use kernel::{Locator, Millis, RunId};
use store::Db;
use wire::OpenQuestion;

use crate::runs::{self, Run};
use crate::{Cx, Result, requests};

const WAITS_MS: Millis = 3 * kernel::DAY;

pub(crate) fn ask(cx: &Cx, run: &Run, question: &str) -> Result<()> {
    let (text, until) = (cx.put(&run.conversation, question)?, cx.now + WAITS_MS);
    cx.run(
        "INSERT INTO questions VALUES (?1, ?2, ?3) ON CONFLICT (run) DO UPDATE SET text = ?2, until = ?3",
        (&run.id, &text, until),
    )?;
    cx.append(run.place(run.who()), &Record::QuestionAsked { text, until })?;
    runs::output(cx, run, question)
}

pub(crate) fn of(db: &Db, run: &Run) -> Result<Option<String>> {
    db.value::<Locator>("SELECT text FROM questions WHERE run = ?1", (&run.id,))?
        .map(|text| db.text(&text))
        .transpose()
}

/// Called when a person writes to the run, and when it ends.
pub(crate) fn close(cx: &Cx, run: &Run) -> Result<()> {
    cx.run("DELETE FROM questions WHERE run = ?1", (&run.id,)).map(drop)
}

pub(crate) fn lapse(cx: &Cx) -> Result<()> {
    for id in cx.column::<RunId>("SELECT run FROM questions WHERE until <= ?1", (cx.now,))? {
        let run = runs::get(cx, &id)?;
        requests::close_as(cx, &run, RequestOutcome::Lapsed)?;
        runs::end(
            cx,
            &run,
            Completion::Stopped,
            Some("The agent's question had no answer for three days, so it has stopped waiting."),
        )?;
    }
    Ok(())
}

pub(crate) fn next_lapse(db: &Db) -> Result<Option<Millis>> {
    Ok(db.value("SELECT min(until) FROM questions", ())?.flatten())
}

pub fn list(db: &Db) -> Result<Vec<OpenQuestion>> {
    let shown = |(run, text, until): (RunId, Locator, Millis)| {
        Ok(OpenQuestion {
            conversation: runs::get(db, &run)?.conversation,
            run,
            text: db.text(&text)?,
            until,
        })
    };
    db.all("SELECT run, text, until FROM questions ORDER BY until", ())?.into_iter().map(shown).collect()
}
