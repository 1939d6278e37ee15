//! The real host and client over QUIC in virtual time, and the soak that is built on that.

mod builds;
mod crashes;
mod disks;
mod fetching;
mod harness;
mod limits;
mod matches;
mod offline;
mod outages;
mod presence;
mod rejoining;
mod runs;
mod secrets;
mod storage;
mod takeovers;
