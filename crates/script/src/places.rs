//! Places in the TypeScript source, from byte offsets and from the VM's stack traces.

/// A line and a column, both counted from zero.
pub type Place = (u32, u32);

/// What the VM calls the module of that index.
pub fn module_name(index: usize) -> String {
    format!("<module {index}>")
}

/// The module and the place in its JavaScript of a stack trace's innermost frame that lies in the program.
pub fn innermost(trace: &str) -> Option<(usize, Place)> {
    let (index, frame) = trace.split_once("<module ")?.1.split_once(">:")?;
    let mut numbers = frame.split([':', ')', '\n']).map(str::parse::<u32>);
    let line = numbers.next()?.ok()?.saturating_sub(1);
    let column = numbers.next().and_then(Result::ok).unwrap_or(1).saturating_sub(1);
    Some((index.parse().ok()?, (line, column)))
}

/// Pairs of a place in the JavaScript and its place in the TypeScript, in order. Columns count UTF-16 units.
#[derive(Debug)]
pub struct Origins(pub Vec<(Place, Place)>);

impl Origins {
    pub fn of(&self, place: Place) -> Option<Place> {
        let after = self.0.partition_point(|(generated, _)| *generated <= place);
        let mut nearest = self.0[after.saturating_sub(1)..].iter().take(2);
        nearest.find(|(generated, _)| generated.0 == place.0).map(|(_, original)| *original)
    }
}

pub fn offset_of(source: &str, (line, column): Place) -> u32 {
    let start: usize = source.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let mut units = 0;
    let before = source[start..].chars().take_while(|c| {
        units += c.len_utf16();
        units <= column as usize
    });
    (start + before.map(char::len_utf8).sum::<usize>()) as u32
}

/// Something wrong with a file, at a byte offset.
#[derive(Debug)]
pub struct Problem {
    pub file: String,
    pub offset: u32,
    pub message: String,
}

impl Problem {
    pub fn new(file: &str, offset: u32, message: impl Into<String>) -> Self {
        Self { file: file.into(), offset, message: message.into() }
    }
}

pub type Checked<T> = Result<T, Vec<Problem>>;

pub fn none_of(problems: Vec<Problem>) -> Checked<()> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
