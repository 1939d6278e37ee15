//! Detours: units that are held up weigh the wait against another route.
//!
//! The other route is that of a new subgroup, and pays a penalty at the passage. Units change over one by one, from the
//! back of the queue, until both routes take about as long.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Cell, Navigator, Priority, Rect, RouteId, RouteSample};

use super::jam::{JamList, LONGEST_WAIT};
use super::passage::{Bottleneck, RouteWalker};
use crate::movement::batch_output::DelayedUnit;
use crate::movement::group::{Detour, Group, Subgroup};
use crate::movement::movers::MoverQuery;
use crate::{Clock, Destination};

/// A shorter wait, in cells, is not worth a search.
const LEAST_WAIT: Fx = Fx::from_int(10);
/// A detour counts as this much longer than it is, and then this many cells more. So nobody leaves for a small gain.
const RELUCTANCE: (Fx, Fx) = (Fx::ratio(5, 4), Fx::from_int(5));
/// The time for which a subgroup keeps to a detour that it has found.
const SETTLE_SECONDS: u32 = 6;
/// A group that gets nowhere for this long is blocked, and expects to wait this many times as long again.
const BLOCKED: (u16, i32) = (3, 4);
/// How far ahead a detour is checked for other jams, in cells.
const FORESIGHT_CELLS: usize = 64;
/// The limits that end all retrying: detours from detours, and all those of a group.
const MAX_DEPTH: u8 = 4;
const MAX_DETOURS: usize = 32;

/// Counts a party of neighbours of one subgroup into their jam, and sends those who would gain by it on a detour.
pub(super) fn consider_detour(
    party: &[DelayedUnit],
    bottleneck: Option<Bottleneck>,
    group: &mut Group,
    (jams, navigator, movers): (&mut JamList, &mut Navigator, &mut MoverQuery),
    clock: Clock,
) {
    let first = &party[0];
    let number = bottleneck.and_then(|bottleneck| jams.at(bottleneck.exit));
    let mut queue = None;
    if let Some(number) = number {
        let jam = jams.get(number);
        for unit in party {
            jam.count(&unit.body);
        }
        queue = Some(AreaPenalty { area: jam.area, extra: jam.wait });
    }
    // The group makes progress again as soon as its first members leave. That is no reason for the rest to stay.
    let is_here = |detour: &Detour| queue.is_some_and(|queue| queue.area.overlaps(detour.penalty.area));
    let forced = group.subgroups[usize::from(first.subgroup)]
        .detour
        .filter(|detour| detour.is_forced && is_here(detour) && first.waited_ticks > clock.rate());
    let blocked_ticks = group.stalled_ticks.min(first.waited_ticks);
    let is_blocked = forced.is_some() || blocked_ticks > BLOCKED.0 * clock.rate();
    let penalty = if let Some(detour) = forced {
        Some(AreaPenalty { extra: LONGEST_WAIT, ..detour.penalty })
    } else if is_blocked {
        let seconds = Fx::ratio(blocked_ticks.into(), clock.rate().into()).min(Fx::from_int(50));
        let area = queue.map_or_else(|| ground_ahead(first).intersection(navigator.bounds()), |queue| queue.area);
        Some(AreaPenalty { area, extra: (seconds * first.body.speed() * BLOCKED.1).clamp(LEAST_WAIT, LONGEST_WAIT) })
    } else {
        // Those in the front of a queue, which is about a half circle, will soon be through.
        let is_far_back = |bottleneck: Bottleneck, wait: Fx| {
            (bottleneck.distance * 2).squared() >= wait.wide_mul(bottleneck.exit.width)
        };
        queue.filter(|queue| {
            queue.extra >= LEAST_WAIT && bottleneck.is_some_and(|bottleneck| is_far_back(bottleneck, queue.extra))
        })
    };
    let Some(penalty) = penalty.filter(|_| matches!(group.order.to, Destination::Point(_))) else { return };
    // The route pays more than the wait, so that all who might gain get a way round, wherever they stand.
    let price = if is_blocked { LONGEST_WAIT } else { (penalty.extra * 2).min(LONGEST_WAIT) };
    let Some((subgroup, routes)) =
        find_detour(group, first, AreaPenalty { extra: price, ..penalty }, (jams, navigator), clock)
    else {
        return;
    };
    let Some(longer) = added_distance(navigator, jams, routes, first.at, (penalty.area, is_blocked)) else { return };

    for unit in party {
        let jam = number.filter(|_| !is_blocked).map(|number| jams.get(number));
        let gain = jam
            .as_ref()
            .map_or(penalty.extra, |jam| if jam.quota > Fx::ZERO { jam.wait - jam.diverted } else { Fx::ZERO });
        if gain <= longer * RELUCTANCE.0 + RELUCTANCE.1 {
            return;
        }
        if let Some(jam) = jam {
            jam.send_away(&unit.body);
        }
        if let Some(detour) = &mut group.subgroups[usize::from(unit.subgroup)].detour {
            detour.is_taken = true;
            detour.is_forced = is_blocked;
        }
        movers.change(unit.id, |motion| {
            motion.subgroup = subgroup;
            motion.reset_steering();
        });
    }
}

