//! What features have registered. A hook is a place for that: handlers of an event, checks, tools or settings.

use std::any::{Any, TypeId};

use store::Result;

pub trait Hook: 'static {
    type Entry: Send + Sync + 'static;
}

/// Declares hooks, each with the type of what is registered for it.
#[macro_export]
macro_rules! hooks {
    ($($(#[$doc:meta])* $vis:vis $name:ident: $entry:ty;)*) => {$(
        $(#[$doc])*
        $vis struct $name;

        impl $crate::Hook for $name {
            type Entry = $entry;
        }
    )*};
}

#[derive(Default)]
pub struct Registry(Vec<(TypeId, Box<dyn Any + Send + Sync>)>);

impl Registry {
    pub fn on<H: Hook>(&mut self, hook: H, entry: H::Entry) {
        self.entries(hook).push(entry);
    }

    pub fn entries<H: Hook>(&mut self, _: H) -> &mut Vec<H::Entry> {
        let at = self.0.iter().position(|(id, _)| *id == TypeId::of::<H>()).unwrap_or_else(|| {
            self.0.push((TypeId::of::<H>(), Box::new(Vec::<H::Entry>::new())));
            self.0.len() - 1
        });
        self.0[at].1.downcast_mut().expect("entries of that hook")
    }

    /// In the order of their registration.
    pub fn all<H: Hook>(&self, _: H) -> &[H::Entry] {
        let known = self.0.iter().find(|(id, _)| *id == TypeId::of::<H>());
        known.and_then(|(_, entries)| entries.downcast_ref::<Vec<H::Entry>>()).map_or(&[], Vec::as_slice)
    }

    /// The first answer that a handler gives.
    pub fn ask<H: Hook, T>(
        &self,
        hook: H,
        call: impl FnMut(&H::Entry) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.all(hook).iter().map(call).find_map(Result::transpose).transpose()
    }
}
