//! Groups: the units under one order, and the routes that they share.

mod next_link;
mod slots;
mod snapshot;
mod stats;
mod subgroup;

use bevy_ecs::prelude::Resource;
use bincode::Encode;
use phalanx_lockstep::PlayerId;
use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{LinkEdge, Navigator, Priority, RouteRequest, RouteSample};

pub(super) use self::next_link::NextLink;
pub(super) use self::slots::{APPROACH, ArrivalSlots, FormationMarch, LEFT_BEHIND};
pub(super) use self::snapshot::{GroupsSnapshot, OrdersSnapshot};
pub(super) use self::stats::GroupStats;
pub(super) use self::subgroup::{Detour, Subgroup};
use super::group_id::GroupId;
use super::motion::MAX_SETBACK;
use super::{Body, Travel};
use crate::state::{SplitState, split_state};
use crate::{Clock, UnitId};

/// After this long without progress, it takes more to count as some.
const DOUBT_SECONDS: u16 = 10;

/// Where there are links, members share a subgroup only if they start this near each other, as the best link may
/// differ.
const SAME_START: Fx = Fx::from_int(24);

/// Where there are links, a large group chooses them in this many parts, of at least this many units. So it spreads over
/// several links if one would have a long queue.
const LINK_PARTS: (i32, u32) = (12, 12);

split_state! {
    /// One move order, and the state that the units under it share.
    #[derive(Clone, Debug, Encode)]
    pub(super) struct Group {
        facts: GroupFacts {
            id: GroupId,
            owner: PlayerId,
            order: Travel,
            /// The order's present goal. It moves with a followed unit.
            goal: Vec2,
            /// Whether it was given to one unit alone, which then stands exactly on the goal.
            solitary: bool,
            /// The radius of a circle that all members fill loosely.
            spread: Fx,
        }
        solver: GroupSolver {
            /// The radius of the followed unit.
            goal_radius: Fx = Fx::ZERO,
            /// Whether the followed unit is known to be gone.
            is_void: bool = false,
            /// Whether the owner's team sees the followed unit. If not, `goal` is where it was last seen.
            is_target_seen: bool = true,
            /// The units that are put into subgroups in the next step.
            joining: Vec<UnitId> = Vec::new(),
            /// The units that get their routes once their next link is chosen.
            waiting: Vec<UnitId> = Vec::new(),
            /// The subgroups, each with a route of its own.
            subgroups: Vec<Subgroup> = Vec::new(),
            /// The formation's state, while the group marches in one.
            march: Option<Box<FormationMarch>> = None,
            /// The arrival slots, if the group has no formation.
            arrival_slots: Option<Box<ArrivalSlots>> = None,
            /// The least remaining distance of any member.
            nearest: Fx = Fx::MAX,
            /// How much the sum of the members' remaining distances has grown since the last progress. The sum stays
            /// the same while they only trade places in a queue.
            setback: Fx = Fx::ZERO,
            /// The time since it made progress.
            stalled_ticks: u16 = 0,
            /// Whether a member has given up. The others then give up soon, even though they move up into its place.
            is_hopeless: bool = false,
        }
    }
}

impl Group {
    /// Returns the index of the subgroup for a body at a point, perhaps `after` a link. Adds one if none fits.
    pub(super) fn subgroup_for(
        &mut self,
        navigator: &Navigator,
        body: &Body,
        at: Vec2,
        after: Option<LinkEdge>,
    ) -> u16 {
        let (class, size) = (body.class(), body.size());
        let region = navigator.region(class, size, at);
        let has_links = !navigator.links().is_empty() && !body.is_airborne();
        let most_members = self.part_size(body);
        let goes_alike = |subgroup: &Subgroup| {
            subgroup.next_link.as_ref().map_or(!has_links, |next_link| {
                has_links
                    && next_link.after == after
                    && next_link.members < most_members
                    && subgroup.origin.is_within(SAME_START, at)
            })
        };
        let fits = |subgroup: &Subgroup| {
            (subgroup.class, subgroup.size) == (class, size)
                && goes_alike(subgroup)
                && navigator.region(class, size, subgroup.origin) == region
        };
        let found = self.subgroups.iter().position(fits);
        // Past the last number, strays share a subgroup, find no way along it, and give up.
        let number = found.or((self.subgroups.len() > usize::from(u16::MAX)).then_some(0)).unwrap_or_else(|| {
            self.subgroups.push(Subgroup {
                class,
                size,
                origin: at,
                centre: at,
                goal: self.goal,
                route: None,
                penalties: Vec::new(),
                depth: 0,
                detour: None,
                next_link: has_links.then(|| Box::new(NextLink::new(after, *body))),
            });
            self.subgroups.len() - 1
        });
        if let Some(next_link) = &mut self.subgroups[number].next_link {
            next_link.members = next_link.members.saturating_add(1);
        }
        number as u16
    }

    /// The most units like this one that choose their links together. A formation stays together.
    fn part_size(&self, body: &Body) -> u32 {
        if self.order.formation.is_some() {
            return u32::MAX;
        }
        let side = (self.spread / body.radius()).floor() * 3 / 4;
        ((side * side / LINK_PARTS.0) as u32).max(LINK_PARTS.1)
    }

