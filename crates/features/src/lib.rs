//! What an agent can do beyond thinking and calling tools. Each feature is one folder with its rules, tables, tools and
//! settings. Features may use each other, in no circle.

pub mod access;
pub mod addresses;
pub mod backups;
pub mod chats;
pub mod concerns;
pub mod devices;
pub mod discovery;
pub mod effects;
pub mod episodes;
pub mod erasure;
pub mod evaluations;
pub mod events;
pub mod growth;
pub mod images;
pub mod mcp;
pub mod memory;
pub mod oversight;
pub mod programs;
pub mod provenance;
pub mod questions;
pub mod reminders;
pub mod search;
pub mod skills;
pub mod team;
pub mod threads;
pub mod traces;
pub mod trials;
pub mod voice;
pub mod workspace;

use engine::Registry;

pub fn register(registry: &mut Registry) {
    // Handlers run in this order, and a model is offered tools in it.
    discovery::register(registry);
    oversight::register(registry);
    access::register(registry);
    questions::register(registry);
    reminders::register(registry);
    team::register(registry);
    episodes::register(registry);
    concerns::register(registry);
    effects::register(registry);
    events::register(registry);
    chats::register(registry);
    // Before voice, which would take a material's transcript for a message.
    memory::perception::register(registry);
    voice::register(registry);
    images::register(registry);
    search::register(registry);
    workspace::register(registry);
    memory::register(registry);
    erasure::register(registry);
    skills::register(registry);
    provenance::register(registry);
    mcp::register(registry);
    programs::register(registry);
    trials::register(registry);
    evaluations::register(registry);
    growth::register(registry);
    addresses::register(registry);
    backups::register(registry);
    traces::register(registry);
}
