//! Units that are held up weigh the wait against another way.
//!
//! The other way is a new leg of their group, whose route pays a toll at the passage. Units change over one by one,
//! from the back of the queue, until both ways take about as long.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Cell, Navigator, Priority, Rect, RouteId, RouteSample};

use super::jam::{Jams, LONGEST_WAIT};
use super::passage::{Narrows, Trail};
use crate::movement::group::{Detour, Group, Leg};
use crate::movement::movers::Movers;
use crate::movement::outcome::Held;
use crate::{Clock, Destination};

/// A shorter wait, in cells, is not worth a search.
const LEAST_WAIT: Fx = Fx::from_int(10);
/// A detour counts as this much longer than it is, and then this many cells more. So nobody leaves for a small gain.
const RELUCTANCE: (Fx, Fx) = (Fx::ratio(5, 4), Fx::from_int(5));
/// The time for which a leg keeps to a detour that it has found.
const SETTLE_SECONDS: u32 = 6;
/// A group that gets nowhere for this long is blocked, and expects to wait this many times as long again.
const BLOCKED: (u16, i32) = (3, 4);
/// How far ahead a detour is checked for other jams, in cells.
const FORESIGHT_CELLS: usize = 64;
/// The limits that end all retrying: detours from detours, and all those of a group.
const MAX_DEPTH: u8 = 4;
const MAX_DETOURS: usize = 32;

/// Counts a party of neighbours on one leg into their jam, and sends those who would gain by it another way.
pub(super) fn consider(
    party: &[Held],
    narrows: Option<Narrows>,
    group: &mut Group,
    (jams, navigator, movers): (&mut Jams, &mut Navigator, &mut Movers),
    clock: Clock,
) {
    let (first, number) = (&party[0], narrows.and_then(|narrows| jams.at(narrows.exit)));
    let queue = number.map(|number| jams.get(number)).map(|jam| {
        party.iter().for_each(|unit| jam.count(&unit.body));
        AreaPenalty { area: jam.area, extra: jam.wait }
    });
    // The group makes progress again as soon as its first members leave. That is no reason for the rest to stay.
    let is_here = |detour: &Detour| queue.is_some_and(|queue| queue.area.overlaps(detour.toll.area));
    let forced = group.legs[usize::from(first.leg)]
        .detour
        .filter(|detour| detour.is_forced && is_here(detour) && first.waited_ticks > clock.rate());
    let blocked_ticks = group.stalled_ticks.min(first.waited_ticks);
    let is_blocked = forced.is_some() || blocked_ticks > BLOCKED.0 * clock.rate();
    let toll = if let Some(detour) = forced {
        Some(AreaPenalty { extra: LONGEST_WAIT, ..detour.toll })
    } else if is_blocked {
        let seconds = Fx::ratio(blocked_ticks.into(), clock.rate().into()).min(Fx::from_int(50));
        let area = queue.map_or_else(|| ground_ahead(first).intersection(navigator.bounds()), |queue| queue.area);
        Some(AreaPenalty { area, extra: (seconds * first.body.speed() * BLOCKED.1).clamp(LEAST_WAIT, LONGEST_WAIT) })
    } else {
        // Those in the front of a queue, which is about a half circle, will soon be through.
        let is_far_back =
            |narrows: Narrows, wait: Fx| (narrows.distance * 2).squared() >= wait.wide_mul(narrows.exit.width);
        queue.filter(|queue| {
            queue.extra >= LEAST_WAIT && narrows.is_some_and(|narrows| is_far_back(narrows, queue.extra))
        })
    };
    let Some(toll) = toll.filter(|_| matches!(group.order.to, Destination::Point(_))) else { return };
    // The route pays more than the wait, so that all who might gain get a way round, wherever they stand.
    let price = if is_blocked { LONGEST_WAIT } else { (toll.extra * 2).min(LONGEST_WAIT) };
    let Some((leg, routes)) = find(group, first, AreaPenalty { extra: price, ..toll }, (jams, navigator), clock) else {
        return;
    };
    let Some(longer) = added_way(navigator, jams, routes, first.at, (toll.area, is_blocked)) else { return };

    for unit in party {
        let jam = number.filter(|_| !is_blocked).map(|number| jams.get(number));
        let gain = jam
            .as_ref()
            .map_or(toll.extra, |jam| if jam.quota > Fx::ZERO { jam.wait - jam.diverted } else { Fx::ZERO });
        if gain <= longer * RELUCTANCE.0 + RELUCTANCE.1 {
            return;
        }
        jam.into_iter().for_each(|jam| jam.send_away(&unit.body));
        group.legs[usize::from(unit.leg)]
            .detour
            .iter_mut()
            .for_each(|detour| (detour.is_taken, detour.is_forced) = (true, is_blocked));
        movers.change(unit.id, |motion| {
            motion.leg = leg;
            motion.start_afresh();
        });
    }
}

