//! Arrival slots: near its goal, each member of a group without a formation gets a spot of its own in a circle.
//!
//! If all made for the goal itself, the first would block the rest, and the crowd would end squeezed and short of
//! it. So those in front walk on to the far side. The spots are loose: near enough is there.

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Navigator;

use super::viewshed::Viewshed;
use crate::movement::group::{APPROACH, ArrivalSlots, Group, Subgroup};
use crate::movement::movers::{MoverInfo, MoverQuery};
use crate::movement::slot_assignment::{SlotAssignment, uncross_paths};
use crate::movement::task::Task;
use crate::{Body, Clock, Motion};

/// The distance between spots, in radii. At this spacing the members fill the group's spread.
const SPACING: Fx = Fx::ratio(47, 20);
/// How often spots are given out again, as members overtake each other.
const REVIEW_SECONDS: u32 = 2;
/// Routes for different sizes end a little apart beside a wall.
const SAME_END: Fx = Fx::from_int(3);
/// The circle grows where walls take up a part of it, up to this many times the group's spread.
const MAX_GROWTH: i32 = 3;
/// For a group with more members than this, a [`Viewshed`] is cheaper than a ray to each spot.
const MANY_MEMBERS: usize = 512;
/// Such a group gets its spots only in one of this many ticks, its player's own. So two players' armies never need the same tick.
const LARGE_GROUP_TICKS: u32 = MAX_PLAYERS as u32;

impl ArrivalSlots {
    /// Gives out the spots, if the group is near enough and it is time to.
    pub(super) fn update(&mut self, group: &Group, movers: &mut MoverQuery, navigator: &Navigator, clock: Clock) {
        self.due_ticks = self.due_ticks.saturating_sub(1);
        let has_turn = self.members.len() <= MANY_MEMBERS || clock.is_turn_of(group.owner.0.into(), LARGE_GROUP_TICKS);
        if self.due_ticks > 0 || !has_turn || group.nearest > group.spread * 3 + APPROACH * 2 {
            return;
        }
        self.due_ticks = (REVIEW_SECONDS * u32::from(clock.rate())) as u16;
        let stays = |motion: &Motion| motion.group == group.id && matches!(motion.task, Task::MoveToArea | Task::Rest);
        let members = movers.collect_info(&self.members, stays);
        self.members = members.iter().map(|member| member.id).collect();

        // Members of another region end somewhere else, and gather there in a circle of their own.
        let end_of =
            |subgroup: &Subgroup| subgroup.final_route().and_then(|route| navigator.goal(route)).map(|end| end.point);
        let mut ends: Vec<Option<Vec2>> = Vec::new();
        for end in group.subgroups.iter().map(end_of) {
            let same = ends.iter().flatten().find(|other| end.is_some_and(|end| end.is_within(SAME_END, **other)));
            ends.push(same.copied().or(end));
        }
        let mut goals: Vec<Vec2> = ends.iter().flatten().copied().collect();
        goals.sort_unstable();
        goals.dedup();
        for goal in goals {
            let party: Vec<&MoverInfo> =
                members.iter().filter(|member| ends.get(usize::from(member.subgroup)) == Some(&Some(goal))).collect();
            if !party.is_empty() {
                self.assign_slots(goal, party, group.spread, movers, navigator);
            }
        }
    }

