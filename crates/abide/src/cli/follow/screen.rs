//! Prints each thing that happens in a run once, as it happens.

use std::time::Duration;

use console::{Style, style};
use indicatif::{ProgressBar, ProgressStyle};
use wire::{Call, Note, Progress};

use super::Manner;
use super::details::Line;
use crate::cli::view;
use crate::follow::Event;
use crate::terminal::{self, Markdown};

/// In columns.
const MAX_DETAIL: usize = 200;

pub(super) struct Screen {
    manner: Manner,
    markdown: Markdown,
    typed: Vec<String>,
    /// A long wait has been announced, so its attempts are not.
    waiting: bool,
    mid_line: bool,
    bar: Option<(String, ProgressBar)>,
}

impl Screen {
    pub fn new(manner: Manner) -> Self {
        Self {
            manner,
            markdown: Markdown::new(),
            typed: Vec::new(),
            waiting: false,
            mid_line: false,
            bar: None,
        }
    }

    /// A script that reads standard error should find only what went wrong.
    fn is_watched(&self) -> bool {
        self.manner == Manner::Chat || console::user_attended_stderr()
    }

    pub fn shows_calls(&self) -> bool {
        self.is_watched() && self.manner != Manner::Direct
    }

    pub fn show(&mut self, event: Event) {
        let is_chat = self.manner == Manner::Chat;
        match event {
            Event::Words { text, fresh } if is_chat => {
                if fresh {
                    self.settle();
                }
                self.stream(&text);
            }
            Event::Thought { fresh: true, .. } if is_chat => self.aside("· thinking"),
            Event::Said if is_chat => self.settle(),
            Event::Compacting if is_chat => self.aside("· compacting the conversation"),

            Event::Called(call) if self.shows_calls() => {
                let subject = terminal::brief(call.subject.as_deref().unwrap_or_default(), 100);
                self.aside(&format!("→ {} {subject}", call.tool));
            }

            Event::Note(note) => self.note(&note, self.is_watched()),
            _ => {}
        }
    }

    /// A steer that was typed here is on the screen already.
    pub fn steered(&mut self, line: &str) {
        self.typed.push(line.into());
        terminal::remark("· the agent reads this before its next turn");
    }

    /// Makes room for a prompt in the middle of a reply.
    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.mid_line) {
            terminal::write("\n");
        }
    }

    /// Ends the line or the progress bar, so that something else can be printed.
    pub fn settle(&mut self) {
        let rest = self.markdown.finish();
        self.emit(&rest);
        self.end_line();
        if let Some((_, bar)) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    pub fn answered(&mut self, call: &Call, details: &[Line]) {
        let head = call.output.as_ref().map_or("", |output| output.head.as_str());
        // The outcome gives the code already.
        let head =
            call.code.and_then(|code| head.strip_prefix(code.as_str())?.strip_prefix(": ")).unwrap_or(head);
        let said = match call.code {
            Some(_) => format!(": {}", terminal::brief(head, 400)),
            None if details.is_empty() && !head.trim().is_empty() => {
                format!(": {}", terminal::brief(head, 80))
            }
            None => String::new(),
        };
        self.aside(&format!("  {} {}{said}", call.tool, view::outcome(call)));
        details.iter().for_each(|line| self.detail(line));
        for line in call.remedy.iter().map(terminal::advice).collect::<String>().lines() {
            self.aside(&format!("  {line}"));
        }
    }

    fn detail(&self, line: &Line) {
        let (text, tint) = match line {
            Line::Plain(text) => (text, Style::new().dim()),
            Line::Added(text) => (text, Style::new().green()),
            Line::Removed(text) => (text, Style::new().red()),
        };
        let text = terminal::inert(&text[..text.floor_char_boundary(MAX_DETAIL * 4)]).replace('\t', "    ");
        let text = console::truncate_str(&text, MAX_DETAIL, "…");
        match self.manner {
            Manner::Chat => terminal::write(format_args!("  {}\n", tint.apply_to(text))),
            _ => eprintln!("  {}", tint.for_stderr().apply_to(text)),
        }
    }

    fn note(&mut self, note: &Note, is_watched: bool) {
        match note {
            Note::Arrived { said: Some(said), .. }
                if self.manner == Manner::Chat && !self.typed.contains(said) =>
            {
                self.aside(&format!("› {said}"));
            }
            Note::Remark { text, waiting, remedy, .. } => {
                let text = terminal::cured(text, remedy.as_ref());
                self.waiting |= waiting;
                let stop = if *waiting && self.manner != Manner::Onlooker {
                    "\nTo give up, press Ctrl-C."
                } else {
                    ""
                };
                self.aside(&format!("· {text}{stop}"));
            }
            Note::Refused { retry_at: Some(_), .. } if is_watched && !self.waiting => {
                self.waiting = true;
                self.aside(&format!("· {}", view::note(note)));
            }
            Note::Withheld { .. } if is_watched => self.aside(&format!("· {}", view::note(note))),
            _ => {}
        }
    }

    /// Says whether it is of something new.
    pub fn progress(&mut self, Progress { what, done, total }: &Progress) -> bool {
        let is_new = self.bar.as_ref().is_none_or(|(shown, _)| shown != what);
        if is_new {
            self.settle();
            terminal::remark(what);
            let bar = ProgressBar::new_spinner();
            bar.enable_steady_tick(Duration::from_millis(120));
            self.bar = Some((what.clone(), bar));
        }
        if let (Some((_, bar)), Some(total)) = (&self.bar, total) {
            bar.set_style(
                ProgressStyle::with_template("{bar:40} {bytes} of {total_bytes}, {eta} left")
                    .expect("the template is valid"),
            );
            bar.set_length(*total);
            bar.set_position(*done);
        }
        is_new
    }

    pub fn beside_progress(&self, text: &str) {
        self.bar.iter().for_each(|(_, bar)| bar.suspend(|| terminal::remark(text)));
    }

    fn aside(&mut self, text: &str) {
        self.settle();
        match self.manner {
            Manner::Chat => terminal::write(format_args!("{}\n", style(terminal::inert(text)).dim())),
            _ => terminal::remark(text),
        }
    }

    fn stream(&mut self, piece: &str) {
        if let Some((_, bar)) = self.bar.take_if(|_| !piece.is_empty()) {
            bar.finish_and_clear();
        }
        let ready = self.markdown.push(piece);
        self.emit(&ready);
    }

    fn emit(&mut self, text: &str) {
        if !text.is_empty() {
            terminal::write(text);
            self.mid_line = !console::strip_ansi_codes(text).ends_with('\n');
        }
    }
}
