//! A window for the headless client: a page in a browser, served on loopback by the process that simulates.
//!
//! The page holds no state of the game. It says where it looks, and gets a frame whenever it has drawn the last one.
//! So a slow or closed tab holds nothing up. It draws any game that has a [`Narrator`](phalanx_lockstep::Narrator).
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use phalanx_viewer::{Recording, Viewer};
//!
//! async fn show(game: impl phalanx_lockstep::Game) -> Result<(), phalanx_viewer::ViewerError> {
//!     let recording = Recording::open("match.phx".as_ref())?;
//!     let viewer = Viewer::bind(0).await?;
//!     println!("open {}", viewer.url());
//!     viewer.replay(Arc::new(game), recording, std::future::pending()).await
//! }
//! ```

mod error;
mod frame;
mod guard;
mod live;
mod message;
mod recording;
mod replay;
mod scouting;
mod screen;
mod server;
mod show;
mod stage;
mod survey;

pub use error::ViewerError;
pub use live::{Scribe, Table};
pub use recording::Recording;
pub use stage::Viewer;
