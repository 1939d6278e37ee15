//! Pulling a way through a corridor taut, in time that is linear in its doors.

use std::collections::VecDeque;

use super::corridor::Corridor;
use super::point::{Point, cross, way};

/// The shortest line from the start through all doors to the corridor's end.
pub(super) fn pull(start: Point, corridor: &Corridor) -> Vec<Point> {
    let mut funnel = Funnel { points: Vec::new(), apex: start, chains: Default::default() };
    for door in &corridor.doors {
        funnel.add(0, door[0]);
        funnel.add(1, door[1]);
    }
    funnel.add(0, corridor.end);
    let Funnel { mut points, apex, chains: [chain, _] } = funnel;
    points.push(apex);
    points.extend(chain);
    points
}

struct Funnel {
    /// What is settled, before the apex.
    points: Vec<Point>,
    apex: Point,
    /// The shortest way from the apex to each end of the latest door.
    chains: [VecDeque<Point>; 2],
}

impl Funnel {
    fn add(&mut self, side: usize, point: Point) {
        // Above zero if the point lies outside the line from one place through another.
        let outside = |from, through| cross(way(from, point), way(from, through)) * if side == 0 { 1 } else { -1 };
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
