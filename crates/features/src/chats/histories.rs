//! Chat apps that send the whole history with each message. A history that has been seen stands for its
//! conversation, once: a second message on the same history is a branch, and begins a new one.

use engine::prelude::*;
use wire::Answer;

pub struct Continued<'a> {
    pub agent: &'a str,
    /// Digests of the history without the new message, and with it.
    pub before: &'a str,
    pub after: &'a str,
    pub text: &'a str,
    /// The history and the message as one text, for a conversation that has seen none of it.
    pub whole: &'a str,
}

pub fn say(cx: &Cx, continued: &Continued) -> Result<Answer> {
    let agent = minds::at(cx, Some(continued.agent))?.id;
    let known = cx.value(
        "DELETE FROM histories WHERE digest = ?1 RETURNING conversation",
        (format!("{agent} {}", continued.before),),
    )?;
    let started = requests::say(
        cx,
        Some(&agent.0),
        known.as_ref(),
        if known.is_some() { continued.text } else { continued.whole },
        &[],
    )?;
    if let Answer::Started { conversation, .. } = &started {
        let remember =
            "INSERT INTO histories VALUES (?1, ?2) ON CONFLICT (digest) DO UPDATE SET conversation = ?2";
        cx.run(remember, (format!("{agent} {}", continued.after), conversation))?;
    }
    Ok(started)
}
