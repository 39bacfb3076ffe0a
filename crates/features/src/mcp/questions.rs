//! A server's questions. They go to the owner, never to a model, and last no longer than their connection.

use engine::prelude::*;
use kernel::mcp::Reply;
use serde_json::Map;
use wire::ServerQuestion;

const MAX_OPEN: u32 = 8;
const MAX_BYTES: usize = 32 << 10;

/// It goes to the connection that waits for it.
pub struct OwnersAnswer {
    pub question: Seq,
    pub reply: Reply,
}

fn topic(id: Seq) -> String {
    format!("server question {id}")
}

pub fn ask(cx: &Cx, label: &str, message: &str, form: &Value) -> Result<Seq> {
    let (open,): (u32,) = cx.one("SELECT count(*) FROM server_questions WHERE server = ?1", (label,))?;
    if open >= MAX_OPEN || message.len() + json(form).len() > MAX_BYTES {
        fail!(Limit, "A server may have {MAX_OPEN} questions open, of 32 KiB each.");
    }
    let (text, fields) = (cx.put(&Scope::Home, message)?, cx.put(&Scope::Home, &json(form))?);
    let asked = Record::ServerAsked { label: label.into(), text: text.clone(), form: fields.clone() };
    let id = cx.append(Place::home(Who::Host), &asked)?;
    cx.run("INSERT INTO server_questions VALUES (?1, ?2, ?3, ?4, ?5)", (id, label, text, fields, cx.now))?;
    let told = format!("The MCP server {label} asks: {message:?}");
    notices::advise(cx, &topic(id), None, &told, Some(&Remedy::AnswerServer { question: id })).map(|()| id)
}

/// What the owner enters goes to the server alone, and is not recorded.
pub fn answer(cx: &Cx, id: Seq, reply: &Reply) -> Result<()> {
    let Some(form) = cx.value::<Locator>("SELECT form FROM server_questions WHERE id = ?1", (id,))? else {
        fail!(NotFound => Remedy::See(Things::Servers), "No server waits for an answer to {id}.");
    };
    let reply = match reply {
        Reply::Accept(fields) => Reply::Accept(completed(&cx.parsed(&form)?, fields.clone())?),
        Reply::Decline => Reply::Decline,
    };
    close(cx, id, Who::Person, Some(reply != Reply::Decline))?;
    cx.act(Action::Own(Box::new(OwnersAnswer { question: id, reply })));
    Ok(())
}

fn completed(form: &Value, mut fields: Map<String, Value>) -> Result<Map<String, Value>> {
    let asked = form["properties"].as_object().cloned().unwrap_or_default();
    if let Some(name) = fields.keys().find(|name| !asked.contains_key(*name)) {
        let names: Vec<&str> = asked.keys().map(String::as_str).collect();
        fail!(Invalid, "The question has no field {name:?}. Its fields are: {}.", names.join(", "));
    }
    for (name, field) in asked {
        if let Some(default) = field.get("default") {
            fields.entry(name).or_insert_with(|| default.clone());
        }
    }
    let given = Value::Object(fields.clone());
    if let Ok(validator) = jsonschema::validator_for(form)
        && let Err(error) = validator.validate(&given)
    {
        fail!(Invalid, "The answer{} does not fit the question: {}.", error.instance_path(), error.masked());
    }
    Ok(fields)
}

/// Nobody waits for the answer any longer.
pub fn withdraw(cx: &Cx, id: Seq) -> Result<()> {
    close(cx, id, Who::Host, None)
}

pub(super) fn recover(cx: &Cx) -> Result<()> {
    cx.column("SELECT id FROM server_questions", ())?.into_iter().try_for_each(|id| withdraw(cx, id))
}

fn close(cx: &Cx, id: Seq, by: Who, accepted: Option<bool>) -> Result<()> {
    if cx.run("DELETE FROM server_questions WHERE id = ?1", (id,))? > 0 {
        notices::withdraw(cx, &topic(id))?;
        cx.append(Place::home(by), &Record::ServerAnswered { question: id, accepted })?;
    }
    Ok(())
}

pub fn open(db: &Db, label: &str) -> Result<Vec<ServerQuestion>> {
    let shown = |(id, text, form, t): (Seq, Locator, Locator, Millis)| {
        Ok(ServerQuestion { id, message: db.text(&text)?, form: db.parsed(&form)?, t })
    };
    db.all("SELECT id, text, form, t FROM server_questions WHERE server = ?1 ORDER BY id", (label,))?
        .into_iter()
        .map(shown)
        .collect()
}
