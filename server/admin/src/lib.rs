//! Running a host as a service: an admin API over HTTP, health checks, Prometheus metrics, a webhook for results, and
//! Agones.
//!
//! `openapi.json` beside this crate describes the API, and a running one serves it. [`AdminClient`] is its client.
//!
//! **This crate is internal.** It is public for the `phalanx` crate, and any release may change it.
//!
//! ```
//! use std::sync::Arc;
//!
//! use phalanx_admin::{AdminServer, AdminConfig, Metrics};
//! use phalanx_host::{Host, HostConfig};
//! use phalanx_lockstep::testing::Tally;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let data = tempfile::tempdir()?;
//! let (game, metrics) = (Arc::new(Tally::default()), Arc::new(Metrics::default()));
//! let mut config = HostConfig::new("127.0.0.1:0".parse()?, data.path());
//! config.metrics = metrics.clone();
//! let host = Arc::new(Host::start(Arc::clone(&game), config).await?.0);
//!
//! let config = AdminConfig::new("127.0.0.1:0".parse()?, "a-long-and-random-secret", data.path())?;
//! let (admin, _opened) = AdminServer::start(game, host, metrics, config).await?;
//! println!("the API is at http://{}", admin.address());
//! # Ok(())
//! # }
//! ```

mod agones;
mod client;
mod create_match;
mod error;
mod http;
mod managed_matches;
mod metrics;
mod response;
mod routes;
mod server;
mod webhook;

pub use agones::Agones;
pub use client::AdminClient;
pub use error::AdminError;
pub use managed_matches::ManagedMatches;
pub use metrics::Metrics;
pub use server::{AdminConfig, AdminServer};
pub use webhook::Webhook;
