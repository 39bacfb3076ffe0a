//! What the owner does to a conversation besides talking in it: naming it, pinning it, and taking a message back.

mod resending;

use engine::prelude::*;

pub use resending::resend;

const MAX_TITLE_CHARACTERS: usize = 200;

table! {
    pub struct Label in "labels" {
        pub conversation: ConversationId,
        pub title: Option<Locator>,
        pub pinned: bool,
    }
}

pub fn label_of(db: &Db, id: &ConversationId) -> Result<Label> {
    let found = db.find("WHERE conversation = ?1", (id,))?;
    Ok(found.unwrap_or(Label { conversation: id.clone(), title: None, pinned: false }))
}

/// Changes what is given. A blank title gives it that of its first message again.
pub fn label(cx: &Cx, id: &ConversationId, title: Option<&str>, pinned: Option<bool>) -> Result<()> {
    if conversations::get(cx, id)?.erased {
        fail!(NotFound, "That conversation has been erased.");
    }
    let mut label = label_of(cx, id)?;
    if let Some(title) = title {
        let title = Vec::from_iter(kernel::text::entered(title).split_whitespace()).join(" ");
        if title.chars().count() > MAX_TITLE_CHARACTERS {
            fail!(TooLarge, "A title may have {MAX_TITLE_CHARACTERS} characters. Shorten it.");
        }
        label.title = (!title.is_empty()).then(|| cx.put(id, &title)).transpose()?;
    }
    label.pinned = pinned.unwrap_or(label.pinned);
    cx.run("DELETE FROM labels WHERE conversation = ?1", (id,))?;
    cx.insert(&label)?;
    let Label { conversation, title, pinned } = label;
    cx.append(Place::home(Who::Person), &Record::ConversationLabelled { conversation, title, pinned })
        .map(drop)
}
