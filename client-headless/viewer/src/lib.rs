//! A window for the headless client: a page in a browser, served on loopback by the process that simulates.
//!
//! The page holds no state of the game. It says where it looks, and gets a frame whenever it has drawn the last one.
//! So a slow or closed tab holds nothing up. It draws any game that has a [`Narrator`](phalanx_lockstep::Narrator).
//!
//! **This crate is internal.** It is public for the `phalanx` crate, and any release may change it.
//!
//! ```
//! use std::sync::Arc;
//!
//! use phalanx_lockstep::Game;
//! use phalanx_viewer::{Recording, Viewer, ViewerError};
//!
//! async fn show(viewer: Viewer, game: impl Game) -> Result<(), ViewerError> {
//!     let recording = Recording::open("match.phx".as_ref())?;
//!     viewer.replay(Arc::new(game), recording, std::future::pending()).await
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), ViewerError> {
//! let viewer = Viewer::bind(0).await?;
//! assert!(viewer.url().starts_with("http://127.0.0.1:"));
//! # Ok(())
//! # }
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
