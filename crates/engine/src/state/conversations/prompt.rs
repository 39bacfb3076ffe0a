//! Assembles the request that a recorded prompt names. The same prompt always gives the same request.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use kernel::media::{self, Image};
use kernel::model::{CallResult, Content, Entry, Omission, Part, Request, ToolContract};
use kernel::program::Block;
use kernel::record::Prompt;
use store::prelude::*;

use super::{STOPPED, omissions};

/// What one request shows. Past these, Anthropic rejects large images and Gemini the whole request.
const MAX_IMAGES: usize = 20;
const MAX_IMAGES_BASE64: usize = 16 << 20;

/// The entries of one conversation that have been read. An entry that went to a model is sealed, so a
/// later request reads only what is new. `None` is an entry with nothing in it.
#[derive(Default)]
pub struct Entries {
    whole: Read,
    brief: Read,
    /// What came before the entries in the last request.
    lead: Option<(Vec<Locator>, String, Arc<[ToolContract]>)>,
}

#[derive(Default)]
pub struct Read(BTreeMap<u32, Option<Arc<Entry>>>);

/// A brief range leaves out the results that are longer than this, and has a note of about half that for each.
const BRIEF_BYTES: u32 = 240;

pub fn assemble(db: &Db, prompt: &Prompt, known: &mut Entries) -> Result<Request> {
    let (mut entries, mut first, mut first_brief) = (Vec::new(), u32::MAX, u32::MAX);
    for block in &prompt.blocks {
        match *block {
            Block::Entries { from, to } => {
                known.whole.range(db, prompt, (from, to), false, &mut entries)?;
                first = first.min(from);
            }
            Block::Brief { from, to } => {
                known.brief.range(db, prompt, (from, to), true, &mut entries)?;
                first_brief = first_brief.min(from);
            }
            Block::Excerpt { from, to, bytes } => {
                let mut range = Vec::new();
                known.whole.range(db, prompt, (from, to), false, &mut range)?;
                entries.push(Arc::new(Entry::Message(excerpt(&range, bytes as usize).into())));
            }
            Block::Text(ref text) if !prompt.omitted.contains(&Omission::Note(text.clone())) => {
                entries.push(Arc::new(Entry::Message(shown(db, &prompt.conversation, db.text(text)?)?)));
            }
            Block::Text(_) | Block::Found(_) => {}
        }
    }
    known.whole.0 = known.whole.0.split_off(&first);
    known.brief.0 = known.brief.0.split_off(&first_brief);
    withhold_oldest_images(&mut entries);
    let named: Vec<Locator> =
        [&prompt.tools, &prompt.instructions].into_iter().chain(&prompt.appended).cloned().collect();
    let (_, instructions, tools) = match known.lead.take().filter(|(last, ..)| *last == named) {
        Some(lead) => known.lead.insert(lead),
        None => {
            let instructions = named[1..].iter().map(|text| db.text(text)).collect::<Result<Vec<_>>>()?;
            known.lead.insert((named, instructions.join("\n"), db.parsed::<Vec<_>>(&prompt.tools)?.into()))
        }
    };
    let mut request = Request {
        instructions: instructions.clone(),
        entries,
        tools: tools.clone(),
        must_call: prompt.must_call.clone(),
        output: prompt.output.as_ref().map(|schema| db.parsed(schema)).transpose()?,
        effort: prompt.effort.filter(|_| !prompt.omitted.contains(&Omission::Effort)),
    };
    if prompt.omitted.contains(&Omission::Schema) {
        request.describe_output();
    }
    Ok(request)
}

/// The ways past a vendor's refusal that each give another request, without the omissions that would change nothing.
pub fn ways_past(db: &Db, prompt: &Prompt, said: &str) -> Result<Vec<Vec<Omission>>> {
    let mut known = Entries::default();
    let mut without = |more: &[Omission]| {
        assemble(db, &Prompt { omitted: [&prompt.omitted, more].concat(), ..prompt.clone() }, &mut known)
    };
    let (mut seen, mut ways) = (vec![without(&[])?], Vec::new());
    for mut way in omissions::ways(db, prompt, said)? {
        let request = without(&way)?;
        if seen.contains(&request) {
            continue;
        }
        for at in (0..way.len()).rev() {
            if !matches!(way[at], Omission::Note(_))
                && without(&[&way[..at], &way[at + 1..]].concat())? == request
            {
                way.remove(at);
            }
        }
        seen.push(request);
        ways.push(way);
    }
    Ok(ways)
}

