//! How a command finds the host that serves a home.

use std::net::SocketAddr;

use runtime::Result;
use runtime::home::Home;
use serde::{Deserialize, Serialize};

pub const TOKEN_FILE: &str = "token";
const FILE: &str = "host.json";

/// It is true only while its host holds the home's lock. Whoever takes the lock next withdraws it.
#[derive(Serialize, Deserialize)]
pub struct Presence {
    pub address: SocketAddr,
    pub pid: u32,
    pub background: bool,
}

impl Presence {
    pub fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.path.join(FILE)).ok()?).ok()
    }

    pub fn publish(&self, home: &Home) -> Result<()> {
        home.write(FILE, &serde_json::to_vec(self).expect("it has only string keys"))
    }

    pub fn withdraw(home: &Home) {
        // Mostly there is none.
        let _ = std::fs::remove_file(home.path.join(FILE));
    }
}
