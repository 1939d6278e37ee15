//! Who the players are: their keys and tickets, their names, and their bans and mutes.

pub(crate) mod authenticator;
pub(crate) mod names;
pub(crate) mod sanctions;
pub(crate) mod tickets;
