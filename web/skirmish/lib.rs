//! The skirmish as a browser module.

#[cfg(target_arch = "wasm32")]
phalanx_viewer::export!(phalanx_skirmish::Skirmish::default());
