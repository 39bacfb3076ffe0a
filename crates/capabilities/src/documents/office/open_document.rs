//! ODT and ODP.

use super::package::Node;
use super::prose::{heading, linked, row, slide};

/// Deleted text, a slide's notes (which follow it), and an embedded picture.
const UNSEEN: [&str; 3] = ["tracked-changes", "notes", "binary-data"];
const MAX_REPEATS: usize = 64;

pub fn text(root: &Node) -> String {
    let Some(slides) = root.at(&["body", "presentation"]) else {
        return root.at(&["body"]).map(lines).unwrap_or_default();
    };
    let one = |(page, number): (&Node, usize)| {
        slide(number, &lines(page), &page.at(&["notes"]).map(lines).unwrap_or_default())
    };
    slides.all(&["page"]).into_iter().zip(1..).map(one).collect()
}

fn lines(node: &Node) -> String {
    let block = |child: &Node| match child.name.as_str() {
        "p" | "h" => match words(child).trim_end() {
            "" => String::new(),
            words if child.name == "p" => format!("{words}\n"),
            words => format!("{}{words}\n", heading(child.number(":outline-level").unwrap_or(1))),
        },
        "list-item" => {
            let lead = |(line, place)| format!("{}{line}\n", if place == 0 { "- " } else { "  " });
            lines(child).lines().zip(0..).map(lead).collect()
        }
        "table" => child.all(&["table-row"]).into_iter().map(cells).collect::<String>() + "\n",
        name if UNSEEN.contains(&name) => String::new(),
        _ => lines(child),
    };
    node.children.iter().map(block).collect()
}

fn cells(node: &Node) -> String {
    let each = node.all(&["table-cell", "covered-table-cell"]).into_iter();
    let cells = each.flat_map(|cell| vec![lines(cell); repeats(cell, ":number-columns-repeated")]);
    row(&cells.collect::<Vec<_>>()).repeat(repeats(node, ":number-rows-repeated"))
}

fn repeats(node: &Node, attribute: &str) -> usize {
    node.number(attribute).unwrap_or(1).min(MAX_REPEATS)
}

fn words(node: &Node) -> String {
    let piece = |child: &Node| match child.name.as_str() {
        "" => child.text.replace(['\r', '\n', '\t'], " "),
        "s" => " ".repeat(repeats(child, ":c")),
        "tab" => "\t".into(),
        "line-break" => "\n".into(),
        "a" => linked(words(child), child.get(":href")),
        "note" => format!(" [note: {}]", lines(child).trim_end()),
        "annotation" => format!(" [comment: {}]", lines(child).trim_end()),
        "frame" | "custom-shape" => format!("\n{}", lines(child)),
        _ => words(child),
    };
    node.children.iter().map(piece).collect()
}