/// The area in which whatever blocks a unit on open ground stands.
fn ground_ahead(unit: &DelayedUnit) -> Rect {
    let middle = Cell::of(unit.at + unit.direction.to_vec() * Fx::from_int(5));
    Rect::new(middle.x, middle.y, 1, 1).grown(3)
}

/// Returns the subgroup that avoids a penalty's area, with the unit's route and that subgroup's. If the last detour is
/// out of date, it requests a new one and returns none.
fn find_detour(
    group: &mut Group,
    unit: &DelayedUnit,
    penalty: AreaPenalty,
    (jams, navigator): (&JamList, &mut Navigator),
    clock: Clock,
) -> Option<(u16, [RouteId; 2])> {
    let own = group.subgroups.get(usize::from(unit.subgroup)).filter(|subgroup| subgroup.depth < MAX_DEPTH)?.clone();
    if let Some(detour) = own.detour {
        let is_same = detour.penalty.area.overlaps(penalty.area.grown(2));
        // A detour that was not worth it may be now that the wait has grown.
        if is_same && (penalty.extra < detour.penalty.extra * 2 || (detour.is_taken && penalty.extra < LONGEST_WAIT)) {
            return Some((detour.subgroup, [own.route?, group.subgroups.get(usize::from(detour.subgroup))?.route?]));
        }
        if !is_same && clock.tick().0.saturating_sub(detour.found.0) < SETTLE_SECONDS * u32::from(clock.rate()) {
            return None;
        }
    }
    let mut penalties = vec![penalty];
    for other in jams
        .penalties_near(unit.at, LEAST_WAIT)
        .into_iter()
        .take(AreaPenalty::MAX / 2)
        .chain(own.penalties.iter().copied())
    {
        if penalties.len() < AreaPenalty::MAX && !penalties.iter().any(|known| known.area.overlaps(other.area)) {
            penalties.push(other);
        }
    }
    let subgroup = Subgroup { route: None, penalties, depth: own.depth + 1, detour: None, ..own };
    let unused = own.detour.filter(|detour| !detour.is_taken).map(|detour| usize::from(detour.subgroup));
    let number = match unused.filter(|&number| number < group.subgroups.len()) {
        Some(number) => {
            let replaced = std::mem::replace(&mut group.subgroups[number], subgroup);
            if let Some(route) = replaced.route {
                navigator.release(route);
            }
            number
        }
        None if group.subgroups.iter().filter(|subgroup| subgroup.depth > 0).count() >= MAX_DETOURS => return None,
        None => {
            let number = u16::try_from(group.subgroups.len()).ok()?;
            group.subgroups.push(subgroup);
            number.into()
        }
    } as u16;
    group.subgroups[usize::from(unit.subgroup)].detour =
        Some(Detour { subgroup: number, penalty, found: clock.tick(), is_taken: false, is_forced: false });
    group.route_from(navigator, number, &[unit.at], Priority::Refresh);
    None
}

/// How much longer the second route is from a place, with its own jams. None if it does not avoid the area, or if
/// that is not known yet.
fn added_distance(
    navigator: &mut Navigator,
    jams: &JamList,
    routes: [RouteId; 2],
    from: Vec2,
    (area, is_blocked): (Rect, bool),
) -> Option<Fx> {
    let mut walker = RouteWalker::new(navigator, routes[1], from);
    let places: Vec<Vec2> = walker.by_ref().take(FORESIGHT_CELLS).map(|(at, _)| at).collect();
    if let Some(unknown) = walker.unknown {
        navigator.want(routes[1], unknown);
        return None;
    }
    let [RouteSample::Go { remaining: own, .. }, RouteSample::Go { remaining: other, .. }] =
        routes.map(|route| navigator.guide(route, from))
    else {
        return None;
    };
    let middle = Cell::new(area.x + area.width / 2, area.y + area.height / 2).centre();
    let margin = from.distance(middle) * Fx::ratio(7, 8);
    // Those on the wrong side of a queue would have to push through it.
    let crosses_queue =
        !is_blocked && places.iter().take(margin.ceil() as usize * 2).any(|at| at.is_within(margin, middle));
    let avoids = !crosses_queue && !places.iter().any(|&at| area.contains(Cell::of(at)));
    avoids.then(|| (other - own).clamp(Fx::ZERO, LONGEST_WAIT) + jams.wait_along(&places[places.len().min(4)..]))
}
