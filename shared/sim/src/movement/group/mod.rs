//! Groups: the units under one order, and the routes that they share.

mod leg;
mod ranks;
mod tally;
mod via;

use bevy_ecs::prelude::Resource;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{LinkEdge, Navigator, Priority, RouteRequest, RouteSample};
use serde::Serialize;

pub(super) use self::leg::{Detour, Leg};
pub(super) use self::ranks::{APPROACH, LEFT_BEHIND, March, Muster};
pub(super) use self::tally::Tally;
pub(super) use self::via::Via;
use super::group_id::GroupId;
use super::motion::MAX_SETBACK;
use super::{Body, Travel};
use crate::{Clock, UnitId};

/// After this long without progress, it takes more to count as some.
const DOUBT_SECONDS: u16 = 10;

/// Where there are links, members share a leg only if they start this near each other, as the best link may differ.
const SAME_START: Fx = Fx::from_int(24);

#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Group {
    pub id: GroupId,
    pub owner: PlayerId,
    pub order: Travel,
    /// Where the order leads now. It moves with a followed unit.
    pub goal: Vec2,
    /// The radius of the followed unit.
    pub goal_radius: Fx,
    /// Whether the followed unit is gone.
    pub is_void: bool,
    /// Whether it was given to one unit alone, which then stands exactly on the goal.
    pub solitary: bool,
    /// The radius of a circle that all members fill loosely.
    pub spread: Fx,
    /// Units that get their legs in the next step, and those that get their routes once their next link is chosen.
    pub joining: Vec<UnitId>,
    pub waiting: Vec<UnitId>,
    pub legs: Vec<Leg>,
    pub march: Option<Box<March>>,
    pub muster: Option<Box<Muster>>,
    /// The least way that any member has left.
    pub nearest: Fx,
    /// Like a unit's, for the sum over its members. That stays the same while they only trade places in a queue.
    pub setback: Fx,
    /// The time since it made progress.
    pub stalled_ticks: u16,
    /// Whether a member has given up. The others move up into its place, which is no reason for hope.
    pub is_hopeless: bool,
}

impl Group {
    /// The leg for a body at a place, perhaps `after` a hop. It is added if there is none yet.
    pub(super) fn leg_for(&mut self, navigator: &Navigator, body: &Body, at: Vec2, after: Option<LinkEdge>) -> u16 {
        let (class, size) = (body.class(), body.size());
        let region = navigator.region(class, size, at);
        let has_links = !navigator.links().is_empty() && !body.is_airborne();
        let goes_alike = |leg: &Leg| {
            leg.via
                .as_ref()
                .map_or(!has_links, |via| has_links && via.after == after && leg.origin.is_within(SAME_START, at))
        };
        let fits = |leg: &Leg| {
            (leg.class, leg.size) == (class, size)
                && goes_alike(leg)
                && navigator.region(class, size, leg.origin) == region
        };
        let found = self.legs.iter().position(fits);
        // Past the last number, strays share a leg, find no way along it, and give up.
        found.or((self.legs.len() > usize::from(u16::MAX)).then_some(0)).unwrap_or_else(|| {
            self.legs.push(Leg {
                class,
                size,
                origin: at,
                goal: self.goal,
                route: None,
                tolls: Vec::new(),
                depth: 0,
                detour: None,
                via: has_links.then(|| Box::new(Via::after(after))),
            });
            self.legs.len() - 1
        }) as u16
    }

    /// The leg for a body that has found no way along its own. Walls have changed, so a route may be out of date.
    pub(super) fn other_leg_for(&mut self, navigator: &mut Navigator, body: &Body, at: Vec2) -> u16 {
        let number = self.leg_for(navigator, body, at, None);
        let leg = &mut self.legs[usize::from(number)];
        if let Some(route) = leg.route.take_if(|route| navigator.guide(*route, at) == RouteSample::NoWay) {
            navigator.release(route);
        }
        number
    }