    /// Gives out the spots around one goal.
    fn assign_slots(
        &mut self,
        goal: Vec2,
        mut party: Vec<&MoverInfo>,
        spread: Fx,
        movers: &mut MoverQuery,
        navigator: &Navigator,
    ) {
        let is_direct = |member: &MoverInfo| {
            let distance = member.at.distance(member.target);
            member.task == Task::Rest
                || (distance <= spread * 5 + APPROACH * 2 && member.remaining <= distance + distance / 4 + Fx::ONE * 2)
        };
        if self.axis == Vec2::ZERO {
            let near = party.iter().filter(|member| is_direct(member)).map(|member| member.at);
            let Some(middle) = Vec2::mean(near) else { return };
            self.axis = if middle == goal { Vec2::X } else { (goal - middle).normalized() };
        }
        // Near the goal, the order is that along the axis. Further out, and round corners, it is that along the route.
        party.sort_by_cached_key(|member| match is_direct(member) {
            true => (false, (goal - member.at).dot(self.axis).to_fx()),
            false => (true, member.remaining - goal.distance(member.target)),
        });
        let direct = party.partition_point(|member| is_direct(member));

        let is_large = party.len() > MANY_MEMBERS;
        let mut viewsheds: Vec<Viewshed> = Vec::new();
        let mut is_in_sight = |body: &Body, spot: Vec2| {
            let (class, radius) = (body.class(), body.radius() * Fx::ratio(7, 8));
            if !is_large {
                return navigator.can_walk(class, goal, spot, radius);
            }
            let index = viewsheds.iter().position(|it| (it.class, it.radius) == (class, radius)).unwrap_or_else(|| {
                viewsheds.push(Viewshed::new(class, radius, goal, spread * MAX_GROWTH));
                viewsheds.len() - 1
            });
            viewsheds[index].contains(navigator, spot)
        };
        let mut radius = self.radius.max(spread);
        let mut spots = self.fill(goal, radius, &mut party, &mut is_in_sight);
        while spots.len() < party.len() && radius < spread * MAX_GROWTH {
            let short = Fx::ratio(party.len() as i32, spots.len().max(party.len() / 4).max(1) as i32);
            let least = radius + (radius / 32).max(Fx::ratio(1, 4));
            radius = (radius * short.sqrt()).max(least).min(spread * MAX_GROWTH);
            // A large group fills one circle in a tick, and tries the wider one at its next turn.
            if is_large {
                self.due_ticks = 0;
                break;
            }
            spots = self.fill(goal, radius, &mut party, &mut is_in_sight);
        }
        self.radius = radius;
        self.centre = goal;
        let direct = direct.min(spots.len());
        spots.resize(party.len(), goal);
        let mut assignments: Vec<SlotAssignment> = spots
            .into_iter()
            .enumerate()
            .map(|(member, to)| SlotAssignment { member, from: party[member].at, to })
            .collect();
        uncross_paths(&mut assignments[..direct], (radius * 2 / (party[0].body.radius() * SPACING)).floor() as usize);
        for (member, spot) in assignments.into_iter().map(|assignment| (party[assignment.member], assignment.to)) {
            movers.change(member.id, |motion| {
                if motion.task == Task::MoveToArea && motion.target != spot {
                    motion.target = spot;
                    motion.request_think();
                }
            });
        }
    }

    /// Fills the circle in rows from the far side, and returns the spots of as many as fit. Each row's members are
    /// put in the order in which they stand from left to right.
    fn fill(
        &self,
        goal: Vec2,
        radius: Fx,
        party: &mut [&MoverInfo],
        is_in_sight: &mut impl FnMut(&Body, Vec2) -> bool,
    ) -> Vec<Vec2> {
        let spacing = |member: &MoverInfo| member.body.radius() * SPACING;
        let mut spots = Vec::with_capacity(party.len());
        let mut edge = radius;
        while let Some(next) = party.get(spots.len()).filter(|_| edge > -radius) {
            let first = spots.len();
            let depth = edge - spacing(next) / 2;
            let half_chord = (radius.squared() - depth.abs().min(radius).squared()).sqrt().max(spacing(next) / 2);
            let mut left = -half_chord;
            let mut thickness = spacing(next);
            while let Some(member) = party.get(spots.len()).filter(|member| left + spacing(member) / 2 <= half_chord) {
                let spot = goal + Vec2::new(depth, left + spacing(member) / 2).rotated_to(self.axis);
                if is_in_sight(&member.body, spot) {
                    spots.push(spot);
                    thickness = (thickness + spacing(member)) / 2;
                }
                left += spacing(member);
            }
            party[first..spots.len()].sort_by_key(|member| self.axis.cross(member.at - goal));
            edge -= thickness;
        }
        spots
    }
}
