//! The skirmish as a WebAssembly module.

phalanx_module::export!(phalanx_skirmish::Skirmish::default());
