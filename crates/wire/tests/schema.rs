use serde_json::json;
use testkit::pin;

#[test]
fn the_wire_is_pinned() {
    pin::check("docs/wire.schema.json", &abide_wire::schema(), pin::schema);
}

#[test]
fn a_schema_keeps_its_promises_through_additions_and_through_nothing_else() {
    let schema = |properties, required| {
        let object = json!({ "properties": properties, "required": required, "additionalProperties": false });
        pin::of_schema("#", &json!({ "oneOf": [object] }))
    };
    let (text, size) = (json!({ "type": "string" }), json!({ "enum": ["s", "m"] }));
    let old = schema(json!({ "title": text, "size": size }), json!(["size"]));

    let more = json!({ "oneOf": [{ "enum": ["l", "m"] }, { "const": "s", "description": "Small." }] });
    assert!(old.is_subset(&schema(json!({ "size": more, "title": text, "note": text }), json!(["size"]))));
    for (properties, required) in [
        (json!({ "size": size }), json!(["size"])),
        (json!({ "title": { "type": "integer" }, "size": size }), json!(["size"])),
        (json!({ "title": text, "size": { "enum": ["s"] } }), json!(["size"])),
        (json!({ "title": text, "size": size }), json!(["size", "title"])),
    ] {
        assert!(!old.is_subset(&schema(properties.clone(), required)), "{properties}");
    }
}
