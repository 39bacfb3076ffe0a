//! Where one command may connect, and what it has been refused.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kernel::authority::denies_site;
use kernel::hosts::{covers_host, host_pattern, split_host};
use kernel::isolation::Hosts;

use crate::address;

const MAX_REFUSED: usize = 8;
const MAX_LOOKED_UP: usize = 10_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Refused {
    /// The call has not asked for this host.
    Unasked(String),
    /// It has asked for this private address, but a grant for any host has let it pass unseen.
    Private(SocketAddr),
    Denied(String),
}

pub(super) struct Rules {
    hosts: Hosts,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    refused: BTreeSet<Refused>,
    /// The names under which the command has been given each address.
    names: HashMap<IpAddr, BTreeSet<String>>,
}

pub(super) fn is_name(host: &str) -> bool {
    host != "localhost" && host.trim_matches(['[', ']']).parse::<IpAddr>().is_err()
}

fn any_covers(patterns: &[String], host: &str) -> bool {
    patterns.iter().any(|pattern| covers_host(pattern, host))
}

impl Rules {
    pub fn new(hosts: Hosts) -> Self {
        Self { hosts, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn refused(&self) -> BTreeSet<Refused> {
        self.seen().refused.clone()
    }

    fn refuse(&self, refused: Refused) -> io::Error {
        let (mut seen, text) = (self.seen(), refused.to_string());
        if seen.refused.len() < MAX_REFUSED {
            seen.refused.insert(refused);
        }
        io::Error::new(io::ErrorKind::PermissionDenied, text)
    }

    fn must_not_be_denied(&self, host: &str) -> io::Result<()> {
        match self.hosts.denied.iter().any(|pattern| denies_site(pattern, host)) {
            true => Err(self.refuse(Refused::Denied(host.into()))),
            false => Ok(()),
        }
    }

    /// Even the look-up of a name would carry text out, so only a granted one is made.
    pub async fn look_up(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let name = host_pattern(name)
            .filter(|name| !name.contains([':', '*']))
            .ok_or(io::ErrorKind::InvalidInput)?;
        self.must_not_be_denied(&name)?;
        if !self.hosts.covered.iter().any(|pattern| covers_host(split_host(pattern).0, &name)) {
            // A resolver tries its search domains after the name itself.
            let is_repeat =
                self.seen().refused.iter().any(
                    |it| matches!(it, Refused::Unasked(first) if name.starts_with(&format!("{first}."))),
                );
            return Err(if is_repeat {
                io::ErrorKind::PermissionDenied.into()
            } else {
                self.refuse(Refused::Unasked(name))
            });
        }
        let found = Vec::from_iter(tokio::net::lookup_host((&*name, 0)).await?.map(|it| it.ip()));
        let mut seen = self.seen();
        if seen.names.len() < MAX_LOOKED_UP {
            found.iter().for_each(|ip| _ = seen.names.entry(*ip).or_default().insert(name.clone()));
        }
        Ok(found)
    }

    /// With `is_passed_on`, the owner's own proxy finds the address, and decides about it.
    pub async fn addresses(&self, host: &str, port: u16, is_passed_on: bool) -> io::Result<Vec<SocketAddr>> {
        let wanted = host_pattern(&format!("{host}:{port}"))
            .filter(|it| !it.contains('*'))
            .ok_or(io::ErrorKind::InvalidInput)?;
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
        let names = ip.and_then(|ip| self.seen().names.get(&ip).cloned()).unwrap_or_default();
        self.must_not_be_denied(&wanted)?;
        names.iter().try_for_each(|name| self.must_not_be_denied(&format!("{name}:{port}")))?;
        let is_by_name = is_name(host)
            || names.iter().any(|name| any_covers(&self.hosts.covered, &format!("{name}:{port}")));
        if !(any_covers(&self.hosts.covered, &wanted) || (is_by_name && ip.is_some())) {
            let is_usual = is_name(host) && matches!(port, 80 | 443);
            return Err(self.refuse(Refused::Unasked(if is_usual {
                split_host(&wanted).0.into()
            } else {
                wanted
            })));
        }
        if is_passed_on {
            return Ok(Vec::new());
        }
        let found = Vec::from_iter(tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await?);
        let reached = |it: &SocketAddr| SocketAddr::new(it.ip().to_canonical(), port).to_string();
        found.iter().try_for_each(|it| self.must_not_be_denied(&reached(it)))?;
        let named = Vec::from_iter(self.hosts.named.iter().filter(|it| !it.contains('*')).cloned());
        let is_open = |it: &SocketAddr| {
            let ip = it.ip().to_canonical();
            address::is_public(ip)
                || (is_by_name && address::stands_in(ip))
                || any_covers(&named, &SocketAddr::new(ip, port).to_string())
        };
        match (Vec::from_iter(found.iter().copied().filter(is_open)), found.first()) {
            (open, Some(&first)) if open.is_empty() => {
                let is_asked =
                    self.hosts.asked.iter().any(|it| it != "*" && covers_host(it, &first.to_string()));
                Err(self.refuse(if is_asked {
                    Refused::Private(first)
                } else {
                    Refused::Unasked(first.to_string())
                }))
            }
            (open, _) => Ok(open),
        }
    }
}

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unasked(host) => write!(
                f,
                "The sandbox refused a connection to {host}. If it is needed, run the command again with \"{host}\" in hosts."
            ),
            Self::Denied(host) => {
                write!(f, "The sandbox refused a connection to {host}, which the owner has denied.")
            }
            Self::Private(address) => {
                write!(f, "The sandbox refused a connection to {address}, which is not a public address.")
            }
        }
    }
}
