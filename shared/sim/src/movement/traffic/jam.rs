//! The queues at passages, as measured from the units that are held up there.
//!
//! A queue's cost is its wait, which grows in proportion to it. The quartic curve of road planning rates a long queue
//! so far above any detour that a whole army swings from one bridge to the other.

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Cell, Rect};
use serde::Serialize;

use super::passage::CrossSection;
use crate::movement::Body;

const MAX_JAMS: usize = 256;
/// No wait counts as longer than this many cells.
pub(super) const LONGEST_WAIT: Fx = Fx::from_int(4000);
/// The ground that a unit takes up in a stream through a gap, over the square of its radius.
pub(in crate::movement) const STREAM_AREA: Fx = Fx::ratio(16, 3);

/// The queue at one passage. Waits are in cells: the distance that a unit would walk in the time.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Jam {
    /// The cells across the passage's far end.
    pub area: Rect,
    pub width: Fx,
    /// The wait for the last in the queue.
    pub wait: Fx,
    /// The wait as counted from the units that have reported in this second so far.
    counted: Fx,
    /// The queue that those who were sent away will make at a passage like this one.
    pub diverted: Fx,
    /// How fast `diverted` clears: the speed of the last unit that was counted.
    speed: Fx,
    /// How much more of the queue may be sent away in this second.
    pub quota: Fx,
}

/// The queues that the units of one planner have measured.
#[derive(Debug, Default, Encode, Decode, Serialize)]
pub(super) struct JamList(Vec<Jam>);

/// All measured queues of a match, by planner. So a team goes by no queue that the fog hides.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Jams(Vec<JamList>);

impl Jams {
    pub(super) fn of_planner(&mut self, planner: usize) -> &mut JamList {
        if self.0.len() <= planner {
            self.0.resize_with(planner + 1, JamList::default);
        }
        &mut self.0[planner]
    }

    /// Each queue's area and wait.
    pub(in crate::movement) fn iter(&self) -> impl Iterator<Item = (Rect, Fx)> {
        self.0.iter().flat_map(|list| &list.0).map(|jam| (jam.area, jam.wait))
    }

    pub(super) fn update(&mut self) {
        for list in &mut self.0 {
            list.update();
        }
    }

    pub(in crate::movement) fn are_valid(&self, bounds: Rect) -> bool {
        self.0.iter().all(|list| list.is_valid(bounds))
    }
}

impl Jam {
    /// The wait that one unit adds for those behind it.
    pub(super) fn delay_by(&self, body: &Body) -> Fx {
        (body.radius() * body.radius()).mul_div(STREAM_AREA, self.width)
    }

    pub(super) fn count(&mut self, body: &Body) {
        self.counted = (self.counted + self.delay_by(body)).min(LONGEST_WAIT);
        self.speed = body.speed();
    }

    /// Moves one unit's share of the wait to `diverted`, as it takes a detour.
    pub(super) fn send_away(&mut self, body: &Body) {
        let delay = self.delay_by(body);
        let less = |wait: Fx| (wait - delay).max(Fx::ZERO);
        self.wait = less(self.wait);
        self.counted = less(self.counted);
        self.quota = less(self.quota);
        self.diverted = (self.diverted + delay).min(LONGEST_WAIT);
    }
}

impl JamList {
    /// The number of the jam at a cross-section. It is added if it is new and there is room.
    pub(super) fn at(&mut self, section: CrossSection) -> Option<usize> {
        let found = self.0.iter().position(|jam| jam.area.overlaps(section.area.grown(2)));
        if found.is_some() || self.0.len() >= MAX_JAMS {
            return found;
        }
        let CrossSection { area, width } = section;
        let zero = Fx::ZERO;
        self.0.push(Jam { area, width, wait: zero, counted: zero, diverted: zero, speed: zero, quota: zero });
        Some(self.0.len() - 1)
    }

    pub(super) fn get(&mut self, number: usize) -> &mut Jam {
        &mut self.0[number]
    }

    /// The longest wait at any of these places.
    pub(super) fn wait_along(&self, places: &[Vec2]) -> Fx {
        let is_passed = |jam: &&Jam| places.iter().any(|&at| jam.area.grown(1).contains(Cell::of(at)));
        self.0.iter().filter(|jam| jam.wait > Fx::ONE).filter(is_passed).map(|jam| jam.wait).max().unwrap_or(Fx::ZERO)
    }

    /// The jams with a wait of `least` or more, as penalties, the nearest to a point first.
    pub(super) fn penalties_near(&self, at: Vec2, least: Fx) -> Vec<AreaPenalty> {
        let penalty = |jam: &Jam| AreaPenalty { area: jam.area, extra: jam.wait };
        let mut penalties: Vec<AreaPenalty> =
            self.0.iter().map(penalty).filter(|penalty| penalty.extra >= least).collect();
        penalties.sort_by_key(|penalty| Cell::of(at).steps_to(Cell::new(penalty.area.x, penalty.area.y)));
        penalties
    }

    /// Ends a second's count. A quarter of a queue may leave in the next, so that its effect is seen before more do.
    fn update(&mut self) {
        self.0.retain_mut(|jam| {
            let was_counted = jam.counted > Fx::ZERO;
            jam.wait = (jam.wait + std::mem::take(&mut jam.counted)) / 2;
            jam.diverted = (jam.diverted - jam.speed).max(Fx::ZERO);
            jam.quota = jam.wait / 4;
            was_counted || jam.wait + jam.diverted > Fx::ONE
        });
    }

    fn is_valid(&self, bounds: Rect) -> bool {
        let is_valid = |jam: &Jam| {
            let waits = [jam.wait, jam.counted, jam.diverted, jam.speed, jam.quota];
            jam.area.intersection(bounds) == jam.area
                && (Fx::ONE..=LONGEST_WAIT).contains(&jam.width)
                && waits.iter().all(|wait| (Fx::ZERO..=LONGEST_WAIT).contains(wait))
        };
        self.0.len() <= MAX_JAMS && self.0.iter().all(is_valid)
    }
}
