mod engine;
mod failures;
mod json_tools;
mod prices;
mod recordings;
mod replies;
mod requests;
mod vendor;
