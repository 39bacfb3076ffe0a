//! Finds the web addresses in a text, each as a request for it would go out.
//!
//! A text is read in every way that a careful reader might copy from it. A request is never adjusted to fit, since
//! each liberty that it could take would carry information.

use std::collections::BTreeSet;

use url::Url;

const MAX_ADDRESS_BYTES: usize = 8 << 10;
/// These two keep one page from holding the writer for long.
const MAX_PER_TEXT: usize = 50_000;
const MAX_BYTES_PER_TEXT: usize = 8 << 20;
/// Anyone can register `readme.md` or `setup.py`, and the owner means a file by it.
const FILE_ENDINGS: [&str; 16] =
    ["ac", "am", "cc", "in", "java", "md", "mk", "ml", "mov", "pl", "ps", "py", "rs", "sh", "so", "zip"];

/// Without its fragment, which is never sent.
pub(super) fn as_sent(address: &str) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_fragment(None);
    Some(url)
}

/// `page` is where the text came from, for its relative links.
pub(super) fn written_in(text: &str, page: Option<&Url>) -> BTreeSet<Url> {
    let text = unescaped(text);
    let relative =
        page.into_iter().flat_map(|page| bounded(link_targets(&text)).filter_map(|it| page.join(it).ok()));
    let whole = words(&text).flat_map(|word| in_word(word, false));
    bounded(whole.chain(relative.map(String::from))).flat_map(|it| spellings(&it)).collect()
}

/// The origins of its addresses, and of bare hosts such as `example.com`.
pub(super) fn origins_in(text: &str) -> BTreeSet<String> {
    let text = unescaped(text);
    let addresses = bounded(words(&text).flat_map(|word| in_word(word, true)));
    addresses.filter_map(|it| as_sent(&it)).map(|url| url.origin().ascii_serialization()).collect()
}

fn bounded<T: AsRef<str>>(addresses: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut bytes = 0;
    addresses.take(MAX_PER_TEXT).take_while(move |it| {
        bytes += it.as_ref().len();
        bytes <= MAX_BYTES_PER_TEXT
    })
}

/// What a server could give back if it were sent this text: also what lies encoded inside another address.
pub(super) fn echoes_of(text: &str) -> BTreeSet<Url> {
    let (mut found, mut text) = (BTreeSet::new(), unescaped(text));
    for _ in 0..3 {
        for word in words(&text) {
            let inner =
                word.match_indices(['=', ':']).take(32).map(|(at, _)| word[at + 1..].trim_start_matches('/'));
            let parts = inner.flat_map(|rest| [rest, rest.split('&').next().unwrap_or(rest)]).chain([word]);
            found.extend(parts.flat_map(|part| in_word(part, false)).flat_map(|it| spellings(&it)));
        }
        if !text.contains('%') {
            break;
        }
        text = decoded(&text, |_| true);
    }
    found
}

/// Undoes what JSON and Markdown do to an address.
fn unescaped(text: &str) -> String {
    let escapes =
        [(r"\/", "/"), (r"\u0026", "&"), (r"\u003d", "="), (r"\_", "_"), (r"\n", "\n"), (r"\t", "\t")];
    escapes.iter().fold(text.into(), |text: String, (escaped, plain)| text.replace(escaped, plain))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends = |c: char| {
        c.is_whitespace() || c.is_control() || "<>\"`\\，。、；：！？（）【】「」《》“”‘’…".contains(c)
    };
    text.split(ends).filter(|word| word.contains(['.', ':']) && word.len() <= MAX_ADDRESS_BYTES)
}

/// What follows `](`, `]: ` or `href="`.
fn link_targets(text: &str) -> impl Iterator<Item = &str> {
    let after =
        move |mark: &'static str| text.match_indices(mark).map(move |(at, _)| &text[at + mark.len()..]);
    ["](", "]: ", "href=\""].into_iter().flat_map(after).map(|rest| {
        let rest = &rest[..rest.floor_char_boundary(MAX_ADDRESS_BYTES)];
        &rest[..end_of(rest)]
    })
}

/// An address without a scheme needs a path or `www.`, unless `hosts` is set.
fn in_word(word: &str, hosts: bool) -> Vec<String> {
    let (lower, mut found, mut from) = (word.to_ascii_lowercase(), Vec::new(), 0);
    while let Some(start) = ["http://", "https://"].iter().filter_map(|it| lower[from..].find(it)).min() {
        let rest = &word[from + start..];
        let quoted = word[..from + start].ends_with('\'');
        let end = rest.find('\'').filter(|_| quoted).unwrap_or_else(|| end_of(rest));
        found.extend(endings(&rest[..end]).into_iter().map(String::from));
        from += start + end;
    }
    if from > 0 {
        return found;
    }
    // Chinese puts no space before an address.
    let bare = word.trim_start_matches(|c: char| !c.is_ascii() || "([{'*_".contains(c));
    for address in endings(&bare[..end_of(bare)]) {
        let (host, path) = address.split_once('/').map_or((address, None), |(host, path)| (host, Some(path)));
        let is_address = path.is_some() || host.starts_with("www.");
        if is_host(host, is_address) && (is_address || hosts) {
            let www = (hosts && !host.starts_with("www.")).then_some("www.");
            for start in [""].into_iter().chain(www) {
                found.extend(["https", "http"].map(|scheme| format!("{scheme}://{start}{address}")));
            }
        }
    }
    found
}

