//! The matches on a host: opening or resuming one, its async task, and its worker.

pub(crate) mod config;
pub(crate) mod cpu_load;
pub(crate) mod desync_report;
pub(crate) mod event;
pub(crate) mod launcher;
pub(crate) mod lobby;
pub(crate) mod open;
pub(crate) mod registry;
mod resume;
pub(crate) mod takeover;
pub(crate) mod task;
pub(crate) mod worker;
pub(crate) mod worker_handle;
