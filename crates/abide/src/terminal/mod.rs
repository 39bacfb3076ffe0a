//! Output for people. Whatever a user, a model or a tool wrote passes through [`inert`].

mod inert;
mod markdown;
mod remedy;

use std::fmt::Display;
use std::io::Write;

use console::{measure_text_width, style, truncate_str};
pub use inert::inert;
use kernel::Millis;
pub use markdown::Markdown;
pub use remedy::{advice, cured};

/// For text that is already inert. A reader that has gone, as `head` does, is no error.
pub fn write(text: impl Display) {
    let mut out = std::io::stdout().lock();
    let _ = write!(out, "{text}").and_then(|()| out.flush());
}

pub fn line(text: impl AsRef<str>) {
    write(format_args!("{}\n", inert(text.as_ref())));
}

/// A remark beside the output, on standard error.
pub fn remark(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", style(inert(text.as_ref())).for_stderr().dim());
}

pub fn error(text: &str) {
    let _ = writeln!(std::io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), inert(text));
}

/// A failure, with the command that cures it.
pub fn told(failure: &kernel::Failure) -> String {
    cured(&failure.message, failure.remedy())
}

/// JSON escapes most controls by itself. The rest are escaped here, which leaves the value as it is.
pub fn json(value: &impl serde::Serialize) {
    let mut text = String::new();
    for character in serde_json::to_string(value).expect("wire values have only string keys").chars() {
        match character {
            _ if inert::acts(character) => text += &format!("\\u{:04x}", character as u32),
            _ => text.push(character),
        }
    }
    write(format_args!("{text}\n"));
}

/// One line of at most `width` columns.
pub fn brief(text: &str, width: usize) -> String {
    let start: String = text.trim().chars().take(width * 2).collect();
    truncate_str(&inert(&start).replace(['\n', '\t'], " "), width, "…").into_owned()
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>, if_empty: &str) {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| brief(&cell, 120))).collect();
    if rows.is_empty() {
        return remark(if_empty);
    }
    let width = |column: usize| {
        rows.iter().map(|row| measure_text_width(&row[column])).fold(header[column].len(), usize::max)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let aligned = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| console::pad_str(cell, width + 2, console::Alignment::Left, None));
        cells.collect::<String>().trim_end().to_owned()
    };
    write(format_args!("{}\n", style(aligned(&header.map(str::to_uppercase))).dim()));
    rows.iter().for_each(|row| write(format_args!("{}\n", aligned(row))));
}

pub fn time(t: Millis) -> String {
    let zoned = jiff::Timestamp::from_millisecond(t)
        .unwrap_or_default()
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    zoned.strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

pub fn duration(micros: u64) -> String {
    if micros < 10_000 { format!("{micros} µs") } else { format!("{} ms", micros / 1000) }
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
