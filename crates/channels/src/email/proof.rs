//! Whether the receiving server vouches for a sender's domain, in its `Authentication-Results` (RFC 8601).
//!
//! A sender can write that header too, but only below all that the server adds. So two kinds count:
//!
//! - any that stands above a `Received` line of the server's own;
//! - the first verdict under the server's name, if the server is known to give one on every mail. Gmail and OpenDMARC
//!   1.4 write theirs below their `Received` line, where nothing else tells it from the sender's.

use super::content::one_line;

/// A header's name, and its value as it was written.
pub type Header<'a> = (&'a str, &'a str);

/// The name under which a provider gives a verdict on every mail.
pub fn known_name(imap_host: &str) -> Option<&'static str> {
    match imap_host {
        "imap.gmail.com" | "imap.googlemail.com" => Some("mx.google.com"),
        "imap.fastmail.com" => Some("messagingengine.com"),
        _ => None,
    }
}

/// One header. All of it is in lower case.
struct Results {
    server: String,
    /// The words of each result for DMARC, DKIM or SPF. The first is such as `dkim=pass`.
    verdicts: Vec<Vec<String>>,
    /// Servers repeat what the sender gave as its address, which may be made to read as more results.
    is_sound: bool,
}

/// The failure says why not.
pub fn check(headers: &[Header], domain: &str, server: Option<&str>) -> Result<(), String> {
    let results = |headers: &[Header]| -> Vec<Results> {
        let named = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("authentication-results"));
        named.map(|(_, value)| Results::read(value)).filter(|it| !it.verdicts.is_empty()).collect()
    };
    let (mut own, all) = (results(&headers[..entry(headers)]), results(headers));
    let Some(first) = all.first().map(|it| one_line(&it.server, 80)) else {
        return Err(
            "the receiving server wrote no Authentication-Results on it. It has to check DMARC, DKIM or SPF"
                .into(),
        );
    };
    let server = server.map(str::to_ascii_lowercase);
    own.extend(
        all.into_iter().find(|it| server.as_ref().is_some_and(|server| is_within(&it.server, server))),
    );
    if own.is_empty() {
        return Err(format!(
            "its Authentication-Results, under the name {first:?}, may be the sender's own. If that is your server, \
             and it writes a verdict on every mail, give the name as `authserv-id`"
        ));
    }
    let verdicts = || own.iter().flat_map(|it| &it.verdicts);
    let is_refuted = own.iter().any(|it| !it.is_sound) || verdicts().any(|words| words[0] == "dmarc=fail");
    if !is_refuted && verdicts().any(|words| is_aligned_pass(words, domain)) {
        return Ok(());
    }
    let found = one_line(&Vec::from_iter(verdicts().map(|words| words[0].as_str())).join(", "), 200);
    Err(format!(
        "the receiving server does not vouch for {domain} ({found}). Check that domain's DMARC, DKIM and SPF"
    ))
}

/// The place of the lowest `Received` line that is surely the server's. The first is, and so is one that follows a
/// delivery by LMTP, which only the server's own relay makes. A private address proves nothing: a proxy has one too.
fn entry(headers: &[Header]) -> usize {
    let mut entry = 0;
    for (at, (_, value)) in headers.iter().enumerate().filter(|(_, it)| it.0.eq_ignore_ascii_case("received"))
    {
        entry = at;
        let (clauses, is_sound) = clauses(value);
        // The first two words are `from` and what the sender called itself.
        let mut words = clauses.iter().take(1).flatten().skip(2).skip_while(|word| *word != "with");
        if !is_sound || !words.nth(1).is_some_and(|protocol| protocol.starts_with("lmtp")) {
            break;
        }
    }
    entry
}

fn is_aligned_pass(words: &[String], domain: &str) -> bool {
    let domain_in = |property: &str| {
        let value = words.iter().find_map(|word| word.strip_prefix(property))?;
        value.rsplit('@').next().filter(|domain| domain.contains('.'))
    };
    // Two names under one owner are aligned too, but only DMARC's list of public suffixes can tell.
    let covers = |proven: Option<&str>| proven.is_some_and(|proven| is_within(domain, proven));
    match words[0].as_str() {
        "dmarc=pass" => domain_in("header.from=") == Some(domain),
        "dkim=pass" => covers(domain_in("header.d=").or(domain_in("header.i="))),
        "spf=pass" => covers(domain_in("smtp.mailfrom=")),
        _ => false,
    }
}

