//! Streamed Markdown for a terminal, append-only. Each decision depends only on the characters so far,
//! so the output is the same wherever the input is cut.

use std::mem::take;

use console::Style;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::inert::inert;

pub struct Markdown {
    coloured: bool,
    /// The character and length of the open code fence.
    fence: Option<(char, usize)>,
    /// A CR waits to see whether an LF follows.
    carriage_return: bool,
    line: Line,
    out: String,
}

#[derive(Default)]
struct Line {
    mode: Mode,
    style: Style,
    quoted: bool,
    held: String,
    open: Open,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Mode {
    #[default]
    Indent,
    /// So far only this character and spaces: perhaps a rule, or the end of a fence.
    Run(char),
    /// Words that may be block markers.
    Markers,
    /// Perhaps the start of a fence.
    Fence,
    Prose,
    Verbatim,
}

impl Default for Markdown {
    fn default() -> Self {
        Self::new()
    }
}

impl Markdown {
    pub fn new() -> Self {
        let coloured = console::colors_enabled();
        Self { coloured, fence: None, carriage_return: false, line: Line::default(), out: String::new() }
    }

    /// Takes the next piece, and returns what can be printed now.
    pub fn push(&mut self, piece: &str) -> String {
        let mut text = if take(&mut self.carriage_return) { format!("\r{piece}") } else { piece.to_owned() };
        if text.ends_with('\r') {
            self.carriage_return = text.pop().is_some();
        }
        for c in inert(&text).chars() {
            if c == '\n' { self.end_line("\n") } else { self.feed(c) }
        }
        take(&mut self.out)
    }

    /// Returns what was held back, with no newline added, and is then ready for another text.
    pub fn finish(&mut self) -> String {
        if take(&mut self.carriage_return) {
            inert("\r").chars().for_each(|c| self.feed(c));
        }
        self.end_line("");
        self.fence = None;
        take(&mut self.out)
    }

    fn feed(&mut self, c: char) {
        let space = c == ' ' || c == '\t';
        match self.line.mode {
            Mode::Indent if space => self.out.push(c),
            Mode::Indent => {
                let run = self.fence.map_or("-*_".contains(c), |(mark, _)| mark == c);
                self.line.mode = Mode::Run(c);
                if !run {
                    self.leave_run();
                }
                self.feed(c);
            }
            Mode::Run(mark) if c != mark && !space => {
                self.leave_run();
                self.feed(c);
            }
            Mode::Markers if c == '>' && self.line.held.is_empty() => {
                self.line.quoted = true;
                self.paint("│", Style::new().dim());
            }
            Mode::Markers | Mode::Prose | Mode::Verbatim if space => {
                let hidden = self.end_word();
                if !self.line.held.is_empty() {
                    self.line.held.push(c);
                } else if !hidden {
                    self.out.push(c);
                }
            }
            // Chinese, Japanese and Thai put no spaces between words.
            Mode::Markers | Mode::Prose if matches!(c, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}') => {
                self.line.held.push(c);
                self.end_word();
            }
            _ => self.line.held.push(c),
        }
    }

    fn leave_run(&mut self) {
        self.line.mode = Mode::Markers;
        if self.fence.is_some() {
            (self.line.mode, self.line.style) = (Mode::Verbatim, Style::new().cyan());
        }
        take(&mut self.line.held).chars().for_each(|c| self.feed(c));
    }

    /// Prints what is held, unless a marker in it is open. Returns whether the word left no trace.
    fn end_word(&mut self) -> bool {
        if self.line.mode == Mode::Markers && !self.line.held.is_empty() {
            let word = take(&mut self.line.held);
            let number = word.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
            if matches!(&*word, "-" | "*" | "+") || number {
                self.paint(if number { &word } else { "•" }, Style::new().dim());
            } else if word.len() <= 6 && word.bytes().all(|byte| byte == b'#') {
                let style = if word.len() == 1 { Style::new().underlined() } else { Style::new() };
                (self.line.mode, self.line.style) = (Mode::Prose, style.bold());
                if self.coloured {
                    return true;
                }
                self.out.push_str(&word);
            } else {
                self.line.mode = match word.as_bytes() {
                    [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..] if !self.line.quoted => Mode::Fence,
                    [b'|', ..] => Mode::Verbatim,
                    _ => Mode::Prose,
                };
                self.line.held = word;
            }
        }
        if self.line.mode != Mode::Fence
            && (self.line.mode != Mode::Prose || self.line.open.closed(&self.line.held))
        {
            self.release();
        }
        false
    }

