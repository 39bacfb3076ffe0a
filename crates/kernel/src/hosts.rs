//! How hosts are named, and which names cover which.

use std::net::IpAddr;

/// `HOST` or `HOST:PORT`, where a host may be `*`, `*.DOMAIN`, a name or an address. A URL stands for its host.
pub fn host_pattern(text: &str) -> Option<String> {
    let (scheme, rest) = text.trim().split_once("://").unwrap_or(("", text.trim()));
    let lower = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?.to_lowercase();
    let (host, port) = split_host(&lower);
    let (host, port) = (host.trim_end_matches('.'), port.map(str::parse::<u16>).transpose().ok()?);
    let is_name = |name: &str| {
        name.len() < 254
            && name.split('.').all(|label| {
                !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
            })
    };
    let address = host
        .trim_matches(['[', ']'])
        .parse::<IpAddr>()
        .ok()
        .filter(|it| it.is_ipv4() != host.starts_with('['));
    if !(address.is_some()
        || (host == "*" && port.is_none())
        || is_name(host.strip_prefix("*.").unwrap_or(host)))
    {
        return None;
    }
    // One address may have many services, of which a URL means one.
    let usual = [("http", 80), ("https", 443)]
        .into_iter()
        .find(|(it, _)| scheme.eq_ignore_ascii_case(it) && (address.is_some() || host == "localhost"));
    Some(port.or(usual.map(|(_, port)| port)).map_or(host.into(), |port| format!("{host}:{port}")))
}

pub fn split_host(host: &str) -> (&str, Option<&str>) {
    host.rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .map_or((host, None), |(host, port)| (host, Some(port)))
}

/// Both are as [`host_pattern`] spells them. With no port, a pattern covers all.
pub fn covers_host(pattern: &str, host: &str) -> bool {
    let ((pattern, wanted), (host, port)) = (split_host(pattern), split_host(host));
    let is_local = |host| matches!(host, "localhost" | "127.0.0.1" | "[::1]");
    let fits = pattern
        .strip_prefix('*')
        .map_or(pattern == host || (is_local(pattern) && is_local(host)), |ending| host.ends_with(ending));
    fits && wanted.is_none_or(|wanted| Some(wanted) == port)
}
