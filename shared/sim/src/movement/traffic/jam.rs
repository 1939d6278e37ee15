//! The queues at passages, as measured from the units that are held up there.
//!
//! A queue's cost is its wait, which grows in proportion to it. The quartic curve of road planning rates a long queue
//! so far above any detour that a whole army swings from one bridge to the other.

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Cell, Rect};
use serde::Serialize;

use super::passage::Cut;
use crate::movement::Body;

const MAX_JAMS: usize = 256;
/// No wait counts as longer than this many cells.
pub(super) const LONGEST_WAIT: Fx = Fx::from_int(4000);
/// The ground that a unit takes up in a stream through a gap, over the square of its radius.
const STREAM_AREA: Fx = Fx::ratio(16, 3);

/// Waits are in cells: the distance that a unit would walk in the time.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Jam {
    pub area: Rect,
    pub width: Fx,
    /// The wait for the last in the queue.
    pub wait: Fx,
    /// The same, from the units that have reported in this second so far.
    counted: Fx,
    /// The queue that those who were sent away will make at a passage like this one, and how fast it clears.
    pub diverted: Fx,
    speed: Fx,
    /// How much more of the queue may be sent away in this second.
    pub quota: Fx,
}

#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Jams(Vec<Jam>);

impl Jam {
    /// What one unit adds to the wait of those behind it.
    pub(super) fn delay_by(&self, body: &Body) -> Fx {
        (body.radius() * body.radius()).mul_div(STREAM_AREA, self.width)
    }

    pub(super) fn count(&mut self, body: &Body) {
        (self.counted, self.speed) = ((self.counted + self.delay_by(body)).min(LONGEST_WAIT), body.speed());
    }

    pub(super) fn send_away(&mut self, body: &Body) {
        let delay = self.delay_by(body);
        let less = |wait: Fx| (wait - delay).max(Fx::ZERO);
        (self.wait, self.counted, self.quota) = (less(self.wait), less(self.counted), less(self.quota));
        self.diverted = (self.diverted + delay).min(LONGEST_WAIT);
    }
}

impl Jams {
    /// The number of the jam at a cut, which is added if there is room.
    pub(super) fn at(&mut self, cut: Cut) -> Option<usize> {
        let found = self.0.iter().position(|jam| jam.area.overlaps(cut.area.grown(2)));
        found.or_else(|| {
            let (Cut { area, width }, none) = (cut, Fx::ZERO);
            let jam = Jam { area, width, wait: none, counted: none, diverted: none, speed: none, quota: none };
            (self.0.len() < MAX_JAMS).then(|| self.0.push(jam)).map(|()| self.0.len() - 1)
        })
    }

    pub(super) fn get(&mut self, number: usize) -> &mut Jam {
        &mut self.0[number]
    }

    /// Each queue's place and wait.
    pub(in crate::movement) fn iter(&self) -> impl Iterator<Item = (Rect, Fx)> {
        self.0.iter().map(|jam| (jam.area, jam.wait))
    }

    /// The longest wait at any of these places.
    pub(super) fn wait_along(&self, places: &[Vec2]) -> Fx {
        let is_passed = |jam: &&Jam| places.iter().any(|&at| jam.area.grown(1).contains(Cell::of(at)));
        self.0.iter().filter(|jam| jam.wait > Fx::ONE).filter(is_passed).map(|jam| jam.wait).max().unwrap_or(Fx::ZERO)
    }

    /// The jams that matter, as tolls, the nearest to a place first.
    pub(super) fn tolls_near(&self, at: Vec2, least: Fx) -> Vec<AreaPenalty> {
        let toll = |jam: &Jam| AreaPenalty { area: jam.area, extra: jam.wait };
        let mut tolls: Vec<AreaPenalty> = self.0.iter().map(toll).filter(|toll| toll.extra >= least).collect();
        tolls.sort_by_key(|toll| Cell::of(at).steps_to(Cell::new(toll.area.x, toll.area.y)));
        tolls
    }

    /// Ends a second's count. A quarter of a queue may leave in the next, so that its effect is seen before more do.
    pub(super) fn update(&mut self) {
        self.0.retain_mut(|jam| {
            let was_counted = jam.counted > Fx::ZERO;
            jam.wait = (jam.wait + std::mem::take(&mut jam.counted)) / 2;
            (jam.diverted, jam.quota) = ((jam.diverted - jam.speed).max(Fx::ZERO), jam.wait / 4);
            was_counted || jam.wait + jam.diverted > Fx::ONE
        });
    }

    pub(in crate::movement) fn are_sound(&self, bounds: Rect) -> bool {
        let is_sound = |jam: &Jam| {
            let waits = [jam.wait, jam.counted, jam.diverted, jam.speed, jam.quota];
            jam.area.intersection(bounds) == jam.area
                && (Fx::ONE..=LONGEST_WAIT).contains(&jam.width)
                && waits.iter().all(|wait| (Fx::ZERO..=LONGEST_WAIT).contains(wait))
        };
        self.0.len() <= MAX_JAMS && self.0.iter().all(is_sound)
    }
}
