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
//! let (_viewer, server) = Viewer::bind(0).await?;
//! assert!(server.url().starts_with("http://127.0.0.1:"));
//! # Ok(())
//! # }
//! ```

#[cfg(not(target_arch = "wasm32"))]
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
#[cfg(not(target_arch = "wasm32"))]
mod server;
mod source;
mod tab;
#[cfg(target_arch = "wasm32")]
mod worker;

pub use club::ClubLogin;
pub use error::ViewerError;
pub use live::MatchObserver;
pub use main_loop::{LiveMatch, Viewer};
pub use offline::{MatchChoice, MatchFolder, NewMatchError, OfflineConfig, REPLAY_NAME};
pub use replay::IndexedReplay;
#[cfg(not(target_arch = "wasm32"))]
pub use server::{PAGE, PageServer, content_type};
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub use worker::start_worker;

/// The name under which a page's server has an [archived module](phalanx_lockstep::Archived).
pub fn archive_file_name(game: &str, version: u32) -> String {
    format!("archive/{game}-{version}.module")
}

/// Makes the crate a game's browser module, when it is built for WebAssembly.
#[macro_export]
macro_rules! export {
    ($game:expr) => {
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code, reason = "the worker's script calls it by name")]
        #[unsafe(no_mangle)]
        extern "C" fn phalanx_start_worker() {
            $crate::start_worker($game);
        }
    };
}
