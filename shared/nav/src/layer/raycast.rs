//! Raycasts between nodes.

use super::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer};

impl Layer {
    /// The cost of sliding the unit's square straight from one open node to another, or `None` if it hits something.
    ///
    /// With a `margin`, the same must hold on uniform ground from every node that near to `from`. Adds the ray's steps
    /// to `work`.
    pub(crate) fn line_cost(&self, from: Cell, to: Cell, margin: i32, work: &mut u32) -> Option<u32> {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        if dx.abs() >= dy.abs() {
            self.line_cost_along::<true>(from, to, margin, work)
        } else {
            self.line_cost_along::<false>(from, to, margin, work)
        }
    }

    /// [`Self::line_cost`] for a line whose longer axis is x if `IS_X_MAJOR`, and otherwise y.
    fn line_cost_along<const IS_X_MAJOR: bool>(
        &self,
        from: Cell,
        to: Cell,
        margin: i32,
        work: &mut u32,
    ) -> Option<u32> {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (long, short) = if IS_X_MAJOR { (dx.abs(), dy.abs()) } else { (dy.abs(), dx.abs()) };
        if long == 0 {
            return (margin == 0).then_some(0);
        }
        let sx = dx.signum();
        let sy = dy.signum();
        let node = |along: i32, aside: i32| {
            let (x, y) = if IS_X_MAJOR { (along, aside) } else { (aside, along) };
            Cell::new(from.x.wrapping_add(x.wrapping_mul(sx)), from.y.wrapping_add(y.wrapping_mul(sy)))
        };
        // The slope is rounded down, by less than `long` over the whole line; adding that back makes floors exact.
        let slope = (i64::from(short) << 32) / i64::from(long);
        let floor = |along: i32| (slope.wrapping_mul(along.into()).wrapping_add(long.into()) >> 32) as i32;
        let ceil = |along: i32| (slope.wrapping_mul(along.into()).wrapping_add(u32::MAX.into()) >> 32) as i32;
        let taper = (margin << 16) / long;

        // A map's side and a cell's cost are far too small for the sums below to overflow.
        let mut along = 0;
        let mut total = 0u32;
        while along < long {
            *work += 1;
            let first_aside = floor(along);
            let next = along.wrapping_add(1);
            let [here, ahead] = self.node_info.pair(node(along, first_aside), node(next, first_aside));
            let left = long.wrapping_sub(along);
            let margin = taper.wrapping_mul(left).wrapping_add(0x8000) >> 16;
            let skip = (i32::from(here.clearance) - 2).wrapping_sub(margin).min(left);
            if skip > 0 {
                total = total.wrapping_add((skip as u32).wrapping_mul(2 * u32::from(here.cost)));
                along = along.wrapping_add(skip);
                continue;
            }
            if margin > 0 {
                return None;
            }
            let mut highest = [here.cost, ahead.cost];
            let mut lowest = here.cost.min(ahead.cost);
            for aside in first_aside..ceil(next) {
                let aside = aside.wrapping_add(1);
                let [here, ahead] = self.node_info.pair(node(along, aside), node(next, aside));
                highest = [highest[0].max(here.cost), highest[1].max(ahead.cost)];
                lowest = lowest.min(here.cost).min(ahead.cost);
            }
            if lowest == 0 {
                return None;
            }
            total = total.wrapping_add(u32::from(highest[0]) + u32::from(highest[1]));
            along = next;
        }
        Some((u64::from(total) * u64::from(from.octile(to, STRAIGHT, DIAGONAL)) / (2 * long as u64)) as u32)
    }
}
