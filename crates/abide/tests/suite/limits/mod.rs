//! Stops, budgets, grants, secrets, settings and isolation.
