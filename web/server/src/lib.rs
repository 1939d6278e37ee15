//! The page with a game's browser module: served beside a host, or written as a static site.
//!
//! **This crate is internal.** It is public for the `phalanx` crate, and any release may change it.

mod error;
mod files;
mod listener;
mod routes;
mod tls;
mod web_socket;

pub use error::WebError;
pub use files::{BrowserModule, write_site};
pub use listener::{WebConfig, WebServer};
