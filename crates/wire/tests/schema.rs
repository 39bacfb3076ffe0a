use std::path::Path;

/// Released names and meanings do not change, so a diff here should only ever add.
#[test]
fn the_published_schema_is_the_one_that_the_host_speaks() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/wire.schema.json");
    if std::env::var_os("ABIDE_BLESS").is_some() {
        std::fs::write(&path, abide_wire::schema()).unwrap();
    }
    let published = std::fs::read_to_string(path).unwrap();
    assert!(
        published == abide_wire::schema(),
        "the wire changed: run this test with ABIDE_BLESS=1, and read the diff"
    );
}
