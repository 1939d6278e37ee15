//! The sandbox as a WebAssembly module.

phalanx_module::export!(phalanx_sandbox::Sandbox::default());
