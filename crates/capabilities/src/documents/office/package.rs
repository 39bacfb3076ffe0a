//! An office file is a ZIP file of XML parts, which link to each other.

use std::io::{Cursor, Read};

use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::Refusal;

pub const MAX_UNPACKED_BYTES: u64 = 256 << 20;

pub struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

pub struct Link {
    pub id: String,
    /// The last word of its type, which the strict and the transitional formats share.
    pub kind: String,
    /// The name of a part, or an outside address.
    pub target: String,
}

/// An element by its name without the prefix or, with no name, a piece of text.
#[derive(Default)]
pub struct Node {
    pub name: String,
    pub text: String,
    pub children: Vec<Node>,
    attributes: Vec<(String, String)>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let archive = ZipArchive::new(Cursor::new(bytes))?;
        // One that lies about its sizes meets the limits of the process.
        match archive.decompressed_size() {
            Some(size) if size > MAX_UNPACKED_BYTES.into() => Err(Refusal::Huge),
            _ => Ok(Self(archive)),
        }
    }

    pub fn text(&mut self, name: &str) -> Result<String, Refusal> {
        let mut bytes = Vec::new();
        let mut part = self.0.by_name(name)?.take(MAX_UNPACKED_BYTES);
        part.read_to_end(&mut bytes)?;
        if part.limit() == 0 {
            return Err(Refusal::Huge);
        }
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Its root element.
    pub fn part(&mut self, name: &str) -> Result<Node, Refusal> {
        let xml = self.text(name)?;
        let mut reader = quick_xml::Reader::from_str(&xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Node> = Vec::new();
        loop {
            let text = |text: &str| Node { text: text.into(), ..Node::default() };
            let whole = match reader.read_event()? {
                Event::Start(tag) => {
                    let mut node = Node { name: tag.local_name().into_inner().into(), ..Node::default() };
                    for attribute in tag.attributes().flatten() {
                        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
                        node.attributes.push((attribute.key.0.into(), value.into()));
                    }
                    open.push(node);
                    continue;
                }
                Event::End(_) => open.pop().ok_or(Refusal::Damaged)?,
                Event::Text(piece) => text(&piece),
                Event::CData(piece) => text(&piece),
                Event::GeneralRef(name) => text(&unescape(&format!("&{};", &*name))?),
                Event::Eof => return Err(Refusal::Damaged),
                _ => continue,
            };
            match open.last_mut() {
                Some(parent) => parent.children.push(whole),
                None if whole.name.is_empty() => {}
                None => return Ok(whole),
            }
        }
    }

    /// Those of a part or, for an empty name, of the package.
    pub fn links(&mut self, part: &str) -> Result<Vec<Link>, Refusal> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let list = format!("{folder}_rels/{name}.rels");
        if self.0.index_for_name(&list).is_none() {
            return Ok(Vec::new());
        }
        let link = |node: &Node| {
            let target = node.get("Target")?;
            let target = match (node.get("TargetMode"), target.strip_prefix('/')) {
                (Some("External"), _) => target.into(),
                (_, Some(whole)) => whole.into(),
                _ => crate::paths::normalise(&format!("{folder}{target}")).ok()?,
            };
            Some(Link {
                id: node.get("Id")?.into(),
                kind: node.get("Type")?.rsplit('/').next()?.into(),
                target,
            })
        };
        Ok(self.part(&list)?.children.iter().filter_map(link).collect())
    }

    /// The parts of one kind among `links`. One that cannot be read costs only its own text.
    pub fn linked(&mut self, links: &[Link], kind: &str) -> Vec<Node> {
        links
            .iter()
            .filter(|link| link.kind == kind)
            .filter_map(|link| self.part(&link.target).ok())
            .collect()
    }
}

impl Node {
    /// An attribute. `:name` is one with any prefix, and `name` one with none.
    pub fn get(&self, name: &str) -> Option<&str> {
        let fits = |key: &str| if name.starts_with(':') { key.ends_with(name) } else { key == name };
        self.attributes.iter().find(|(key, _)| fits(key)).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.parse().ok()
    }

    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, name| node.children.iter().find(|child| child.name == *name))
    }

    /// The outermost elements below it that have one of these names.
    pub fn all(&self, names: &[&str]) -> Vec<&Node> {
        let each = self.children.iter();
        each.flat_map(|it| if names.contains(&it.name.as_str()) { vec![it] } else { it.all(names) }).collect()
    }
}
