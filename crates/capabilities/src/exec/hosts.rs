//! The hosts that a command asks for. A call that only says that it needs the network gets those that its words point to.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use kernel::hosts::host_pattern;
use kernel::{Code, Failure, fail};
use regex::Regex;

const MAX_HOSTS: usize = 32;
/// Programs, the options by which they are sent elsewhere, and where they go otherwise.
const REGISTRIES: [(&str, &str, &str); 6] = [
    (
        "pip pip3 pipx poetry uv uvx",
        "-i --index-url --default-index --no-index",
        "pypi.org files.pythonhosted.org",
    ),
    ("npm npx pnpm bun bunx", "--registry", "registry.npmjs.org"),
    ("yarn", "--registry", "registry.yarnpkg.com registry.npmjs.org"),
    ("cargo", "--index --registry", "index.crates.io static.crates.io"),
    ("go", "GOPROXY", "proxy.golang.org sum.golang.org"),
    ("gem bundle", "--source", "rubygems.org index.rubygems.org"),
];

pub fn wanted(command: &str, network: bool, named: Vec<String>) -> Result<BTreeSet<String>, Failure> {
    if named.len() > MAX_HOSTS {
        fail!(TooLarge, "A command may name {MAX_HOSTS} hosts. Use a pattern such as *.example.com.");
    }
    let wrong = |host| {
        Failure::new(
            Code::Invalid,
            format!("{host:?} is no host. Give one such as pypi.org, *.example.com or 127.0.0.1:8080."),
        )
    };
    let named: BTreeSet<String> =
        named.iter().map(|host| host_pattern(host).ok_or_else(|| wrong(host))).collect::<Result<_, _>>()?;
    Ok(match written_in(command) {
        _ if !network || !named.is_empty() => named,
        found if (1..=MAX_HOSTS).contains(&found.len()) => found,
        _ => ["*".into()].into(),
    })
}

fn written_in(command: &str) -> BTreeSet<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)\b((?:https?|wss?|ssh|git|ftp|postgres(?:ql)?|mysql|redis)://[^\s"'<>|;&()`\\]+)|\bgit@([\w.-]+):|/dev/tcp/([\w.-]+/\d+)"#).expect("it is a pattern")
    });
    // A host that the shell works out could be any.
    let host = |found: regex::Captures| {
        host_pattern(&found.extract::<1>().1[0].replacen(
            '/',
            if found.get(3).is_some() { ":" } else { "/" },
            1,
        ))
        .unwrap_or("*".into())
    };
    let words = BTreeSet::from_iter(
        command
            .split(|c: char| c.is_whitespace() || ";&|()=".contains(c))
            .filter_map(|word| word.rsplit('/').next()),
    );
    let has_any = |list: &str| list.split(' ').any(|word| words.contains(word));
    let usual = REGISTRIES
        .iter()
        .filter(|(programs, options, _)| has_any(programs) && !has_any(options))
        .flat_map(|(.., hosts)| hosts.split(' '));
    ADDRESS.captures_iter(command).map(host).chain(usual.map(Into::into)).collect()
}