/// Where whatever blocks a unit on open ground stands.
fn ground_ahead(unit: &Held) -> Rect {
    let middle = Cell::of(unit.at + unit.way.to_vec() * Fx::from_int(5));
    Rect::new(middle.x, middle.y, 1, 1).grown(3)
}

/// The leg that avoids a toll, with the unit's route and that leg's. It asks for a new one if the last is out of date.
fn find(
    group: &mut Group,
    unit: &Held,
    toll: AreaPenalty,
    (jams, navigator): (&Jams, &mut Navigator),
    clock: Clock,
) -> Option<(u16, [RouteId; 2])> {
    let own = group.legs.get(usize::from(unit.leg)).filter(|leg| leg.depth < MAX_DEPTH)?.clone();
    if let Some(detour) = own.detour {
        let is_same = detour.toll.area.overlaps(toll.area.grown(2));
        // A way that was not worth it may be now that the wait has grown.
        if is_same && (toll.extra < detour.toll.extra * 2 || (detour.is_taken && toll.extra < LONGEST_WAIT)) {
            return Some((detour.leg, [own.route?, group.legs.get(usize::from(detour.leg))?.route?]));
        }
        if !is_same && clock.tick().0.saturating_sub(detour.found.0) < SETTLE_SECONDS * u32::from(clock.rate()) {
            return None;
        }
    }
    let mut tolls = vec![toll];
    for other in
        jams.tolls_near(unit.at, LEAST_WAIT).into_iter().take(AreaPenalty::MAX / 2).chain(own.tolls.iter().copied())
    {
        if tolls.len() < AreaPenalty::MAX && !tolls.iter().any(|known| known.area.overlaps(other.area)) {
            tolls.push(other);
        }
    }
    let leg = Leg { route: None, tolls, depth: own.depth + 1, detour: None, ..own };
    let unused = own.detour.filter(|detour| !detour.is_taken).map(|detour| usize::from(detour.leg));
    let number = match unused.filter(|&number| number < group.legs.len()) {
        Some(number) => {
            std::mem::replace(&mut group.legs[number], leg)
                .route
                .into_iter()
                .for_each(|route| navigator.release(route));
            number
        }
        None if group.legs.iter().filter(|leg| leg.depth > 0).count() >= MAX_DETOURS => return None,
        None => {
            let number = u16::try_from(group.legs.len()).ok()?;
            group.legs.push(leg);
            number.into()
        }
    } as u16;
    group.legs[usize::from(unit.leg)].detour =
        Some(Detour { leg: number, toll, found: clock.tick(), is_taken: false, is_forced: false });
    group.route_from(navigator, number, &[unit.at], Priority::Refresh);
    None
}

/// How much longer the second route is from a place, with its own jams. None if it does not avoid the area, or if
/// that is not known yet.
fn added_way(
    navigator: &mut Navigator,
    jams: &Jams,
    routes: [RouteId; 2],
    from: Vec2,
    (area, is_blocked): (Rect, bool),
) -> Option<Fx> {
    let mut trail = Trail::new(navigator, routes[1], from);
    let places: Vec<Vec2> = trail.by_ref().take(FORESIGHT_CELLS).map(|(at, _)| at).collect();
    if let Some(unknown) = trail.unknown {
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
