//! Makes this release's sample. It is saved only with `ABIDE_SAMPLE=save`.

use std::collections::BTreeSet;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

/// The kinds of line and the tables that the sample lacks.
const LACKING: [(&str, &str); 12] = [
    ("erasures", "Only an erasure that is under way has a row."),
    ("erased_from", "Only an erasure that is under way has a row."),
    ("default_followed", "It takes an upgrade that changes the default program."),
    ("item_marked", "It takes a second version of the program interface."),
    ("migration_items", "It takes a second version of the program interface."),
    ("parked", "It takes damage, or a fault in the host."),
    ("steps", "Only a step that is running has a row."),
    ("spoken_to", "Only a run that is answering a voice note has a row."),
    ("arrivals", "Only a message that waits for its files or its other pieces has a row."),
    ("view_reuse", "It is an index, which a later release rebuilds from the ledger."),
    ("copied", "Only a backup has a row."),
    ("removals", "It takes a PostgreSQL server that has gone away."),
];

#[test]
#[ignore = "needs Node, and takes a minute"]
fn a_new_sample_has_every_kind_of_line_and_a_row_in_every_table() {
    let (mut site, _telegram) = life::live();
    let mut account = life::leave_work_pending(&mut site);

    let store = store::Store::open(&site.path.join("abide.db")).unwrap();
    let db = store.db();
    let tables: Vec<String> = db.column("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'", ()).unwrap();
    account["rows"] = tables.iter().map(|table| (table.clone(), rows(db, table))).collect();
    let had: Vec<String> = db.lines(store::Lines::ALL).unwrap().into_iter().map(|line| line.kind).collect();
    // The error names every variant.
    let refusal = kernel::record::Record::join("", "{}").unwrap_err().to_string();
    let kinds = refusal.split('`').skip(3).step_by(2).filter(|kind| !had.iter().any(|it| it == kind));
    let lacking: BTreeSet<&str> =
        tables.iter().filter(|table| rows(db, table) == 0).map(String::as_str).chain(kinds).collect();
    drop(store);

    let saving = std::env::var("ABIDE_SAMPLE").is_ok_and(|it| it == "save");
    let folder = if saving { SAMPLES.as_ref() } else { site.scratch.path() };
    let file = folder.join(concat!(env!("CARGO_PKG_VERSION"), ".tar.gz"));
    pack(&site, &account, &file);
    println!("{} lacks {lacking:?}", file.display());

    assert_whole(&file);
    let excused = BTreeSet::from(LACKING.map(|(name, _)| name));
    assert_eq!(lacking, excused, "make what is missing in life.rs, or give the reason in LACKING");
}

fn pack(home: &Home, account: &Value, file: &Path) {
    std::fs::write(home.path.with_file_name(ACCOUNT), account.to_string()).unwrap();
    let mut archive = tar::Builder::new(Vec::new());
    archive.mode(tar::HeaderMode::Deterministic);
    for name in [ACCOUNT, "home/abide.db", "home/master.key"] {
        archive.append_path_with_name(home.scratch.path().join(name), name).unwrap();
    }
    for name in ["home-work", "workspace"] {
        archive.append_dir_all(name, home.scratch.path().join(name)).unwrap();
    }
    let bytes = archive.into_inner().unwrap();
    let checkout = Path::new(SAMPLES).ancestors().nth(3).unwrap().to_str().unwrap();
    for private in [checkout, SECRET] {
        assert!(!String::from_utf8_lossy(&bytes).contains(private), "{private} is in it");
    }
    let mut packed = GzEncoder::new(File::create(file).unwrap(), Compression::best());
    std::io::Write::write_all(&mut packed, &bytes).unwrap();
    packed.finish().unwrap();
}
