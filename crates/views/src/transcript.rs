//! A conversation as Markdown: what was said, with a line for each call.

use engine::state::settings::Settings;
use engine::state::settings::keys::TIME_ZONE;
use kernel::run::{Purpose, Speaker, Who};
use kernel::{ConversationId, Millis, RunId, Scope, Seq};
use store::{Db, Result};
use wire::{Answer, Note, Turn};

use crate::{conversations, rounds};

const RUNS_AT_ONCE: usize = 100;

pub fn page(db: &Db, id: &ConversationId, after: Option<Seq>) -> Result<Answer> {
    let listed = conversations::list(db, None, None, Some(id))?.conversations.pop();
    let mut page = Page { settings: Settings::load(db)?, text: String::new(), speaker: None };
    if after.is_none() {
        let zone: String = page.settings.get(&TIME_ZONE, &[Scope::Home]);
        page.add(&format!("# {}\n\nTimes are in {zone}.", listed.map_or(id.0.clone(), |it| it.title)));
    }
    let runs = "SELECT seq, run, name FROM view_runs WHERE conversation = ?1 AND seq > ?2 AND NOT taken_back ORDER BY seq LIMIT ?3";
    let runs: Vec<(Seq, RunId, String)> = db.all(runs, (id, after.unwrap_or(0), RUNS_AT_ONCE as u32))?;
    runs.iter().try_for_each(|(_, run, name)| page.run(db, run, name))?;
    Ok(Answer::Transcript { markdown: page.text, after: runs.get(RUNS_AT_ONCE - 1).map(|last| last.0) })
}

struct Page {
    settings: Settings,
    text: String,
    speaker: Option<String>,
}

impl Page {
    fn add(&mut self, paragraph: &str) {
        self.text.extend([paragraph.trim_end(), "\n\n"]);
    }

    fn says(&mut self, speaker: &str, t: Millis, said: &str) {
        if self.speaker.replace(speaker.into()).as_deref() != Some(speaker) {
            self.add(&format!("## {speaker}, {}", self.settings.minute(t)));
        }
        self.add(said);
    }

    fn run(&mut self, db: &Db, run: &RunId, agent: &str) -> Result<()> {
        let mut whole = rounds::page(db, run, None, None)?;
        while let Some(before) = whole.before {
            let earlier = rounds::page(db, run, Some(before), Some(u32::MAX))?;
            whole.turns.splice(..0, earlier.turns);
            whole.before = earlier.before;
        }
        if let Some(opening) = &whole.opening {
            let by = if opening.dispatched_by == Some(Who::Person) { "You" } else { "The host" };
            self.speaker = None;
            self.says(opening.guest.as_deref().unwrap_or(by), opening.t, &opening.task);
        }
        self.arrivals(&whole.prelude.notes);
        whole.turns.iter().for_each(|turn| self.turn(turn, agent));
        let Some(closing) = whole.closing else { return Ok(()) };
        let is_shown = |reply: &String| {
            whole.turns.iter().any(|turn| turn.said.as_deref().map(str::trim) == Some(reply.trim()))
        };
        if let Some(reply) = closing.reply.filter(|reply| !is_shown(reply)) {
            self.says(agent, closing.t, &reply);
        }
        closing.reason.iter().for_each(|reason| self.says("The host", closing.t, reason));
        Ok(())
    }

    fn turn(&mut self, turn: &Turn, agent: &str) {
        if let Some(said) = turn.said.as_ref().filter(|_| turn.purpose == Purpose::Reply) {
            self.says(agent, turn.t, said);
        }
        for call in &turn.calls {
            let line = kernel::text::one_line(&format!(
                "{} {}",
                call.tool,
                call.subject.as_deref().unwrap_or_default()
            ));
            self.says(agent, turn.t, &format!("    {line}"));
        }
        self.arrivals(&turn.notes);
    }

    fn arrivals(&mut self, notes: &[Note]) {
        for note in notes {
            if let Note::Arrived { said: Some(said), by, from, t, .. } = note {
                let speaker = if *by == Speaker::User { "You" } else { "The host" };
                self.says(from.as_deref().unwrap_or(speaker), *t, said);
            }
        }
    }
}
