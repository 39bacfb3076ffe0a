//! Materials: files, folders, pages and uploads. Adding one reads nothing. Each reading that finds other
//! text makes a revision, whose fragments are passages.

use std::collections::{HashMap, HashSet};

use engine::prelude::*;
use engine::state::people;
use kernel::MaterialId;
use kernel::memory::{Audience, Corpus, Document, MaterialKind, Media};
use kernel::program::Work;
use wire::{Answer, FragmentsAnswer, NewMaterial};

use super::retrieval::{self, Passage, hits};

pub(super) const READ: &str = "read_material";
const FRAGMENTS_AT_ONCE: u32 = 10;

table! {
    pub(crate) struct Material in "materials" {
        pub id: MaterialId,
        agent: AgentId,
        kind: MaterialKind,
        /// A path, an address or an upload's name.
        source: Locator,
        folder: Option<MaterialId>,
        audience: Audience,
        follow: bool,
        /// An upload, in base64.
        original: Option<Locator>,
        stamp: String,
        revision: u32,
        media: Option<Media>,
        failure: Option<String>,
        read: Option<Millis>,
    }
}

/// What a worker is to read.
#[derive(Debug)]
pub struct Reading {
    pub kind: MaterialKind,
    pub source: String,
    pub original: Option<Locator>,
    /// The stamps of a folder's files, as they were last read.
    pub known: HashMap<String, String>,
}

/// A file's or a folder's path has had its links resolved by the caller. The same source is not added twice.
pub fn add(cx: &Cx, new: &NewMaterial, kind: MaterialKind) -> Result<Answer> {
    let agent = agents::named(cx, new.agent.as_deref())?.id;
    if !(1..=4096).contains(&new.source.len()) {
        fail!(Invalid, "A material's source is 1 to 4096 bytes.");
    }
    if matches!(kind, MaterialKind::File | MaterialKind::Folder) {
        agents::outside_home(cx, &new.source)?;
    }
    let (follow, audience) =
        (new.follow == Some(true), people::audience(cx, new.audience.as_deref().unwrap_or("owner"))?);
    if follow && kind != MaterialKind::Folder {
        fail!(NotSupported, "Only a folder can be kept in step.");
    }
    let same =
        "WHERE agent = ?1 AND folder IS NULL AND (SELECT text FROM content WHERE locator = source) = ?2";
    let (mut source, mut number) = (new.source.clone(), 1);
    let id = loop {
        let known = cx.find::<Material>(same, (&agent, &source))?;
        let held =
            known.as_ref().and_then(|it| it.original.as_ref()).map(|upload| cx.text(upload)).transpose()?;
        if known.is_some() && new.upload.is_some() && held != new.upload && new.replace != Some(true) {
            number += 1;
            source =
                new.source.rsplit_once('.').map_or(format!("{} ({number})", new.source), |(stem, ending)| {
                    format!("{stem} ({number}).{ending}")
                });
            continue;
        }
        break match known {
            Some(known) if known.audience != audience => {
                fail!(Conflict, "That is {} already, for another audience. Forget it first.", known.id)
            }
            Some(known) => known.id,
            None => insert(cx, &agent, (kind, &source), None, &audience)?,
        };
    };
    let original = new.upload.as_deref().map(|bytes| cx.put(&id, bytes)).transpose()?;
    cx.run("UPDATE materials SET follow = ?2, original = ?3 WHERE id = ?1", (&id, follow, original))?;
    Ok(Answer::Material(describe(cx, get(cx, &id.0)?)?))
}

fn insert(
    cx: &Cx,
    agent: &AgentId,
    (kind, source): (MaterialKind, &str),
    folder: Option<&MaterialId>,
    audience: &Audience,
) -> Result<MaterialId> {
    let id: MaterialId = cx.mint();
    let source = cx.put(&id, source)?;
    cx.run(
        "INSERT INTO materials VALUES (?1, ?2, ?3, ?4, ?5, ?6, false, NULL, '', 0, NULL, NULL, NULL)",
        (&id, agent, kind, &source, folder, audience),
    )?;
    cx.append(Place::home(Who::Person), &Record::MaterialAdded { material: id.clone(), source })?;
    Ok(id)
}

