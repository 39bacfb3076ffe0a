//! XLSX and ODS: each sheet under its name, with its rows as CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, Xlsx};

use super::Refusal;
use crate::documents::convert::MAX_TEXT_BYTES;

/// Only the cells that hold something, so that one in a far corner costs no more than another.
#[derive(Default)]
struct Cells {
    rows: BTreeMap<u32, BTreeMap<u32, String>>,
    bytes: usize,
}

pub fn of_xlsx(bytes: &[u8]) -> Result<String, Refusal> {
    let (mut book, mut text) = (Xlsx::new(Cursor::new(bytes))?, String::new());
    for sheet in book.sheets_metadata().to_vec().into_iter().filter(|it| it.typ == SheetType::WorkSheet) {
        let (mut reader, mut cells) = (book.worksheet_cells_reader(&sheet.name)?, Cells::default());
        while text.len() + cells.bytes <= MAX_TEXT_BYTES
            && let Some(cell) = reader.next_cell_with_formula()?
        {
            match (Data::from(cell.value), cell.formula) {
                // A library that writes a workbook leaves its formulas uncomputed.
                (Data::Empty, Some(formula)) => cells.put(cell.pos, format!("={formula}")),
                (value, _) => cells.put(cell.pos, shown(&value)),
            }
        }
        cells.write(&sheet.name, &mut text)?;
    }
    Ok(text)
}

pub fn of_ods(bytes: &[u8]) -> Result<String, Refusal> {
    let mut text = String::new();
    for (name, range) in Ods::new(Cursor::new(bytes))?.worksheets() {
        let mut cells = Cells::default();
        range.used_cells().for_each(|(row, column, it)| cells.put((row as u32, column as u32), shown(it)));
        cells.write(&name, &mut text)?;
    }
    Ok(text)
}

impl Cells {
    fn put(&mut self, (row, column): (u32, u32), value: String) {
        if !value.is_empty() {
            self.bytes += value.len() + 1;
            self.rows.entry(row).or_default().insert(column, value);
        }
    }

    /// Empty rows and columns are left out.
    fn write(&self, name: &str, text: &mut String) -> Result<(), Refusal> {
        *text += &format!("# Sheet: {name}\n");
        let columns: BTreeSet<&u32> = self.rows.values().flat_map(BTreeMap::keys).collect();
        let mut csv = csv::Writer::from_writer(Vec::new());
        for row in self.rows.values() {
            if text.len() + csv.get_ref().len() > MAX_TEXT_BYTES {
                break;
            }
            csv.write_record(columns.iter().map(|column| row.get(column).map_or("", String::as_str)))?;
        }
        *text += &(String::from_utf8(csv.into_inner()?)? + "\n");
        Ok(())
    }
}

fn shown(value: &Data) -> String {
    match value {
        // A spreadsheet shows 15 digits, which hides the error in 0.1 + 0.2.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(time) => moment(time),
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").replace('T', " "),
        Data::DurationIso(span) if span.starts_with("PT") && span.contains('H') && span.ends_with('S') => {
            span[2..span.len() - 1].replace(['H', 'M'], ":")
        }
        other => other.to_string(),
    }
}

fn moment(time: &ExcelDateTime) -> String {
    let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
    if time.is_duration() || time.as_f64() < 1.0 {
        let sign = if time.as_f64() < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