fn is_host(text: &str, surely: bool) -> bool {
    let (name, port) = text.split_once(':').map_or((text, None), |(name, port)| (name, Some(port)));
    let is_label = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_domain = name.rsplit_once('.').is_some_and(|(_, last)| {
        let is_file = !surely && FILE_ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(last));
        name.split('.').all(is_label)
            && last.len() > 1
            && last.chars().all(|c| c.is_ascii_alphabetic())
            && !is_file
    });
    port.is_none_or(|port| port.parse::<u16>().is_ok())
        && (is_domain || name == "localhost" || name.parse::<std::net::Ipv4Addr>().is_ok())
}

/// An address ends at a bracket that it did not open, or where the next one of a list begins.
fn end_of(text: &str) -> usize {
    let mut depth = 0;
    let ends = |&(at, c): &(usize, char)| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth < 0
            || c.is_whitespace()
            || c == '"'
            || (",;|".contains(c) && text[at + 1..].starts_with("http"))
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// Nothing tells a sentence's punctuation, or a word that follows with no space, from the end of an address.
fn endings(address: &str) -> Vec<&str> {
    let mut pairs = address.char_indices().zip(address.chars().skip(1));
    let joined =
        pairs.find(|((_, c), next)| c.is_ascii_alphanumeric() && !next.is_ascii()).map(|((at, _), _)| at + 1);
    let footnote = address.strip_suffix(']').and_then(|it| it.rfind('['));
    let mut endings = Vec::new();
    for end in [Some(address.len()), joined, footnote].into_iter().flatten() {
        let shorter = |it: &&str| it.ends_with(|c| ".,;:!?'*_~|".contains(c)).then(|| it.len() - 1);
        let all = std::iter::successors(Some(&address[..end]), |it| shorter(it).map(|end| &address[..end]));
        endings.extend(all.take(6));
    }
    endings
}

/// As it stands, with HTML's `&amp;` read, and with needless percent signs read.
fn spellings(address: &str) -> Vec<Url> {
    let plain = address.replace("&amp;", "&").replace("&#38;", "&");
    let normal =
        decoded(&plain, |byte| !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"-._~()".contains(&byte));
    BTreeSet::from([address, &plain, &normal]).into_iter().filter_map(as_sent).collect()
}

fn decoded(text: &str, wanted: impl Fn(u8) -> bool) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()).filter(|byte| wanted(*byte)) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gives(text: &str, address: &str) -> bool {
        written_in(text, as_sent("https://page.example/a/b").as_ref()).contains(&as_sent(address).unwrap())
    }

    #[test]
    fn an_address_is_found_whatever_surrounds_it() {
        for (text, address) in [
            ("See https://a.example/x.", "https://a.example/x"),
            ("(**https://a.example/x**)!", "https://a.example/x"),
            ("[https://a.example/x](https://b.example/y)", "https://b.example/y"),
            ("[w](https://a.example/Rust_(language)).", "https://a.example/Rust_(language)"),
            ("['https://a.example/x','https://b.example/y']", "https://b.example/y"),
            ("https://a.example/x,https://b.example/y", "https://a.example/x"),
            ("https://a.example/?a=1&amp;b=2", "https://a.example/?a=1&b=2"),
            ("https://a.example/?a=1&amp;b=2", "https://a.example/?a=1&amp;b=2"),
            (r#"{"url":"https:\/\/a.example\/?a=1\u0026b=2\nmore"}"#, "https://a.example/?a=1&b=2"),
            ("HTTPS://A.example:443/%7ex#top", "https://a.example/~x#end"),
            ("请看https://a.example/x这一页。", "https://a.example/x"),
            ("https://a.example/wiki/%e8%8c%b6", "https://a.example/wiki/茶"),
            ("at a.example/x, or", "https://a.example/x"),
            ("[next](../c?d=1)", "https://page.example/c?d=1"),
        ] {
            assert!(gives(text, address), "{text}");
        }
    }

    #[test]
    fn only_the_whole_address_is_given() {
        for other in ["", "x/", "x/y/z", "x/y?q=", "x/y?q=1&r=2", "x/y?q=12", "x/Y?q=1", "x/%79?q=1"] {
            assert!(!gives("https://a.example/x/y?q=1", &format!("https://a.example/{other}")), "{other}");
        }
    }

    #[test]
    fn a_bare_host_names_its_origins_and_a_file_or_a_mailbox_names_none() {
        assert_eq!(
            origins_in("Look at Example.com."),
            ["https://", "http://", "https://www.", "http://www."]
                .map(|start| format!("{start}example.com"))
                .into()
        );
        assert_eq!(origins_in("看看example.com的首页"), origins_in("example.com"));
        assert_eq!(origins_in("README.md, src/main.go, dana@mail.example, e.g. 3.14"), BTreeSet::new());
    }

    #[test]
    fn an_address_inside_another_may_be_echoed() {
        let echoes = echoes_of("https://a.example/?to=https%3A%2F%2Fb.example%2Fx&n=1 site:c.example/y");
        for address in ["https://b.example/x", "https://c.example/y"] {
            assert!(echoes.contains(&as_sent(address).unwrap()), "{address}");
        }
    }
}
