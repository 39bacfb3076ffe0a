//! The configured models, and their prices.

use kernel::model::Endpoint;
use kernel::price::{Listing, Price};
use store::prelude::*;
use wire::PriceSource;

use super::conversations::choices;
use super::hooks::ModelSet;
use super::settings::keys::MODEL_DEFAULT;
use super::settings::{self, Settings};
use super::{operations, secrets};
use crate::{Cx, Facts};

table! {
    pub struct Model in "models" {
        pub name: String,
        pub endpoint: Endpoint,
        pub secret: Option<String>,
        /// The owner's own price.
        pub price: Option<Price>,
    }
}

pub fn set(cx: &Cx, name: &str, endpoint: &Endpoint, secret: Option<&str>) -> Result<()> {
    if !(1..=128).contains(&name.len()) || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
        fail!(Invalid, "A model's name is 1 to 128 bytes with no spaces, and {name:?} is not.");
    }
    if endpoint.max_output == 0 || endpoint.max_output >= endpoint.context_tokens {
        fail!(
            Invalid,
            "The output cap must be above 0 and below the context length ({}).",
            endpoint.context_tokens
        );
    }
    let secret = secret.map(|name| secrets::get(cx, name)).transpose()?.map(|secret| secret.name);
    cx.run(
        "INSERT INTO models VALUES (?1, ?2, ?3, NULL) ON CONFLICT (name) DO UPDATE SET endpoint = ?2, secret = ?3",
        (name, endpoint, &secret),
    )?;
    cx.append(
        Place::home(Who::Person),
        &Record::ModelSet { name: name.into(), endpoint: endpoint.clone(), key: secret },
    )?;
    if Settings::load(cx)?.get(&MODEL_DEFAULT, &[Scope::Home]).is_none() {
        select(cx, name)?;
    }
    cx.fire(ModelSet, |handle| handle(cx, name))
}

/// Adds a model that an operation has downloaded, and selects it: to think with if it `chats`, else for vectors.
pub fn pulled(cx: &Cx, operation: &OperationId, name: &str, endpoint: &Endpoint, chats: bool) -> Result<()> {
    operations::still_wanted(cx, operation)?;
    set(cx, name, endpoint, None)?;
    settings::set(
        cx,
        &Scope::Home,
        if chats { "model.default" } else { "model.embedding" },
        Some(name.into()),
    )
}

fn select(cx: &Cx, name: &str) -> Result<()> {
    settings::set(cx, &Scope::Home, "model.default", Some(name.into()))
}

pub fn remove(cx: &Cx, name: &str) -> Result<()> {
    let name = get(cx, name)?.name;
    cx.run("DELETE FROM models WHERE name = ?1", (&name,))?;
    settings::forget_model(cx, &name)?;
    choices::forget_model(cx, &name)?;
    cx.append(Place::home(Who::Person), &Record::ModelRemoved { name }).map(drop)
}

pub fn set_price(cx: &Cx, name: &str, price: Option<Price>) -> Result<()> {
    let name = get(cx, name)?.name;
    if price.iter().flat_map(Price::amounts).any(|amount| !(0..=100_000_000_000).contains(&amount.0)) {
        fail!(Invalid, "A price is between $0 and $100,000 for a million tokens.");
    }
    cx.run("UPDATE models SET price = ?2 WHERE name = ?1", (&name, &price))?;
    cx.append(Place::home(Who::Person), &Record::PriceSet { name, price }).map(drop)
}

pub fn import_prices(cx: &Cx, listings: &[Listing]) -> Result<()> {
    for listing in listings {
        cx.run(
            "INSERT INTO listings VALUES (?1, ?2) ON CONFLICT (model) DO UPDATE SET listing = ?2",
            (&listing.model, listing),
        )?;
    }
    cx.append(Place::home(Who::Person), &Record::PricesImported { models: listings.len() as u32 }).map(drop)
}

pub fn get(db: &Db, name: &str) -> Result<Model> {
    match db.kept(name, || db.find("WHERE lower(name) = lower(?1) ORDER BY name <> ?1", (name,)))? {
        Some(model) => Ok(model),
        None => fail!(NotFound => Remedy::See(Things::Models), "No model is named {name:?}."),
    }
}

/// An imported table is taken to be newer than the built-in one.
pub fn listing(db: &Db, facts: &Facts, endpoint: &Endpoint) -> Result<Option<(Listing, PriceSource)>> {
    for key in (facts.price_keys)(endpoint) {
        if let Some(listing) = db.value("SELECT listing FROM listings WHERE model = ?1", (key,))? {
            return Ok(Some((listing, PriceSource::Import)));
        }
    }
    Ok((facts.built_in_price)(endpoint).map(|listing| (listing, PriceSource::BuiltIn)))
}

pub fn price_of(db: &Db, facts: &Facts, model: &Model) -> Result<Option<(Price, PriceSource)>> {
    match model.price.clone() {
        Some(price) => Ok(Some((price, PriceSource::Owner))),
        None => db.kept((&model.endpoint.model, &model.endpoint.url, &model.endpoint.preset), || {
            Ok(listing(db, facts, &model.endpoint)?.map(|(listing, source)| (listing.price, source)))
        }),
    }
}

pub fn list(db: &Db, facts: &Facts) -> Result<Vec<wire::Model>> {
    let describe = |model: Model| {
        let (price, priced_by) = price_of(db, facts, &model)?.unzip();
        let assumed = (price.is_none() && !(facts.is_local)(&model.endpoint)).then(Price::assumed);
        Ok(wire::Model {
            name: model.name,
            endpoint: model.endpoint,
            secret: model.secret,
            price,
            priced_by,
            assumed,
        })
    };
    db.list("ORDER BY name", ())?.into_iter().map(describe).collect()
}
