//! `convert`: from one everyday format of data to another.

use std::error::Error;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::{Code, Failure, fail, name_of};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Capability, Invocation, arguments};

const MAX_BYTES: usize = 1 << 20;
/// Each row of a table repeats its header.
const MAX_CELL_BYTES: usize = 16 << 20;

pub struct Convert;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    text: String,
    from: Format,
    to: Format,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Yaml,
    Toml,
    Csv,
}

impl Contract for Convert {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            let format = json!({ "type": "string", "enum": ["json", "yaml", "toml", "csv"] });
            let properties = json!({ "text": { "type": "string" }, "from": format, "to": format });
            Descriptor {
                name: "convert".into(),
                description:
                    "Converts between JSON, YAML, TOML and CSV. A CSV has a header, and is a list of objects."
                        .into(),
                input: json!({ "type": "object", "properties": properties, "required": ["text", "from", "to"] }),
                effect: Effect::Read,
                render: RenderIntent::Generic,
                offer: Offer::Catalogue,
                isolated: false,
                outside: false,
                traits: Traits::local(WorksOn::Other),
            }
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let Args { text, from, to } = arguments::parse(args)?;
        if text.len() > MAX_BYTES {
            fail!(TooLarge, "convert takes 1 MiB. Split the text, or use a command.");
        }
        Ok(Intent {
            subject: Some(format!("{} to {}", name_of(&from), name_of(&to))),
            read_only: true,
            ..Intent::default()
        })
    }
}

impl Capability for Convert {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let Args { text, from, to } = arguments::parse(&call.args)?;
            let invalid = |what: &str, format, error| {
                Failure::new(Code::Invalid, format!("This cannot be {what} as {}: {error}", name_of(&format)))
            };
            let value = read(text.trim_start_matches('\u{feff}'), from)
                .map_err(|error| invalid("read", from, error))?;
            Ok(write(&value, to).map_err(|error| invalid("written", to, error))?.into())
        })
    }
}

fn read(text: &str, format: Format) -> Result<Value, Box<dyn Error>> {
    Ok(match format {
        Format::Json => serde_json::from_str(text)?,
        Format::Yaml => serde_norway::from_str(text)?,
        Format::Toml => serde_json::to_value(dates_as_text(toml::from_str(text)?))?,
        Format::Csv => {
            let mut table = csv::Reader::from_reader(text.as_bytes());
            let header = table.headers()?.clone();
            if header.as_slice().len() * text.lines().count() > MAX_CELL_BYTES {
                return Err("its header is too long for so many rows".into());
            }
            let mut names = std::collections::HashSet::new();
            if let Some(name) = header.iter().find(|name| !names.insert(*name)) {
                return Err(format!("two columns are named {name:?}; rename one").into());
            }
            let row = |row: csv::StringRecord| {
                Value::Object(
                    header.iter().zip(&row).map(|(name, cell)| (name.into(), cell.into())).collect(),
                )
            };
            table.records().map(|record| record.map(row)).collect::<Result<_, _>>()?
        }
    })
}

/// The other formats have no dates.
fn dates_as_text(value: toml::Value) -> toml::Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => toml::Value::Array(items.into_iter().map(dates_as_text).collect()),
        toml::Value::Table(fields) => {
            toml::Value::Table(fields.into_iter().map(|(name, field)| (name, dates_as_text(field))).collect())
        }
        other => other,
    }
}

fn write(value: &Value, format: Format) -> Result<String, Box<dyn Error>> {
    Ok(match format {
        Format::Json => value.to_string(),
        Format::Yaml => serde_norway::to_string(value)?,
        Format::Toml => toml::to_string(value)?,
        Format::Csv => {
            let rows: Vec<Map<String, Value>> =
                serde_json::from_value(value.clone()).map_err(|_| "it is no list of objects")?;
            let header: Map<String, Value> =
                rows.iter().flat_map(Map::keys).map(|name| (name.clone(), name.as_str().into())).collect();
            if header.len() * rows.len() > MAX_CELL_BYTES {
                return Err("it has too many columns for so many rows".into());
            }
            let mut table = csv::Writer::from_writer(Vec::new());
            for row in [&header].into_iter().chain(&rows) {
                table.write_record(header.keys().map(|name| match row.get(name) {
                    Some(Value::String(text)) => kernel::text::inert_cell(text),
                    None | Some(Value::Null) => String::new(),
                    Some(other) => other.to_string(),
                }))?;
            }
            String::from_utf8(table.into_inner()?)?
        }
    })
}
