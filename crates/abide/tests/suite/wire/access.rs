use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use testkit::{Host, http, model};

use super::{assert_shows, post};
use crate::{bare_home, home};

const UPGRADE: [(&str, &str); 4] = [
    ("connection", "upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
];

fn get(host: &Host, path: &str, headers: &[(&str, &str)]) -> u16 {
    http::call("GET", &host.url(path), headers, "").0
}

/// Follows a link at the host's own address, and returns the cookie that it sets.
fn follow(host: &Host, link: &str) -> Option<String> {
    let (status, mut headers, _) =
        http::call("GET", &host.url(&link[link.find("/signin").unwrap()..]), &[], "");
    assert_eq!((status, headers["location"].as_str()), (303, "/"));
    headers.remove("set-cookie")
}

#[test]
fn nothing_is_read_or_done_without_the_token() {
    let home = home(&model::obedient());
    let host = home.serve();
    let (wrong, short) = (format!("Bearer {}", "0".repeat(64)), format!("Bearer {}", &host.token[..63]));

    for headers in
        [&[][..], &[("authorization", &*wrong)], &[("authorization", &short)], &[("cookie", "abide=1")]]
    {
        for (route, body) in [("/api/query", r#""status""#), ("/api/command", r#"{"say":{"text":"hi"}}"#)] {
            let (status, _, answer) = http::call("POST", &host.url(route), headers, body);
            assert_eq!(status, 401);
            assert_shows(&answer, &["E_NOT_ALLOWED", "Bearer TOKEN"]);
        }
        for path in ["/api/ws", "/api/schema", "/api/session", "/asset/cas:0"] {
            assert_eq!(get(&host, path, &[headers, &UPGRADE].concat()), 401, "{path}");
        }
    }
    assert_eq!(post(&host, "query", &[], json!({ "runs": {} })).1["runs"]["runs"], json!([]));
    assert_eq!(get(&host, "/api/session", &[("authorization", &format!("bearer {}", host.token))]), 204);
    assert_eq!(std::fs::metadata(home.path.join("token")).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_host_listens_on_loopback_unless_told_otherwise() {
    let home = bare_home();
    home.ok(&["config", "set", "time_zone", "UTC"]);

    assert!(home.ok(&["config", "get", "server.listen"]).starts_with("127.0.0.1:"));
}

#[test]
fn a_link_signs_one_browser_in_once_and_for_longer_than_a_restart() {
    let home = home(&model::obedient());
    let host = home.serve();
    let link = home.ok(&["open", "--print"]);

    let cookie = follow(&host, &link).unwrap();

    assert_shows(&cookie, &["HttpOnly", "SameSite=Strict"]);
    assert_eq!((follow(&host, &link), follow(&host, "/signin?code=guess")), (None, None));
    let pair = cookie.split(';').next().unwrap();
    let (name, session) = pair.split_once('=').unwrap();
    assert_eq!(follow(&host, &format!("/signin?code={session}")), None);
    let unused = home.ok(&["open", "--print"]);
    let link_as_cookie = format!("{name}={}", unused.split_once("code=").unwrap().1);
    assert_eq!(get(&host, "/api/session", &[("cookie", &link_as_cookie)]), 401);
    drop(host);
    assert_eq!(get(&home.serve(), "/api/session", &[("cookie", &format!("other=1; {pair}"))]), 204);
}

#[test]
fn a_foreign_origin_or_host_is_refused_even_with_credentials() {
    let home = home(&model::obedient());
    let host = home.serve();
    let cookie = follow(&host, &home.ok(&["open", "--print"])).unwrap();
    let cookie = ("cookie", cookie.split(';').next().unwrap());
    let say = json!({ "say": { "text": "hi" } });

    for foreign in [
        &[("origin", "https://other.example")][..],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("host", "other.example")],
        &[("host", "localhost.other.example"), ("origin", "http://localhost.other.example")],
    ] {
        let (status, answer) = post(&host, "command", foreign, &say);
        assert_eq!((status, &answer["error"]["code"]), (403, &"E_NOT_ALLOWED".into()), "{foreign:?}");
        assert_eq!(get(&host, "/api/ws", &[foreign, &UPGRADE, &[cookie]].concat()), 403);
    }
    assert_eq!(home.query(json!({ "runs": {} }))["runs"], json!([]));
    assert_eq!(post(&host, "command", &[("origin", &host.url(""))], &say).0, 200);
    assert_eq!(
        post(&host, "command", &[("host", "localhost:9"), ("origin", "http://localhost:9")], &say).0,
        200
    );
}

#[test]
fn a_public_origin_is_served_as_soon_as_it_is_set() {
    let home = home(&model::obedient());
    let host = home.serve();
    let status = |headers: &[(&str, &str)]| post(&host, "query", headers, json!("status")).0;
    let (name, origin) = (("host", "abide.example"), ("origin", "https://abide.example"));
    assert_eq!(status(&[name, origin]), 403);

    home.ok(&["config", "set", "server.public_origin", "https://Abide.Example/"]);

    assert_eq!((status(&[name, origin]), status(&[origin])), (200, 200));
    assert_eq!(status(&[name, ("origin", "http://abide.example")]), 403);
    let link = home.ok(&["open", "--print"]);
    assert!(link.starts_with("https://abide.example/signin?code="), "{link}");
    assert_shows(&follow(&host, &link).unwrap(), &["; Secure"]);
}