    /// Returns a subgroup for a body whose own route does not lead from where it is. Walls have changed, so that
    /// subgroup's route is released if it fails there too.
    pub(super) fn other_subgroup_for(&mut self, navigator: &mut Navigator, body: &Body, at: Vec2) -> u16 {
        let number = self.subgroup_for(navigator, body, at, None);
        let subgroup = &mut self.subgroups[usize::from(number)];
        if let Some(route) = subgroup.route.take_if(|route| navigator.guide(*route, at) == RouteSample::NoWay) {
            navigator.release(route);
        }
        number
    }

    /// Makes sure that a subgroup has a route that will lead from `starts`. If its next link is not chosen yet, it
    /// starts that choice instead.
    pub(super) fn route_from(&mut self, navigator: &mut Navigator, subgroup: u16, starts: &[Vec2], priority: Priority) {
        let subgroup = &mut self.subgroups[usize::from(subgroup)];
        if let Some(route) = subgroup.route {
            return navigator.want_all(route, starts);
        }
        if let Some(next_link) = subgroup.next_link.as_mut().filter(|next_link| !next_link.is_known) {
            return next_link.start_search(
                navigator.layer(subgroup.class, subgroup.size),
                *starts.first().unwrap_or(&subgroup.origin),
                self.goal,
            );
        }
        let goal = subgroup.hop().map_or(self.goal, |(hop, _)| navigator.links()[usize::from(hop.link)].ends(hop)[0]);
        let request =
            RouteRequest::new(subgroup.class, subgroup.size, goal).with_owner(self.owner.0).with_priority(priority);
        subgroup.route = Some(navigator.request_avoiding(request, starts, &subgroup.penalties));
        subgroup.goal = self.goal;
    }

    /// Updates the progress tracking from what its travellers reported in a tick.
    pub(super) fn track_progress(&mut self, stats: GroupStats, clock: Clock) {
        let most = i64::from(MAX_SETBACK.to_bits()) * i64::from(stats.travellers.isqrt());
        let setback = (i64::from(self.setback.to_bits()) + stats.loss).clamp(-most, most);
        self.setback = Fx::from_bits(setback as i32);
        self.stalled_ticks = self.stalled_ticks.saturating_add(1);
        // A blocked crowd mills about, and now and then that looks like a little progress.
        let enough = if self.stalled_ticks > DOUBT_SECONDS * clock.rate() { most / 2 } else { most / 8 };
        if stats.diverted || setback < -enough {
            self.setback = Fx::ZERO;
            self.stalled_ticks = 0;
        }
    }

    /// Releases the routes, and everything else that only travellers need.
    pub(super) fn release_routes(&mut self, navigator: &mut Navigator) {
        for route in self.subgroups.drain(..).filter_map(|subgroup| subgroup.route) {
            navigator.release(route);
        }
        self.waiting.clear();
        self.march = None;
        self.arrival_slots = None;
        self.nearest = Fx::MAX;
        self.stalled_ticks = 0;
        self.is_hopeless = false;
    }

    /// The radius of the circle of arrival slots, or zero if there are none.
    #[inline]
    pub(super) fn arrival_radius(&self) -> Fx {
        self.arrival_slots.as_ref().map_or(Fx::ZERO, |arrival| arrival.radius)
    }

    /// Whether no unit travels under it. Some may still have it queued.
    pub(super) fn is_inactive(&self) -> bool {
        self.subgroups.is_empty() && self.joining.is_empty()
    }
}

/// Every order that some unit is carrying out or has queued, in id order.
#[derive(Resource, Debug, Default)]
pub(super) struct Groups {
    last_id: u32,
    pub all: Vec<Group>,
}

impl Groups {
    pub(super) fn add(&mut self, owner: PlayerId, order: Travel, goal: Vec2, bodies: &[Body]) -> GroupId {
        self.last_id += 1;
        let covered = bodies.iter().fold(WideFx::ZERO, |sum, body| sum + body.radius().squared());
        self.all.push(Group::from_facts(GroupFacts {
            id: GroupId(self.last_id),
            owner,
            order,
            goal,
            solitary: bodies.len() == 1,
            spread: covered.sqrt() * Fx::ratio(4, 3),
        }));
        GroupId(self.last_id)
    }

    #[inline]
    pub(super) fn index_of(&self, id: GroupId) -> Option<usize> {
        self.all.binary_search_by_key(&id, |group| group.id).ok()
    }

    #[inline]
    pub(super) fn get(&self, id: GroupId) -> Option<&Group> {
        self.index_of(id).map(|index| &self.all[index])
    }

    pub(super) fn get_mut(&mut self, id: GroupId) -> Option<&mut Group> {
        self.index_of(id).map(|index| &mut self.all[index])
    }

    pub(super) fn is_in_order(&self) -> bool {
        self.all.is_sorted_by(|a, b| a.id < b.id) && self.all.last().is_none_or(|last| last.id.0 <= self.last_id)
    }
}

/// Group lookup that caches its last result, as most units share a group with the unit before.
pub(super) struct GroupLookup<'a> {
    groups: &'a Groups,
    last: Option<&'a Group>,
}

impl<'a> GroupLookup<'a> {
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