pub fn size(db: &Db, prompt: &Prompt) -> Result<u64> {
    let mut size = 0;
    for text in
        [&prompt.instructions, &prompt.tools].into_iter().chain(&prompt.appended).chain(&prompt.output)
    {
        size += db.size_of(text)?;
    }
    for block in &prompt.blocks {
        size += match *block {
            Block::Entries { from, to } => super::bytes(db, &prompt.conversation, from, to)?,
            Block::Brief { from, to } => brief_bytes(db, &prompt.conversation, from, to)?,
            Block::Excerpt { from, to, bytes } => {
                super::bytes(db, &prompt.conversation, from, to)?.min(bytes.into())
            }
            Block::Found(_) => 0,
            Block::Text(ref text) => weight(db, &prompt.conversation, text)?,
        };
    }
    Ok(size)
}

/// The size of a brief range.
pub fn brief_bytes(db: &Db, id: &ConversationId, from: u32, to: u32) -> Result<u64> {
    let saved = "SELECT sum(octet_length(text) - ?4 / 2) FROM proposals JOIN content ON locator = result
                 WHERE conversation = ?1 AND entry >= ?2 AND entry < ?3 AND octet_length(text) > ?4";
    let saved: Option<u64> = db.value(saved, (id, from, to, BRIEF_BYTES))?.flatten();
    Ok(super::bytes(db, id, from, to)?.saturating_sub(saved.unwrap_or(0)))
}

/// A text's size, with each of its images counted as the text that has as many tokens.
pub(super) fn weight(db: &Db, id: &ConversationId, text: &Locator) -> Result<u64> {
    let Content { text, images } = shown(db, id, db.text(text)?)?;
    Ok(text.len() as u64 + images.iter().map(|image| image.picture.tokens() * 3).sum::<u64>())
}

/// A text with the images that it mentions, if the conversation holds them.
fn shown(db: &Db, id: &ConversationId, text: String) -> Result<Content> {
    let (mut images, mut seen) = (Vec::new(), Vec::new());
    for locator in media::mentions(&text) {
        if !seen.contains(&locator) && db.is_owned_by(&locator, id)? {
            images.extend(Image::from_url(&db.text(&locator)?).map(Arc::new));
            seen.push(locator);
        }
    }
    Ok(Content { text, images })
}

/// Once there are too many, half of them go at once, so that most turns keep the prefix of the last.
fn withhold_oldest_images(entries: &mut [Arc<Entry>]) {
    let (mut kept, mut gone) = (VecDeque::new(), 0);
    let over = |kept: &VecDeque<usize>, part: usize| {
        kept.len() > MAX_IMAGES / part || kept.iter().sum::<usize>() > MAX_IMAGES_BASE64 / part
    };
    for entry in entries.iter() {
        let earlier = kept.len();
        kept.extend(entry.contents().flat_map(|it| &it.images).map(|image| image.base64.len()));
        let (newest, crowded) = (kept.len() - earlier, over(&kept, 1));
        while over(&kept, 1) || crowded && over(&kept, 2) && kept.len() > newest {
            kept.pop_front();
            gone += 1;
        }
    }
    for entry in entries {
        let count = entry.contents().map(|it| it.images.len()).sum::<usize>().min(gone);
        if count > 0 {
            Arc::make_mut(entry).withhold_images(count, "a request holds only the newest");
            gone -= count;
        }
    }
}

