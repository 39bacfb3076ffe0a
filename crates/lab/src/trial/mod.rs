//! A trial that is open: who keeps it, what drives it, and what it has in place of the world.

pub mod drive;
pub mod keeper;
pub mod stand_in;
pub mod tape;
