//! Control of a running host: the admin handle, its requests to matches, and bans.

pub(crate) mod bans;
pub(crate) mod handle;
pub(crate) mod request;
