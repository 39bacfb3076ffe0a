//! Telegram and the outgoing webhook, against servers of the tests' own.

mod alone;

const DANA: i64 = 7;
const STRANGER: i64 = 8;
const GROUP: i64 = -100;
