//! Which lines of the ledger are worth a notification, and what it says.

use engine::prelude::*;
use engine::state::conversations::standing;
use store::ledger::Line;

/// After so long, nobody is helped by being told.
pub const FRESH_MS: Millis = kernel::DAY;
const KINDS: &[&str] =
    &["approval_requested", "question_asked", "server_asked", "output_delivered", "output_queued"];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Approval,
    Question,
    /// What an agent says when a source has woken it.
    Reminder,
    Test,
}

/// The service worker words its title, in the reader's language.
#[derive(Clone, Serialize)]
pub struct News {
    pub kind: Kind,
    /// An agent, a mind or a server.
    pub from: String,
    pub text: String,
    /// The page that a tap opens.
    pub path: String,
    /// A browser shows news that comes twice only once.
    pub line: Seq,
}

/// The first news after one line and up to another.
pub fn next(db: &Db, mut after: Seq, through: Seq, now: Millis) -> Result<Option<News>> {
    loop {
        let lines =
            db.lines(Lines { after, before: through + 1, most: 200, ..Lines::ALL.of_kinds(KINDS) })?;
        let Some(last) = lines.last() else { return Ok(None) };
        after = last.seq;
        // A line that cannot be read must not hold up those behind it.
        let mut fresh = lines.iter().filter(|line| now - line.t < FRESH_MS);
        if let Some(news) = fresh.find_map(|line| told_by(db, line).ok().flatten()) {
            return Ok(Some(news));
        }
    }
}

fn told_by(db: &Db, line: &Line) -> Result<Option<News>> {
    let Ok(record) = line.record() else { return Ok(None) };
    let news =
        |kind, from: &str, text, path| Some(News { kind, from: from.into(), text, path, line: line.seq });
    let needs_you = || "/approvals".to_owned();
    if let Record::ServerAsked { label, text, .. } = &record {
        let is_open = db.exists("SELECT 1 FROM server_questions WHERE id = ?1", (line.seq,))?;
        return Ok(news(Kind::Question, label, db.text(text)?, needs_you()).filter(|_| is_open));
    }
    let Some(run) = line.run.as_ref().map(|run| runs::get(db, run)).transpose()? else { return Ok(None) };
    let is_owners = run.audience.is_owner() && run.guests.is_empty();
    let is_told = is_owners && run.parent().is_none() && !standing::is_erased(db, &run.id)?;
    let chat = format!("/chat/{}", run.conversation);
    Ok(match record {
        Record::ApprovalRequested { operation, .. }
            if db
                .exists("SELECT 1 FROM approvals WHERE operation = ?1 AND NOT allowed", (&operation,))? =>
        {
            // The owner decides for a guest too, but what the guest wrote stays off the lock screen.
            let text = match operations::get(db, &operation)?.tool() {
                Some(ToolPlan { capability, subject: Some(subject), .. }) if is_owners => {
                    format!("{capability}: {}", db.text(subject)?)
                }
                plan => plan.map(|plan| plan.capability.clone()).unwrap_or_default(),
            };
            news(Kind::Approval, &run.address, text, needs_you())
        }
        Record::QuestionAsked { text, .. }
            if is_told
                && !controls::is_muted(db, &run.id)?
                && db.exists("SELECT 1 FROM questions WHERE run = ?1 AND text = ?2", (&run.id, &text))? =>
        {
            news(Kind::Question, &run.address, db.text(&text)?, chat)
        }
        Record::OutputDelivered { text } | Record::OutputQueued { text, .. }
            if is_told && run.woken && !is_question(db, &run, &text)? =>
        {
            news(Kind::Reminder, &run.address, db.text(&text)?, chat)
        }
        _ => None,
    })
}

/// A question is an output too, and is told of as a question.
fn is_question(db: &Db, run: &Run, output: &Locator) -> Result<bool> {
    let asked = db.lines(Lines::of(&run.id).of_kinds(&["question_asked"]))?;
    Ok(asked
        .iter()
        .any(|it| matches!(it.record(), Ok(Record::QuestionAsked { text, .. }) if text == *output)))
}
