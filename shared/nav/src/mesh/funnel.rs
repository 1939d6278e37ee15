//! The funnel algorithm: string pulling through a corridor, in time that is linear in its portal edges.

use std::collections::VecDeque;

use super::corridor::Corridor;
use super::point::{Point, cross, delta};

/// The shortest line from the start through all portal edges to the corridor's end.
pub(super) fn string_pull(start: Point, corridor: &Corridor) -> Vec<Point> {
    let mut funnel = Funnel { points: Vec::new(), apex: start, chains: Default::default() };
    for portal_edge in &corridor.portal_edges {
        funnel.add(0, portal_edge[0]);
        funnel.add(1, portal_edge[1]);
    }
    funnel.add(0, corridor.end);
    let Funnel { mut points, apex, chains: [chain, _] } = funnel;
    points.push(apex);
    points.extend(chain);
    points
}

struct Funnel {
    /// The finished part of the path, before the apex.
    points: Vec<Point>,
    apex: Point,
    /// The shortest path from the apex to each end of the latest portal edge.
    chains: [VecDeque<Point>; 2],
}

impl Funnel {
    fn add(&mut self, side: usize, point: Point) {
        // Above zero if the point lies outside the line from one place through another.
        let outside = |from, through| cross(delta(from, point), delta(from, through)) * if side == 0 { 1 } else { -1 };
        let own = &mut self.chains[side];
        while let Some(&last) = own.back() {
            if outside(own.len().checked_sub(2).map_or(self.apex, |before| own[before]), last) > 0 {
                return own.push_back(point);
            }
            own.pop_back();
        }
        while let Some(&next) = self.chains[1 - side].front().filter(|&&next| outside(self.apex, next) < 0) {
            self.points.push(std::mem::replace(&mut self.apex, next));
            self.chains[1 - side].pop_front();
        }
        if point != self.apex {
            self.chains[side].push_back(point);
        }
    }
}
