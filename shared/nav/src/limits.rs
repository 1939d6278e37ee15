//! The limits on what a navigator is given. Most are public under the name of the type that they concern.

pub(crate) const MAX_SIDE: u32 = 4096;
pub(crate) const MAX_CLASSES: usize = 16;
pub(crate) const MAX_COST: u8 = 24;
pub(crate) const MAX_LINKS: usize = 128;
pub(crate) const MAX_PENALTIES: usize = 8;

/// The most goal areas of one route.
pub const MAX_AREAS: usize = 256;

/// The most clusters that a route's goal areas may touch in all, which bounds the work of beginning a search.
pub(crate) const MAX_AREA_CLUSTERS: usize = 1024;
