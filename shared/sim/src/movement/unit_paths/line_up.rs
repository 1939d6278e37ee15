//! The tight gaps on a vehicle's path, and the lead-in with which it lines up before one. A route meets a gap at any
//! angle, as a walker may.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;

use crate::movement::traffic::cross_section_at;
use crate::{Body, Chassis, Footprint};

/// A gap is tight if it has at most this much room beside one vehicle, or that much beside two.
const MAX_PLAY: (Fx, Fx) = (Fx::from_int(2), Fx::ONE);
/// The cosine of the angle to the gap's axis within which a vehicle needs no lead-in.
const ALIGNED: Fx = Fx::ratio(24, 25);
/// The samples of a path in each cell of its length.
const SAMPLES_A_CELL: i32 = 2;
/// A path that comes at a slant meets diagonal cross-sections first. A straight one within this many samples is the gap.
const SLANT_SAMPLES: usize = 6;

/// The entrance of a tight gap on a path.
#[derive(Clone, Copy)]
pub(super) struct GapEntrance {
    pub middle: Vec2,
    /// The unit vector that leads through it.
    axis: Vec2,
    /// The index of the first corner after it.
    next_corner: usize,
}

impl GapEntrance {
    /// The first tight gap that a path enters. One that it starts in does not count.
    pub(super) fn first_on(corners: &[Vec2], body: &Body, navigator: &Navigator) -> Option<Self> {
        let widest = (body.radius() * 2 + MAX_PLAY.0).max(body.radius() * 4 + MAX_PLAY.1);
        let samples = corners.windows(2).enumerate().flat_map(|(number, leg)| {
            let (direction, length) = (leg[1] - leg[0]).direction_and_length();
            (0..(length * SAMPLES_A_CELL).ceil()).map(move |sample| {
                let at = leg[0] + direction * Fx::ratio(sample, SAMPLES_A_CELL);
                let area = cross_section_at(navigator, body.class(), at, direction, widest)?.area;
                let sign = |part: Fx| if part < Fx::ZERO { -Fx::ONE } else { Fx::ONE };
                let axis = match (area.width, area.height) {
                    (1, 2..) => Vec2::X * sign(direction.x),
                    (2.., 1) => Vec2::Y * sign(direction.y),
                    (1, 1) => direction,
                    _ => Vec2::new(sign(direction.x), sign(direction.y)).normalized(),
                };
                Some(Self { middle: Footprint(area).centre(), axis, next_corner: number + 1 })
            })
        });
        let mut samples = samples.skip_while(Option::is_some).skip_while(Option::is_none);
        let first = samples.next()??;
        let is_straight = |gap: &Self| gap.axis.x == Fx::ZERO || gap.axis.y == Fx::ZERO;
        std::iter::once(first).chain(samples.take(SLANT_SAMPLES).flatten()).find(is_straight).or(Some(first))
    }

    /// Makes the path enter the gap along its axis, from as far out as the turning radius asks and walls allow.
    pub(super) fn add_lead_in(self, corners: &mut Vec<Vec2>, body: &Body, chassis: Chassis, navigator: &Navigator) {
        let Self { middle, axis, next_corner } = self;
        let start = corners[0];
        let is_free = |from, to| navigator.can_walk(body.class(), from, to, body.radius());
        let is_aligned = (middle - start).normalized().dot(axis).to_fx() >= ALIGNED && is_free(start, middle);
        // Far enough in for the whole vehicle to be straight before it turns for the next corner.
        let inside = [middle + axis * body.radius(), middle]
            .into_iter()
            .find(|&point| is_free(middle, point) && is_free(point, corners[next_corner]));
        let Some(inside) = inside else { return };
        if is_aligned && is_free(start, inside) {
            corners.splice(1..next_corner, [inside]);
            return;
        }
        for length in [chassis.turning_radius * 2, chassis.turning_radius, Fx::ONE].map(|it| it + body.radius()) {
            let lead_in = middle - axis * length;
            // One that is about to enter must not be sent back.
            let is_passed = start.is_within(length, middle);
            let kept = corners[..next_corner].iter().rposition(|it| !it.is_within(length, middle)).unwrap_or(0);
            if !is_passed && is_free(corners[kept], lead_in) && is_free(lead_in, inside) {
                corners.splice(kept + 1..next_corner, [lead_in, inside]);
                return;
            }
        }
    }
}
