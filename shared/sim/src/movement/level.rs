//! The ground, the air, the decks and the inside of links.

/// A unit's collision layer. Units collide only with those on their own level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CollisionLayer {
    /// On the ground, which may be under a bridge.
    Ground,
    /// In the air.
    Air,
    /// On a bridge, or in a gate.
    Deck,
    /// In a tunnel, a teleporter or a drop. Its position is where it went in.
    Away,
}

impl CollisionLayer {
    pub(super) const ALL: [Self; 4] = [Self::Ground, Self::Air, Self::Deck, Self::Away];
}
