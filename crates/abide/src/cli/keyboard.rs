//! Lines that a person types: at a prompt, or while a run is being shown.

use std::cell::RefCell;
use std::io::stdin;
use std::time::Duration;

use runtime::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};
use rustyline::ExternalPrinter;
use rustyline::config::{Behavior, CompletionType, Config};
use rustyline::error::ReadlineError;

use super::completion::Completion;
use super::input::is_keyboard;
use crate::server::failed;

type Editor = rustyline::Editor<Completion, rustyline::history::DefaultHistory>;

pub enum Typed {
    Line(String),
    CtrlC,
    End,
}

thread_local! {
    /// One editor for every prompt, since it holds the history and what was typed ahead.
    static EDITOR: RefCell<Option<Editor>> = const { RefCell::new(None) };
}

fn with_editor<T>(work: impl FnOnce(&mut Editor) -> rustyline::Result<T>) -> Result<T> {
    // Standard output may be a file, which the editor must not draw on.
    let behavior = if is_keyboard() { Behavior::PreferTerm } else { Behavior::Stdio };
    let config = Config::builder()
        .behavior(behavior)
        .auto_add_history(true)
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .build();
    EDITOR
        .with_borrow_mut(|kept| match kept {
            Some(editor) => work(editor),
            None => work(kept.insert(Editor::with_config(config)?)),
        })
        .map_err(failed("Cannot use this terminal"))
}

pub fn remember(line: &str) -> Result<()> {
    with_editor(|editor| editor.add_history_entry(line).map(drop))
}

pub fn complete_with(completion: Completion) -> Result<()> {
    with_editor(|editor| {
        editor.set_helper(Some(completion));
        Ok(())
    })
}

/// Prints from another thread, above the line that is being typed.
pub fn printer() -> Result<impl ExternalPrinter + Send + 'static> {
    with_editor(|editor| editor.create_external_printer())
}

pub fn line() -> Result<Typed> {
    with_editor(|editor| match editor.readline(if is_keyboard() { "› " } else { "" }) {
        Ok(line) => Ok(Typed::Line(kernel::text::entered(&line).into())),
        Err(ReadlineError::Interrupted) => Ok(Typed::CtrlC),
        Err(ReadlineError::Eof) => Ok(Typed::End),
        Err(error) => Err(error),
    })
}

/// While it lives, keys are not echoed into what is being shown. They wait for [`line`].
pub struct Watch(Termios);

impl Watch {
    pub fn begin() -> Option<Self> {
        let before = tcgetattr(stdin()).ok().filter(|_| is_keyboard())?;
        let mut quiet = before.clone();
        quiet.local_modes.remove(LocalModes::ECHO | LocalModes::ICANON);
        quiet.special_codes[SpecialCodeIndex::VMIN] = 1;
        tcsetattr(stdin(), OptionalActions::Now, &quiet).ok()?;
        // Bracketed paste, so that several pasted lines are one message.
        eprint!("\x1b[?2004h");
        Some(Self(before))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // A terminal that has gone needs no restoring.
        if tcsetattr(stdin(), OptionalActions::Now, &self.0).is_ok() {
            eprint!("\x1b[?2004l");
        }
    }
}

/// Returns once a key is waiting. It reads nothing, so it is safe to cancel.
pub async fn pressed() {
    while poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&Timespec::default())) != Ok(1) {
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
}