fn is_within(name: &str, parent: &str) -> bool {
    name.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

impl Results {
    fn read(value: &str) -> Self {
        let (mut verdicts, is_sound) = clauses(value);
        // Only Microsoft's servers leave their name out.
        let name = verdicts[0].first().filter(|word| !word.contains('='));
        let server = name.map_or("outlook.com", |name| name.split('/').next().unwrap_or_default()).into();
        let is = |words: &[String], method| words.first().is_some_and(|word| word.starts_with(method));
        verdicts.retain(|words| ["dmarc=", "dkim=", "spf="].into_iter().any(|method| is(words, method)));
        let is_sound = is_sound && verdicts.iter().filter(|words| is(words, "dmarc=")).count() < 2;
        Self { server, verdicts, is_sound }
    }
}

/// The words between semicolons, without comments and quotation marks, and whether those leave no doubt.
fn clauses(value: &str) -> (Vec<Vec<String>>, bool) {
    let (mut clauses, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut depth, mut is_quoted, mut is_sound) = (0, false, true);
    let mut chars = value.chars().map(|c| c.to_ascii_lowercase());
    while let Some(c) = chars.next() {
        match c {
            '\\' if depth > 0 => _ = chars.next(),
            '\\' => word.extend(chars.next()),
            '"' if depth > 0 => is_sound = false,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => word.push(c),
            '(' => depth += 1,
            ')' if depth == 0 => is_sound = false,
            ')' => depth -= 1,
            _ if depth > 0 => {}
            ';' | ' ' | '\t' | '\r' | '\n' => {
                words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                if c == ';' {
                    clauses.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(c),
        }
    }
    words.extend(Some(word).filter(|word| !word.is_empty()));
    clauses.push(words);
    (clauses, is_sound && depth == 0 && !is_quoted)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LMTP: Header = ("Received", "from mx.home.example by store with LMTP id 1; Mon, 4 Jan 2027");
    const ENTRY: Header =
        ("Received", "from out.example (out.example [192.0.2.1]) by mx.home.example with ESMTPS");
    const PASS: Header = results("mx.home.example; dmarc=pass (p=none dis=none) header.from=dana.example");

    const fn results(value: &str) -> Header<'_> {
        ("Authentication-Results", value)
    }

    fn counts(headers: &[Header], server: Option<&str>) -> bool {
        check(headers, "dana.example", server).is_ok()
    }

    #[test]
    fn a_result_above_the_servers_received_line_needs_no_setting() {
        assert!(counts(&[PASS, ENTRY], None));
        assert!(counts(&[LMTP, PASS, ENTRY], None));
    }

    #[test]
    fn a_senders_own_result_does_not_count_where_the_server_adds_none() {
        let odd_name = ("Received", "from with (with LMTP [192.0.2.1]) by mx.home.example with ESMTP");
        for headers in
            [&[PASS][..], &[LMTP, ENTRY, PASS], &[ENTRY, LMTP, PASS, ENTRY], &[odd_name, PASS, ENTRY]]
        {
            assert!(!counts(headers, None), "{headers:?}");
        }
    }

    #[test]
    fn under_a_known_name_only_the_first_verdict_counts() {
        let none = results("mx.home.example; dmarc=none (p=none dis=none) header.from=dana.example");
        let forged = results("mx.home.example; dkim=pass header.d=dana.example");

        assert!(counts(&[LMTP, ENTRY, PASS], Some("MX.home.example")));
        assert!(!counts(&[LMTP, ENTRY, none, forged, PASS], Some("mx.home.example")));
        assert!(!counts(&[LMTP, ENTRY, PASS], Some("ome.example")));
    }

    #[test]
    fn the_providers_forms_are_read() {
        let gmail = results(
            "mx.google.com;\r\n dkim=pass header.i=@dana.example header.s=a header.b=\"b/c\";\r\n spf=softfail \
             (google.com: domain of a@b.example does not designate 192.0.2.1) smtp.mailfrom=a@b.example",
        );
        let fastmail = [
            LMTP,
            ("Received", "from mx-03 ([10.0.0.1]) by compute-05.internal (LMTPProxy)"),
            results("mx-03.messagingengine.com;\r\n x-csa=none;\r\n x-ptr=pass smtp.helo=out.example"),
            results("mx-03.messagingengine.com;\r\n arc=none (no signatures found)"),
            results(
                "mx-03.messagingengine.com;\r\n dmarc=pass policy.policy-from=p\r\n header.from=dana.example",
            ),
            ENTRY,
        ];
        let outlook = results(
            "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=b.example; dkim=none (message not signed) \
             header.d=none;dmarc=pass action=none header.from=dana.example;compauth=pass reason=100",
        );

        assert!(counts(
            &[("Received", "by 2002:a05::1 with SMTP id a"), ENTRY, gmail],
            known_name("imap.gmail.com")
        ));
        assert!(counts(&fastmail, known_name("imap.fastmail.com")));
        assert!(counts(&[ENTRY, outlook, ENTRY], Some("outlook.com")));
    }

    #[test]
    fn a_pass_must_be_about_the_senders_domain() {
        for (verdicts, expected) in [
            ("spf=pass smtp.mailfrom=dana@dana.example", true),
            ("dkim=fail header.d=dana.example; dkim=pass header.d=dana.example", true),
            ("dkim=fail header.d=dana.example; dkim=pass header.d=other.example", false),
            ("dkim=pass header.d=other.example header.i=@dana.example", false),
            ("dkim=pass header.d=ana.example; dkim=pass header.d=example", false),
            ("spf=pass smtp.helo=dana.example", false),
            ("spf=pass smtp.mailfrom=\"dana.example@\"@other.example", false),
            ("dmarc=pass header.from=other.example", false),
            ("dmarc=fail header.from=dana.example; spf=pass smtp.mailfrom=dana.example", false),
            ("spf=none (a (b); dmarc=pass header.from=dana.example )", false),
            ("spf=none smtp.mailfrom=\"; dmarc=pass header.from=dana.example \"@other.example", false),
            ("spf=none (of \"); dmarc=pass header.from=dana.example (\"@other.example)", false),
            ("spf=none smtp.helo=a; dmarc=pass header.from=dana.example; dmarc=none", false),
        ] {
            assert_eq!(counts(&[results(&format!("mx; {verdicts}")), ENTRY], None), expected, "{verdicts}");
        }
    }
}
