//! Reads a `multipart/form-data` body.

use crate::Request;

pub struct Field {
    pub name: String,
    pub file_name: Option<String>,
    pub content: Vec<u8>,
}

/// `None` if the body is of another type.
pub fn fields(request: &Request) -> Option<Vec<Field>> {
    let boundary = request.headers.get("content-type")?.strip_prefix("multipart/form-data; boundary=")?;
    let (mut fields, mut rest) = (Vec::new(), &request.body[..]);
    while let Some((head, tail)) = split(rest, "\r\n\r\n") {
        let (content, tail) = split(tail, &format!("\r\n--{boundary}")).unwrap();
        let head = String::from_utf8_lossy(head);
        let (name, file_name) = match head.split('"').collect::<Vec<_>>()[..] {
            [_, name, "; filename=", file_name, _] => (name.into(), Some(file_name.into())),
            [_, name, _] => (name.into(), None),
            _ => panic!("a part starts with {head}"),
        };
        fields.push(Field { name, file_name, content: content.into() });
        rest = tail;
    }
    Some(fields)
}

fn split<'a>(bytes: &'a [u8], gap: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(gap.len()).position(|window| window == gap.as_bytes())?;
    Some((&bytes[..at], &bytes[at + gap.len()..]))
}
