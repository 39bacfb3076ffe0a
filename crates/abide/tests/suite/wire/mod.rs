//! The wire: who may use it, what it answers, and what it pushes.

mod access;
mod damage;
mod frames;
mod fuzz;
mod inert;
mod readings;
mod watching;

use serde_json::Value;
use testkit::{Host, http};

/// With the home's token.
fn post(host: &Host, route: &str, headers: &[(&str, &str)], body: impl ToString) -> (u16, Value) {
    let bearer = format!("Bearer {}", host.token);
    let headers = [&[("authorization", bearer.as_str())], headers].concat();
    let (status, _, body) =
        http::call("POST", &host.url(&format!("/api/{route}")), &headers, &body.to_string());
    (status, serde_json::from_str(&body).unwrap())
}

/// One field of each element.
fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is no list"))
        .iter()
        .map(|it| it[field].clone())
        .collect()
}

#[track_caller]
fn assert_shows(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "{piece:?} is not in:\n{text}");
    }
}
