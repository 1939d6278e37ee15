//! The real host and client over QUIC in virtual time, and the soak that is built on that.

mod builds;
mod club_harness;
mod crashes;
mod disks;
mod fetching;
mod harness;
mod identities;
mod limits;
mod matches;
mod offline;
mod outages;
mod presence;
mod ratings;
mod rejoining;
mod rooms;
mod runs;
mod secrets;
mod storage;
mod takeovers;
