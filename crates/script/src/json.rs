//! Values on their way out of the VM.

use rquickjs::{Ctx, Exception, Value};

const MAX_BYTES: usize = 8 << 20;

/// JSON text for `value`, with `null` for what JSON cannot hold. `what` names the value in an error.
pub fn text<'js>(ctx: &Ctx<'js>, value: Value<'js>, what: &str) -> rquickjs::Result<String> {
    let Some(json) = ctx.json_stringify(value)? else { return Ok("null".into()) };
    let mut json = json.to_string()?;
    if json.len() > MAX_BYTES {
        let message = format!("{what} is larger than {} MiB of JSON", MAX_BYTES >> 20);
        return Err(Exception::throw_range(ctx, &message));
    }
    replace_lone_surrogates(&mut json);
    Ok(json)
}

/// `JSON.stringify` writes a surrogate as an escape only if it has no partner.
fn replace_lone_surrogates(json: &mut String) {
    let mut from = 0;
    while let Some(found) = json[from..].find('\\') {
        let escape = from + found + 1;
        if let [b'u', b'd', b'8' | b'9' | b'a'..=b'f', _, _, ..] = json.as_bytes()[escape..] {
            json.replace_range(escape..escape + 5, "ufffd");
        }
        from = escape + 1;
    }
}
