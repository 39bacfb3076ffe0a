//! People other than the owner. A person is known by accounts, and each account by a code that it has sent.

use kernel::PersonId;
use kernel::memory::Audience;
use store::prelude::*;

use crate::Cx;

table! {
    pub struct Person in "people" {
        pub id: PersonId,
        name: Locator,
    }
}

/// The person of that name or id, who is added if there is none.
pub fn ensure(cx: &Cx, name: &str) -> Result<PersonId> {
    if let Some(person) = find(cx, name)? {
        return Ok(person.id);
    }
    let (name, id): (_, PersonId) = (name.trim(), cx.mint());
    let reserved = ["owner", "everyone"].iter().any(|word| word.eq_ignore_ascii_case(name));
    if !(1..=64).contains(&name.chars().count())
        || name.contains(|c: char| c.is_control() || c == '_')
        || reserved
    {
        fail!(
            Invalid,
            "A person's name is 1 to 64 characters, with no underscore, and is not owner or everyone."
        );
    }
    let name = cx.put(&id, name)?;
    cx.run("INSERT INTO people VALUES (?1, ?2)", (&id, &name))?;
    cx.append(Place::home(Who::Person), &Record::PersonAdded { person: id.clone(), name })?;
    Ok(id)
}

fn find(db: &Db, name: &str) -> Result<Option<Person>> {
    let wanted = name.trim().to_lowercase();
    for person in db.list::<Person>("ORDER BY id", ())? {
        if person.id.0 == wanted || db.text(&person.name)?.to_lowercase() == wanted {
            return Ok(Some(person));
        }
    }
    Ok(None)
}

pub fn get(db: &Db, name: &str) -> Result<Person> {
    match find(db, name)? {
        Some(person) => Ok(person),
        None => fail!(NotFound => Remedy::See(Things::People), "There is no person {name:?}."),
    }
}

/// With no person, the owner.
pub fn name_of(db: &Db, person: Option<&PersonId>) -> Result<String> {
    let Some(person) = person else { return Ok("owner".into()) };
    db.find::<Person>("WHERE id = ?1", (person,))?
        .map_or(Ok(store::erase::ERASED.into()), |it| db.text(&it.name))
}

/// `everyone`, `owner`, a person's name or id, or a group as a reading names it.
pub fn audience(db: &Db, named: &str) -> Result<Audience> {
    Ok(match named.trim().to_lowercase().as_str() {
        "everyone" => Audience::everyone(),
        "owner" => Audience::of(None),
        group if group.starts_with("group channel_") => Audience(named.trim().into()),
        name => Audience::of(Some(&get(db, name)?.id)),
    })
}

pub fn remove(cx: &Cx, person: &PersonId) -> Result<()> {
    cx.run("DELETE FROM people WHERE id = ?1", (person,)).map(drop)
}
