//! A game's simulation as a WebAssembly module, so that its replays and matches outlast a change of the game.
//!
//! It takes one line in a library, which `phalanx archive` builds for wasm32. On other targets it exports nothing.
//!
//! ```
//! # use phalanx_lockstep::testing::Tally as MyGame;
//! phalanx_module::export!(MyGame::default());
//! ```
//!
//! `docs/versions.md` defines the ABI between such a module and its runtime.

mod buffers;
mod guest;
#[doc(hidden)]
pub mod interface;

#[doc(hidden)]
pub use {
    buffers::{CallBuffers, last_panic},
    guest::Guest,
    phalanx_lockstep::Game,
};

/// Exports a [`Game`](phalanx_lockstep::Game) from a WebAssembly module. The argument is an expression that makes one.
#[macro_export]
macro_rules! export {
    (@calls $($name:ident $call:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> u64 {
            BUFFERS.with_borrow_mut(|buffers| buffers.call(Call::$call))
        }
    )*};
    ($game:expr) => {
        #[allow(unsafe_code, dead_code)]
        const _: () = {
            fn game() -> impl $crate::Game {
                $game
            }

            #[cfg(target_family = "wasm")]
            const _: () = {
                use ::std::cell::RefCell;

                use $crate::interface::Call;

                ::std::thread_local! {
                    static BUFFERS: RefCell<$crate::CallBuffers> = RefCell::new($crate::CallBuffers::new($crate::Guest::new(game())));
                }

                #[unsafe(no_mangle)]
                extern "C" fn phalanx_interface() -> u32 {
                    $crate::interface::VERSION
                }

                #[unsafe(no_mangle)]
                extern "C" fn phalanx_input(length: usize) -> *mut u8 {
                    BUFFERS.with_borrow_mut(|buffers| buffers.input(length).as_mut_ptr())
                }

                #[unsafe(no_mangle)]
                extern "C" fn phalanx_panic() -> u64 {
                    $crate::last_panic()
                }

                $crate::export!(@calls phalanx_describe Describe phalanx_create Create phalanx_load Load
                    phalanx_step Step phalanx_hash Hash phalanx_save Save phalanx_view View phalanx_upgrade Upgrade
                    phalanx_fingerprint Fingerprint);
            };
        };
    };
}
