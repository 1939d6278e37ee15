//! A formation on the move: a virtual leader walks the route, and each member keeps to a slot around it.

use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{Navigator, RouteSample};

use crate::movement::group::{FormationMarch, Group, Subgroup};
use crate::movement::group_id::GroupId;
use crate::movement::movers::MoverQuery;
use crate::movement::short_vec::from_subcells;
use crate::movement::task::Task;
use crate::{Body, Clock, Formation, FormationShape, UnitId};

/// The leader's share of the slowest member's speed: while all keep up, and while it waits for stragglers.
const FULL_PACE: Fx = Fx::ratio(19, 20);
const WAITING_PACE: Fx = Fx::ratio(3, 10);
/// The lag, in cells, at which the leader starts to wait, and at which it is slowest.
const LAG: (Fx, Fx) = (Fx::ONE, Fx::from_int(4));
/// The cosine of the sharpest turn that a formation wheels through. At a sharper one it forms up anew.
const WHEEL: Fx = Fx::ratio(3, 4);
/// How often slots are given out again, in seconds, while the ranks are out of order.
const REFORM_SECONDS: u32 = 2;

/// The state of a march after a tick.
#[derive(PartialEq, Eq)]
pub(super) enum MarchStatus {
    Moving,
    /// The members have been sent to their final slots, or on alone.
    Finished,
}

impl FormationMarch {
    /// Starts a march with the units of a group that can all get to one place. The others travel alone.
    pub(super) fn begin(
        group: &Group,
        units: &[UnitId],
        movers: &mut MoverQuery,
        navigator: &Navigator,
    ) -> Option<Self> {
        let members = movers.collect_info(units, |_| true);
        let mut counts = vec![0; group.subgroups.len()];
        for member in &members {
            counts[usize::from(member.subgroup)] += 1;
        }
        let goal_of = |subgroup: usize| group.subgroups[subgroup].final_route().and_then(|route| navigator.goal(route));
        let subgroup = (0..counts.len()).filter(|&subgroup| counts[subgroup] > 0).max_by_key(|&subgroup| {
            let on_ground =
                members.iter().any(|member| usize::from(member.subgroup) == subgroup && !member.body.is_airborne());
            (
                goal_of(subgroup).is_some_and(|goal| !goal.partial),
                on_ground,
                group.subgroups[subgroup].size,
                counts[subgroup],
            )
        })?;
        let goal = goal_of(subgroup)?.point;
        let gets_there =
            |subgroup: u16| goal_of(subgroup.into()).is_some_and(|own| own.point.is_within(Fx::from_int(3), goal));
        let members: Vec<_> = members.into_iter().filter(|member| gets_there(member.subgroup)).collect();

        let centre = Vec2::mean(members.iter().map(|member| member.at))?;
        let candidates = members.iter().filter(|member| usize::from(member.subgroup) == subgroup);
        let middle = candidates.min_by_key(|member| ((member.at - centre).length_squared(), member.id))?;
        let in_the_open = navigator.can_walk(middle.body.class(), middle.at, centre, middle.body.radius());
        for member in &members {
            movers.change(member.id, |motion| {
                motion.task = Task::March;
                motion.target = Vec2::ZERO;
            });
        }
        Some(Self {
            members: members.iter().map(|member| member.id).collect(),
            subgroup: subgroup as u16,
            at: if in_the_open { centre } else { middle.at },
            ..Self::default()
        })
    }

    /// Moves the leader on by a tick.
    pub(super) fn advance(
        &mut self,
        group: &Group,
        movers: &mut MoverQuery,
        navigator: &mut Navigator,
        clock: Clock,
    ) -> MarchStatus {
        let route = group.subgroups.get(usize::from(self.subgroup)).and_then(Subgroup::final_route);
        let (Some(route), Some(formation)) = (route, group.order.formation) else {
            return self.break_up(group.id, movers);
        };
        self.velocity = Vec2::ZERO;
        let (point, remaining) = match navigator.guide(route, self.at) {
            RouteSample::Go { target, remaining, .. } => (target, remaining),
            RouteSample::NotReady => {
                navigator.want(route, self.at);
                return MarchStatus::Moving;
            }
            RouteSample::NoWay => return self.break_up(group.id, movers),
        };
        let (direction, distance) = (point - self.at).direction_and_length();
        self.remaining = remaining;
        self.formed_ticks = self.formed_ticks.saturating_add(1);
        if let Some(facing) = self.face(group, direction, clock) {
            self.form_up(group.id, formation, facing, movers, clock);
        }

        let lag = if self.is_expecting { LAG.1 } else { self.lag.clamp(LAG.0, LAG.1) };
        let waiting = (lag - LAG.0) / (LAG.1 - LAG.0);
        let pace = self.stride * (FULL_PACE - (FULL_PACE - WAITING_PACE) * waiting);
        if distance <= pace && navigator.goal(route).is_some_and(|goal| goal.point == point) {
            if self.is_expecting {
                return MarchStatus::Moving;
            }
            self.at = point;
            self.form_up(group.id, formation, group.order.facing.unwrap_or(self.facing), movers, clock);
            self.halt(group.id, movers, navigator);
            return MarchStatus::Finished;
        }
        self.velocity = direction * pace.min(distance);
        self.at = if distance <= pace { point } else { self.at + self.velocity };
        MarchStatus::Moving
    }

