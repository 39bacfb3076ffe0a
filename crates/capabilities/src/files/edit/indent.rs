//! From the indentation that a caller wrote to that of the file.

const TAB_WIDTH: f64 = 4.0;

pub fn of_line(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation before `at`, if nothing else is before it on its line.
pub fn before(text: &str, at: usize) -> Option<&str> {
    let rest = text[..at].trim_end_matches([' ', '\t']);
    (rest.is_empty() || rest.ends_with('\n')).then(|| &text[rest.len()..at])
}

/// How each line of `old` is indented there, and in the file.
pub struct Indents<'a> {
    first: Option<(&'a str, &'a str)>,
    later: Vec<(&'a str, &'a str)>,
}

impl<'a> Indents<'a> {
    /// One item for each character of `old`, which is a pair if that begins a line in both.
    pub fn new(mut pairs: impl Iterator<Item = Option<(&'a str, &'a str)>>) -> Self {
        Self { first: pairs.next().flatten(), later: pairs.flatten().collect() }
    }

    pub fn fit(&self, indent: &str) -> String {
        let all = || self.later.iter().copied().chain(self.first);
        if let Some((_, real)) = all().find(|(said, _)| *said == indent) {
            return real.into();
        }
        // A caller often begins at the first word, and copies the later lines as they are.
        let copied = !self.later.is_empty() && self.later.iter().all(|(said, real)| said == real);
        let nearest = all().min_by_key(|(said, _)| said.len().abs_diff(indent.len()));
        let Some((said, real)) = nearest.filter(|_| !copied) else { return indent.into() };

        let width = |indent: &str| indent.len() as f64;
        let unit = all().find_map(|(_, real)| real.chars().next()).or(indent.chars().next()).unwrap_or(' ');
        let other = all().find(|other| other.0.len() != said.len() && other.1.len() != real.len());
        let scale = match (other, indent.chars().next().or(said.chars().next())) {
            (Some(other), _) => (width(other.1) - width(real)) / (width(other.0) - width(said)),
            (None, own) if own.is_none_or(|own| own == unit) => 1.0,
            (None, _) if !said.is_empty() && !real.is_empty() => width(real) / width(said),
            (None, _) if unit == '\t' => 1.0 / TAB_WIDTH,
            (None, _) => TAB_WIDTH,
        };
        // Away from zero, so that a line that was deeper stays deeper.
        let step = (width(indent) - width(said)) * scale.abs().min(2.0 * TAB_WIDTH);
        unit.to_string().repeat((width(real) + step.abs().ceil().copysign(step)) as usize)
    }
}
