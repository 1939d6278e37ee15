//! The id of a group, which units and their discs carry.

use bincode::{Decode, Encode};
use serde::Serialize;

/// A group's id. Ids count up and are never reused, so a unit that has arrived can keep the id, and be recognised by
/// the rest of its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub(super) struct GroupId(pub(super) u32);

impl GroupId {
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn to_word(self) -> i32 {
        self.0 as i32
    }
}
