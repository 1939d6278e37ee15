//! The real host and client over QUIC in virtual time, and the soak that is built on that.

mod crashes;
mod disks;
mod limits;
mod matches;
mod rejoining;
mod runs;
mod table;
mod takeovers;