    /// Wheels towards the direction of travel. Returns a facing if the formation has to form up anew.
    fn face(&mut self, group: &Group, direction: Vec2, clock: Clock) -> Option<Vec2> {
        let direction = if direction == Vec2::ZERO { Vec2::X } else { direction };
        let is_ending = self.remaining <= self.extent.max(Fx::ONE);
        let wanted = group.order.facing.filter(|_| is_ending).unwrap_or(direction);
        if self.facing == Vec2::ZERO {
            return Some(wanted);
        }
        let seconds = u32::from(self.formed_ticks / clock.rate());
        if group.order.formation.is_some_and(|formation| formation.shape == FormationShape::Keep) {
            return None;
        }
        if wanted.dot(self.facing).to_fx() < WHEEL {
            return (seconds >= REFORM_SECONDS).then_some(wanted);
        }
        // The outermost slot swings at half the slowest speed, which its member can follow while the leader waits.
        let most = self.stride / (self.extent * 2).max(Fx::ONE);
        let turn = self.facing.cross(wanted).to_fx().clamp(-most, most);
        if turn.abs() > Fx::from_bits(8) {
            self.facing = (self.facing + self.facing.perpendicular() * turn).normalized();
        }
        // A large formation takes longer to get into the slots that it was last given.
        let is_tangled = self.lag > LAG.0 && seconds >= REFORM_SECONDS.max(self.extent.floor() as u32 / 2);
        (is_tangled || (self.has_gaps && seconds >= REFORM_SECONDS)).then_some(self.facing)
    }

    /// Gives every member the slot that suits where it stands now.
    fn form_up(&mut self, group: GroupId, formation: Formation, facing: Vec2, movers: &mut MoverQuery, clock: Clock) {
        let members = movers.collect_info(&self.members, |motion| motion.group == group && motion.task == Task::March);
        self.members = members.iter().map(|member| member.id).collect();
        self.stride = from_subcells(members.iter().map(|member| member.body.stride(clock)).min().unwrap_or(0));
        self.formed_ticks = 0;
        self.has_gaps = false;
        // Units that keep their shape keep their first slots, however the way has squeezed them since.
        if formation.shape == FormationShape::Keep && self.facing != Vec2::ZERO {
            return;
        }
        self.facing = facing;
        let into_frame = Vec2::new(facing.x, -facing.y);
        let framed: Vec<(Vec2, Body)> =
            members.iter().map(|m| ((m.at - self.at).rotated_to(into_frame), m.body)).collect();
        let slots = formation.assign(&framed);
        self.extent = slots.iter().map(|slot| slot.length_squared()).max().unwrap_or(WideFx::ZERO).sqrt();
        for (member, slot) in members.iter().zip(slots) {
            movers.change(member.id, |motion| motion.target = slot);
        }
    }

    /// Sends each member to its final slot. Those whose slots are behind a wall gather around the goal.
    fn halt(&self, group: GroupId, movers: &mut MoverQuery, navigator: &Navigator) {
        for member in movers.collect_info(&self.members, |motion| motion.group == group && motion.task == Task::March) {
            movers.change(member.id, |motion| {
                let slot = self.slot(motion.target);
                let is_open = navigator.can_walk(member.body.class(), self.at, slot, member.body.radius());
                if is_open {
                    motion.task = Task::MoveToPoint;
                    motion.target = slot;
                } else {
                    motion.task = Task::MoveToArea;
                    motion.target = self.at;
                }
                motion.reset_steering();
            });
        }
    }

    /// Ends the march because the leader has no route, so that every member travels alone.
    fn break_up(&self, group: GroupId, movers: &mut MoverQuery) -> MarchStatus {
        for member in movers.collect_info(&self.members, |motion| motion.group == group && motion.task == Task::March) {
            movers.change(member.id, |motion| {
                motion.task = Task::MoveToArea;
                motion.reset_steering();
            });
        }
        MarchStatus::Finished
    }
}
