//! What a statement of the rules becomes in SQLite, and which tables it touches.
//!
//! The rules write SQL that PostgreSQL takes too. A hint to SQLite's planner is a comment there.

use foldhash::HashMap;
use std::sync::Arc;

const IN_SQLITE: [(&str, &str); 8] = [
    ("/*unindexed*/ ", "+"),
    ("/*in order*/ JOIN", "CROSS JOIN"),
    ("/*clustered*/", "WITHOUT ROWID"),
    ("/*by ", "INDEXED BY "),
    (" index*/", ""),
    // SQLite plans a statement again for each value of a bare limit.
    ("LIMIT ?", "LIMIT 0 + ?"),
    // Only a key of this name is the row's own number. It has 64 bits.
    ("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY"),
    ("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT"),
];
/// A statement may be put together from parts, so their number has no bound of its own.
const MAX_KNOWN: usize = 4096;

/// A set of tables. Where two share a bit, a change of one is only taken for a change of both.
pub(crate) type Tables = u128;

pub(crate) struct Statement {
    pub sql: String,
    /// All that it reads, writes or refers to.
    pub touches: Tables,
    pub writes: Tables,
}

#[derive(Default)]
pub(crate) struct Statements {
    known: HashMap<String, Arc<Statement>>,
    bits: HashMap<String, Tables>,
    /// Each foreign key: its table, the table that it refers to, and whether a deletion cascades.
    pub references: Vec<(String, String, bool)>,
}

pub(crate) fn for_sqlite(sql: &str) -> String {
    IN_SQLITE.iter().fold(sql.into(), |sql: String, (portable, own)| sql.replace(portable, own))
}

impl Statements {
    pub fn bit(&mut self, table: &str) -> Tables {
        if let Some(bit) = self.bits.get(table) {
            return *bit;
        }
        let bit = 1 << (self.bits.len() as u32 % Tables::BITS);
        *self.bits.entry(table.into()).or_insert(bit)
    }

    pub fn get(&mut self, sql: &str) -> Arc<Statement> {
        if let Some(statement) = self.known.get(sql) {
            return statement.clone();
        }
        if self.known.len() >= MAX_KNOWN {
            self.known.clear();
        }
        let statement = Arc::new(self.read(sql));
        self.known.entry(sql.into()).or_insert(statement).clone()
    }

    fn read(&mut self, sql: &str) -> Statement {
        let words =
            sql.split(|c: char| c.is_whitespace() || ",;)".contains(c)).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.collect();
        let is_table = |name: &str| name.starts_with(char::is_lowercase);
        let named = words.windows(2).filter(|pair| ["FROM", "JOIN", "INTO", "UPDATE"].contains(&pair[0]));
        let mut touched: Vec<&str> = named.map(|pair| pair[1]).filter(|name| is_table(name)).collect();
        let changes = words.first().is_some_and(|verb| ["INSERT", "UPDATE", "DELETE"].contains(verb));
        let (target, references) = (touched.first().copied().filter(|_| changes), self.references.clone());
        let mut written = Vec::from_iter(target);
        for (child, parent, cascades) in &references {
            touched.extend((target == Some(child)).then_some(parent.as_str()));
            written.extend(
                (*cascades && target == Some(parent) && words[0] == "DELETE").then_some(child.as_str()),
            );
        }
        let mut set = |tables: &[&str]| tables.iter().fold(0, |set, table| set | self.bit(table));
        Statement { sql: for_sqlite(sql), touches: set(&touched), writes: set(&written) }
    }
}
