//! Fixed-point scalars, vectors and angles, and a seeded generator, with equal results on every platform.
//!
//! Two rules hold throughout. Overflow panics in every build profile. Results round towards zero, so that
//! mirrored inputs give exactly mirrored outputs and neither side of a symmetric map is favoured.
//!
//! ```
//! use phalanx_math::{Angle, Fx, Vec2};
//!
//! let vector = Vec2::from_ints(3, 4);
//! assert_eq!(vector.length(), Fx::from_int(5));
//! assert_eq!(vector.rotated(Angle::QUARTER), Vec2::from_ints(-4, 3));
//! ```
#![deny(clippy::float_arithmetic)]

mod angle;
mod bits;
mod rng;
mod root;
mod scalar;
mod vector;
mod vector_serde;

pub use angle::Angle;
pub use bits::set_bits;
pub use rng::Rng;
pub use root::isqrt;
pub use scalar::{Fx, WideFx};
pub use vector::Vec2;
