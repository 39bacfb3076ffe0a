//! What is shown below a call that has ended: the end of a command's output, and what it has changed in files.

use kernel::capability::RenderIntent;
use kernel::checkpoint::{FileChange, How};
use kernel::{Locator, RunId, Seq};
use runtime::Result;
use serde_json::Value;
use wire::{Answer, Call, Outcome, Query};

use crate::cli::session::Session;
use crate::{answer, terminal};

const OUTPUT_LINES: usize = 8;
const FILES: usize = 5;
/// For an edit. A command may change any number of files, and gets a third of it for each.
const DIFF_LINES: usize = 45;

#[derive(Debug, PartialEq)]
pub enum Line {
    Plain(String),
    Added(String),
    Removed(String),
}

/// `shown` is the line of the last checkpoint whose changes have been shown.
pub async fn of(session: &mut Session, run: &RunId, call: &Call, shown: &mut Seq) -> Result<Vec<Line>> {
    match call.render {
        RenderIntent::Terminal => {
            let mut lines = match &call.output_at {
                Some(output) if call.outcome == Outcome::Answered => {
                    end_of(&text(session, output).await?, call)
                }
                _ => Vec::new(),
            };
            lines.extend(changes(session, run, call, shown, DIFF_LINES / 3).await?);
            Ok(lines)
        }
        RenderIntent::Diff if call.outcome == Outcome::Answered => {
            let recorded = changes(session, run, call, shown, DIFF_LINES).await?;
            if !recorded.is_empty() {
                return Ok(recorded);
            }
            // No checkpoint holds a file that is ignored.
            let arguments =
                serde_json::from_str(&text(session, &call.arguments_at).await?).unwrap_or_default();
            Ok(cut(asked(&arguments), DIFF_LINES, ""))
        }
        _ => Ok(Vec::new()),
    }
}

async fn text(session: &mut Session, locator: &Locator) -> Result<String> {
    let content = Query::Content { locator: locator.clone(), offset: None };
    Ok(answer!(session.query(content).await?, Answer::Content(it) => it.text))
}

fn end_of(output: &str, call: &Call) -> Vec<Line> {
    let for_model = call.remedy.as_ref().and_then(kernel::Remedy::for_model).unwrap_or_default();
    let output = console::strip_ansi_codes(output.strip_suffix(&for_model).unwrap_or(output));
    // A progress bar draws over its own line.
    let all = Vec::from_iter(output.trim_end().lines().filter_map(|line| line.rsplit('\r').next()));
    let earlier = all.len().saturating_sub(OUTPUT_LINES);
    let whole = call.output.as_ref().and_then(|it| it.pinned.as_ref()).or(call.output_at.as_ref());
    let more =
        whole.filter(|_| earlier > 0).map(|whole| format!("… for all of it: abide view content {whole}"));
    more.into_iter().chain(all[earlier..].iter().map(|line| format!("│ {line}"))).map(Line::Plain).collect()
}

async fn changes(
    session: &mut Session,
    run: &RunId,
    call: &Call,
    shown: &mut Seq,
    room: usize,
) -> Result<Vec<Line>> {
    let made = Query::Checkpoints { run: Some(run.clone()), before: None };
    let made = answer!(session.query(made).await?, Answer::Checkpoints(page) => page.checkpoints);
    let during = call.called..=call.answered.unwrap_or(call.called);
    let own = made.into_iter().rev().filter(|it| it.at > call.at.max(*shown) && during.contains(&it.t));
    let Some((base, head, at)) = own.filter_map(|it| Some((it.previous?, it.oid, it.at))).next() else {
        return Ok(Vec::new());
    };
    *shown = at;
    let files = Query::Changes { base: base.clone(), head: head.clone() };
    let files = answer!(session.query(files).await?, Answer::Changes(changes) => changes.files);
    let (mut lines, rest) = (Vec::new(), format!(": abide checkpoint show {head} --patch"));
    for file in files.iter().take(FILES) {
        lines.push(Line::Plain(heading(file)));
        if file.added.is_some() && !file.unsaved {
            let patch = Query::Patch { base: base.clone(), head: head.clone(), path: file.path.clone() };
            lines.extend(cut(
                numbered(&answer!(session.query(patch).await?, Answer::Patch { patch } => patch)),
                room,
                &rest,
            ));
        }
    }
    if files.len() > FILES {
        lines.push(Line::Plain(format!(
            "… {}{rest}",
            terminal::counted((files.len() - FILES) as u64, "more file")
        )));
    }
    Ok(lines)
}

fn heading(FileChange { path, how, added, removed, .. }: &FileChange) -> String {
    let how = match how {
        How::Added => "Created",
        How::Modified => "Changed",
        How::Deleted => "Deleted",
    };
    let counts = added.zip(*removed).map(|(added, removed)| format!(" (+{added} -{removed})"));
    format!("{how} {path}{}", counts.unwrap_or_default())
}

/// The hunks of a unified diff. A removed line has its old number, and any other its new one.
fn numbered(patch: &str) -> Vec<Line> {
    let (mut lines, mut old, mut new) = (Vec::new(), 0u64, 0u64);
    for line in patch.lines().skip_while(|line| !line.starts_with("@@ ")) {
        let (sign, text) = line.split_at_checked(1).unwrap_or_default();
        match sign {
            "@" => {
                let mut starts =
                    line.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                (old, new) = (starts.next().flatten().unwrap_or(0), starts.next().flatten().unwrap_or(0));
                lines.extend((!lines.is_empty()).then(|| Line::Plain("   ⋮".into())));
            }
            "-" => lines.push(Line::Removed(format!("{old:4} - {text}"))),
            "+" => lines.push(Line::Added(format!("{new:4} + {text}"))),
            " " => lines.push(Line::Plain(format!("{new:4}   {text}"))),
            _ => {}
        }
        (old, new) = (old + u64::from(matches!(sign, "-" | " ")), new + u64::from(matches!(sign, "+" | " ")));
    }
    lines
}

/// What the arguments of a write or an edit take out and put in.
fn asked(arguments: &Value) -> Vec<Line> {
    let mut lines = Vec::new();
    for change in [arguments].into_iter().chain(arguments["edits"].as_array().into_iter().flatten()) {
        let of = |name: &str| change[name].as_str().unwrap_or_default().lines();
        lines.extend(of("old").map(|line| Line::Removed(format!("     - {line}"))));
        lines.extend(of("new").chain(of("content")).map(|line| Line::Added(format!("     + {line}"))));
    }
    lines
}

fn cut(mut lines: Vec<Line>, room: usize, rest: &str) -> Vec<Line> {
    if lines.len() > room {
        let more = terminal::counted(lines.split_off(room).len() as u64, "more line");
        lines.push(Line::Plain(format!("… {more}{rest}")));
    }
    lines
}