    fn end_line(&mut self, ending: &str) {
        if let Mode::Run(mark) = self.line.mode {
            let (marks, length) = (self.line.held.matches(mark).count(), self.line.held.trim_end().len());
            match self.fence {
                Some((_, opened)) if marks >= opened && marks == length => {
                    (self.fence, self.line.style) = (None, Style::new().dim());
                }
                None if marks >= 3 => {
                    (self.line.held, self.line.style) = ("─".repeat(40), Style::new().dim())
                }
                _ => self.leave_run(),
            }
        }
        self.end_word();
        if self.line.mode == Mode::Fence {
            let mark = if self.line.held.starts_with('`') { '`' } else { '~' };
            let info = self.line.held.trim_start_matches(mark);
            if mark == '`' && info.contains('`') {
                self.line.mode = Mode::Prose;
            } else {
                self.fence = Some((mark, self.line.held.len() - info.len()));
                self.line.style = Style::new().dim();
            }
        }
        self.release();
        self.line = Line::default();
        self.out.push_str(ending);
    }

    fn release(&mut self) {
        let (held, base) = (take(&mut self.line.held), self.line.style.clone());
        self.line.open = Open::default();
        if self.line.mode != Mode::Prose || !held.contains(['*', '_', '~', '`', '[', '<', '&', '\\']) {
            return self.paint(&held, base);
        }
        // The lead keeps the parser from seeing the start of a block.
        let (source, mut lead) = (format!(". {held}"), 2);
        let (mut style, mut outer) = (base, Vec::new());
        for event in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Start(tag) => {
                    let (inner, address) = match tag {
                        Tag::Emphasis => (style.clone().italic(), None),
                        Tag::Strong => (style.clone().bold(), None),
                        Tag::Strikethrough => (style.clone().strikethrough(), None),
                        Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => {
                            (style.clone().underlined(), None)
                        }
                        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                            (style.clone().underlined(), Some(dest_url))
                        }
                        _ => (style.clone(), None),
                    };
                    outer.push((std::mem::replace(&mut style, inner), address));
                }
                Event::End(_) => {
                    let Some((before, address)) = outer.pop() else { continue };
                    style = before;
                    if let Some(address) = address {
                        self.paint(&format!(" ({address})"), Style::new().dim());
                    }
                }
                Event::Code(code) if self.coloured => self.paint(&code, style.clone().cyan()),
                Event::Code(code) => self.paint(&format!("`{code}`"), style.clone()),
                Event::Text(text) | Event::InlineHtml(text) => {
                    let skipped = lead.min(text.len());
                    lead -= skipped;
                    self.paint(&text[skipped..], style.clone());
                }
                _ => {}
            }
        }
    }

    /// A character reference can name a control, so text is made inert again after parsing.
    fn paint(&mut self, text: &str, style: Style) {
        if !text.is_empty() {
            self.out.push_str(&style.force_styling(self.coloured).apply_to(inert(text)).to_string());
        }
    }
}

/// The inline markers that are open in the held text. This only decides how long to wait: the parser
/// decides what they mean.
#[derive(Default)]
struct Open {
    scanned: usize,
    backticks: usize,
    brackets: usize,
    address: bool,
    emphasis: [usize; 3],
}

