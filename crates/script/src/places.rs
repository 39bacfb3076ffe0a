//! Places in the TypeScript source, from byte offsets and from the VM's stack traces.

/// What the VM calls the module in a stack trace.
pub const MODULE: &str = "<program>";

/// A line and a column, both counted from zero.
pub type Place = (u32, u32);

/// Pairs of a place in the JavaScript and its place in the TypeScript, in order. Columns count UTF-16 units.
#[derive(Debug)]
pub struct Origins(pub Vec<(Place, Place)>);

impl Origins {
    /// The source of the innermost frame of a stack trace that lies in the module.
    pub fn of_trace(&self, trace: &str) -> Option<Place> {
        let (_, frame) = trace.split_once(MODULE)?;
        let mut numbers = frame.strip_prefix(':')?.split([':', ')', '\n']).map(str::parse::<u32>);
        let line = numbers.next()?.ok()?.saturating_sub(1);
        let column = numbers.next().and_then(Result::ok).unwrap_or(1).saturating_sub(1);
        let after = self.0.partition_point(|(generated, _)| *generated <= (line, column));
        let mut nearest = self.0[after.saturating_sub(1)..].iter().take(2);
        nearest.find(|(generated, _)| generated.0 == line).map(|(_, original)| *original)
    }
}

pub fn offset_of(source: &str, (line, column): Place) -> usize {
    let start: usize = source.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let mut units = 0;
    let before = source[start..].chars().take_while(|c| {
        units += c.len_utf16();
        units <= column as usize
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

/// Something wrong with the source, at a byte offset.
pub struct Problem {
    pub offset: usize,
    pub message: String,
}

impl Problem {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    pub fn line(&self, file: &str, source: &str) -> String {
        let before = &source[..source.floor_char_boundary(self.offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        format!("{file}:{line}:{column}: {}", one_line(&self.message))
    }
}

/// Messages quote the program's own text, which may have any length and any characters.
pub fn one_line(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = chars.by_ref().take(1000).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}