impl Read {
    fn range(
        &mut self,
        db: &Db,
        Prompt { conversation: id, omitted, .. }: &Prompt,
        (from, to): (u32, u32),
        brief: bool,
        into: &mut Vec<Arc<Entry>>,
    ) -> Result<()> {
        let have = self
            .0
            .range(from..to)
            .zip(from..)
            .take_while(|((index, _), expected)| *index == expected)
            .count();
        let rows = "SELECT entry, content, binding, said FROM entries WHERE conversation = ?1 AND entry >= ?2 AND entry < ?3";
        for (index, content, binding, said) in db
            .all::<(u32, Option<Locator>, Option<String>, Option<String>)>(
                rows,
                (id, from + have as u32, to),
            )?
        {
            let entry = match (content, binding) {
                (Some(parts), Some(binding)) => Some(Entry::Exchange {
                    binding,
                    parts: db.parsed(&parts)?,
                    results: results(db, id, index, brief)?,
                }),
                (Some(text), None) => {
                    let heading = said.map_or(String::new(), |time| format!("[{time}]\n"));
                    Some(Entry::Message(shown(db, id, heading + &db.text(&text)?)?))
                }
                (None, _) => None,
            };
            self.0.insert(index, entry.map(Arc::new));
        }
        for (index, entry) in
            self.0.range(from..to).filter_map(|(index, entry)| Some((*index, entry.as_ref()?)))
        {
            let before = into.len();
            omissions::apply(omitted, index, entry.clone(), into);
            // Vendors also refuse a prompt that ends with a reply.
            if into.len() > before
                && matches!(&**entry, Entry::Exchange { binding, .. } if binding == STOPPED)
            {
                into.push(Arc::new(Entry::Message("[From the host] Your reply was stopped there.".into())));
            }
        }
        Ok(())
    }
}

fn results(db: &Db, id: &ConversationId, entry: u32, brief: bool) -> Result<Vec<CallResult>> {
    let read = |(stored, failed, exit_code): (Locator, bool, Option<i64>)| {
        let text = match brief.then(|| db.size_of(&stored)).transpose()? {
            Some(bytes) if bytes > BRIEF_BYTES.into() => {
                format!("[{bytes} bytes of old output are left out. To see them, read the path {stored}]")
            }
            _ => db.text(&stored)?,
        };
        let text = match (text, exit_code) {
            (text, Some(code)) if code != 0 || text.is_empty() => {
                format!("{}\n[exit code {code}]", text.trim_end()).trim_start().to_owned()
            }
            (text, _) if text.is_empty() => "[no output]".into(),
            (text, _) => text,
        };
        Ok(CallResult { content: shown(db, id, text)?, failed })
    };
    let rows = "SELECT result, failed, exit_code FROM proposals WHERE conversation = ?1 AND entry = ?2 ORDER BY position";
    db.all(rows, (id, entry))?.into_iter().map(read).collect()
}

/// Entries as one text of at most `bytes`. The longest pieces lose their ends first, then the oldest go.
fn excerpt(entries: &[Arc<Entry>], bytes: usize) -> String {
    const LEAST_PIECE: usize = 160;
    let mut pieces = Vec::new();
    for entry in entries {
        match &**entry {
            Entry::Message(Content { text, .. }) => pieces.push(format!("[person] {text}")),
            Entry::Exchange { parts, results, .. } => {
                pieces.extend(parts.iter().filter_map(|part| match part {
                    Part::Text { text, .. } => Some(format!("[agent] {text}")),
                    Part::Call(call) => Some(format!("[call] {} {}", call.name, call.arguments)),
                    Part::Thought { .. } => None,
                }));
                pieces.extend(results.iter().map(|result| format!("[result] {}", result.content.text)));
            }
        }
    }
    let mut cap = pieces.iter().map(String::len).max().unwrap_or(0);
    while cap > LEAST_PIECE && pieces.iter().map(|piece| piece.len().min(cap) + 4).sum::<usize>() > bytes {
        cap = cap * 3 / 4;
    }
    let clip = |piece: &String| {
        if piece.len() > cap {
            format!("{}…\n", &piece[..piece.floor_char_boundary(cap)])
        } else {
            format!("{piece}\n")
        }
    };
    let text: String = pieces.iter().map(clip).collect();
    text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
}
