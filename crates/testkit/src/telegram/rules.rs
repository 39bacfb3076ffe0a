//! The documented limits of the Bot API.

use serde_json::Value;

const STYLES: [&str; 10] = ["b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "tg-spoiler"];

pub fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}

pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn buttons(markup: &Value) -> Result<Vec<(String, String)>, String> {
    if markup.is_null() {
        return Ok(Vec::new());
    }
    let mut buttons = Vec::new();
    for row in markup["inline_keyboard"].as_array().ok_or("no inline_keyboard")? {
        for button in row.as_array().ok_or("a row is no array")? {
            let [label, data] =
                ["text", "callback_data"].map(|name| button[name].as_str().unwrap_or_default());
            require(!label.is_empty() && (1..=64).contains(&data.len()), "BUTTON_DATA_INVALID")?;
            buttons.push((label.into(), data.into()));
        }
    }
    Ok(buttons)
}

pub fn voice(bytes: &[u8]) -> Result<(), String> {
    let format = crate::media::heard(bytes).map(|(format, _)| format);
    require(matches!(format, Some("opus" | "mp3" | "m4a")), "a voice message is Ogg with Opus, MP3 or M4A")
}

pub fn commands(commands: &Value) -> Result<(), String> {
    commands.as_array().filter(|all| all.len() <= 100).ok_or("wrong commands")?.iter().try_for_each(
        |command| {
            let [name, about] =
                ["command", "description"].map(|name| command[name].as_str().unwrap_or_default());
            let is_name = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            require(is_name && (1..=32).contains(&name.len()), "BOT_COMMAND_INVALID")?;
            require((1..=256).contains(&length(about)), "BOT_COMMAND_DESCRIPTION_INVALID")
        },
    )
}

/// What people see of it.
pub fn text_of_html(html: &str) -> Result<String, String> {
    let mut pieces = html.split('<');
    let (mut text, mut open) = (unescape(pieces.next().unwrap())?, Vec::new());
    for piece in pieces {
        let (tag, after) = piece.split_once('>').ok_or("can't parse entities: unclosed tag")?;
        if let Some(name) = tag.strip_prefix('/') {
            require(open.pop() == Some(name), "can't parse entities: unmatched end tag")?;
        } else {
            let (name, attribute) = tag.split_once(' ').unwrap_or((tag, ""));
            let value =
                |start| attribute.strip_prefix(start)?.strip_suffix('"').filter(|it| !it.contains('"'));
            let is_known = match name {
                "a" => value("href=\"").is_some_and(|url| unescape(url).is_ok()),
                "code" if open.last() == Some(&"pre") => value("class=\"language-").is_some(),
                _ => {
                    attribute.is_empty()
                        && (STYLES.contains(&name) || ["code", "pre", "blockquote"].contains(&name))
                }
            };
            require(is_known, &format!("can't parse entities: unsupported start tag {tag:?}"))?;
            let nests = open.iter().all(|outer| can_hold(outer, name));
            require(nests, &format!("can't parse entities: {name} inside {open:?}"))?;
            open.push(name);
        }
        text += &unescape(after)?;
    }
    require(open.is_empty(), "can't parse entities: can't find end tag")?;
    Ok(text)
}

fn can_hold(outer: &str, inner: &str) -> bool {
    match (outer, inner) {
        ("pre", "code") => true,
        ("pre" | "code", _) | (_, "pre" | "code") => false,
        _ => STYLES.contains(&outer) || STYLES.contains(&inner),
    }
}

fn unescape(html: &str) -> Result<String, String> {
    require(!html.contains('>'), "can't parse entities: a bare >")?;
    let mut pieces = html.split('&');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let named = [("lt;", '<'), ("gt;", '>'), ("amp;", '&'), ("quot;", '"')];
        let found = named.into_iter().find_map(|(name, symbol)| Some((symbol, piece.strip_prefix(name)?)));
        let (symbol, rest) = found.ok_or("can't parse entities: a bare &")?;
        text.push(symbol);
        text += rest;
    }
    Ok(text)
}
