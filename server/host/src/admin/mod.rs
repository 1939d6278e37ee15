//! Control of a running host: the admin handle and its requests to matches.

pub(crate) mod handle;
mod players;
pub(crate) mod request;