/// The arguments of [`READ`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Asked {
    pub material: MaterialId,
}

fn work(id: &MaterialId) -> Work {
    Work::Tool { name: READ.into(), args: json!(Asked { material: id.clone() }) }
}

/// For a folder's file, the whole folder is read.
pub fn read(cx: &Cx, id: &MaterialId) -> Result<Answer> {
    let material = get(cx, &id.0)?;
    let id = material.folder.as_ref().unwrap_or(&material.id);
    requests::direct_for(cx, &material.agent, &format!("Read {id}"), &work(id))
}

/// Called when the files of a folder that is kept in step have changed.
pub fn follow(cx: &Cx, id: &MaterialId) -> Result<()> {
    requests::unasked(cx, &get(cx, &id.0)?.agent, &format!("Read {id}"), &work(id)).map(drop)
}

pub(super) fn reading(db: &Db, id: &MaterialId) -> Result<Reading> {
    let Material { id, kind, source, original, .. } = get(db, &id.0)?;
    let stamps = "SELECT text, stamp FROM materials JOIN content ON locator = source WHERE folder = ?1";
    Ok(Reading {
        kind,
        source: db.text(&source)?,
        original,
        known: db.all(stamps, (&id,))?.into_iter().collect(),
    })
}

/// The folders that are kept in step, but for those that are held.
pub fn followed(db: &Db) -> Result<Vec<(MaterialId, Reading)>> {
    let mut followed = Vec::new();
    for Material { id, agent, .. } in
        db.list("WHERE follow AND agent IN (SELECT id FROM agents WHERE NOT removed)", ())?
    {
        if !controls::holds_mind(db, &minds::at(db, Some(&agent.0))?)? {
            followed.push((id.clone(), reading(db, &id)?));
        }
    }
    Ok(followed)
}

/// Files what was read. A file that has left its folder gets a last revision with no text.
pub(super) fn file(cx: &Cx, id: &MaterialId, documents: &[Document], present: &[String]) -> Result<String> {
    let whole = get(cx, &id.0)?;
    cx.run("UPDATE materials SET read = ?2 WHERE id = ?1", (&whole.id, cx.now))?;
    if let (false, [document]) = (whole.kind == MaterialKind::Folder, documents) {
        let changed = revise(cx, &whole, document)?;
        return Ok(match &document.fragments {
            Ok(_) if !changed => "It has not changed.".into(),
            Ok(fragments) => format!("Revision {}. Fragments: {}.", whole.revision + 1, fragments.len()),
            Err(reason) => fail!(Failed, "{reason}"),
        });
    }
    let files = "SELECT text, id FROM materials JOIN content ON locator = source WHERE folder = ?1";
    let (files, mut changed): (HashMap<String, MaterialId>, usize) =
        (cx.all(files, (&whole.id,))?.into_iter().collect(), 0);
    let present: HashSet<&String> = present.iter().collect();
    let gone = files.keys().filter(|source| !present.contains(source)).map(|source| Document {
        source: source.clone(),
        stamp: String::new(),
        media: None,
        fragments: Ok(Vec::new()),
    });
    for document in documents.iter().cloned().chain(gone) {
        let new = || {
            insert(cx, &whole.agent, (MaterialKind::File, &document.source), Some(&whole.id), &whole.audience)
        };
        let id = files.get(&document.source).cloned().map_or_else(new, Ok)?;
        changed += usize::from(revise(cx, &get(cx, &id.0)?, &document)?);
    }
    let unread = documents.iter().filter(|document| document.fragments.is_err()).count();
    Ok(format!("Files: {}. Changed: {changed}. Unreadable: {unread}.", present.len()))
}

