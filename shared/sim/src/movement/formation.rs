//! The shapes of formations, and who takes which slot.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::{Deserialize, Serialize};

use super::Body;
use super::slot_assignment::{SlotAssignment, uncross_paths};

/// How far from its centre a formation's slots can lie.
const MAX_EXTENT: Fx = Fx::from_int(4096);

/// A formation: its shape, and how loosely its members stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Formation {
    /// Its outline.
    pub shape: FormationShape,
    /// The space between neighbours, in cells, up to [`Self::MAX_GAP`].
    pub gap: Fx,
}

/// The outline of a formation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FormationShape {
    /// Even ranks, about this many times as wide as they are deep.
    Ranks(Fx),
    /// A point in front, and each rank this many wider than the one before.
    Wedge(u8),
    /// The members stay as they stand.
    Keep,
}

/// A value of a [`Formation`] that is outside its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormationError {
    /// The gap is outside its limits.
    #[error("a formation's gap must be from 0 to 8")]
    Gap,
    /// The ranks are too wide or too deep.
    #[error("a formation's width over its depth must be from 0.001 to 1000")]
    Aspect,
    /// A wedge does not widen.
    #[error("each rank of a wedge must be at least 1 wider than the last")]
    Growth,
}

impl Formation {
    /// The widest gap.
    pub const MAX_GAP: Fx = Fx::from_int(8);
    /// About square.
    pub const BOX: Self = Self::new(FormationShape::Ranks(Fx::ONE));
    /// Wide and shallow.
    pub const LINE: Self = Self::new(FormationShape::Ranks(Fx::from_int(16)));
    /// Narrow and deep.
    pub const COLUMN: Self = Self::new(FormationShape::Ranks(Fx::ratio(1, 8)));
    /// A triangle, point first.
    pub const WEDGE: Self = Self::new(FormationShape::Wedge(1));
    /// The shape that the units have when they get the order.
    pub const KEEP: Self = Self::new(FormationShape::Keep);
    /// The usual formations, with the names that files give them.
    pub const NAMED: &[(&str, Self)] = &[
        ("box", Self::BOX),
        ("line", Self::LINE),
        ("column", Self::COLUMN),
        ("wedge", Self::WEDGE),
        ("keep", Self::KEEP),
    ];

    /// A formation with the usual gap of 0.4 cells.
    pub const fn new(shape: FormationShape) -> Self {
        Self { shape, gap: Fx::ratio(2, 5) }
    }

    /// Sets the space between neighbours.
    #[must_use]
    pub const fn with_gap(self, gap: Fx) -> Self {
        Self { gap, ..self }
    }

    /// Checks that the numbers are within their limits.
    pub fn check(&self) -> Result<(), FormationError> {
        match self.shape {
            _ if !(Fx::ZERO..=Self::MAX_GAP).contains(&self.gap) => Err(FormationError::Gap),
            FormationShape::Ranks(aspect) if !(Fx::ratio(1, 1000)..=Fx::from_int(1000)).contains(&aspect) => {
                Err(FormationError::Aspect)
            }
            FormationShape::Wedge(0) => Err(FormationError::Growth),
            _ => Ok(()),
        }
    }

    /// Returns each member's slot. Positions and slots are in the formation's frame: x is forward, and y to the right.
    /// The slots' mean is the origin.
    pub(super) fn assign(&self, members: &[(Vec2, Body)]) -> Vec<Vec2> {
        let mut slots: Vec<Vec2> = members.iter().map(|&(at, _)| at).collect();
        if self.shape != FormationShape::Keep {
            self.lay_out(members, &mut slots);
        }
        let centre = Vec2::mean(slots.iter().copied()).unwrap_or_default();
        slots.iter().map(|&slot| slot - centre).collect()
    }