    /// Makes sure that a leg has a route, and that it will lead from these places. Its next link comes first.
    pub(super) fn route_from(&mut self, navigator: &mut Navigator, leg: u16, starts: &[Vec2], priority: Priority) {
        let leg = &mut self.legs[usize::from(leg)];
        if let Some(route) = leg.route {
            starts.iter().for_each(|&start| navigator.want(route, start));
            return;
        }
        if let Some(via) = leg.via.as_mut().filter(|via| !via.is_known) {
            return via.ask(navigator.layer(leg.class, leg.size), *starts.first().unwrap_or(&leg.origin), self.goal);
        }
        let goal = leg.hop().map_or(self.goal, |(hop, _)| navigator.links()[usize::from(hop.link)].ends(hop)[0]);
        let request = RouteRequest::new(leg.class, leg.size, goal).with_owner(self.owner.0).with_priority(priority);
        (leg.route, leg.goal) = (Some(navigator.request_avoiding(request, starts, &leg.tolls)), self.goal);
    }

    /// Takes note of what its travellers reported in a tick.
    pub(super) fn note_progress(&mut self, tally: Tally, clock: Clock) {
        let most = i64::from(MAX_SETBACK.to_bits()) * i64::from(tally.travellers.isqrt());
        let setback = (i64::from(self.setback.to_bits()) + tally.loss).clamp(-most, most);
        self.setback = Fx::from_bits(setback as i32);
        self.stalled_ticks = self.stalled_ticks.saturating_add(1);
        // A blocked crowd mills about, and now and then that looks like a little progress.
        let enough = if self.stalled_ticks > DOUBT_SECONDS * clock.rate() { most / 2 } else { most / 8 };
        if tally.diverted || setback < -enough {
            (self.setback, self.stalled_ticks) = (Fx::ZERO, 0);
        }
    }

    /// Lets go of everything that only travellers need.
    pub(super) fn disband(&mut self, navigator: &mut Navigator) {
        self.legs.drain(..).filter_map(|leg| leg.route).for_each(|route| navigator.release(route));
        self.waiting.clear();
        (self.march, self.muster, self.nearest, self.stalled_ticks, self.is_hopeless) = (None, None, Fx::MAX, 0, false);
    }

    /// The radius of the circle that its members have spots in, or zero if they have none.
    #[inline]
    pub(super) fn circle(&self) -> Fx {
        self.muster.as_ref().map_or(Fx::ZERO, |muster| muster.radius)
    }

    pub(super) fn is_dormant(&self) -> bool {
        self.legs.is_empty() && self.joining.is_empty()
    }
}

/// Every order that some unit is carrying out or has queued, in id order.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(super) struct Groups {
    last_id: u32,
    pub all: Vec<Group>,
}

impl Groups {
    pub(super) fn add(&mut self, owner: PlayerId, order: Travel, goal: Vec2, bodies: &[Body]) -> GroupId {
        self.last_id += 1;
        let covered = bodies.iter().fold(WideFx::ZERO, |sum, body| sum + body.radius().squared());
        self.all.push(Group {
            id: GroupId(self.last_id),
            owner,
            order,
            goal,
            goal_radius: Fx::ZERO,
            is_void: false,
            solitary: bodies.len() == 1,
            spread: covered.sqrt() * Fx::ratio(4, 3),
            joining: Vec::new(),
            waiting: Vec::new(),
            legs: Vec::new(),
            march: None,
            muster: None,
            nearest: Fx::MAX,
            setback: Fx::ZERO,
            stalled_ticks: 0,
            is_hopeless: false,
        });
        GroupId(self.last_id)
    }

    #[inline]
    pub(super) fn place_of(&self, id: GroupId) -> Option<usize> {
        self.all.binary_search_by_key(&id, |group| group.id).ok()
    }

    #[inline]
    pub(super) fn get(&self, id: GroupId) -> Option<&Group> {
        self.place_of(id).map(|place| &self.all[place])
    }

    pub(super) fn get_mut(&mut self, id: GroupId) -> Option<&mut Group> {
        self.place_of(id).map(|place| &mut self.all[place])
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.all.is_sorted_by(|a, b| a.id < b.id) && self.all.last().is_none_or(|last| last.id.0 <= self.last_id)
    }
}

/// Finds groups for a run of units, most of which share one with the unit before.
pub(super) struct Finder<'a> {
    groups: &'a Groups,
    last: Option<&'a Group>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(groups: &'a Groups) -> Self {
        Self { groups, last: None }
    }

    #[inline]
    pub(super) fn find(&mut self, id: GroupId) -> Option<&'a Group> {
        if self.last.is_none_or(|group| group.id != id) {
            self.last = self.groups.get(id);
        }
        self.last
    }
}
