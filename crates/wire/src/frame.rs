//! The frames of a WebSocket connection, and the schema that describes them.

use kernel::{Code, Failure, OperationId, RunId, Seq};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Answer, Command, Query, RoundsAnswer, values};

pub const WIRE_V: u32 = 1;

/// The largest frame that a host reads. JSON nested deeper than 128 levels is refused too.
pub const MAX_FRAME_BYTES: usize = 8 << 20;

values! {
    #[serde(deny_unknown_fields)]
    pub enum ClientFrame {
        /// The first frame. The workbench also says the hash of the schema that it was built with.
        Hello { wire_v: u32, schema: Option<String> },
        Query { id: u64, query: Query },
        /// A command sent again with the same `key` returns its first answer and does nothing.
        Command { id: u64, key: Option<String>, command: Command },
        /// Asks for each turn of a run that changes after the line `after`, and for its drafts.
        Watch { run: RunId, after: Seq },
        Unwatch { run: RunId },
    }

    pub enum ServerFrame {
        Welcome { wire_v: u32, version: String, head: Seq },
        /// The hello or a frame was not understood. After a refused hello the connection closes.
        Refused(Failure),
        Answer { id: u64, answer: Box<Answer> },
        Push(Push),
    }

    pub enum Push {
        /// The ledger has grown, so earlier answers may be stale.
        Head { seq: Seq },
        /// The changed turns of a watched run. Each replaces the turn with its number.
        Rounds(Box<RoundsAnswer>),
        Draft(Draft),
    }

    /// New text of an operation in flight. It is not stored, and the operation's result replaces it.
    pub struct Draft {
        pub run: RunId,
        pub operation: OperationId,
        pub attempt: u32,
        /// Drop what was received for this operation before.
        pub reset: bool,
        /// A model's words, or a tool's output.
        pub said: String,
        pub thought: String,
        pub progress: Option<Progress>,
        /// More of a piece of speech, in base64. The bytes of an attempt's drafts, in order, are the start of its audio file.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub audio: Option<String>,
    }

    pub struct Progress {
        pub what: String,
        pub done: u64,
        pub total: Option<u64>,
    }
}

#[derive(schemars::JsonSchema, serde::Serialize)]
struct Wire {
    client: ClientFrame,
    server: ServerFrame,
}

/// The JSON Schema of every frame, as it is published.
pub fn schema() -> String {
    let schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Wire>();
    format!("{:#}\n", Value::from(schema))
}

pub fn too_large() -> Failure {
    Failure::new(
        Code::TooLarge,
        format!("A frame may hold {} MiB. Send less at once.", MAX_FRAME_BYTES >> 20),
    )
}

/// Reads one frame, command or query.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    if json.len() > MAX_FRAME_BYTES {
        return Err(too_large());
    }
    serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
        Failure::new(
            Code::Invalid,
            format!("That is not a wire frame: {error}. The wire's schema has them all."),
        )
    })
}
