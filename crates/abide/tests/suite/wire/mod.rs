//! The wire, access to it, and the readings.
