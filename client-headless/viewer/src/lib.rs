//! A graphical front end for the headless client: a page in a browser, served on loopback by the process that simulates.
//!
//! The page holds no state of the game. It sends its viewport, and gets a frame whenever it has drawn the last one.
//! So a slow or closed tab holds nothing up. It draws any game that has a [`Narrator`](phalanx_lockstep::Narrator).
//!
//! **This crate is internal.** It is public for the `phalanx` crate, and any release may change it.
//!
//! ```
//! use std::sync::Arc;
//!
//! use phalanx_lockstep::Game;
//! use phalanx_viewer::{IndexedReplay, Viewer, ViewerError};
//!
//! async fn source(viewer: Viewer, game: impl Game) -> Result<(), ViewerError> {
//!     let recording = IndexedReplay::open("match.phx".as_ref())?;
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

mod access;
mod club;
mod error;
mod frame;
mod ghosts;
mod live;
mod main_loop;
mod message;
mod minimap;
mod offline;
mod replay;
mod server;
mod source;
mod tab;

pub use club::ClubLogin;
pub use error::ViewerError;
pub use live::MatchObserver;
pub use main_loop::{LiveMatch, Viewer};
pub use offline::{MatchChoice, NewMatchError, OfflineConfig, REPLAY_NAME};
pub use replay::IndexedReplay;
