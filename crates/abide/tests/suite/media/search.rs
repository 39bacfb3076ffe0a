//! Web search through the owner's provider.

use super::*;

#[test]
fn a_search_goes_to_the_owners_provider_under_the_rules_of_a_fetch() {
    let hits =
        json!({ "results": [{ "url": "https://tea.example/", "title": "Tea", "content": "Leaves." }] });
    let (site, searxng) = (Site::new(), Server::new(move |_| Response::json(200, &hits)));
    let other = Server::new(|_| page(""));
    site.grant(&["fetch", &other.origin]);
    let elsewhere = json!({ "query": "tea", "provider": { "kind": "searxng", "url": other.origin } });
    assert_has(&site.reply(&call("search", elsewhere)), "no argument `provider`");
    let search = call("search", json!({ "query": "tea" }));
    assert_has(&site.reply(&search), "No search provider is set up");
    site.set("search.provider", "SearXNG");
    site.set("search.url", &searxng.origin);
    assert_has(&site.reply(&search), "E_NOT_ALLOWED");

    site.grant(&["fetch", &searxng.origin]);

    let run = site.say(&search);
    assert_eq!(site.reply_of(&run), "1. Tea\nhttps://tea.example/\nLeaves.");
    assert_eq!((searxng.requests().len(), other.requests().len()), (1, 0));
    assert!(site.rounds(&*run)["turns"][0]["notes"][0]["marked"].is_object());
}

#[test]
fn a_hosted_provider_gets_its_key_and_the_model_does_not() {
    let hits = json!({ "type": "search", "web": { "results": [{ "url": "https://tea.example/", "title": "Tea" }] } });
    let (site, brave) = (Site::new(), Server::new(move |_| Response::json(200, &hits)));
    site.set("search.provider", "brave");
    site.set("search.url", &brave.origin);
    site.pipe(&["secret", "set", "BRAVE_API_KEY"], "a-key-of-some-length");
    site.grant(&["fetch", &brave.origin]);
    site.grant(&["secret_proxy", &format!("BRAVE_API_KEY@{}", brave.origin)]);

    assert_has(&site.reply(&call("search", json!({ "query": "tea" }))), "https://tea.example/");

    assert_eq!(brave.request(0).headers["x-subscription-token"], "a-key-of-some-length");
    assert!(!site.model.request(1).text().contains("a-key-of"));
}
