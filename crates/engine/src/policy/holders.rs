//! Whose grants bind a run, and which of those fit a need.

use std::path::Path;

use kernel::authority::{Mode, covers_origin, denies_site};
use kernel::hosts::covers_host;
use store::prelude::*;

use crate::state::grants::{self, Grant};
use crate::state::runs::Run;

/// All must allow a thing, so no delegation and no signal widens a right.
pub struct Holders {
    pub(super) each: Vec<Holder>,
    /// A denial for any of these refuses it.
    pub scopes: Vec<Scope>,
}

/// An agent with one of its minds, a guest, or a delegate that has been given only some of its parent's grants.
#[derive(Clone, PartialEq)]
pub(super) struct Holder {
    pub wide: Scope,
    pub narrow: Scope,
    /// Its grants are used by a run that it has started.
    pub passes_on: bool,
}

impl Holder {
    fn alone(scope: Scope) -> Self {
        Self { wide: scope.clone(), narrow: scope, passes_on: false }
    }

    pub fn is_delegate(&self) -> bool {
        matches!(self.narrow, Scope::Run(_))
    }

    pub fn may_use(&self, grant: &Grant) -> bool {
        !(self.passes_on && grant.no_delegates)
    }

    /// The grants that allow or ask.
    pub fn held(&self, db: &Db, right: Right, now: Millis) -> Result<Vec<Grant>> {
        let has_the_homes = match self.wide {
            Scope::Run(_) => false,
            // Of the home's grants, a guest has only those that it takes to talk and be remembered.
            Scope::Person(_) => matches!(
                right,
                Right::Model
                    | Right::Message
                    | Right::Recall
                    | Right::Remember
                    | Right::Forget
                    | Right::Retrieval
            ),
            _ => true,
        };
        let is_held = |it: &&Grant| {
            let is_its = [&self.wide, &self.narrow].contains(&&it.holder)
                || (has_the_homes && it.holder == Scope::Home);
            is_its && it.mode != Mode::Deny && it.until.is_none_or(|until| until > now)
        };
        Ok(grants::of_right(db, right)?.iter().filter(is_held).cloned().collect())
    }
}

impl Holders {
    /// Its own mind, that of each run that it descends from, each narrowed delegate among them, and each guest.
    pub fn of(db: &Db, run: &Run) -> Result<Self> {
        let (mut scopes, mut each) = (run.scopes(), Vec::<Holder>::new());
        for pair in scopes.windows(2) {
            match pair {
                [agent @ Scope::Agent(_), mind] => {
                    each.iter_mut().for_each(|earlier| earlier.passes_on = true);
                    each.push(Holder { wide: agent.clone(), narrow: mind.clone(), passes_on: false });
                }
                [_, own @ Scope::Run(id)] if id != run.root() && grants::is_narrowed(db, id)? => {
                    each.push(Holder::alone(own.clone()))
                }
                _ => {}
            }
        }
        for guest in run.guests.iter().cloned().map(Scope::Person) {
            each.push(Holder { passes_on: run.parent().is_some(), ..Holder::alone(guest.clone()) });
            scopes.push(guest);
        }
        Ok(Self { each, scopes })
    }

    /// Of a run that the owner would start with that mind.
    pub fn of_mind(agent: AgentId, mind: MindId) -> Self {
        let (wide, narrow) = (Scope::Agent(agent), Scope::Mind(mind));
        let scopes = vec![Scope::Home, wide.clone(), narrow.clone()];
        Self { each: vec![Holder { wide, narrow, passes_on: false }], scopes }
    }

    /// As they bind a run that this one starts.
    pub(crate) fn passing_on(mut self) -> Self {
        self.each.iter_mut().for_each(|holder| holder.passes_on = true);
        self
    }

    pub(super) fn denials(&self, db: &Db, right: Right, now: Millis) -> Result<Vec<Grant>> {
        let holds = |it: &&Grant| {
            it.mode == Mode::Deny
                && self.scopes.contains(&it.holder)
                && it.until.is_none_or(|until| until > now)
        };
        Ok(grants::of_right(db, right)?.iter().filter(holds).cloned().collect())
    }

    pub fn denial(&self, db: &Db, need: &Need, now: Millis) -> Result<Option<Grant>> {
        let reaches = |denial: &Grant| match need.right {
            Right::Fetch | Right::Send | Right::Network => denies_site(&denial.object, &need.object),
            // A folder is opened whole or not at all.
            Right::FolderRead | Right::FolderWrite => {
                Path::new(&need.object).starts_with(&denial.object)
                    || Path::new(&denial.object).starts_with(&need.object)
            }
            _ => denial.object == "*" || fits(denial, need),
        };
        let mut denials = self.denials(db, need.right, now)?;
        if need.right == Right::FolderWrite {
            denials.extend(self.denials(db, Right::FolderRead, now)?);
        }
        Ok(denials.into_iter().find(reaches))
    }