/// Says whether there is a new revision. What cannot be read now keeps the text that it had.
fn revise(cx: &Cx, material: &Material, Document { stamp, media, fragments, .. }: &Document) -> Result<bool> {
    let id = &material.id;
    let note =
        "UPDATE materials SET stamp = ?2, media = coalesce(?3, media), failure = ?4, read = ?5 WHERE id = ?1";
    cx.run(note, (id, stamp, media, fragments.as_ref().err(), cx.now))?;
    let Ok(fragments) = fragments else { return Ok(false) };
    let texts: Vec<Locator> = fragments.iter().map(|text| cx.put(id, text)).collect::<Result<_>>()?;
    let old = "SELECT text FROM passages WHERE source = ?1 AND revision = ?2 ORDER BY fragment";
    if cx.column::<Locator>(old, (id, material.revision))? == texts {
        return Ok(false);
    }
    let revision = material.revision + 1;
    retrieval::retire(cx, &id.0)?;
    super::doubt(cx, &id.0)?;
    for (text, fragment) in texts.iter().zip(1..) {
        let new = Passage::new(Corpus::Materials, &material.agent, &id.0, text.clone(), cx.now);
        let (audience, marked) = (material.audience.clone(), material.kind == MaterialKind::Page);
        retrieval::add(cx, &Passage { revision, fragment, audience, marked, ..new })?;
    }
    cx.run("UPDATE materials SET revision = ?2 WHERE id = ?1", (id, revision))?;
    let revised = Record::MaterialRevised { material: id.clone(), revision, fragments: texts };
    cx.append(Place::home(Who::Host), &revised).map(|_| true)
}

pub(crate) fn get(db: &Db, id: &str) -> Result<Material> {
    match db.find("WHERE id = ?1", (id.trim(),))? {
        Some(material) => Ok(material),
        None => fail!(NotFound => Remedy::See(Things::Materials), "There is no material {id}."),
    }
}

pub(super) fn stamp(db: &Db, id: &MaterialId) -> Result<String> {
    Ok(get(db, &id.0)?.stamp)
}

pub(super) fn title(db: &Db, id: &str) -> Result<String> {
    db.text(&get(db, id)?.source)
}

/// A material and a folder's files, or all that is for an audience, which are about to be erased.
pub(crate) fn give_up(cx: &Cx, what: &str) -> Result<Vec<String>> {
    if let Some(folder) = cx.find::<Material>(
        "WHERE follow AND id = (SELECT folder FROM materials WHERE id = ?1 AND stamp <> '')",
        (what,),
    )? {
        fail!(
            Conflict,
            "It would come back, since {} is kept in step. Delete the file first, or add the folder again and do not follow it.",
            folder.id
        );
    }
    cx.run("UPDATE materials SET follow = false WHERE follow AND (id = ?1 OR audience = ?1)", (what,))?;
    cx.column(
        "SELECT id FROM materials WHERE id = ?1 OR folder = ?1 OR audience = ?1 ORDER BY id DESC",
        (what,),
    )
}

/// The conversations in which a model has described or transcribed it. They hold nothing else.
pub(crate) fn put_in_words(db: &Db, id: &str) -> Result<Vec<String>> {
    if !db
        .find::<Material>("WHERE id = ?1", (id,))?
        .is_some_and(|it| matches!(it.media, Some(Media::Image | Media::Audio)))
    {
        return Ok(Vec::new());
    }
    db.column(
        "SELECT conversation FROM runs JOIN content ON locator = task WHERE direct AND text = ?1",
        (format!("Read {id}"),),
    )
}

pub(crate) fn delete(cx: &Cx, id: &str) -> Result<()> {
    cx.run("DELETE FROM materials WHERE id = ?1", (id,)).map(drop)
}

