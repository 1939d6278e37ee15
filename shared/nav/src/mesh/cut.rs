//! Cutting a tile's open ground into rectangles.

use std::collections::BinaryHeap;

use super::agent_shape::{SIDE, StripRow};
use crate::Rect;

/// Greedily takes out the best rectangle until nothing is left. Large and square ones are best, as paths cross the
/// fewest.
pub(super) fn rectangles(mut rows: [StripRow; SIDE as usize]) -> Vec<Rect> {
    // Each row's best can only get worse, so an entry is only looked at again when it comes to the top.
    let mut queue = BinaryHeap::from_iter((0..SIDE).filter_map(|top| best_from(&rows, top)));
    let mut taken = Vec::new();
    while let Some((_, rect)) = queue.pop() {
        let bits = bits_of(rect.x, rect.width);
        let covered = &mut rows[rect.y as usize..rect.bottom() as usize];
        if covered.iter().all(|row| row & bits == bits) {
            for row in covered {
                *row &= !bits;
            }
            taken.push(rect);
        }
        queue.extend(best_from(&rows, rect.y));
    }
    taken
}

/// The score of the best rectangle that begins in a row, and that rectangle.
fn best_from(rows: &[StripRow], top: i32) -> Option<(i32, Rect)> {
    let mut open = rows[top as usize];
    let mut best = None;
    for height in 1..=SIDE - top {
        let below = rows.get((top + height) as usize).copied().unwrap_or(0);
        let mut rest = open;
        // A run that goes on in full will score more there.
        while rest & !below != 0 {
            let x = rest.trailing_zeros() as i32;
            let width = (rest >> x).trailing_ones() as i32;
            best = best.max(Some((width * height * width.min(height), Rect::new(x, top, width, height))));
            rest &= !bits_of(x, width);
        }
        open &= below;
        if open == 0 {
            break;
        }
    }
    best
}

fn bits_of(first: i32, count: i32) -> StripRow {
    StripRow::MAX >> (SIDE - count) << first
}
