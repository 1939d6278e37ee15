//! Running a host as a service: an admin API over HTTP, health checks, Prometheus metrics, a webhook for results, and Agones.
//!
//! `openapi.json` beside this crate describes the API, and a running one serves it. [`Remote`] is its client.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use phalanx_admin::{Admin, AdminConfig, Metrics};
//! use phalanx_host::{Host, HostConfig};
//!
//! async fn serve(game: Arc<impl phalanx_lockstep::Game>) -> Result<(), Box<dyn std::error::Error>> {
//!     let (metrics, mut config) = (Arc::new(Metrics::default()), HostConfig::new("0.0.0.0:7777".parse()?, "data"));
//!     config.meter = metrics.clone();
//!     let host = Arc::new(Host::start(Arc::clone(&game), config).await?.0);
//!     let config = AdminConfig::new("127.0.0.1:7778".parse()?, "a long and random secret", "data")?;
//!     let (_admin, mut opened) = Admin::start(game, host, metrics, config).await?;
//!     while let Some(hosted) = opened.recv().await {
//!         println!("{} was opened through the API", hosted.url());
//!     }
//!     Ok(())
//! }
//! ```

mod agones;
mod error;
mod founder;
mod http;
mod metrics;
mod problem;
mod register;
mod remote;
mod routes;
mod server;
mod webhook;

pub use agones::Agones;
pub use error::AdminError;
pub use metrics::Metrics;
pub use register::Register;
pub use remote::Remote;
pub use server::{Admin, AdminConfig};
pub use webhook::Webhook;
