//! PPTX: the slides in the order in which they are shown, with their notes.

use super::Refusal;
use super::package::{Node, Package};
use super::prose::{Prose, slide};

pub fn text(package: &mut Package, name: &str, root: &Node) -> Result<String, Refusal> {
    let (slides, mut text) = (package.links(name)?, String::new());
    let mut prose = Prose { links: &[], lead: &mut |_| String::new() };
    // The names of the parts say nothing of the order.
    let order = root.at(&["sldIdLst"]).map(|list| list.all(&["sldId"])).unwrap_or_default();
    for (listed, number) in order.into_iter().zip(1..) {
        let link = slides.iter().find(|link| Some(&*link.id) == listed.get(":id")).ok_or(Refusal::Damaged)?;
        let (mut shown, links) = (prose.lines(&package.part(&link.target)?), package.links(&link.target)?);
        shown.extend(package.linked(&links, "diagramData").iter().map(|diagram| prose.lines(diagram)));
        let pages = package.linked(&links, "notesSlide");
        // A page of notes also holds the slide's number, a date and a header.
        let is_notes = |shape: &&Node| {
            shape.at(&["nvSpPr", "nvPr", "ph"]).is_none_or(|it| it.get("type") == Some("body"))
        };
        let notes = pages.iter().flat_map(|page| page.all(&["sp"])).filter(is_notes);
        text += &slide(number, &shown, &notes.map(|shape| prose.lines(shape)).collect::<String>());
    }
    Ok(text)
}
