//! The data folder: journals, manifests, tokens and replays, and how they reach the disk.

pub(crate) mod access;
pub(crate) mod disk;
pub(crate) mod folder;
pub(crate) mod journal;
pub(crate) mod journal_file;
pub(crate) mod manifest_file;
pub(crate) mod store;
pub(crate) mod syncer;
pub(crate) mod torn_write;
