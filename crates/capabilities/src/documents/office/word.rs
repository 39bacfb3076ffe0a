//! DOCX: the body, and then what stands around it.

use std::collections::{BTreeMap, HashMap};

use super::Refusal;
use super::package::{Node, Package};
use super::prose::{Prose, heading};

pub fn text(package: &mut Package, name: &str, root: &Node) -> Result<String, Refusal> {
    let links = package.links(name)?;
    let [styles, numbering] =
        ["styles", "numbering"].map(|kind| package.linked(&links, kind).pop().unwrap_or_default());
    let styles = styles.children.iter().filter_map(|style| Some((style.get(":styleId")?, style))).collect();
    let mut leads = Leads { styles, numbering: &numbering, counts: BTreeMap::new() };
    let mut text =
        Prose { links: &links, lead: &mut |paragraph| leads.of(paragraph).unwrap_or_default() }.lines(root);

    let mut around = Prose { links: &[], lead: &mut |_| String::new() };
    for kind in ["footnotes", "endnotes", "comments"] {
        for note in package.linked(&links, kind).iter().flat_map(|part| &part.children) {
            if let (Some(id), lines) = (note.get(":id"), around.lines(note))
                && !lines.is_empty()
            {
                text += &format!("[{} {id}] {}", note.name, lines.trim_start());
            }
        }
    }
    for kind in ["header", "footer"] {
        let mut each: Vec<_> = package.linked(&links, kind).iter().map(|part| around.lines(part)).collect();
        each.dedup();
        text.extend(each.iter().filter(|lines| !lines.is_empty()).map(|lines| format!("[{kind}] {lines}")));
    }
    Ok(text)
}

/// A heading's level and an item's number are not in its text.
struct Leads<'a> {
    styles: HashMap<&'a str, &'a Node>,
    numbering: &'a Node,
    /// By list and level.
    counts: BTreeMap<(usize, usize), usize>,
}

fn value(node: &Node, path: &[&str]) -> Option<usize> {
    node.at(path)?.number(":val")
}

impl Leads<'_> {
    fn of(&mut self, paragraph: &Node) -> Option<String> {
        let style = paragraph.at(&["pPr", "pStyle"]).and_then(|it| self.styles.get(it.get(":val")?).copied());
        // A style's id is in the writer's language, and its name in English.
        let name = style.and_then(|it| it.at(&["name"])?.get(":val")).unwrap_or_default().to_lowercase();
        if let Some(level) = name.strip_prefix("heading ").or((name == "title").then_some("1")) {
            return level.parse().ok().map(heading);
        }
        let item = [Some(paragraph), style].into_iter().find_map(|it| it?.at(&["pPr", "numPr"]))?;
        let (list, level) = (value(item, &["numId"])?, value(item, &["ilvl"]).unwrap_or(0).min(8));
        let shape = value(with(self.numbering, ":numId", list)?, &["abstractNumId"])?;
        let shape = with(with(self.numbering, ":abstractNumId", shape)?, ":ilvl", level)?;
        self.counts.retain(|&(of, deeper), _| of != list || deeper <= level);
        let count = self.counts.entry((list, level)).and_modify(|count| *count = count.saturating_add(1));
        let count = count.or_insert(value(shape, &["start"]).unwrap_or(1));
        let indent = "  ".repeat(level);
        Some(match shape.at(&["numFmt"])?.get(":val")? {
            "bullet" | "none" => format!("{indent}- "),
            _ => format!("{indent}{count}. "),
        })
    }
}

fn with<'a>(parent: &'a Node, attribute: &str, number: usize) -> Option<&'a Node> {
    parent.children.iter().find(|child| child.number(attribute) == Some(number))
}
