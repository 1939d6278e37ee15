//! The classes of objects that the engine itself gives a meaning to.

use phalanx_nav::LinkKind;

use crate::{MapObject, ObjectShape};

/// The meaning that an object has for the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectRole {
    Start,
    Resource,
    Link(LinkKind),
    Waypoints,
}

impl ObjectRole {
    /// Every role, with its class.
    pub(crate) fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let others = [("start", Self::Start), ("resource", Self::Resource), ("waypoints", Self::Waypoints)];
        others.into_iter().chain(LinkKind::NAMED.iter().map(|&(name, kind)| (name, Self::Link(kind))))
    }

    /// An object's role, by its class or else its name.
    pub(crate) fn of(object: &MapObject) -> Option<Self> {
        // A picture of a gate, or an area that is only called "Bridge", is scenery.
        let by_class = Self::named(&object.class).filter(|role| {
            matches!(role, Self::Start | Self::Resource) || !matches!(object.shape, ObjectShape::Tile(_))
        });
        by_class.or_else(|| {
            Self::named(&object.name).filter(|role| match role {
                Self::Start | Self::Resource => true,
                Self::Link(_) => matches!(object.shape, ObjectShape::Polyline(_)),
                Self::Waypoints => matches!(object.shape, ObjectShape::Polyline(_) | ObjectShape::Polygon(_)),
            })
        })
    }

    /// The role of a class or a name. A number may follow, as in "Start 2".
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = Self::without_number(name);
        Self::all().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, role)| role)
    }

    pub(crate) fn without_number(name: &str) -> &str {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || " _-#".contains(c)).trim()
    }

    pub(super) fn class(self) -> &'static str {
        Self::all().find(|&(_, role)| role == self).map_or("", |(class, _)| class)
    }

    /// The properties that the engine reads.
    pub(super) fn properties(self) -> &'static [&'static str] {
        match self {
            Self::Start => &["player"],
            Self::Resource => &["amount"],
            Self::Link(_) => &["two_way", "width", "cost", "seconds", "capacity", "largest", "player"],
            Self::Waypoints => &[],
        }
    }
}