    /// Fills the ranks from the front. Units of one rank and size make a block, and blocks don't share a rank.
    fn lay_out(&self, members: &[(Vec2, Body)], slots: &mut [Vec2]) {
        let kind = |member: usize| (members[member].1.rank(), members[member].1.size());
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|&member| (kind(member), -members[member].0.x));
        let width = self.width(members);
        let mut front = Fx::ZERO;
        let mut ranks = 0;
        for block in order.chunk_by_mut(|&a, &b| kind(a) == kind(b)) {
            let spacing = block.iter().map(|&member| self.spacing(&members[member].1)).max().unwrap_or(Fx::ONE);
            let most_files = (MAX_EXTENT.to_bits() / spacing.to_bits()) as usize;
            let mut rest = &mut *block;
            let mut longest = 0;
            while !rest.is_empty() {
                let files = match self.shape {
                    FormationShape::Wedge(growth) => 1 + ranks * usize::from(growth),
                    _ => ((width - spacing / 16).to_bits() / spacing.to_bits() + 1) as usize,
                };
                let (rank, behind) = rest.split_at_mut(files.clamp(1, most_files).min(rest.len()));
                rank.sort_by_key(|&member| members[member].0.y);
                let left = spacing * (1 - rank.len() as i32) / 2;
                for (file, &member) in rank.iter().enumerate() {
                    slots[member] = Vec2::new(front - spacing / 2, left + spacing * file as i32);
                }
                front = (front - spacing).max(-MAX_EXTENT);
                ranks += 1;
                longest = longest.max(rank.len());
                rest = behind;
            }
            let mut assignments: Vec<SlotAssignment> = block
                .iter()
                .map(|&member| SlotAssignment { member, from: members[member].0, to: slots[member] })
                .collect();
            uncross_paths(&mut assignments, longest);
            for assignment in &assignments {
                slots[assignment.member] = assignment.to;
            }
        }
    }

    fn spacing(&self, body: &Body) -> Fx {
        body.radius() * 2 + self.gap
    }

    /// The width at which the members fill a whole number of ranks of the right proportions.
    fn width(&self, members: &[(Vec2, Body)]) -> Fx {
        let FormationShape::Ranks(aspect) = self.shape else { return Fx::ZERO };
        let in_one_rank: i64 = members.iter().map(|(_, body)| i64::from(self.spacing(body).to_bits())).sum();
        let quarter_ranks_squared = ((members.len() as u64) << (Fx::FRACTION_BITS + 2)) / aspect.to_bits() as u64;
        let ranks = quarter_ranks_squared.isqrt().div_ceil(2).max(1);
        Fx::from_bits((in_one_rank / ranks as i64).min(MAX_EXTENT.to_bits().into()) as i32)
    }
}

#[cfg(test)]
mod tests {
    use phalanx_math::{Rng, WideFx};

    use super::*;

    fn crowd(count: usize) -> Vec<(Vec2, Body)> {
        let body = Body::new(Fx::ratio(3, 10).try_into().unwrap(), Fx::ONE.try_into().unwrap());
        let mut rng = Rng::new(count as u64);
        let mut somewhere = || rng.between(Fx::ZERO, Fx::from_int(12));
        (0..count).map(|_| (Vec2::new(somewhere(), somewhere()), body)).collect()
    }

    fn rank_sizes(slots: &[Vec2]) -> Vec<usize> {
        let mut depths: Vec<Fx> = slots.iter().map(|slot| -slot.x).collect();
        depths.sort();
        depths.chunk_by(|a, b| a == b).map(<[Fx]>::len).collect()
    }

    #[test]
    fn shapes_have_their_proportions() {
        assert_eq!(rank_sizes(&Formation::BOX.assign(&crowd(64))), [8; 8]);
        assert_eq!(rank_sizes(&Formation::BOX.assign(&crowd(14))), [4, 4, 4, 2]);
        assert_eq!(rank_sizes(&Formation::LINE.assign(&crowd(20))), [20]);
        assert_eq!(rank_sizes(&Formation::COLUMN.assign(&crowd(32))), [2; 16]);
        assert_eq!(rank_sizes(&Formation::WEDGE.assign(&crowd(12))), [1, 2, 3, 4, 2]);
        assert_eq!(Formation::WEDGE.assign(&crowd(1)), [Vec2::ZERO]);
    }

    #[test]
    fn higher_ranks_stand_behind() {
        let mut members = crowd(30);
        members[..10].iter_mut().for_each(|(_, body)| *body = body.with_rank(1));
        let slots = Formation::BOX.assign(&members);
        assert!(slots[..10].iter().map(|slot| slot.x).max() < slots[10..].iter().map(|slot| slot.x).min());
    }

    #[test]
    fn no_two_members_would_do_better_by_swapping() {
        let members = crowd(40);
        for formation in [Formation::BOX, Formation::LINE, Formation::COLUMN, Formation::WEDGE] {
            let slots = formation.assign(&members);
            for (a, b) in (0..40).flat_map(|a| (0..a).map(move |b| (a, b))) {
                assert!((members[a].0 - members[b].0).dot(slots[a] - slots[b]) >= WideFx::ZERO, "{formation:?}");
            }
        }
    }
}
