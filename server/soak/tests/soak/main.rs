//! The real host and client over QUIC in virtual time, and the soak that is built on that.

mod matches;
mod runs;
mod table;