    /// What the grants say to a need, in a conversation that has read no outside text. With nothing, they refuse it.
    pub fn mode(&self, db: &Db, need: &Need, now: Millis) -> Result<Option<Mode>> {
        let mut mode = Mode::Allow;
        for holder in &self.each {
            match closest(&holder.held(db, need.right, now)?, need).filter(|grant| holder.may_use(grant)) {
                None => return Ok(None),
                Some(grant) if grant.mode == Mode::Ask => mode = Mode::Ask,
                Some(_) => {}
            }
        }
        Ok(self.denial(db, need, now)?.is_none().then_some(mode))
    }

    /// Whether each holder has that right for something.
    pub fn has_any(&self, db: &Db, right: Right, now: Millis) -> Result<bool> {
        self.each.iter().try_fold(true, |all, holder| Ok(all && !holder.held(db, right, now)?.is_empty()))
    }

    /// Whether a grant names exactly that object, as one must for a private address.
    pub(crate) fn names(&self, db: &Db, need: &Need, now: Millis) -> Result<bool> {
        let Some(first) = self.each.first() else { return Ok(false) };
        Ok(first.held(db, need.right, now)?.iter().any(|grant| grant.object == need.object))
    }

    /// The folders that all of them open.
    pub fn folders(&self, db: &Db, right: Right, now: Millis) -> Result<Vec<String>> {
        let mut each = Vec::new();
        for holder in &self.each {
            each.push(Vec::from_iter(
                holder.held(db, right, now)?.into_iter().filter(|it| holder.may_use(it)),
            ));
        }
        let mut folders = std::collections::BTreeSet::new();
        for Grant { object: folder, .. } in each.iter().flatten() {
            let covers =
                |held: &Vec<Grant>| held.iter().any(|grant| Path::new(folder).starts_with(&grant.object));
            if each.iter().all(covers) && self.denial(db, &Need::new(right, folder), now)?.is_none() {
                folders.insert(folder.clone());
            }
        }
        Ok(folders.into_iter().collect())
    }

    /// What a delegate would get of a need, each part with the grant of the nearest holder that it lies in.
    pub(crate) fn parts_of(&self, db: &Db, need: &Need, now: Millis) -> Result<Vec<(Grant, Need)>> {
        let Some(nearest) = self.each.iter().rfind(|it| !matches!(it.wide, Scope::Person(_))) else {
            return Ok(Vec::new());
        };
        let (held, mut parts) = (nearest.held(db, need.right, now)?, Vec::<(Grant, Need)>::new());
        let objects =
            if need.object == "*" { held.iter().map(|it| &it.object).collect() } else { vec![&need.object] };
        for part in objects.into_iter().map(|object| Need::new(need.right, object)) {
            if let Some(whole) = closest(&held, &part)
                && self.mode(db, &part, now)?.is_some()
                && parts.iter().all(|(_, other)| *other != part)
            {
                parts.push((whole.clone(), part));
            }
        }
        Ok(parts)
    }
}

pub(super) fn covers(right: Right, pattern: &str, place: &str) -> bool {
    if right == Right::Network { covers_host(pattern, place) } else { covers_origin(pattern, place) }
}

fn fits(grant: &Grant, need: &Need) -> bool {
    match (need.right, grant.object.split_once('@'), need.object.split_once('@')) {
        (Right::SecretProxy, Some((granted, pattern)), Some((name, origin))) => {
            granted.eq_ignore_ascii_case(name) && covers_origin(pattern, origin)
        }
        (Right::Mcp, ..) => {
            ["*", kernel::mcp::label_in(&need.object), &need.object].contains(&grant.object.as_str())
        }
        (Right::Fetch | Right::Send | Right::Network, ..) => covers(need.right, &grant.object, &need.object),
        // In another letter case it may be another folder, and the control of `*` is that of its own work.
        (Right::FolderRead | Right::FolderWrite | Right::Control, ..) => grant.object == need.object,
        _ => grant.object == "*" || grant.object.eq_ignore_ascii_case(&need.object),
    }
}

/// For each holder, a need is met by one grant alone: the one that names it most closely, and of those the newest.
pub(super) fn closest<'a>(held: &'a [Grant], need: &Need) -> Option<&'a Grant> {
    held.iter().filter(|grant| fits(grant, need)).max_by_key(|grant| {
        (
            !grant.object.contains('*'),
            grant.object.len(),
            matches!(grant.holder, Scope::Mind(_)),
            grant.holder != Scope::Home,
            grant.preset.is_none(),
            grant.seq,
        )
    })
}