impl Open {
    /// Reads the part of `held` that is new, which ends with a whole word.
    fn closed(&mut self, held: &str) -> bool {
        while let Some(c) = held[self.scanned..].chars().next() {
            let (before, rest) = held.split_at(self.scanned);
            let kind = "*_~".find(c);
            let repeats = kind.is_some() || c == '`';
            let run = if repeats { rest.len() - rest.trim_start_matches(c).len() } else { c.len_utf8() };
            let (previous, next) = (before.chars().next_back(), rest[run..].chars().next());
            self.scanned += run;
            match (c, kind) {
                ('`', _) if self.backticks == 0 => self.backticks = run,
                ('`', _) if self.backticks == run => self.backticks = 0,
                _ if self.backticks > 0 => {}
                ('\\', _) => self.scanned += next.map_or(0, char::len_utf8),
                ('[', _) => self.brackets += 1,
                (']', _) => {
                    (self.brackets, self.address) = (self.brackets.saturating_sub(1), next == Some('('))
                }
                (')', _) => self.address = false,
                (_, Some(kind)) if !self.address && (c != '~' || run == 2) => {
                    let solid = |side: Option<char>| side.is_some_and(|side| !side.is_whitespace());
                    let in_word = |side: Option<char>| c == '_' && side.is_some_and(char::is_alphanumeric);
                    let open = &mut self.emphasis[kind];
                    if *open > 0 && solid(previous) && !in_word(next) {
                        *open = open.saturating_sub(run);
                    } else if solid(next) && !in_word(previous) {
                        *open += run;
                    }
                }
                _ => {}
            }
        }
        self.backticks == 0 && self.brackets == 0 && !self.address && self.emphasis == [0; 3]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render<'a>(coloured: bool, pieces: impl IntoIterator<Item = &'a str>) -> String {
        let mut markdown = Markdown { coloured, ..Markdown::new() };
        pieces.into_iter().map(|piece| markdown.push(piece)).collect::<String>() + &markdown.finish()
    }

    #[test]
    fn blocks_and_inlines_read_well_without_colour() {
        for (source, shown) in [
            ("## A *b*\r\n\r\n- one\n  * **two** 2\n3. c", "## A b\n\n• one\n  • two 2\n3. c"),
            ("> a\n>> - b", "│ a\n││ • b"),
            ("[a b](http://x/a_b) <http://y> [1] Vec<T>", "a b (http://x/a_b) http://y [1] Vec<T>"),
            ("a_b_c 2 * 3 - 1 \\*x\\* `a  *b*` *open end", "a_b_c 2 * 3 - 1 *x* `a  *b*` *open end"),
            ("````md\n# *a*\n```\n````\n*b*", "````md\n# *a*\n```\n````\nb"),
            ("```a``` *b*\n*c*", "`a` b\nc"),
            ("| *a* | b |\n|---|---|", "| *a* | b |\n|---|---|"),
            ("这是**重点**。", "这是重点。"),
            ("* * *", &"─".repeat(40)),
        ] {
            assert_eq!(render(false, [source]), shown);
        }
    }

    #[test]
    fn styles_replace_their_markers() {
        assert_eq!(render(true, ["## A\n*b c* `d`"]), "\x1b[1mA\x1b[0m\n\x1b[3mb c\x1b[0m \x1b[36md\x1b[0m");
    }

    #[test]
    fn only_an_open_marker_holds_words_back() {
        let mut markdown = Markdown { coloured: false, ..Markdown::new() };
        let pieces = ["One snake_case tw", "o **bold ", "text** and ", "`open ", "end\n", "你好"];
        let shown = ["One snake_case ", "two ", "bold text and ", "", "`open end\n", "你好"];
        assert_eq!(pieces.map(|piece| markdown.push(piece)), shown);
    }

    #[test]
    fn controls_are_shown_however_they_are_written() {
        assert_eq!(render(false, ["\x1b[2J &#27;c [a](&#7;) &#x202e;\r"]), "␛[2J ␛c a (␇) <U+202E>␍");
    }

    #[test]
    fn cuts_change_nothing() {
        let parts: Vec<_> =
            "*,**,_,~~,`,```,[,](,),!,<,>,#,-,1.,|,\\,&#27;,\x1b, , , ,\n,\r,a,é,字".split(',').collect();
        let mut seed = 1_u64;
        let mut part = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            parts[(seed >> 33) as usize % parts.len()]
        };
        for _ in 0..2000 {
            let text: String = (0..30).map(|_| part()).collect();
            assert_eq!(render(true, text.split_inclusive(|_| true)), render(true, [&*text]), "{text:?}");
            assert!(!render(false, [&*text]).contains(['\x1b', '\r']), "{text:?}");
        }
    }
}
