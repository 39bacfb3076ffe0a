//! A command reaches the hosts that were named, and no other.

use super::*;

fn asked_about(site: &Site, run: &str) -> Vec<String> {
    site.approval(run)["questions"].as_array().unwrap().iter().map(|it| text(&it["need"]["object"])).collect()
}

#[test]
fn the_question_names_the_hosts_that_the_command_points_to() {
    let site = Site::new();
    for (command, more, hosts) in [
        (
            "python3 -m pip install rich",
            json!({ "network": true }),
            &["files.pythonhosted.org", "pypi.org"][..],
        ),
        (
            "pip install -i https://me:pw@Mirror.example/simple rich",
            json!({ "network": true }),
            &["mirror.example"],
        ),
        (
            "git clone git@forge.example:a/b && curl 'http://10.0.0.5/x'",
            json!({ "network": true }),
            &["10.0.0.5:80", "forge.example"],
        ),
        ("curl https://$SITE/", json!({ "network": true }), &["*"]),
        ("./install.sh", json!({ "network": true }), &["*"]),
        (
            "./install.sh",
            json!({ "hosts": ["HTTPS://A.example/path", "*.b.example"] }),
            &["*.b.example", "a.example"],
        ),
    ] {
        let run = site.say(&exec_with(command, more));

        assert_eq!(asked_about(&site, &run), hosts, "{command}");
        site.answer(&run, &["deny"]);
    }
    assert_has(&site.reply(&exec_with("true", json!({ "hosts": ["a b"] }))), "is no host");
    assert_has(&site.fails(&["grant", "add", "network", "a:b"]), "is no host");
}

#[test]
fn an_approval_opens_its_host_alone_by_proxy_or_directly_and_always_keeps_to_that() {
    for site in [Site::new(), Site::without_namespaces()] {
        let [named, other] = ["named", "other"].map(|words| Server::new(move |_| page(words)));
        let each = ["", "--noproxy ''", "--noproxy '' --proxytunnel"]
            .map(|how| format!("curl -fs {how} {}; curl -fs {how} {};", named.origin, other.origin));
        let command = exec_with(&each.concat(), json!({ "hosts": [host_of(&named)] }));
        let run = site.say(&command);

        site.answer(&run, &["approve", "--always"]);

        for reply in [site.reply_of(&run), site.reply_of(&site.say_after(&run, &command))] {
            assert!(reply.starts_with("namednamednamed\n"), "{reply}");
        }
        assert_eq!((other.count(), named.request(1).headers["host"].as_str()), (0, host_of(&named)));
        let next = site.say(&exec_with(&format!("curl {}", other.origin), json!({ "network": true })));
        assert_eq!(asked_about(&site, &next), [host_of(&other)]);
    }
}

#[test]
fn a_grant_for_any_host_opens_no_private_address_until_that_is_named() {
    let (site, owners) = (Site::new(), Server::new(|_| page("page")));
    site.ok(&["grant", "preset", "trusting"]);
    let command = exec_with(&format!("curl -fs {}", owners.origin), json!({ "network": true }));

    assert_has(&site.reply(&command), &format!("ask the owner to grant `network {}`", host_of(&owners)));
    site.grant(&["network", &owners.origin]);

    assert_eq!((owners.count(), site.reply(&command)), (0, "page".into()));
}

#[test]
fn the_owners_own_proxy_carries_a_granted_name_and_its_password_stays_in_the_host() {
    let proxy = Server::new(|request| page(&request.path));
    let site = Site::on(|_, serve| {
        _ = serve
            .env("http_proxy", proxy.origin.replace("://", "://dana:kayak@"))
            .env("no_proxy", "127.0.0.1")
    });
    site.grant(&["network", "*.mirror.invalid"]);

    let reply = site.reply(&exec_with(
        "curl -s http://a.mirror.invalid/x; curl -so /dev/null http://other.invalid/; env | grep kayak",
        json!({ "hosts": ["a.mirror.invalid"] }),
    ));

    assert!(
        reply.starts_with("http://a.mirror.invalid/x\n[The sandbox refused a connection to other.invalid."),
        "{reply}"
    );
    assert_eq!(
        (proxy.count(), proxy.request(0).headers["proxy-authorization"].as_str()),
        (1, "Basic ZGFuYTprYXlhaw==")
    );
}
