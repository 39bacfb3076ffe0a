//! Text with styles, cut into parts that are each whole HTML.

use std::ops::Range;
use std::rc::Rc;

use unicode_segmentation::UnicodeSegmentation;

#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    Quote,
    Bold,
    Italic,
    Struck,
    Code,
    /// With its language, which may be empty.
    Block(Rc<str>),
    Link(Rc<str>),
    /// Left out of the HTML. It holds a link's address, which plain text would otherwise lose.
    PlainOnly,
}

impl Mark {
    fn tags(&self) -> (String, &'static str) {
        match self {
            Self::Quote => ("<blockquote>".into(), "</blockquote>"),
            Self::Bold => ("<b>".into(), "</b>"),
            Self::Italic => ("<i>".into(), "</i>"),
            Self::Struck => ("<s>".into(), "</s>"),
            Self::Code => ("<code>".into(), "</code>"),
            Self::Block(language) if language.is_empty() => ("<pre>".into(), "</pre>"),
            Self::Block(language) => {
                (format!("<pre><code class=\"language-{}\">", escape(language)), "</code></pre>")
            }
            Self::Link(url) => (format!("<a href=\"{}\">", escape(url)), "</a>"),
            Self::PlainOnly => (String::new(), ""),
        }
    }
}

#[derive(Default)]
pub struct Styled {
    text: String,
    /// They cover the text in order. Marks are listed from the outermost.
    runs: Vec<(Range<usize>, Vec<Mark>)>,
}

#[derive(Debug, Default)]
pub struct Part {
    pub plain: String,
    /// Absent if nothing in the part has a style.
    pub html: Option<String>,
}

impl Styled {
    pub fn plain(text: &str) -> Self {
        let mut styled = Self::default();
        styled.push(text, Vec::new());
        styled
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, marks: Vec<Mark>) {
        let start = self.text.len();
        self.text.push_str(text);
        self.runs.push((start..self.text.len(), marks));
    }

    /// Parts of at most `limit` UTF-16 units. Telegram refuses a blank one, so those are left out.
    pub fn split(&self, limit: usize) -> Vec<Part> {
        let (mut parts, mut start) = (Vec::new(), 0);
        while start < self.text.len() {
            let end = start + first_part(&self.text[start..], limit);
            let plain = &self.text[start..end];
            if !plain.trim().is_empty() {
                parts.push(Part { plain: plain.into(), html: self.html(start..end) });
            }
            start = end;
        }
        parts
    }

    fn html(&self, part: Range<usize>) -> Option<String> {
        let first = self.runs.partition_point(|(run, _)| run.end <= part.start);
        let runs = self.runs[first..].iter().take_while(|(run, _)| run.start < part.end);
        let (mut html, mut open, mut styled) = (String::new(), <&[Mark]>::default(), false);
        for (run, marks) in runs.filter(|(_, marks)| !marks.contains(&Mark::PlainOnly)) {
            let kept = open.iter().zip(marks).take_while(|(a, b)| a == b).count();
            html.extend(open[kept..].iter().rev().map(|mark| mark.tags().1));
            html.extend(marks[kept..].iter().map(|mark| mark.tags().0));
            html.push_str(&escape(&self.text[run.start.max(part.start)..run.end.min(part.end)]));
            styled |= !marks.is_empty();
            open = marks;
        }
        html.extend(open.iter().rev().map(|mark| mark.tags().1));
        styled.then_some(html)
    }
}

/// Its length in bytes. It ends at a paragraph, a line or a word if one is in its second half.
fn first_part(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let excess = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > limit
    });
    let Some((most, next)) = excess else { return text.len() };
    let after = |gap: &str| text[..most].rfind(gap).map(|at| at + gap.len()).filter(|end| *end > most / 2);
    let whole_symbols = || text[..most + next.len_utf8()].grapheme_indices(true).next_back().map(|it| it.0);
    let end = ["\n\n", "\n", " "].into_iter().find_map(after).or_else(whole_symbols);
    end.filter(|end| *end > 0).unwrap_or(most)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str, limit: usize) -> Vec<String> {
        Styled::plain(text).split(limit).into_iter().map(|part| part.plain).collect()
    }

    #[test]
    fn a_cut_prefers_a_line_and_keeps_a_symbol_whole() {
        assert_eq!(parts("one two\nsix ten", 13), ["one two\n", "six ten"]);
        assert_eq!(parts("🇫🇷🇯🇵🇧🇷", 10), ["🇫🇷🇯🇵", "🇧🇷"]);
        assert_eq!(parts("e\u{301}\u{301}\u{301}", 3), ["e\u{301}\u{301}", "\u{301}"]);
    }

    #[test]
    fn a_style_goes_on_in_the_next_part() {
        let mut styled = Styled::default();
        styled.push("a<b\nc&d", vec![Mark::Block("c".into())]);

        let html: Vec<_> = styled.split(4).into_iter().flat_map(|part| part.html).collect();

        let block = |text| format!("<pre><code class=\"language-c\">{text}</code></pre>");
        assert_eq!(html, [block("a&lt;b\n"), block("c&amp;d")]);
    }
}
