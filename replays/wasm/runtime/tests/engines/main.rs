//! Modules as simulations: a real one, and small ones that misbehave.

mod archive;
mod limits;
