//! One struct gives a tool both its schema and its parsed arguments.

pub use kernel::arguments as parse;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

pub fn schema<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::default().with(|it| it.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    strip(&mut schema);
    schema
}

/// Keeps the keywords that every vendor accepts. [`parse`] enforces the rest.
fn strip(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| {
        match (keyword.as_str(), &mut *value) {
            ("type", Value::Array(union)) => *value = union.swap_remove(0),
            ("type" | "description" | "required", _) => {}
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(strip),
            ("items" | "additionalProperties", Value::Object(_)) => strip(value),
            _ => return false,
        }
        true
    });
}
