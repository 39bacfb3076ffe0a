//! A run, turn by turn.

use console::style;
use kernel::name_of;
use kernel::run::Purpose;
use runtime::Result;
use wire::{Answer, Call, Note, Outcome, Turn};

use crate::answer;
use crate::terminal::{self, brief, counted, duration, inert};

pub(super) fn show(answer: Answer) -> Result<()> {
    let rounds = answer!(answer, Answer::Rounds(rounds) => rounds);
    let about = rounds
        .opening
        .as_ref()
        .map(|opening| format!("{} in {}", terminal::time(opening.t), opening.conversation));
    heading(&rounds.run.0, &about.unwrap_or_default());
    rounds.opening.iter().for_each(|opening| indented("  › ", &opening.task));
    if let Some(wire::Opening { parent: Some(parent), dispatched_by: Some(by), policy, .. }) = &rounds.opening
    {
        let policy = policy
            .as_ref()
            .map_or(String::new(), |policy| format!(", with the policy {}", serde_json::json!(policy)));
        terminal::line(format!("  · Started by {by} in {parent}{policy}"));
    }
    body(&rounds.prelude.calls, &rounds.prelude.notes);
    if let Some(before) = rounds.before {
        terminal::line(format!(
            "\n… for the {} before these, add --before {before}",
            counted(before - 1, "turn")
        ));
    }
    for turn in &rounds.turns {
        terminal::line("");
        heading(&format!("Turn {}", turn.number), &figures(turn));
        turn.thought.iter().for_each(|thought| indented("  (thought) ", &brief(thought, 200)));
        turn.said.iter().for_each(|said| indented("  ", said));
        body(&turn.calls, &turn.notes);
    }
    terminal::line("");
    match rounds.closing {
        Some(closing) => {
            heading(&format!("Ended: {}", name_of(&closing.completion)), &closing.reason.unwrap_or_default());
            closing.remedy.iter().map(terminal::advice).for_each(terminal::line);
        }
        None => heading("Not ended", ""),
    }
    Ok(())
}

fn heading(title: &str, rest: &str) {
    terminal::write(format_args!("{}  {}\n", style(inert(title)).bold(), style(inert(rest)).dim()));
}

fn indented(prefix: &str, text: &str) {
    text.lines().for_each(|line| terminal::line(format!("{prefix}{line}")));
}

fn figures(turn: &Turn) -> String {
    let mut parts = Vec::from_iter(turn.model.clone());
    parts.extend((turn.purpose != Purpose::Reply).then(|| name_of(&turn.purpose)));
    match &turn.used {
        Some(used) => {
            let cached = used.cached.map_or(String::new(), |cached| format!(" ({cached} cached)"));
            parts.push(format!("{} in{cached}, {} out", used.input, used.output));
            parts.extend(used.took_us.map(duration));
        }
        None => parts.push(if turn.returned.is_some() { "tokens unknown" } else { "waiting" }.into()),
    }
    let estimated = if turn.estimated { " (estimated)" } else { "" };
    parts.push(turn.spent.map_or("cost unknown".into(), |spent| format!("{spent}{estimated}")));
    parts.extend(turn.stopped.filter(|stop| *stop != kernel::model::Stop::Complete).as_ref().map(name_of));
    parts.extend(turn.operation.as_ref().map(ToString::to_string));
    parts.join(" · ")
}

fn body(calls: &[Call], notes: &[Note]) {
    for call in calls {
        let took = call.took_us.map_or(String::new(), |took| format!(", {}", duration(took)));
        terminal::line(format!(
            "  → {} {}  [{}{took}]",
            call.tool,
            brief(call.subject.as_deref().unwrap_or_default(), 100),
            outcome(call)
        ));
        let Some(output) = &call.output else { continue };
        indented("    │ ", &output.head);
        if let Some(whole) = output.pinned.as_ref().or(call.output_at.as_ref()).filter(|_| output.cut > 0) {
            terminal::line(format!("    … more: abide view content {whole}"));
        }
        call.remedy.iter().for_each(|remedy| indented("    ", &terminal::advice(remedy)));
    }
    notes.iter().for_each(|it| indented("  · ", &note(it)));
}

pub fn outcome(call: &Call) -> String {
    match (call.outcome, call.code, call.exit_code) {
        (Outcome::Waiting, ..) => "waiting".into(),
        (_, Some(code), _) => format!("failed, {}", code.as_str()),
        (_, None, Some(status)) => format!("exit {status}"),
        (_, None, None) => call.landing.as_ref().map_or("ok".into(), name_of),
    }
}

pub fn note(note: &Note) -> String {
    match note {
        Note::Refused { error, retry_at: Some(at), .. } => {
            format!("{error} Trying again at {}.", terminal::time(*at))
        }
        Note::Refused { error, .. } => error.to_string(),
        Note::Waiting { questions, answered, decision, .. } => {
            let needs: Vec<String> =
                questions.iter().map(|question| format!("`{}`", question.need)).collect();
            let state = decision
                .as_ref()
                .map_or(if answered.is_some() { "never answered" } else { "waiting" }.into(), name_of);
            format!("Approval for {}: {state}", needs.join(", "))
        }
        Note::Arrived { by, from, said, .. } => format!(
            "From {}: {}",
            from.clone().unwrap_or_else(|| name_of(by)),
            said.as_deref().unwrap_or_default()
        ),
        Note::AwaitingReply { on, ended: Some(ended), .. } => {
            format!("Waited for {on}, until: {}", name_of(&ended.by))
        }
        Note::AwaitingReply { on, until, .. } => {
            format!("Waiting for {on}, until {}.", terminal::time(*until))
        }
        Note::Checkpointed { oid, .. } => format!("Checkpoint {oid}"),
        Note::Played { whole: true, .. } => "Played to its end.".into(),
        Note::Played { ms, .. } => format!("Playback was stopped after {ms} ms."),
        Note::Found { found, .. } => format!(
            "Found {}; coverage is {}.",
            counted(found.hits.len() as u32, "hit"),
            name_of(&found.coverage)
        ),
        Note::Given { hits, .. } => format!(
            "The model was given {}.",
            hits.iter().map(|(source, _)| &**source).collect::<Vec<_>>().join(", ")
        ),
        Note::Remark { text, remedy, .. } => terminal::cured(text, remedy.as_ref()),
        Note::Decided { text, .. } => format!("The program's note: {text}"),
        Note::Declined { .. } => "The agent declined the request.".into(),
        Note::Erased { .. } => "Some of this run's text has been erased.".into(),
        Note::Discarded { count, .. } => format!("Its policy left out {}.", counted(*count, "change")),
        Note::Marked { .. } => "From here on the conversation has read outside text.".into(),
        Note::Controlled { action, by, .. } => format!("Control by {by}: {}", name_of(action)),
        Note::Withheld { control, .. } => format!("A reply was withheld by the mute {control}."),
        Note::Unreadable { cause, at } => format!("Line {at} is unreadable. {cause}"),
    }
}
