//! Paragraphs and tables, which Word and PowerPoint mark up alike.

use super::package::{Link, Node};

/// Deleted text, the second copy of a drawing, and settings that name tab stops.
const UNSEEN: [&str; 4] = ["del", "moveFrom", "Fallback", "pPr"];
const MAX_SPAN: usize = 64;

pub struct Prose<'a> {
    pub links: &'a [Link],
    /// What a paragraph begins with, as a heading or an item of a list.
    pub lead: &'a mut dyn FnMut(&Node) -> String,
}

impl Prose<'_> {
    /// A line for each paragraph and each row of a table.
    pub fn lines(&mut self, node: &Node) -> String {
        let mut lines = String::new();
        for child in node.children.iter().filter(|child| !UNSEEN.contains(&child.name.as_str())) {
            lines += &match child.name.as_str() {
                "p" => match self.words(child) {
                    words if words.trim().is_empty() => continue,
                    words => format!("{}{}\n", (self.lead)(child), words.trim_end()),
                },
                "tbl" => child.all(&["tr"]).into_iter().map(|it| self.row(it)).collect::<String>() + "\n",
                _ => self.lines(child),
            };
        }
        lines
    }

    fn row(&mut self, node: &Node) -> String {
        let count =
            |node: &Node, path| node.at(path).and_then(|it| it.number(":val")).map(|it| it.min(MAX_SPAN));
        let mut cells = vec![String::new(); count(node, &["trPr", "gridBefore"]).unwrap_or(0)];
        for cell in node.all(&["tc"]) {
            cells.push(self.lines(cell));
            cells.extend((1..count(cell, &["tcPr", "gridSpan"]).unwrap_or(1)).map(|_| String::new()));
        }
        row(&cells)
    }

    fn words(&mut self, node: &Node) -> String {
        let mut words = String::new();
        for child in node.children.iter().filter(|child| !UNSEEN.contains(&child.name.as_str())) {
            let id = || child.get(":id").unwrap_or_default();
            words += &match child.name.as_str() {
                "t" => child.children.iter().map(|piece| piece.text.as_str()).collect(),
                "tab" | "ptab" => "\t".into(),
                "br" | "cr" => "\n".into(),
                "noBreakHyphen" => "-".into(),
                "footnoteReference" => format!("[footnote {}]", id()),
                "endnoteReference" => format!("[endnote {}]", id()),
                "commentReference" => format!("[comment {}]", id()),
                "txbxContent" => format!("\n{}", self.lines(child)),
                "hyperlink" => {
                    let address = self.links.iter().find(|link| link.id == id());
                    linked(self.words(child), address.map(|link| link.target.as_str()))
                }
                _ => self.words(child),
            };
        }
        words
    }
}

/// A row is one line, whatever its cells hold.
pub fn row(cells: &[String]) -> String {
    let flat = |cell: &String| cell.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    format!("| {} |\n", cells.iter().map(flat).collect::<Vec<_>>().join(" | "))
}

pub fn linked(words: String, address: Option<&str>) -> String {
    match address {
        Some(address) if address != words && !address.starts_with('#') => format!("[{words}]({address})"),
        _ => words,
    }
}

pub fn heading(level: usize) -> String {
    "#".repeat(level.clamp(1, 6)) + " "
}

pub fn slide(number: usize, text: &str, notes: &str) -> String {
    let notes = if notes.trim().is_empty() { String::new() } else { format!("Notes: {notes}") };
    format!("# Slide {number}\n{text}{notes}\n")
}