/// Called when a part of a material's text is erased. Returns the upload that still holds it.
pub(crate) fn drop_original(cx: &Cx, id: &str) -> Result<Option<Locator>> {
    let original = cx.value("SELECT original FROM materials WHERE id = ?1", (id,))?.flatten();
    cx.run("UPDATE materials SET original = NULL WHERE id = ?1", (id,)).map(|_| original)
}

fn describe(db: &Db, material: Material) -> Result<wire::Material> {
    let Material { id, agent, kind, source, audience, follow, revision, media, failure, read, .. } = material;
    let count = |sql: &str| db.one::<(u32,)>(sql, (&id,)).map(|(count,)| count);
    Ok(wire::Material {
        fragments: count("SELECT count(*) FROM passages WHERE source = ?1 AND \"current\"")?,
        files: count("SELECT count(*) FROM materials WHERE folder = ?1 AND stamp <> ''")?,
        source: db.text(&source)?,
        id,
        agent,
        kind,
        audience,
        follow,
        revision,
        media,
        failure,
        read,
    })
}

/// With no folder, those that were added themselves.
pub fn list(db: &Db, folder: Option<&MaterialId>) -> Result<Vec<wire::Material>> {
    db.list("WHERE folder IS NOT DISTINCT FROM ?1 ORDER BY id", (folder,))?
        .into_iter()
        .map(|it| describe(db, it))
        .collect()
}

pub fn fragments(db: &Db, id: &str, revision: Option<u32>, from: Option<u32>) -> Result<FragmentsAnswer> {
    let (material, from) = (describe(db, get(db, id)?)?, from.unwrap_or(1).max(1));
    let revision = revision.unwrap_or(material.revision);
    if revision > material.revision {
        fail!(NotFound, "The latest revision of {id} is {}.", material.revision);
    }
    let page = "SELECT text FROM passages WHERE source = ?1 AND revision = ?2 AND fragment >= ?3 ORDER BY fragment LIMIT ?4";
    let mut page: Vec<Locator> = db.column(page, (&material.id, revision, from, FRAGMENTS_AT_ONCE + 1))?;
    let next =
        page.drain(page.len().min(FRAGMENTS_AT_ONCE as usize)..).next().map(|_| from + FRAGMENTS_AT_ONCE);
    let fragments = page.iter().map(|text| db.text(text)).collect::<Result<_>>()?;
    Ok(FragmentsAnswer { material, revision, from, fragments, next })
}

/// What a run is shown: its materials or a folder's files in brief, or some fragments of one.
pub(super) fn show(cx: &Cx, run: &Run, id: Option<&str>, from: Option<u32>) -> Result<String> {
    let own = |it: &wire::Material| {
        it.agent == run.agent && [&run.audience, &Audience::everyone()].contains(&&it.audience)
    };
    let page = id.map(|id| fragments(cx, id, None, from)).transpose()?;
    match page {
        Some(page) if !own(&page.material) => fail!(NotFound, "There is no material {}.", page.material.id),
        Some(FragmentsAnswer { material, from, fragments, next, .. })
            if material.kind != MaterialKind::Folder =>
        {
            hits::note_told(cx, run, &material.id.0)?;
            if material.kind == MaterialKind::Page {
                marks::mark(cx, run, None)?;
            }
            let text: String =
                fragments.iter().zip(from..).map(|(text, number)| format!("[{number}] {text}\n\n")).collect();
            Ok(text
                + &next.map_or("[The end.]".into(), |next| {
                    format!("[It goes on from {next}, of {}.]", material.fragments)
                }))
        }
        folder => {
            let line = |it: &wire::Material| {
                format!("{} {} ({} fragments, {} files)\n", it.id, it.source, it.fragments, it.files)
            };
            let all = list(cx, folder.as_ref().map(|folder| &folder.material.id))?;
            Ok(Some(all.iter().filter(|it| own(it)).map(line).collect::<String>())
                .filter(|text| !text.is_empty())
                .unwrap_or("There are none.".into()))
        }
    }
}
