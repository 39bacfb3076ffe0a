//! Spans as OTLP's `ExportTraceServiceRequest`, in protobuf. The numbers are those of its fields.

pub(super) struct Span {
    pub trace: [u8; 16],
    pub id: [u8; 8],
    pub parent: Option<[u8; 8]>,
    pub name: String,
    /// It is a call to a server.
    pub client: bool,
    pub start_ns: u64,
    pub end_ns: u64,
    pub attributes: Vec<(&'static str, Value)>,
    pub failed: bool,
}

pub(super) enum Value {
    Text(String),
    Count(u64),
    Number(f64),
    List(Vec<Value>),
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut number: u64) -> Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    fn integer(self, field: u64, number: u64) -> Self {
        self.varint(field << 3).varint(number)
    }

    fn fixed(self, field: u64, bits: u64) -> Self {
        self.varint(field << 3 | 1).raw(&bits.to_le_bytes())
    }

    fn bytes(self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64).raw(bytes.as_ref())
    }

    fn each(self, field: u64, messages: impl IntoIterator<Item = Self>) -> Self {
        messages.into_iter().fold(self, |all, one| all.bytes(field, one.0))
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }
}

fn message() -> Message {
    Message::default()
}

fn any(value: &Value) -> Message {
    match value {
        Value::Text(text) => message().bytes(1, text),
        Value::Count(count) => message().integer(3, *count),
        Value::Number(number) => message().fixed(4, number.to_bits()),
        Value::List(values) => message().each(5, [message().each(1, values.iter().map(any))]),
    }
}

fn attribute((key, value): &(&str, Value)) -> Message {
    message().bytes(1, key).each(2, [any(value)])
}

fn span(span: &Span) -> Message {
    const INTERNAL: u64 = 1;
    const CLIENT: u64 = 3;
    const ERROR: u64 = 2;
    message()
        .bytes(1, span.trace)
        .bytes(2, span.id)
        .bytes(4, span.parent.as_ref().map_or(&[][..], |parent| parent))
        .bytes(5, &span.name)
        .integer(6, if span.client { CLIENT } else { INTERNAL })
        .fixed(7, span.start_ns)
        .fixed(8, span.end_ns)
        .each(9, span.attributes.iter().map(attribute))
        .each(15, span.failed.then(|| message().integer(3, ERROR)))
}

pub(super) fn request(spans: &[Span]) -> Vec<u8> {
    let (name, version) = ("abide", env!("CARGO_PKG_VERSION"));
    let service =
        [("service.name", Value::Text(name.into())), ("service.version", Value::Text(version.into()))];
    let resource = message().each(1, service.iter().map(attribute));
    let scoped =
        message().each(1, [message().bytes(1, name).bytes(2, version)]).each(2, spans.iter().map(span));
    message().each(1, [message().each(1, [resource]).each(2, [scoped])]).0
}
