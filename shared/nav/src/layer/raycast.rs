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
        let (long, short) = (dx.abs().max(dy.abs()), dx.abs().min(dy.abs()));
        if long == 0 {
            return (margin == 0).then_some(0);
        }
        let sx = dx.signum();
        let sy = dy.signum();
        let flat = dx.abs() >= dy.abs();
        let info = |along: i32, aside: i32| {
            let (x, y) = if flat { (along, aside) } else { (aside, along) };
            self.node_info
                .get(Cell::new(from.x.wrapping_add(x.wrapping_mul(sx)), from.y.wrapping_add(y.wrapping_mul(sy))))
        };
        // The slope is rounded down, by less than `long` over the whole line; adding that back makes floors exact.
        let slope = (i64::from(short) << 32) / i64::from(long);
        let floor = |along: i32| (slope.wrapping_mul(along.into()).wrapping_add(long.into()) >> 32) as i32;
        let ceil = |along: i32| (slope.wrapping_mul(along.into()).wrapping_add(u32::MAX.into()) >> 32) as i32;
        let taper = (margin << 16) / long;

        let mut along = 0;
        let mut total = 0;
        while along < long {
            *work += 1;
            let here = info(along, floor(along));
            let margin = (taper * (long - along) + 0x8000) >> 16;
            let skip = (i32::from(here.clearance) - 2 - margin).min(long - along);
            if skip > 0 {
                total += 2 * skip as u32 * u32::from(here.cost);
                along += skip;
                continue;
            }
            if margin > 0 {
                return None;
            }
            let mut highest = [0; 2];
            for aside in floor(along)..=ceil(along + 1) {
                let costs = [info(along, aside).cost, info(along + 1, aside).cost];
                if costs.contains(&0) {
                    return None;
                }
                highest = [highest[0].max(costs[0]), highest[1].max(costs[1])];
            }
            total += u32::from(highest[0]) + u32::from(highest[1]);
            along += 1;
        }
        Some((u64::from(total) * u64::from(from.octile(to, STRAIGHT, DIAGONAL)) / (2 * long as u64)) as u32)
    }
}
